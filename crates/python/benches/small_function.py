"""Times parsing a small module, running three passes and printing it, as a JIT would.

    python crates/python/benches/small_function.py examples/checksum.ll

It also times a `theriac opt` process for each module, and prints the ratio.
"""

import statistics
import subprocess
import sys
import sysconfig
import timeit
from pathlib import Path

import theriac

PASSES = "sroa,instcombine,simplifycfg"


def main() -> None:
    text = Path(sys.argv[1]).read_text()
    command = [f"{sysconfig.get_path('scripts')}/theriac", "opt", "-S", f"-passes={PASSES}"]

    def in_a_process() -> None:
        subprocess.run(command, input=text, text=True, check=True, capture_output=True)

    calls = timeit.repeat(lambda: theriac.optimize(text, PASSES), number=1, repeat=2000)
    call = statistics.median(calls)
    slow = statistics.quantiles(calls, n=100)[98]
    process = statistics.median(timeit.repeat(in_a_process, number=1, repeat=50))
    print(f"first {calls[0] * 1e3:.3f} ms, median {call * 1e3:.3f} ms,", end=" ")
    print(f"99th percentile {slow * 1e3:.3f} ms")
    print(f"a process takes {process * 1e3:.3f} ms, {process / call:.1f} times as long")


if __name__ == "__main__":
    main()
