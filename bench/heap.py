"""Prints what --host-heap adds, with each allocator that is installed. It needs no GPU.

usage: heap.py BUILD
"""

import ctypes.util
import os
import subprocess
import sys
from pathlib import Path


def measure(build: Path, library: str, options: list[str]) -> dict[str, tuple[float, str]]:
    command = [str(build / "bin/cuguard"), "--simulate", *options, str(build / "bench/heap_costs")]
    variables = {**os.environ, "LD_PRELOAD": library}
    output = subprocess.check_output(command, env=variables, stderr=subprocess.DEVNULL, text=True)
    rows = [line.split("\t") for line in output.splitlines()]
    return {name: (float(figure), unit) for name, figure, unit in rows}


def interpret(build: Path, options: list[str]) -> float:
    """The seconds for a recursive program, nearly all of whose work is allocating."""
    work = "import ast, time; text = open(ast.__file__).read(); start = time.time()\n"
    work += "for _ in range(20): ast.dump(ast.parse(text))\nprint(time.time() - start)"
    command = [str(build / "bin/cuguard"), "--simulate", *options, sys.executable, "-c", work]
    variables = {**os.environ, "PYTHONMALLOC": "malloc"}
    return min(
        float(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)
        for _ in range(3)
    )


def main() -> None:
    build = Path(sys.argv[1])
    print("| allocator | work | without --host-heap | with it | added |")
    print("| --- | --- | --- | --- | --- |")
    for allocator in ("c", "jemalloc", "tcmalloc_minimal"):
        library = ctypes.util.find_library(allocator)
        if library is None:
            continue
        preload = "" if allocator == "c" else library
        plain = measure(build, preload, [])
        for name, (figure, unit) in measure(build, preload, ["--host-heap"]).items():
            before = plain[name][0]
            cells = [f"{each:.0f} {unit}" for each in (before, figure, figure - before)]
            print(f"| {library} | {name} | {' | '.join(cells)} |")
    before, after = interpret(build, []), interpret(build, ["--host-heap"])
    print(f"CPython with PYTHONMALLOC=malloc, parsing: {before:.2f} s without, {after:.2f} s with")


if __name__ == "__main__":
    main()
