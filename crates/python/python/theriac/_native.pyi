from collections.abc import Sequence
from typing import Literal, final

from typing_extensions import Self

__all__ = ["Error", "Module", "Outcome", "Pipeline", "Rules", "__version__", "verify"]

__version__: str

class Error(Exception):
    line: int | None
    column: int | None

@final
class Module:
    def __new__(cls, source: str | bytes, name: str = "<string>") -> Self: ...
    @property
    def function_names(self) -> list[str]: ...
    def copy(self) -> Module: ...
    def to_bitcode(self) -> bytes: ...

@final
class Rules:
    def __new__(cls, text: str, name: str = "<string>", *, proofs: str | None = None) -> Self: ...
    @property
    def proofs(self) -> str: ...

@final
class Pipeline:
    def __new__(
        cls,
        passes: str,
        *,
        cpu: str | None = None,
        features: str = "",
        rules: Sequence[Rules] = ...,
    ) -> Self: ...
    def run(self, module: Module) -> str: ...

@final
class Outcome:
    @property
    def verdict(self) -> Literal["correct", "wrong", "bounded", "unknown", "unsupported"]: ...
    @property
    def reason(self) -> str: ...
    @property
    def arguments(self) -> list[str]: ...
    def to_json(self) -> str: ...
    def __bool__(self) -> bool: ...

def verify(
    source: Module,
    source_function: str,
    target: Module,
    target_function: str,
    *,
    timeout: float | None = None,
) -> Outcome: ...
