"""Counts the instructions and the cache lines that cuguard adds to each kind of call.

A real call finds cuguard's code and data cold, so it costs about what it touches. Unlike times,
these counts hardly change from run to run. They are callgrind's, on the simulated device, less
those of a run without cuguard. That device runs no kernels, so no launch has a twin.
"""

import argparse
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

SIMULATOR = "libcuguard_sim.so"
# So large that no line is missed twice.
CACHES = [f"--{cache}={16 << 20},16,64" for cache in ("I1", "D1", "LL")]
COLUMNS = {"instructions": ["Ir"], "lines of code": ["I1mr"], "lines of data": ["D1mr", "D1mw"]}
MODES: dict[str, list[str]] = {"": [], ", `--passive`": ["--passive"]}


def read_dump(path: Path) -> tuple[str, Counter[str]]:
    """Its title, and its events outside the simulated device, which is not like the real one."""
    fields: dict[str, str] = {}
    events: Counter[str] = Counter()
    previous = ""
    for line in path.read_text().splitlines():
        if line.startswith(("desc: Trigger:", "events:", "ob=")):
            fields[line[:2]] = line
        # What follows a call is the sum of all that happens inside it.
        elif line[:1].isdigit() and not previous.startswith("calls="):
            if not fields["ob"].endswith(SIMULATOR):
                events.update(dict(zip(fields["ev"].split()[1:], map(int, line.split()[1:]))))
        previous = line
    return fields["de"].removeprefix("desc: Trigger: Client Request: "), events


def count(prefix: list[str], program: Path) -> dict[str, Counter[str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [*prefix, "valgrind", "--tool=callgrind", "--instr-atstart=no", *CACHES]
        command += ["--cache-sim=yes", "--compress-strings=no", "--compress-pos=no"]
        command += [f"--callgrind-out-file={folder}/dump", str(program)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            raise SystemExit(f"{command!r} failed:\n{run.stderr}")
        dumps = sorted(Path(folder).glob("dump.*"), key=lambda dump: int(dump.suffix[1:]))
        rounds = defaultdict(list)
        for title, events in map(read_dump, dumps):
            rounds[title].append(events)
    # Now and then a round also has a table to grow, or a timeline to advance.
    return {title: min(each, key=lambda events: events["Ir"]) for title, each in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmarks")
    build = parser.parse_args().build.resolve()

    program = build / "bench" / "call_counts"
    bare = count(["env", f"LD_PRELOAD={build}/lib/cuguard/sim/{SIMULATOR}"], program)
    launcher = [str(build / "bin" / "cuguard"), "--simulate"]
    checked = [count(launcher + options + ["--"], program) for options in MODES.values()]

    titles = [column + mode for mode in MODES for column in COLUMNS]
    print("| call |", " | ".join(titles), "|")
    print("| --- " * (len(titles) + 1) + "|")
    for call, base in bare.items():
        added = (
            sum(counts[call][event] - base[event] for event in events)
            for counts in checked
            for events in COLUMNS.values()
        )
        print(f"| {call} |", " | ".join(f"{each:,}" for each in added), "|")


if __name__ == "__main__":
    main()
