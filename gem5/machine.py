"""The Arm machine that `pmuscope collect --source gem5` simulates.

It has two CPUs that take turns. `system.setup_cpu` is the fastest model that
gem5 has; it boots Linux and generates the workloads. `system.cpu` is the model
under test; the guest asks for it with the work-begin m5op and hands it back
with work-end. The checkpoint holds only the first, so it serves every model,
cache size and prefetcher.
"""

from __future__ import annotations

import argparse
import functools
import os
import sys
from typing import Any

import _m5.stats  # type: ignore[import-not-found]
import m5  # type: ignore[import-not-found]
import pmuscope_pmu
from m5 import objects

CPU_MODELS = {
    "atomic": "ArmAtomicSimpleCPU",
    "timing": "ArmTimingSimpleCPU",
    "minor": "ArmMinorCPU",
    "o3": "ArmO3CPU",
}

PREFETCHERS = {
    "stride": "StridePrefetcher",
    "tagged": "TaggedPrefetcher",
}

MEMORY = "512MiB"

PAUSED = "pmuscope: paused"

# Tracing, BPF and certificates, which the guest never uses.
SKIPPED_AT_BOOT = [
    "tracer_init_tracefs",
    "trace_eval_init",
    "ftrace_check_for_weak_functions",
    "init_kprobes",
    "init_kprobe_trace",
    "load_system_certificate_list",
    "jent_mod_init",
    "slab_sysfs_init",
    "bpf_rstat_kfunc_init",
    "kfunc_init",
    "bpf_prog_test_run_init",
    "bpf_tcp_ca_kfunc_init",
    "cubictcp_register",
    "bpf_key_sig_kfuncs_init",
]

KERNEL_ARGUMENTS = [
    "console=ttyAMA0",
    "earlycon=pl011,0x1c090000",
    # Panics still print at this level, and each character costs a device access.
    "loglevel=3",
    # The same addresses in every run.
    "nokaslr",
    "norandmaps",
    # Page-table isolation would flush the TLBs on the way into each window.
    "mitigations=off",
    "transparent_hugepage=madvise",
    # The rest only saves simulated instructions.
    "lpj=100000",
    "audit=0",
    "init_on_alloc=0",
    "cryptomgr.notests",
    "swiotlb=noforce",
    "cma=0",
    "lsm=capability",
    "rodata=off",
    "initcall_blacklist=" + ",".join(SKIPPED_AT_BOOT),
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["boot", "resume"])
    parser.add_argument("--kernel", required=True, help="an ELF file")
    parser.add_argument("--bootloader", required=True)
    parser.add_argument("--checkpoint", required=True, help="a directory")
    parser.add_argument("--initrd", default="", help="needed to boot")
    parser.add_argument("--readfile", default="", help="what the guest runs")
    parser.add_argument("--cpu", choices=CPU_MODELS, default="timing")
    parser.add_argument("--prefetcher", choices=["none", *PREFETCHERS], default="none")
    for cache in ("l1d", "l1i", "l2"):
        parser.add_argument(f"--{cache}", type=int, help="bytes")
    for tlb in ("dtlb", "itlb", "stlb"):
        parser.add_argument(f"--{tlb}", type=int, help="entries")
    return parser.parse_args()


def model(name: str) -> Any:
    if not hasattr(objects, name):
        m5.util.fatal(f"this gem5 was built without {name}")
    return getattr(objects, name)


def build_board(args: argparse.Namespace) -> objects.ArmSystem:
    system = objects.ArmSystem(
        mem_mode="atomic_noncaching",
        cache_line_size=64,
        readfile=args.readfile,
        exit_on_work_items=True,
        # O3 crashes Debian's kernel without pointer authentication. The
        # default release also has SVE and SME, which only slow it down.
        release=objects.Armv8(extensions=objects.Armv8.extensions + ["FEAT_LSE", "FEAT_PAuth"]),
    )
    system.voltage_domain = objects.VoltageDomain()
    system.clk_domain = objects.SrcClockDomain(clock="2GHz", voltage_domain=system.voltage_domain)
    system.realview = objects.VExpress_GEM5_V1()
    system.gic_cpu_addr = system.realview.gic.cpu_addr
    system.terminal = objects.Terminal()
    system.vncserver = objects.VncServer()

    system.membus = objects.SystemXBar()
    system.membus.badaddr_responder = objects.BadAddr(warn_access="warn")
    system.membus.default = system.membus.badaddr_responder.pio
    system.system_port = system.membus.cpu_side_ports
    system.mem_ranges = [objects.AddrRange("2GiB", size=MEMORY)]
    system.memory = objects.SimpleMemory(
        range=system.mem_ranges[0], port=system.membus.mem_side_ports
    )

    system.iobus = objects.IOXBar()
    system.iobridge = objects.Bridge(delay="50ns")
    system.iobridge.cpu_side_port = system.membus.mem_side_ports
    system.iobridge.mem_side_port = system.iobus.cpu_side_ports
    system.dmabridge = objects.Bridge(delay="50ns", ranges=system.mem_ranges)
    system.dmabridge.cpu_side_port = system.iobus.mem_side_ports
    system.dmabridge.mem_side_port = system.membus.cpu_side_ports
    system.realview.attachOnChipIO(system.membus, system.iobridge)
    system.realview.attachIO(system.iobus)

    system.workload = objects.ArmFsLinux(
        object_file=args.kernel,
        initrd_filename=args.initrd,
        dtb_filename=os.path.join(m5.options.outdir, "system.dtb"),
        command_line=" ".join(KERNEL_ARGUMENTS),
    )
    system.realview.setupBootLoader(system, None, [args.bootloader])

    system.setup_cpu = objects.ArmNonCachingSimpleCPU(cpu_id=0)
    system.setup_cpu.createThreads()
    system.setup_cpu.createInterruptController()
    return system


def cache(size: int, least_ways: int, latency: int) -> objects.Cache:
    # The number of sets must be a power of two, so the ways take any odd factor.
    ways = size // (size & -size)
    while ways < least_ways:
        ways *= 2
    return objects.Cache(
        size=f"{size}B",
        assoc=ways,
        tag_latency=latency,
        data_latency=latency,
        response_latency=latency,
        mshrs=16,
        tgts_per_mshr=16,
    )


def add_caches(system: objects.ArmSystem, args: argparse.Namespace) -> None:
    system.l1i = cache(args.l1i, least_ways=4, latency=1)
    system.l1i.is_read_only = True
    system.l1d = cache(args.l1d, least_ways=4, latency=2)
    system.l2 = cache(args.l2, least_ways=16, latency=10)
    if args.prefetcher in PREFETCHERS:
        system.l1d.prefetcher = model(PREFETCHERS[args.prefetcher])()
        system.l2.prefetcher = model(PREFETCHERS[args.prefetcher])()

    system.l2bus = objects.L2XBar()
    system.l1i.mem_side = system.l2bus.cpu_side_ports
    system.l1d.mem_side = system.l2bus.cpu_side_ports
    system.l2.cpu_side = system.l2bus.mem_side_ports
    system.l2.mem_side = system.membus.cpu_side_ports

    # The CPU under test takes these connections over when it is switched in.
    cpu = system.setup_cpu
    cpu.icache_port = system.l1i.cpu_side
    cpu.dcache_port = system.l1d.cpu_side
    walkers = system.l2bus.cpu_side_ports
    cpu.mmu.connectWalkerPorts(walkers, walkers)


def branch_predictor() -> objects.BranchPredictor:
    tournament = objects.TournamentBP()
    if isinstance(tournament, objects.BranchPredictor):
        return tournament
    # Since 25.1 it is only one part, and the whole no longer assumes 4-byte instructions.
    return objects.BranchPredictor(conditionalBranchPred=tournament, instShiftAmt=2)


def add_cpu_under_test(system: objects.ArmSystem, args: argparse.Namespace) -> None:
    system.cpu = model(CPU_MODELS[args.cpu])(cpu_id=0, switched_out=True)
    system.cpu.isa = system.setup_cpu.isa
    system.cpu.createThreads()
    # The simple models have no predictor unless they are given one.
    system.cpu.branchPred = branch_predictor()
    system.cpu.mmu.dtb.size = args.dtlb
    system.cpu.mmu.itb.size = args.itlb
    system.cpu.mmu.l2_shared.size = args.stlb
    # Since 24.1 it has five ways, and most sizes give no power of two of sets.
    if hasattr(system.cpu.mmu.l2_shared, "assoc"):
        system.cpu.mmu.l2_shared.assoc = args.stlb


def instantiate(system: objects.ArmSystem, checkpoint: str | None = None) -> None:
    pmuscope_pmu.attach(system)
    system.generateDtb(system.workload.dtb_filename)
    objects.Root(full_system=True, system=system)
    m5.instantiate(checkpoint)


def boot(args: argparse.Namespace) -> None:
    system = build_board(args)
    system.setup_cpu.connectBus(system.membus)
    instantiate(system)
    cause = m5.simulate().getCause()
    if cause != "checkpoint":
        m5.util.fatal(f"the guest stopped while booting: {cause}")
    m5.checkpoint(args.checkpoint)
    print(PAUSED, flush=True)


def remember_statistics() -> None:
    """Every dump asks C++ again for the tree of statistics, which never changes."""
    for name in ("getStats", "getStatGroups"):
        method = getattr(_m5.stats.Group, name)
        setattr(_m5.stats.Group, name, functools.lru_cache(maxsize=None)(method))


def resume(args: argparse.Namespace) -> None:
    system = build_board(args)
    add_caches(system, args)
    add_cpu_under_test(system, args)
    instantiate(system, args.checkpoint)
    remember_statistics()

    wanted_by = {"workbegin": system.cpu, "workend": system.setup_cpu}
    running = system.setup_cpu
    while True:
        cause = m5.simulate().getCause()
        if cause in wanted_by:
            if wanted_by[cause] is not running:
                m5.switchCpus(system, [(running, wanted_by[cause])], verbose=False)
                running = wanted_by[cause]
        elif cause == "m5_exit instruction encountered":
            # The guest has written its reply. Simulated time stands still
            # until the host has put the next request in the readfile.
            print(PAUSED, flush=True)
            if not sys.stdin.readline():
                return
        else:
            m5.util.fatal(f"the guest stopped early: {cause}")


if __name__ == "__m5_main__":
    arguments = parse_arguments()
    {"boot": boot, "resume": resume}[arguments.action](arguments)
