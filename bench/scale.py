"""Measures whole runs that are large, on the simulated device: many leaks, blocks or streams."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

RUNS = 3
LEAKS_IN_A_UNIT = 50

# Every copy of this unit that is linked brings its own functions and debug information.
UNIT = """
#include <regex>
#include <string>
#include <vector>
extern "C" int cudaMalloc(void**, unsigned long);
std::vector<void (*)()>& units();
namespace {{
{functions}
void run() {{
  if (std::regex_search(std::string("a"), std::regex("b"))) return;
{calls}
}}
const bool kIsListed = (units().push_back(run), true);
}}
"""
LEAK = "[[gnu::noinline]] void leak_{0}() {{ void* block; cudaMalloc(&block, 1 + {0}); }}"
MAIN = """
#include <vector>
std::vector<void (*)()>& units() {{ static std::vector<void (*)()> all; return all; }}
int main() {{
{calls}
}}
"""


def lines(pattern: str, count: int) -> str:
    return "\n".join(pattern.format(number) for number in range(count))


def compile_unit(folder: Path) -> Path:
    functions, calls = lines(LEAK, LEAKS_IN_A_UNIT), lines("  leak_{}();", LEAKS_IN_A_UNIT)
    (folder / "unit.cpp").write_text(UNIT.format(functions=functions, calls=calls))
    subprocess.run(["g++", "-O1", "-g", "-c", "unit.cpp"], cwd=folder, check=True)
    return folder / "unit.o"


def measure_leaks(cuguard: Path, unit: Path, leaks: int) -> None:
    folder, units = unit.parent, leaks // LEAKS_IN_A_UNIT
    (folder / "main.cpp").write_text(MAIN.format(calls=lines("  units()[{}]();", units)))
    link = ["nvcc", "-g", "main.cpp", *[unit.name] * units, "-o", "large"]
    subprocess.run(link, cwd=folder, check=True)
    reports = ["--log-file", "out.txt", "--json", "out.json", "--html", "out.html"]
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run([str(cuguard), "--simulate", *reports, "./large"], cwd=folder, check=False)
        seconds.append(time.perf_counter() - start)
    findings = json.loads((folder / "out.json").read_text())["findings"]
    with_lines = sum(finding["stack"][0]["line"] is not None for finding in findings)
    size = (folder / "large").stat().st_size >> 20
    print(f"{with_lines} leaks with lines in {size} MiB: {statistics.median(seconds):.2f} s")


def bare_and_checked(build: Path, program: str, count: int) -> list[list[float]]:
    """The figures that the program prints, on the device alone and with cuguard."""

    def figures(*prefix: str) -> list[float]:
        command = [*prefix, str(build / "bench" / program), str(count)]
        runs = [subprocess.check_output(command, stderr=subprocess.DEVNULL) for _ in range(RUNS)]
        return [statistics.median(map(float, column)) for column in zip(*map(bytes.split, runs))]

    return [
        figures("env", f"LD_PRELOAD={build}/lib/cuguard/sim/libcuguard_sim.so"),
        figures(str(build / "bin" / "cuguard"), "--simulate"),
    ]


def measure_streams(build: Path, count: int) -> None:
    (bare_time, bare), (checked_time, checked) = bare_and_checked(build, "many_streams", count)
    print(
        f"{count} operations on 1000 streams: cuguard adds {checked_time - bare_time:.2f} s"
        f" and {(checked - bare) / 1024:.0f} MiB"
    )


def measure_blocks(build: Path, count: int) -> None:
    (bare_time, bare_bytes), (checked_time, checked_bytes) = bare_and_checked(
        build, "hold_blocks", count
    )
    print(
        f"{count} blocks: {bare_time:.2f} s on the device alone, {checked_time:.2f} s with cuguard,"
        f" which adds {(checked_bytes - bare_bytes) / count:.0f} B a block"
    )


def measure_many(build: Path, folder: Path, count: int) -> None:
    def seconds(work: str, *options: str) -> str:
        command = [str(build / "bin" / "cuguard"), "--simulate", "--log-file", "out.txt", *options]
        command += [str(build / "bench" / "many"), work, str(count)]
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            status = subprocess.run(command, cwd=folder, check=False).returncode
            times.append(time.perf_counter() - start)
            if status != (0 if "--suppressions" in options else 23):
                raise RuntimeError(f"{work} ended with the status {status}")
        return f"{statistics.median(times):.2f} s"

    seconds("leaks", "--generate-suppressions", "known.supp")
    print(f"{count} suppressed leaks: {seconds('leaks', '--suppressions', 'known.supp')}")
    print(f"{count} failed allocations: {seconds('failures')}")
    print(f"{count} leaking tests: {seconds('tests')}")


def measure_threads(build: Path, count: int) -> None:
    def kibibytes(*prefix: str) -> int:
        command = [*prefix, str(build / "bench" / "many"), "threads", str(count)]
        return int(subprocess.check_output(command, stderr=subprocess.DEVNULL))

    bare = kibibytes("env", f"LD_PRELOAD={build}/lib/cuguard/sim/libcuguard_sim.so")
    checked = kibibytes(str(build / "bin" / "cuguard"), "--simulate")
    print(f"{count} threads: cuguard adds {(checked - bare) >> 10} MiB to {bare >> 10} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmarks")
    build = parser.parse_args().build.resolve()
    for count in (100_000, 1_000_000):
        measure_blocks(build, count)
    for count in (100_000, 1_000_000, 10_000_000):
        measure_streams(build, count)
    measure_threads(build, 5000)
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, 10_000):
            measure_many(build, Path(folder), count)
        unit = compile_unit(Path(folder))
        for leaks in (1000, 10_000):
            measure_leaks(build / "bin" / "cuguard", unit, leaks)


if __name__ == "__main__":
    main()
