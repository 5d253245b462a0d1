"""The installed package, as its users call it."""

import json
import pickle
import subprocess
import sysconfig
from pathlib import Path

import pytest

import theriac

TWICE = "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n"


def test_text_gives_text() -> None:
    assert "shl i8 %x, 1" in theriac.optimize(TWICE)


def test_bitcode_gives_bitcode() -> None:
    bitcode = theriac.optimize(theriac.Module(TWICE).to_bitcode(), "instcombine")
    assert bitcode.startswith(b"BC\xc0\xde")
    assert "shl i8 %x, 1" in str(theriac.Module(bitcode))


def test_bytes_may_be_text() -> None:
    assert theriac.Module(TWICE.encode("utf-16")).function_names == ["f"]


def test_a_copy_is_independent() -> None:
    module = theriac.Module(TWICE)
    copy = module.copy()
    theriac.Pipeline("instcombine", cpu="znver4", features="-avx512f").run(module)
    assert '"target-cpu"="znver4" "target-features"="-avx512f"' in str(module)
    assert "shl" in str(module)
    assert "mul" in str(copy)


def test_an_error_has_its_place() -> None:
    with pytest.raises(theriac.Error, match="bad.ll:2:11: error: use of undefined") as raised:
        theriac.Module("define i32 @f() {\n  ret i32 %x\n}", "bad.ll")
    for error in [raised.value, pickle.loads(pickle.dumps(raised.value))]:
        assert (error.line, error.column) == (2, 11)


def test_cut_bitcode_has_no_place() -> None:
    with pytest.raises(theriac.Error, match="cut.bc") as raised:
        theriac.Module(theriac.Module(TWICE).to_bitcode()[:60], "cut.bc")
    assert (raised.value.line, raised.value.column) == (None, None)


def test_a_path_is_not_a_module() -> None:
    with pytest.raises(TypeError, match="expected str or bytes, not .*Path"):
        theriac.Module(Path("in.ll"))  # type: ignore[arg-type]


def test_what_is_left_out_is_a_warning() -> None:
    with pytest.warns(UserWarning, match="attribute group '#7' is not defined"):
        theriac.Module("declare void @f() #7")


def test_a_run_returns_what_passes_print() -> None:
    module = theriac.Module('target triple = "x86_64--"\n' + TWICE)
    assert "Cost Model" in theriac.Pipeline("print<cost-model>").run(module)


def test_a_failed_pass_spoils_the_module() -> None:
    module = theriac.Module("define void @f() presplitcoroutine {\n  ret void\n}")
    with pytest.raises(theriac.Error, match="presplitcoroutine"):
        theriac.Pipeline("default<O2>").run(module)
    with pytest.raises(theriac.Error, match="can no longer be used"):
        str(module)


def test_only_a_correct_pair_is_true() -> None:
    source = theriac.Module(TWICE)
    right = theriac.Module(TWICE.replace("mul i8 %x, 2", "add i8 %x, %x"))
    wrong = theriac.Module("define i8 @g(i8 %x) {\n  %r = mul nsw i8 %x, 2\n  ret i8 %r\n}")
    assert theriac.verify(right, "f", source, "f", timeout=float("inf"))
    outcome = theriac.verify(source, "f", wrong, "g")
    assert not outcome
    assert outcome.verdict == json.loads(outcome.to_json())["verdict"] == "wrong"
    assert "poison" in outcome.reason
    assert outcome.reason in str(outcome)
    (argument,) = outcome.arguments
    assert not -64 <= int(argument.removeprefix("i8 ")) < 64


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_a_timeout_is_positive(timeout: float) -> None:
    module = theriac.Module(TWICE)
    with pytest.raises(ValueError, match="positive"):
        theriac.verify(module, "f", module, "f", timeout=timeout)


def test_rules_fire_once_proven() -> None:
    text = "version 1 rule cube-parity: and(mul(mul(x: i8, x), x), 1) => and(x, 1)"
    cube = """define i8 @f(i8 %x) {
      %s = mul i8 %x, %x
      %c = mul i8 %s, %x
      %r = and i8 %c, 1
      ret i8 %r
    }"""
    rules = theriac.Rules(text, proofs=theriac.Rules(text).proofs)
    assert "mul" in theriac.optimize(cube, "instcombine")
    assert "mul" not in theriac.optimize(cube, theriac.Pipeline("instcombine", rules=[rules]))
    with pytest.raises(theriac.Error, match="no proof"):
        theriac.Rules(text + "\n", proofs=rules.proofs)


def test_a_wrong_rule_is_refused() -> None:
    with pytest.raises(theriac.Error, match="@tgt") as raised:
        theriac.Rules("version 1\nrule wrong: add(x, 1) => x")
    assert raised.value.line == 2


def test_the_wheel_brings_the_command() -> None:
    command = [f"{sysconfig.get_path('scripts')}/theriac", "opt", "-O2", "-S"]
    bitcode = theriac.Module(TWICE).to_bitcode()
    run = subprocess.run(command, input=bitcode, capture_output=True, check=True, env={})
    assert b"shl i8 %x, 1" in run.stdout


def test_the_manuals_example_runs() -> None:
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    exec(manual.split("```python")[1].split("```")[0])
