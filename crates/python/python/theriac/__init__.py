"""An LLVM IR optimizer that proves its own rewrites, and a checker for anyone else's."""

from typing import overload

from ._native import Error, Module, Outcome, Pipeline, Rules, __version__, verify

__all__ = ["Error", "Module", "Outcome", "Pipeline", "Rules", "__version__", "optimize", "verify"]


@overload
def optimize(source: str, passes: str | Pipeline = "default<O2>") -> str: ...
@overload
def optimize(source: bytes, passes: str | Pipeline = "default<O2>") -> bytes: ...
def optimize(source: str | bytes, passes: str | Pipeline = "default<O2>") -> str | bytes:
    """Runs passes on a module. Returns text for a `str`, and bitcode for `bytes`."""
    pipeline = Pipeline(passes) if isinstance(passes, str) else passes
    module = Module(source)
    pipeline.run(module)
    return str(module) if isinstance(source, str) else module.to_bitcode()
