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
    output = subprocess.run(
        command, env={**os.environ, "LD_PRELOAD": library}, capture_output=True, text=True, check=True
    ).stdout
    rows = [line.split("\t") for line in output.splitlines()]
    return {name: (float(figure), unit) for name, figure, unit in rows}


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


if __name__ == "__main__":
    main()
