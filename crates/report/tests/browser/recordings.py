"""Writes the reports that the tests open. $PMUSCOPE names another binary to write them with."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[4]
BUILD = CHECKOUT / "target/debug"
PMUSCOPE = Path(os.environ.get("PMUSCOPE", BUILD / "pmuscope"))
M1_TABLES = CHECKOUT / "../shared/data/apple-m1"
NO_PMU = "this is a virtual machine, and its hypervisor (KVM) exposes no core PMU"


def pmuscope(*arguments):
    subprocess.run([PMUSCOPE, *arguments], check=True, stdout=subprocess.DEVNULL)


def copy_recordings(run, *names):
    for name in names:
        shutil.copytree(CHECKOUT / "datasets" / name / "data", run / "data", dirs_exist_ok=True)


def first_run(run):
    """What `pmuscope run` records on a machine with no PMU, whatever this machine has."""
    copy_recordings(run, "software", "valgrind")
    for path in run.glob("data/*/dataset.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"why_no_core_pmu": NO_PMU}))
    pmuscope("analyze", run)


def gem5(run):
    copy_recordings(run, "gem5-o3")
    pmuscope("analyze", run)


def m1(run):
    if not M1_TABLES.is_dir() and "CI" not in os.environ:
        pytest.skip("needs ../shared/data/apple-m1")
    tables = ["--workloads", M1_TABLES / "workloads.csv", "--counts", M1_TABLES / "counts.csv.gz"]
    pmuscope("import", "table", *tables, "--out", run)
    pmuscope("compare", run, "--mapping", "apple-m1")


def write(name, root):
    """The folder of the report of a recording, or else of made-up findings."""
    if recording := {"first-run": first_run, "gem5": gem5, "m1": m1}.get(name):
        recording(root / name)
        return root / name / "report"
    subprocess.run([BUILD / "examples/synthetic_pages", root, name], check=True)
    return root / name
