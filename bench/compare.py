"""Runs the GPU benchmarks natively and under each checker, and prints a table.

A machine's speed drifts by more than cuguard costs. So in each round one worker process runs under
each checker, all stay alive, and they take turns at timing a work for a few milliseconds on the
same cores. Each turn is compared with the native turn beside it.
"""

import argparse
import importlib.util
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

# The works that each program times, and their titles.
PROGRAMS = {
    "training-step": {
        "training-step": "PyTorch ResNet-18 training step, batch 64",
        "waiting-step": "the same, waiting for the GPU after each step",
        "small-step": "the same, waiting, at batch 8",
    },
    "pipeline": {"pipeline": "the fixed cuDNN pipeline, a batch"},
    "kernels": {
        "vector-add": "vector add, 16M elements",
        "stencil": "five-point stencil, 16M elements",
        "matrix-product": "tiled matrix product, 1,024 rows",
        "reduction": "reduction, 16M elements",
        "sparse-product": "sparse product, 1M rows of 16",
        "sort": "bitonic sort, 1M keys",
        "attention": "attention, 8 heads of 1,024 tokens",
    },
    "calls": {
        "launch": "empty launch",
        "launch-threads": "empty launch, 8 threads",
        "one-stream": "launch with three pointers",
        "eight-streams": "the same, on 8 streams in turn",
        "memcpy": "`cudaMemcpy`, 4 KiB",
        "malloc": "`cudaMalloc` + `cudaFree`, 4 KiB",
        "malloc-async": "`cudaMallocAsync` + `cudaFreeAsync`",
        "host-malloc": "host `malloc` + `free`",
    },
    "start": {"start": "start and exit, with one twin from the cache"},
}
ADDED_COSTS = ("host-malloc", "start")
WARM_UP_TURNS = 2
STARTS = 3  # In a round.
SLOW_SECONDS = 1  # A slow checker takes no more turns at a work once it has had this long.

# By work and checker, one figure for each round: nanoseconds for native, else the cost against it.
Figures = dict[tuple[str, str], list[float]]
Item = TypeVar("Item")


@dataclass
class Checker:
    name: str
    prefix: list[str]
    is_slow: bool = False
    only_for: str = ""  # The one program in which it differs from the defaults.


NATIVE = Checker("native", [])


class Worker:
    """One benchmark program under one checker."""

    def __init__(self, checker: Checker, command: list[str]) -> None:
        self.checker = checker
        self.errors = tempfile.TemporaryFile("w+")
        self.process = subprocess.Popen(
            checker.prefix + command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
        )

    def time(self, work: str) -> float:
        assert self.process.stdin and self.process.stdout
        print(work, file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith(work + " "):
                return float(line.split()[1])
        raise self.failure()

    def finish(self) -> None:
        self.process.communicate()
        # compute-sanitizer can bring PyTorch down at exit.
        if self.process.returncode != 0 and not self.checker.is_slow:
            raise self.failure()

    def failure(self) -> SystemExit:
        self.errors.seek(0)
        return SystemExit(f"{self.process.args!r} failed:\n{self.errors.read()}")


def modes_of(build: Path, label: str) -> list[Checker]:
    cuguard = str(build / "bin" / "cuguard")
    return [
        Checker(f"cuguard{label}", [cuguard, "--"]),
        Checker(f"`--passive`{label}", [cuguard, "--passive", "--"]),
    ]


def find_checkers(build: Path, baseline: Path | None) -> list[Checker]:
    checkers = [NATIVE, Checker("native again", []), *modes_of(build, "")]
    cuguard = str(build / "bin" / "cuguard")
    for option, program in (("--proofs", "kernels"), ("--pools", "training-step")):
        prefix = [cuguard, option, "off", "--"]
        checkers.append(Checker(f"`{option} off`", prefix, only_for=program))
    if baseline:
        checkers += modes_of(baseline, ", baseline")
    if shutil.which("compute-sanitizer"):
        sanitizer = ["compute-sanitizer", "--leak-check", "full", "--print-limit", "1"]
        checkers.append(Checker("compute-sanitizer", sanitizer, is_slow=True))
    return checkers


def find_commands(build: Path) -> dict[str, list[str]]:
    bench = build / "bench"
    commands = {
        "kernels": [str(bench / "kernel_costs")],
        "calls": [str(bench / "gpu_costs")],
        "start": [str(bench / "gpu_costs")],
        "pipeline": [str(bench / "pipeline_cost")],
    }
    if importlib.util.find_spec("torchvision"):
        script = Path(__file__).with_name("training_step.py")
        commands["training-step"] = [sys.executable, str(script)]
    return commands


def add_round(figures: Figures, work: str, turns: list[dict[str, float]]) -> None:
    """`turns` has the nanoseconds of each checker that took part in that turn."""

    def cost(name: str, turn: dict[str, float]) -> float:
        if name == NATIVE.name:
            return turn[name]
        native = turn[NATIVE.name]
        return turn[name] - native if work in ADDED_COSTS else turn[name] / native

    for name in turns[0]:
        figures[work, name].append(statistics.median(cost(name, t) for t in turns if name in t))


def rotated(items: list[Item], number: int) -> list[Item]:
    """Each takes its turn at going first, since one can affect the next."""
    first = number % len(items)
    return items[first:] + items[:first]


def time_start(checker: Checker, command: list[str]) -> float:
    start = time.perf_counter_ns()
    Worker(checker, command).finish()
    return time.perf_counter_ns() - start


def take_turns(workers: list[Worker], work: str, count: int) -> list[dict[str, float]]:
    for worker in workers * WARM_UP_TURNS:
        if not worker.checker.is_slow:
            worker.time(work)
    spent = dict.fromkeys(workers, 0.0)
    turns: list[dict[str, float]] = []
    for number in range(count):
        turns.append({})
        for worker in rotated(workers, number):
            if worker.checker.is_slow and spent[worker] > SLOW_SECONDS:
                continue
            start = time.perf_counter()
            turns[-1][worker.checker.name] = worker.time(work)
            spent[worker] += time.perf_counter() - start
    return turns


def run_round(
    figures: Figures, program: str, command: list[str], checkers: list[Checker], turns: int
) -> None:
    if program == "start":
        starts = [{c.name: time_start(c, command) for c in checkers} for _ in range(STARTS + 1)]
        # The first fills the caches.
        add_round(figures, program, starts[1:])
        return
    workers = [Worker(checker, command) for checker in checkers]
    # The first answer shows that a worker has finished starting, and will disturb no other.
    for worker in workers:
        worker.time(list(PROGRAMS[program])[-1])
    for work in PROGRAMS[program]:
        add_round(figures, work, take_turns(workers, work, turns))
    for worker in workers:
        worker.finish()


def format_time(nanoseconds: float, sign: str = "") -> str:
    for unit, size in (("ms", 1e6), ("µs", 1e3)):
        if abs(nanoseconds) >= size:
            return f"{nanoseconds / size:{sign}.3g} {unit}"
    return f"{nanoseconds:{sign}.3g} ns"


def format_cell(work: str, checker: Checker, rounds: list[float]) -> str:
    if not rounds:
        return ""
    median = statistics.median(rounds)
    deviation = statistics.median(abs(each - median) for each in rounds)
    if checker is NATIVE:
        figure, spread = format_time(median), f"{deviation / median:.0%}"
    elif work in ADDED_COSTS:
        figure, spread = format_time(median, "+"), format_time(deviation)
    else:
        digits = 3 if median < 1.2 else 2 if median < 10 else 0
        figure, spread = f"{median:.{digits}f}x", f"{deviation:.{digits}f}"
    return f"{figure} ±{spread}" if len(rounds) > 1 else figure


def print_table(checkers: list[Checker], figures: Figures) -> None:
    print("| work |", " | ".join(checker.name for checker in checkers), "|")
    print("| --- " * (len(checkers) + 1) + "|")
    for works in PROGRAMS.values():
        for work, title in works.items():
            if figures[work, NATIVE.name]:
                cells = (format_cell(work, c, figures[work, c.name]) for c in checkers)
                print(f"| {title} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmarks")
    parser.add_argument("--rounds", type=int, default=5, help="sets of new processes")
    parser.add_argument("--turns", type=int, default=12, help="timings of each work in a round")
    parser.add_argument("--sanitizer-rounds", type=int, default=3, help="it is slow")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--baseline", type=Path, help="another build, to be measured beside it")
    args = parser.parse_args()

    checkers = find_checkers(args.build, args.baseline)
    figures: Figures = defaultdict(list)
    for program, command in find_commands(args.build).items():
        for number in range(args.rounds if program in args.only else 0):
            taking_part = [
                c
                for c in checkers
                if c.only_for in ("", program) and (number < args.sanitizer_rounds or not c.is_slow)
            ]
            run_round(figures, program, command, rotated(taking_part, number), args.turns)
    print_table(checkers, figures)


if __name__ == "__main__":
    main()
