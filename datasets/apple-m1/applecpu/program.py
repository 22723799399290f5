"""The counts that follow from a test's program text. No counter value is ever consulted."""

import collections
import dataclasses
import re

from .columns import COLUMNS
from .instructions import classify

LOOPS = {
    "no loop instructions": [],
    "fused SUBS/B.cc loop": ["subs x28, x28, #1", "b.ne top"],
    "non-fused SUB/CBNZ loop": ["sub x28, x28, #1", "cbnz x28, top"],
}


@dataclasses.dataclass(frozen=True)
class Program:
    body: list[str]
    init: list[str]
    loop: list[str]
    needs_arm64e: bool

    def known_counts(self, unrolls: int, iterations: int) -> dict[str, int]:
        """Counts for the whole measured region. A column that is left out is unknown."""
        counts = dict.fromkeys(COLUMNS, 0)
        for line in self.loop:
            for column in classify(line):
                counts[column] += iterations
        counts["branches_taken"] = iterations - 1
        unknown = set()
        for line, copies in collections.Counter(self.body).items():
            executions = copies * unrolls * iterations
            for column in classify(line):
                counts[column] += executions
            if "branches_bcond" in classify(line):
                unknown.add("branches_taken")
            elif "branches" in classify(line) and self._is_taken(line, iterations):
                counts["branches_taken"] += executions
        if self.needs_arm64e and self.loop:
            # These ran under a separate binary. The caption says SUBS/B.cc, but timer.c
            # emits SUB/CBNZ and the counters side with timer.c: claim neither.
            unknown |= {"branches_bcond", "branches_cbz_tbz"}
        return {column: count for column, count in counts.items() if column not in unknown}

    def _is_taken(self, line: str, iterations: int) -> bool:
        """Whether a branch that does not depend on the flags is taken.

        Page names are not trusted: the "uops" test of CBZ_taken has no initialisation, so x0
        still holds the routine's first argument, the iteration count (timer.c), and the
        branch falls through.
        """
        op, _, args = line.partition(" ")
        if op in ("b", "bl"):
            return True
        x0 = iterations
        for step in self.init:
            move = re.fullmatch(r"mov x0, #?(\d+)", step)
            if move is None:
                raise ValueError(f"cannot tell what {step!r} leaves in x0")
            x0 = int(move[1])
        operands = re.match(r"x0,(?: #(\d+),)?", args)
        if operands is None:
            raise ValueError(f"cannot tell whether {line!r} is taken")
        if op in ("tbz", "tbnz"):
            x0 &= 1 << int(operands[1])
        return (x0 == 0) == (op in ("cbz", "tbz"))
