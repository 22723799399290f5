"""Sorts workloads into families, and draws a subset that keeps the rare ones."""

import collections
import hashlib
from typing import NamedTuple

from .instructions import classify
from .pages import Workload


class Family(NamedTuple):
    """What puts a page in a family, and how much of the family to keep. None keeps all."""

    columns: list[str]
    workloads_per_page: int | None
    pages: int | None


# A page takes its first matching family.
FAMILIES = {
    "branch": Family(["branches"], None, None),
    "barrier": Family(["barriers"], 2, None),
    "pipeline_barrier": Family(["isb", "speculation_barriers"], None, None),
    "atomic": Family(["atomics"], 2, None),
    "exclusive": Family(["store_exclusives", "clrex"], 2, None),
    "non_temporal": Family(["nt_loads", "nt_stores"], 3, None),
    "store_release": Family(["store_releases"], 2, None),
    "prefetch": Family(["prefetches"], 1, None),
    "system": Family(["sysreg_reads", "sysreg_writes"], 1, None),
    "int_load": Family(["int_loads"], 1, 40),
    "int_store": Family(["int_stores"], 1, 25),
    "simd_load": Family(["simd_loads"], 1, 40),
    "simd_store": Family(["simd_stores"], 1, 30),
    "simd_move": Family(["gpr_to_simd", "simd_to_gpr"], 1, 25),
    "crypto": Family(["crypto_ops"], 1, 8),
    "simd": Family(["simd_ops"], 1, 60),
    "int_divide": Family(["int_divides"], 1, 6),
    "int_multiply": Family(["int_multiplies"], 1, 6),
    "int_conditional": Family(["conditional_ops"], 1, 20),
    "int_alu": Family(["int_alu"], 1, 50),
    "nop": Family(["nops"], None, None),
}


def family_of(workload: Workload) -> str:
    used = {column for line in workload.subject for column in classify(line)}
    return next(name for name, family in FAMILIES.items() if used.intersection(family.columns))


def subset(workloads: list[Workload], salt: str) -> list[Workload]:
    """Choose by SHA-256 of the names, so the choice is fixed and blind to the counters."""

    def rank(name: str) -> bytes:
        return hashlib.sha256((salt + name).encode()).digest()

    families: dict[str, dict[str, list[Workload]]] = collections.defaultdict(dict)
    for workload in workloads:
        families[family_of(workload)].setdefault(workload.page, []).append(workload)
    kept = []
    for name, pages in families.items():
        family = FAMILIES[name]
        for page in sorted(pages, key=rank)[: family.pages]:
            shuffled = sorted(pages[page], key=lambda workload: rank(workload.name))
            kept += shuffled[: family.workloads_per_page]
    return sorted(kept, key=lambda workload: workload.name)
