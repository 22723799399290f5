#!/usr/bin/env python3
"""Times the analysis in a release build.

    benchmark_analysis.py scale
    benchmark_analysis.py baseline SCRIPT TABLES

`scale` analyses synthetic sweeps of 6,554 and 65,536 IDs. `baseline` compares `import table` plus
`analyze` with a Python script that takes workloads.csv and counts.csv.gz from the folder TABLES.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"))
RELEASE = TARGET / "release"
SWEEPS = ((6_554, 2_000), (65_536, 20_000))
ROUNDS = 5


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(*command: str | Path) -> Cost:
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def build(*options: str) -> None:
    subprocess.run(["cargo", "build", "--quiet", *options], cwd=CHECKOUT, check=True)


def scale(scratch: Path) -> None:
    # The generator is not timed, so it reuses what the tests built.
    build("--workspace", "--example", "synthetic_run")
    costs = []
    for ids, active in SWEEPS:
        run = scratch / str(ids)
        measure(TARGET / "debug/examples/synthetic_run", run, str(ids), str(active))
        cost = measure(RELEASE / "pmuscope", "analyze", run)
        page_mb = (run / "report/index.html").stat().st_size / 1e6
        print(
            f"{ids} IDs, {active} active: {cost.wall_seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, "
            f"{cost.peak_mib:.0f} MiB, page {page_mb:.1f} MB"
        )
        costs.append(cost.cpu_seconds)
    print(f"ten times the events cost {costs[1] / costs[0]:.1f} times the CPU time")


def baseline(scratch: Path, script: Path, tables: Path) -> None:
    workloads, counts, run = tables / "workloads.csv", tables / "counts.csv.gz", scratch / "run"
    files: list[str | Path] = ["--workloads", workloads, "--counts", counts, "--out", run]
    theirs = measure(sys.executable, script, workloads, counts).cpu_seconds
    rounds = []
    for _ in range(ROUNDS):
        imported = measure(RELEASE / "pmuscope", "import", "table", *files)
        analysed = measure(RELEASE / "pmuscope", "analyze", run)
        rounds.append(imported.cpu_seconds + analysed.cpu_seconds)
        shutil.rmtree(run)
    ours = statistics.median(rounds)
    print(f"baseline {theirs:.2f} CPU s, pmuscope {ours:.2f} CPU s: {theirs / ours:.0f} times less")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("scale")
    against = commands.add_parser("baseline")
    against.add_argument("script", type=Path)
    against.add_argument("tables", type=Path)
    arguments = parser.parse_args()
    build("--release")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.command == "scale":
            scale(Path(scratch))
        else:
            baseline(Path(scratch), arguments.script, arguments.tables)


if __name__ == "__main__":
    main()
