"""Runs the GPU benchmarks natively and under each checker, interleaved, and prints a table."""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

TITLES = {
    "training-step": "PyTorch ResNet-18 training step",
    "pipeline": "the fixed cuDNN pipeline, a batch",
    "vector-add": "vector add, 16M elements",
    "launch": "empty launch",
    "launch-threads": "empty launch, 8 threads",
    "memcpy": "`cudaMemcpy`, 4 KiB",
    "malloc": "`cudaMalloc` + `cudaFree`, 4 KiB",
    "malloc-async": "`cudaMallocAsync` + `cudaFreeAsync`",
    "host-malloc": "host `malloc` + `free`",
    "start": "start and exit of a small program",
}
CALL_COSTS = [work for work in TITLES if work not in ("training-step", "pipeline", "start")]
ADDED_COSTS = ("host-malloc", "start")

Samples = dict[tuple[str, str], list[float]]


@dataclass
class Checker:
    name: str
    prefix: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    is_slow: bool = False


def find_checkers(build: Path) -> list[Checker]:
    cuguard = str(build / "bin" / "cuguard")
    checkers = [
        Checker("native", []),
        Checker("cuguard", [cuguard, "--"]),
        Checker("`--passive`", [cuguard, "--passive", "--"]),
    ]
    if shutil.which("compute-sanitizer"):
        sanitizer = ["compute-sanitizer", "--leak-check", "full", "--print-limit", "1"]
        no_patching = {"NV_COMPUTE_SANITIZER_BINARY_PATCHING": "0"}
        checkers.append(Checker("compute-sanitizer", sanitizer, is_slow=True))
        checkers.append(Checker("the same, patching off", sanitizer, no_patching, is_slow=True))
    return checkers


def find_programs(build: Path) -> dict[str, list[str]]:
    costs = str(build / "bench" / "gpu_costs")
    programs = {
        "calls": [costs, *CALL_COSTS],
        "start": [costs],
        "pipeline": [str(build / "samples" / "cudnn_pipeline"), "--fixed", "--time"],
    }
    if importlib.util.find_spec("torchvision"):
        script = Path(__file__).with_name("training_step.py")
        programs["training-step"] = [sys.executable, str(script)]
    return programs


def measure(checker: Checker, name: str, command: list[str]) -> dict[str, float]:
    """Nanoseconds for each kind of work that the command times."""
    start = time.perf_counter_ns()
    run = subprocess.run(
        checker.prefix + command,
        env=os.environ | checker.environment,
        capture_output=True,
        text=True,
        check=False,
    )
    elapsed = time.perf_counter_ns() - start
    lines = (line.split() for line in run.stdout.splitlines())
    times = {words[0]: float(words[1]) for words in lines if words and words[0] in TITLES}
    # compute-sanitizer can bring PyTorch down at exit, after it has printed its time.
    if run.returncode != 0 and not (checker.is_slow and times):
        sys.exit(f"{name} failed under {checker.name}:\n{run.stdout}{run.stderr}")
    return {name: elapsed} if name == "start" else times


def format_time(nanoseconds: float) -> str:
    for unit, size in (("ms", 1e6), ("µs", 1e3)):
        if abs(nanoseconds) >= size:
            return f"{nanoseconds / size:.4g} {unit}"
    return f"{nanoseconds:.3g} ns"


def format_cell(work: str, times: list[float], native: list[float]) -> str:
    if not times:
        return ""
    median = statistics.median(times)
    deviation = statistics.median(abs(each - median) for each in times)
    spread = f" ±{deviation / median:.0%}" if len(times) > 1 else ""
    if times is native:
        return format_time(median) + spread
    base = statistics.median(native)
    if work in ADDED_COSTS:
        return f"{'+' if median >= base else ''}{format_time(median - base)}{spread}"
    return f"{median / base:.{3 if median < 2 * base else 1}f}x{spread}"


def print_table(checkers: list[Checker], samples: Samples) -> None:
    print("| work |", " | ".join(checker.name for checker in checkers), "|")
    print("| --- " * (len(checkers) + 1) + "|")
    for work, title in TITLES.items():
        native = samples[work, "native"]
        if native:
            cells = (format_cell(work, samples[work, c.name], native) for c in checkers)
            print(f"| {title} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmarks")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--sanitizer-rounds", type=int, default=1, help="it is slow, and far off")
    groups = ["calls", "start", "pipeline", "training-step"]
    parser.add_argument("--only", nargs="+", choices=groups)
    args = parser.parse_args()

    checkers = find_checkers(args.build)
    samples: Samples = defaultdict(list)
    for name, command in find_programs(args.build).items():
        if args.only and name not in args.only:
            continue
        for turn in range(args.rounds):
            # Each takes its turn at going first, since a run can affect the next.
            first = turn % len(checkers)
            for checker in checkers[first:] + checkers[:first]:
                if checker.is_slow and turn >= args.sanitizer_rounds:
                    continue
                for work, nanoseconds in measure(checker, name, command).items():
                    samples[work, checker.name].append(nanoseconds)
    print_table(checkers, samples)


if __name__ == "__main__":
    main()
