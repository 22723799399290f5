"""Attach a working Arm PMU to any gem5 full-system configuration.

Call `attach` once the CPUs are built and connected, and before the device
tree is generated:

    import pmuscope_pmu

    pmuscope_pmu.attach(system)
    system.generateDtb(system.workload.dtb_filename)

This file needs nothing else from pmuscope, so copy it wherever you like.
"""

from __future__ import annotations

import inspect
from typing import Any

from m5.objects import (  # type: ignore[import-not-found]
    ArmPMU,
    ArmPPI,
    ArmTLB,
    BaseCache,
    BaseCPU,
    BaseXBar,
)
from m5.params import isNullPointer  # type: ignore[import-not-found]
from m5.SimObject import SimObject  # type: ignore[import-not-found]
from m5.util import fatal, warn  # type: ignore[import-not-found]

# gem5 decodes the registers of counters 0 to 5 only. If the PMU advertises
# more, the guest crashes as soon as Linux uses a seventh.
COUNTERS = 6

# The interrupt that Arm's server architecture gives the PMU.
DEFAULT_INTERRUPT = 23


class LinuxPMU(ArmPMU):  # type: ignore[misc]
    """An ArmPMU that Linux can use up to the size that it advertises."""

    eventCounters = COUNTERS
    _system = None

    def regProbeListeners(self) -> None:
        # gem5 calls this from m5.instantiate(), when the device tree is final.
        _check_device_tree(self._system)
        super().regProbeListeners()
        # Before 25.0 each call creates one counter fewer than advertised, and the
        # missing one would read zero. A second call supplies it; spares are harmless.
        self.getCCObject().regProbeListeners()


def attach(system: SimObject, interrupt: int = DEFAULT_INTERRUPT) -> list[LinuxPMU]:
    """Give every hardware thread under `system` a PMU, and return the PMUs.

    `system` is an ArmSystem or a standard-library board. CPUs that share their
    `isa`, as switchable ones do, share a PMU that counts whichever is running.
    """
    if not 16 <= interrupt <= 31:
        fatal(f"the PMU needs a private interrupt (16 to 31), not {interrupt}")
    cpus = _find(system, BaseCPU)
    if not cpus:
        fatal("found no CPU: call attach() after adding the CPUs to the system")

    pmus: dict[int, LinuxPMU] = {}
    for cpu in cpus:
        if len(cpu.isa) == 0:
            fatal(f"{cpu} has no threads: call createThreads() before attach()")
        for isa in cpu.isa:
            if id(isa) not in pmus:
                if not isNullPointer(isa.pmu):
                    fatal(f"{cpu} already has a PMU: remove it, or attach()")
                isa.pmu = LinuxPMU(interrupt=ArmPPI(num=interrupt))
                isa.pmu._system = system
                pmus[id(isa)] = isa.pmu
            _add_events(isa.pmu, cpu)

    if all(isNullPointer(getattr(cpu, "branchPred", None)) for cpu in cpus):
        warn("no CPU has a branchPred, so events 0x10 and 0x12 will read 0")
    return list(pmus.values())


def _add_events(pmu: LinuxPMU, cpu: BaseCPU) -> None:
    """Offer gem5 every part of `cpu`; its version decides what gets wired."""
    dcache = _cache_behind(cpu.dcache_port)
    parts = {
        "cpu": cpu,
        "itb": _first_level_tlb(cpu, "instruction"),
        "dtb": _first_level_tlb(cpu, "data"),
        "l2_shared": getattr(cpu.mmu, "l2_shared", None),
        "icache": _cache_behind(cpu.icache_port),
        "dcache": dcache,
        "l2cache": None if dcache is None else _cache_behind(dcache.mem_side),
    }
    known = inspect.signature(pmu.addArchEvents).parameters
    pmu.addArchEvents(**{name: part for name, part in parts.items() if name in known})


def _find(parent: SimObject, kind: type) -> list[Any]:
    return [obj for obj in parent.descendants() if isinstance(obj, kind)]


def _first_level_tlb(cpu: BaseCPU, entry_type: str) -> ArmTLB | None:
    tlbs = [
        tlb
        for tlb in _find(cpu.mmu, ArmTLB)
        if str(tlb.entry_type) == entry_type and not tlb.is_stage2
    ]
    outer = {id(tlb.next_level) for tlb in tlbs}
    return next((tlb for tlb in tlbs if id(tlb) not in outer), None)


def _cache_behind(port: Any) -> BaseCache | None:
    """The cache that `port` leads to, directly or across one crossbar."""
    peer = getattr(port.peer, "simobj", None)
    peers = [peer]
    if isinstance(peer, BaseXBar):
        ports = peer.mem_side_ports.elements
        peers = [getattr(port.peer, "simobj", None) for port in ports]
    return next((obj for obj in peers if isinstance(obj, BaseCache)), None)


def _check_device_tree(system: SimObject) -> None:
    path = str(getattr(system.workload, "dtb_filename", ""))
    if not path:
        return
    with open(path, "rb") as tree:
        if b"arm,armv8-pmuv3" in tree.read():
            return
    fatal(
        f"the device tree {path} has no PMU, so Linux would not find one. It "
        "was generated too early: call pmuscope_pmu.attach() first and "
        "generateDtb() after it. If you supply your own tree, add a node that "
        'is compatible with "arm,armv8-pmuv3".'
    )
