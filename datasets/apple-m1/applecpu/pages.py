"""Finds the tests and their tables of counts in the HTML pages."""

import dataclasses
import html
import pathlib
import re
import subprocess
import tarfile
from collections.abc import Iterator

from .program import LOOPS, Program

COMMIT = "0e6bc3f6038fa7b3959ab66b33ae25b707edc186"

# A table omits an ID that was zero in all 64 runs. Its caption says which IDs were
# programmed, hence for which IDs "absent" means zero (timer-hacks/bench.py).
MEASURED = {
    # --counters=all: range(1, 256). ID 0x00 is never programmed.
    "All non-zero counters": tuple(range(0x01, 0x100)),
    # DEFAULT_CONFIG: 23 IDs.
    "Recorded non-zero counters": tuple(
        bytes.fromhex("01 02 52 53 54 55 56 57 58 59 5a 5b 78 7c 7d 7e 7f 80 81 e9 ed ee ef")
    ),
}


@dataclasses.dataclass(frozen=True)
class Workload:
    """One test of one page, at one number of unrolls and iterations."""

    name: str
    page: str
    subject: list[str]
    """The instructions that the page is about: the body of its first test."""
    known: dict[str, int]
    measured: tuple[int, ...]
    table: str

    def repeats(self) -> Iterator[list[str]]:
        """For each repeat, the count of every measured ID."""
        header, *rows = (re.findall(r"<td>(.*?)</td>", r) for r in self.table.split("<tr>")[1:])
        # Headers read "03" or "cycle (02)": keep the ID and drop the name.
        ids = [int(cell.rstrip(")")[-2:], 16) for cell in header]
        if not set(ids) <= set(self.measured):
            raise ValueError(f"{self.name} lists an ID that its caption says was not measured")
        for row in rows:
            counts = dict(zip(ids, row, strict=True))
            yield [counts.get(event, "0") for event in self.measured]


def read_core(repository: pathlib.Path, core: str) -> list[Workload]:
    """Every workload of one core, by name, from the pinned commit and never from a work tree."""
    git = ["git", "-C", str(repository)]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], check=False).returncode != 0:
        raise ValueError(f"{repository} is not a clone of dougallj/applecpu with commit {COMMIT}")
    workloads: list[Workload] = []
    command = [*git, "archive", COMMIT, f"measurements/{core}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as archiver:
        with tarfile.open(fileobj=archiver.stdout, mode="r|") as archive:
            for entry in archive:
                if entry.name.endswith(".html") and (file := archive.extractfile(entry)):
                    page = pathlib.PurePosixPath(entry.name).stem
                    workloads += parse_page(page, file.read().decode())
        archiver.communicate()
    if archiver.returncode != 0:
        raise ValueError(f"git cannot read measurements/{core} from {repository}")
    return sorted(workloads, key=lambda workload: workload.name)


def parse_page(page: str, text: str) -> Iterator[Workload]:
    subject: list[str] = []
    for test in text.split("<h2>")[1:]:
        head, *tables = test.split("<h3>")
        number = int(_find(r"^Test (\d+):", head)[1])
        program = _parse_program(head)
        subject = subject or program.body
        for table in tables:
            unrolls, iterations = map(int, _find(r"^(\d+) unrolls and (\d+)", table).groups())
            if bool(program.loop) != (iterations > 1):
                raise ValueError(f"the loop of {page}, test {number}, contradicts its iterations")
            yield Workload(
                name=f"{page}.t{number}.{unrolls}x{iterations}",
                page=page,
                subject=subject,
                known=program.known_counts(unrolls, iterations),
                measured=MEASURED[_find(r"<p>(\w+ non-zero counters)", table)[1]],
                table=table,
            )


def _parse_program(head: str) -> Program:
    body, *rest = map(_statements, re.findall(r"<pre>(.*?)</pre>", head, re.DOTALL))
    return Program(
        body=body,
        init=rest[0] if rest else [],
        loop=LOOPS[_find(r"<p>\(([^)]*loop[^)]*)\)</p>", head)[1]],
        needs_arm64e="requires arm64e" in head,
    )


def _statements(block: str) -> list[str]:
    """Split a <pre> block into normalised assembly statements."""
    parts = re.split(r"[\n;]", html.unescape(block))
    return [" ".join(part.lower().split()) for part in parts if part.strip()]


def _find(pattern: str, text: str) -> re.Match[str]:
    found = re.search(pattern, text)
    if found is None:
        raise ValueError(f"a page has no match for {pattern!r} in {text[:60]!r}")
    return found
