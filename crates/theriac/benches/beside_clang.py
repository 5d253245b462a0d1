"""Builds a program with clang and with `theriac cc`, and prints the ratio of their processor times.

    python3 crates/theriac/benches/beside_clang.py --flags='-O2 -DLUA_USE_POSIX' --libraries=-lm \\
        --run='-e "print(2^10)"' lua/*.c

As make would, it compiles each source on its own. With --run, both programs must print the same.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def processor_time(command: list[str]) -> float:
    """Runs the command, and returns the seconds that it and its children used."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--theriac", default="target/release/theriac")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--flags", type=shlex.split, default="-O2", help="for each compile")
    parser.add_argument("--libraries", type=shlex.split, default="", help="for the link")
    parser.add_argument("--run", type=shlex.split, help="link, and run with these arguments")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    os.environ["THERIAC_CLANG"] = options.clang
    compilers = {"clang": [options.clang], "theriac": [options.theriac, "cc"]}
    times = dict.fromkeys(compilers, 0.0)
    outputs = set()
    with tempfile.TemporaryDirectory() as scratch:
        # The two take turns, so that a change in the machine's load affects both.
        for index, source in enumerate(options.sources):
            for name, compiler in compilers.items():
                files = ["-c", source, "-o", f"{scratch}/{name}-{index}.o"]
                times[name] += processor_time(compiler + options.flags + files)
        for name, compiler in compilers.items() if options.run is not None else []:
            objects = sorted(map(str, Path(scratch).glob(f"{name}-*.o")))
            program = f"{scratch}/{name}"
            times[name] += processor_time([*compiler, *objects, *options.libraries, "-o", program])
            outputs.add(subprocess.check_output([program, *options.run]))
    if len(outputs) > 1:
        sys.exit("the two programs print different things")
    ratio = times["theriac"] / times["clang"]
    print(f"clang {times['clang']:.2f} s, theriac cc {times['theriac']:.2f} s, ratio {ratio:.3f}")


if __name__ == "__main__":
    main()
