//! Arm's own cores. Encodings and meanings follow github.com/ARM-software/data.
//!
//! None states its TLBs. Where table walks go through the L1 data cache, its events count them.

use pmuscope_dataset::Structure;
use pmuscope_workloads::Feature::{self, Aes, Fma, HugePages, Lse};

use super::description::{Core, DATA, EVERYONE, Identity, TRANSLATED};
use crate::Event;
use crate::Part::*;
use crate::Question::*;
use crate::model::Origin::{self, *};
use crate::model::Policy::{Adaptive, Random};
use crate::model::design::{Cache, Design, KIB, MIB, Prefetchers, Table, Tlbs};
use crate::trace::Branch::{Conditional, IndirectCall, IndirectJump, Return};

const READS: &[Origin] = &[Load, WrongPathLoad, Walk];
const READS_AND_WRITES: &[Origin] = &[Load, WrongPathLoad, Walk, Store];
/// What the first-level caches ask of the L2 for the program's sake.
const FROM_L1: &[Origin] = &[Load, WrongPathLoad, Walk, Store, SoftwarePrefetch, Fetch];
const ARMV8_2: &[Feature] = &[Fma, Aes, Lse, HugePages];

/// As in Graviton 2.
pub(super) fn neoverse_n1() -> Core {
    let events = [common_events(), later_events(), neoverse_events(), unaligned_events()].concat();
    core("neoverse-n1", "armv8_pmuv3_0", 0xd0c, neoverse(), events, ARMV8_2)
}

/// As in Graviton 4. Its temporal prefetcher learns a chase of up to eight times the L2.
pub(super) fn neoverse_v2() -> Core {
    let design = Design {
        gigahertz: 2.8,
        width: 8,
        window: 320,
        caches: vec![
            Cache::new(L1d, 64 * KIB, 4, 4),
            Cache::new(L2, 512 * KIB, 8, 11).with(Adaptive),
            Cache::new(L3, 6 * MIB, 12, 80).victim(),
        ],
        tlbs: Tlbs::new(Table(48, 48), Table(48, 48), Table(2048, 8)),
        prefetchers: Prefetchers { temporal: Some(1 << 16), ..Prefetchers::default() },
        btb: Table(4096, 4),
        ..neoverse()
    };
    let events = [common_events(), later_events(), neoverse_events(), unaligned_events()].concat();
    core("neoverse-v2", "armv8_pmuv3_0", 0xd4f, design, events, ARMV8_2)
}

/// As in the RK3588, at full size but for the L3. It runs in order, and has tiny TLBs.
pub(super) fn cortex_a55() -> Core {
    let design = Design {
        gigahertz: 1.8,
        width: 2,
        window: 8,
        fill_buffers: 4,
        l1i: Cache::new(L1i, 32 * KIB, 4, 1).with(Random),
        caches: vec![
            Cache::new(L1d, 32 * KIB, 4, 3).with(Random),
            Cache::new(L2, 128 * KIB, 4, 10).with(Random),
            Cache::new(L3, 2 * MIB, 16, 36).victim(),
        ],
        memory_latency: 230,
        tlbs: Tlbs::new(Table(16, 16), Table(15, 15), Table(1024, 4)),
        btb: Table(256, 4),
        return_stack: 8,
        mispredict_penalty: 8,
        ..neoverse()
    };
    let events = [common_events(), later_events(), a55_events()].concat();
    core("cortex-a55", "armv8_cortex_a55", 0xd05, design, events, ARMV8_2)
}

/// As in the Raspberry Pi 4, at full size. It has no event for table walks.
pub(super) fn cortex_a72() -> Core {
    let design = Design {
        gigahertz: 1.5,
        width: 3,
        window: 128,
        fill_buffers: 6,
        l1i: Cache::new(L1i, 48 * KIB, 3, 1),
        caches: vec![Cache::new(L1d, 32 * KIB, 2, 4), Cache::new(L2, MIB, 16, 21).with(Random)],
        memory_latency: 220,
        tlbs: Tlbs::new(Table(32, 32), Table(48, 48), Table(1024, 4)),
        walks_from: L2,
        prefetchers: Prefetchers { next_code_line: true, ..Prefetchers::default() },
        btb: Table(4096, 4),
        mispredict_penalty: 15,
        ..neoverse()
    };
    let events = [common_events(), unaligned_events(), a72_events()].concat();
    core("cortex-a72", "armv8_cortex_a72", 0xd08, design, events, &[Fma])
}

fn neoverse() -> Design {
    Design {
        gigahertz: 2.5,
        width: 4,
        window: 128,
        fill_buffers: 20,
        page_size: 4 * KIB,
        l1i: Cache::new(L1i, 64 * KIB, 4, 1),
        caches: vec![
            Cache::new(L1d, 64 * KIB, 4, 4),
            Cache::new(L2, 512 * KIB, 8, 11),
            Cache::new(L3, 4 * MIB, 16, 75).victim(),
        ],
        memory_latency: 280,
        tlbs: Tlbs::new(Table(48, 48), Table(48, 48), Table(1280, 5)),
        walks_from: L1d,
        prefetchers: Prefetchers::default(),
        btb: Table(3072, 6),
        return_stack: 16,
        mispredict_penalty: 11,
    }
}

fn core(
    name: &'static str,
    pmu: &'static str,
    part: u32,
    design: Design,
    mut events: Vec<Event>,
    features: &'static [Feature],
) -> Core {
    let levels = [Structure::L1i, Structure::L1d, Structure::L2, Structure::L3];
    let sizes = [&design.l1i].into_iter().chain(&design.caches).map(|cache| cache.bytes);
    let stated = levels.into_iter().zip(sizes).collect();
    events.sort_by_key(|event| event.config);
    Core { name, pmu, events, design, identity: Identity::Arm(part), stated, features }
}

#[rustfmt::skip]
fn common_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x01, "L1I_CACHE_REFILL", "lines brought into the L1I, by a next-line prefetcher too", &[L1i], |t| t.misses(L1i, EVERYONE)).also(&[Prefetcher]).answers(&[L1iMisses]),
        e(0x02, "L1I_TLB_REFILL", "fetches that miss the instruction TLB", &[Itlb], |t| t.misses(Itlb, &[Fetch])).answers(&[ItlbMisses]),
        e(0x03, "L1D_CACHE_REFILL", "loads, stores and walks that miss the L1", &[L1d], |t| t.misses(L1d, READS_AND_WRITES)).also(&[Stlb, Speculation]).answers(&[L1dMisses]),
        e(0x04, "L1D_CACHE", "loads, stores and walks that ask the L1", &[Instructions], |t| t.accesses(L1d, READS_AND_WRITES)).also(&[Stlb, Speculation, Split]),
        e(0x05, "L1D_TLB_REFILL", "data accesses that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, DATA)).also(&[Speculation]).answers(&[DtlbMisses]),
        e(0x08, "INST_RETIRED", "retired instructions", &[Instructions], |t| t.instructions),
        e(0x09, "EXC_TAKEN", "system calls and page faults", &[System], |t| t.system_calls + t.page_faults),
        e(0x11, "CPU_CYCLES", "cycles", &[Time], |t| t.cycles),
        e(0x12, "BR_PRED", "branches, on wrong paths too", &[Instructions], |t| t.all_branches() + t.wrong_path_branches).also(&[Speculation, Predictor]),
        e(0x14, "L1I_CACHE", "fetches that ask the L1I", &[Instructions], |t| t.accesses(L1i, &[Fetch])).also(&[Predictor]),
        e(0x15, "L1D_CACHE_WB", "dirty lines evicted from the L1", &[L1d], |t| t.write_backs(L1d)),
        e(0x16, "L2D_CACHE", "requests and write-backs from the first level", &[L1d, L1i], |t| t.accesses(L2, FROM_L1) + t.write_backs(L1d)).also(&[L2, Stlb, Speculation]),
        e(0x17, "L2D_CACHE_REFILL", "requests from the first level, of walks too, that miss the L2", &[L2], |t| t.misses(L2, FROM_L1)).also(&[Stlb, Speculation]).answers(&[L2Misses]),
        e(0x18, "L2D_CACHE_WB", "dirty lines evicted from the L2", &[L2], |t| t.write_backs(L2)),
        e(0x1b, "INST_SPEC", "instructions, on wrong paths too", &[Instructions], |t| t.instructions + t.wrong_path_instructions).also(&[Speculation, Predictor]),
        e(0x42, "L1D_CACHE_REFILL_RD", "loads and walks that miss the L1", &[L1d], |t| t.misses(L1d, READS)).also(&[Stlb, Speculation]).answers(&[L1dMisses]),
        e(0x43, "L1D_CACHE_REFILL_WR", "stores that miss the L1", &[L1d], |t| t.misses(L1d, &[Store])),
        e(0x70, "LD_SPEC", "loads, on wrong paths too", &[Instructions], |t| t.loads + t.atomics + t.wrong_path_loads).also(&[Speculation]),
        e(0x71, "ST_SPEC", "stores", &[Instructions], |t| t.stores + t.atomics),
        e(0x79, "BR_RETURN_SPEC", "returns", &[Instructions], |t| t.branches(&[Return])),
    ]
}

/// Those that the Cortex-A72 lacks.
#[rustfmt::skip]
fn later_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x21, "BR_RETIRED", "retired branches", &[Instructions], |t| t.all_branches()),
        e(0x22, "BR_MIS_PRED_RETIRED", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0x23, "STALL_FRONTEND", "cycles of waiting for code, or of refilling after a mispredict", &[Time, L1i, L2, L3, Predictor], |t| t.fetch_stall_cycles + t.resteer_cycles),
        e(0x24, "STALL_BACKEND", "cycles in which the window is full", &[Time, L1d, L2, L3, Dtlb, Stlb], |t| t.backend_stall_cycles),
        e(0x2a, "L3D_CACHE_REFILL", "requests of the first level that go to memory", &[L3], |t| t.misses(L3, FROM_L1)).also(&[Stlb, Speculation]).answers(&[L3Misses]),
        e(0x2b, "L3D_CACHE", "reads of the L3, and the L2's evictions into it", &[L2], |t| t.accesses(L3, FROM_L1) + t.write_backs(L2) + t.clean_evictions(L2)).also(&[L3, Stlb, Prefetcher, Speculation]),
        e(0x2d, "L2D_TLB_REFILL", "misses of the second-level TLB, for data or code", &[Stlb], |t| t.misses(Stlb, TRANSLATED)).also(&[Speculation]).answers(&[PageWalks]),
        e(0x2f, "L2D_TLB", "accesses to the second-level TLB", &[Dtlb, Itlb], |t| t.accesses(Stlb, TRANSLATED)).also(&[Stlb, Speculation]),
        e(0x34, "DTLB_WALK", "walks for data", &[Stlb], |t| t.misses(Stlb, DATA)).also(&[Speculation]).answers(&[PageWalks]),
        e(0x35, "ITLB_WALK", "walks for fetches", &[Stlb], |t| t.misses(Stlb, &[Fetch])).answers(&[PageWalks]),
    ]
}

#[rustfmt::skip]
fn neoverse_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x10, "BR_MIS_PRED", "branches that are mispredicted or not predicted", &[Predictor, Btb], |t| t.all_mispredicts() + t.btb_misses),
        e(0x4c, "L1D_TLB_REFILL_RD", "loads and software prefetches that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, &[Load, WrongPathLoad, SoftwarePrefetch])).also(&[Speculation]).answers(&[DtlbMisses]),
        e(0x4d, "L1D_TLB_REFILL_WR", "stores that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, &[Store])),
        e(0x52, "L2D_CACHE_REFILL_RD", "reads that miss the L2, which include those that stores cause", &[L2], |t| t.misses(L2, FROM_L1)).also(&[Stlb, Speculation]).answers(&[L2Misses]),
    ]
}

#[rustfmt::skip]
fn unaligned_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x68, "UNALIGNED_LD_SPEC", "unaligned loads", &[Alignment], |t| t.unaligned[0]),
        e(0x69, "UNALIGNED_ST_SPEC", "unaligned stores", &[Alignment], |t| t.unaligned[1]),
        e(0x6a, "UNALIGNED_LDST_SPEC", "unaligned loads and stores", &[Alignment], |t| t.unaligned[0] + t.unaligned[1]),
    ]
}

#[rustfmt::skip]
fn a55_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x06, "LD_RETIRED", "retired loads", &[Instructions], |t| t.loads + t.atomics),
        e(0x0f, "UNALIGNED_LDST_RETIRED", "unaligned loads and stores", &[Alignment], |t| t.unaligned[0] + t.unaligned[1]),
        e(0x10, "BR_MIS_PRED", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0xc0, "L3D_CACHE_REFILL_PREFETCH", "hardware prefetches that go to memory", &[Prefetcher], |t| t.misses(L3, &[DataPrefetcher])).also(&[L3]),
        e(0xc2, "L1D_CACHE_REFILL_PREFETCH", "hardware prefetches into the L1", &[Prefetcher], |t| t.misses(L1d, &[DataPrefetcher])),
        e(0xc9, "BR_COND_PRED", "conditional branches", &[Instructions], |t| t.branches(&[Conditional])),
        e(0xca, "BR_INDIRECT_MIS_PRED", "mispredicted indirect branches and returns", &[Predictor], |t| t.mispredicts(&[IndirectJump, IndirectCall, Return])),
        e(0xcc, "BR_COND_MIS_PRED", "mispredicted conditional branches", &[Predictor], |t| t.mispredicts(&[Conditional])).answers(&[Mispredicts]),
        e(0xe1, "STALL_FRONTEND_CACHE", "cycles that fetch waits for a missing line", &[Time, L1i, L2, L3], |t| t.fetch_stall_cycles),
        e(0xea, "STALL_BACKEND_LD_TLB", "cycles of walks for loads", &[Time, Stlb], |t| t.walk_cycles(&[Load])),
    ]
}

#[rustfmt::skip]
fn a72_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x10, "BR_MIS_PRED", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0x19, "BUS_ACCESS", "beats of 16 bytes to and from memory", &[L2], |t| 4 * (t.misses(L2, EVERYONE) + t.write_backs(L2))).also(&[Stlb, Prefetcher, Speculation]),
        e(0x4c, "L1D_TLB_REFILL_RD", "loads and software prefetches that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, &[Load, WrongPathLoad, SoftwarePrefetch])).also(&[Speculation]).answers(&[DtlbMisses]),
        e(0x4d, "L1D_TLB_REFILL_WR", "stores that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, &[Store])),
        e(0x52, "L2D_CACHE_REFILL_RD", "reads, of walks and fetches too, that miss the L2", &[L2], |t| t.misses(L2, FROM_L1) - t.misses(L2, &[Store])).also(&[Stlb, Speculation]).answers(&[L2Misses]),
        e(0x53, "L2D_CACHE_REFILL_WR", "stores that miss the L2", &[L2], |t| t.misses(L2, &[Store])),
    ]
}
