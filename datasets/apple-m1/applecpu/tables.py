"""Writes the tables that `pmuscope import table` reads. The bytes are reproducible."""

import csv
import gzip
import io
import itertools
import pathlib
from collections.abc import Iterable, Sequence

from .columns import COLUMNS
from .pages import Workload
from .subset import family_of


def write_tables(folder: pathlib.Path, workloads: list[Workload], repeats: int | None) -> None:
    (events,) = {workload.measured for workload in workloads}  # One sweep for each core, or fail.
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "columns.csv", ["column", "rule"], COLUMNS.items())
    _write(
        folder / "workloads.csv",
        ["workload", "family", *COLUMNS],
        ([w.name, family_of(w), *(w.known.get(column) for column in COLUMNS)] for w in workloads),
    )
    _write(
        folder / "counts.csv.gz",
        ["workload", "repeat", *(f"0x{event:02x}" for event in events)],
        (
            [workload.name, repeat, *counts]
            for workload in workloads
            for repeat, counts in enumerate(itertools.islice(workload.repeats(), repeats))
        ),
    )


def _write(path: pathlib.Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    compress = path.suffix == ".gz"
    binary = gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) if compress else path.open("wb")
    with io.TextIOWrapper(binary, encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
