"""Other threads and processes beside a call."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import theriac

FUNCTION = "define i8 @f{0}(i8 %x) {{\n  %r = mul i8 %x, 2\n  ret i8 %r\n}}\n"
SMALL = "".join(map(FUNCTION.format, range(3)))
# This is large enough for the library to start threads.
LARGE = "".join(map(FUNCTION.format, range(2500)))


def test_other_threads_run_during_a_call() -> None:
    module, pipeline = theriac.Module(LARGE), theriac.Pipeline("instcombine")
    start = threading.Event()
    events: list[str] = []

    def other() -> None:
        start.wait()
        events.append("other thread")

    thread = threading.Thread(target=other)
    thread.start()
    # The interpreter now switches threads only where one lets go of its lock.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        start.set()
        for _ in range(100):
            if not events:
                pipeline.run(module)
        events.append("calls ended")
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert events == ["other thread", "calls ended"]


def test_threads_share_a_module_and_a_pipeline() -> None:
    module, pipeline = theriac.Module(SMALL), theriac.Pipeline("instcombine")

    def use(_: int) -> str:
        pipeline.run(module)
        return str(module)

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(use, range(64))) == {theriac.optimize(SMALL, "instcombine")}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_small_call_leaves_no_thread() -> None:
    before = set(Path("/proc/self/task").iterdir())
    theriac.optimize(SMALL)
    assert set(Path("/proc/self/task").iterdir()) <= before


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize("text", [SMALL, LARGE], ids=["small", "large"])
def test_a_forked_child_can_call(text: str) -> None:
    expected = theriac.optimize(text, "globaldce,instcombine")
    with multiprocessing.get_context("fork").Pool(1) as child:
        result = child.apply_async(theriac.optimize, (text, "globaldce,instcombine"))
        assert result.get(timeout=120) == expected
