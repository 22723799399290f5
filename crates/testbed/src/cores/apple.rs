//! Apple's Firestorm, the M1's performance core.
//!
//! Apple publishes no event for the L2. The three here, and their numbers, are made up.

use pmuscope_dataset::Structure;
use pmuscope_workloads::Feature::{Aes, Fma, HugePages, Lse};

use super::description::{Core, DATA, Identity, LOADS, TRANSLATED};
use crate::Event;
use crate::Part::*;
use crate::Question::*;
use crate::model::Origin::*;
use crate::model::design::{Cache, Design, KIB, MIB, Prefetchers, Table, Tlbs};
use crate::trace::Branch::{Call, Conditional, IndirectCall, IndirectJump, Return};
use crate::trace::Unit;

/// Its pages have 16 KiB, and its L2's lines are twice as long as the L1's.
pub(super) fn firestorm() -> Core {
    let design = Design {
        gigahertz: 3.2,
        width: 8,
        window: 600,
        fill_buffers: 24,
        page_size: 16 * KIB,
        l1i: Cache::new(L1i, 192 * KIB, 6, 1),
        caches: vec![
            Cache::new(L1d, 128 * KIB, 8, 3),
            Cache { line_size: 128, ..Cache::new(L2, 3 * MIB, 12, 17) },
        ],
        memory_latency: 330,
        tlbs: Tlbs::new(Table(160, 5), Table(192, 6), Table(3072, 12)),
        walks_from: L2,
        prefetchers: Prefetchers::default(),
        btb: Table(1024, 4),
        return_stack: 50,
        mispredict_penalty: 13,
    };
    let stated =
        [(Structure::L1d, 128 * KIB), (Structure::L1i, 192 * KIB), (Structure::L2, 3 * MIB)];
    Core {
        name: "firestorm",
        pmu: "apple_firestorm_pmu",
        events: events(),
        design,
        identity: Identity::Apple(0x023),
        stated: stated.into(),
        features: &[Fma, Aes, Lse, HugePages],
    }
}

#[rustfmt::skip]
fn events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x02, "CORE_ACTIVE_CYCLE", "cycles", &[Time], |t| t.cycles),
        e(0x04, "L1I_TLB_FILL", "fills of the instruction TLB", &[Itlb], |t| t.misses(Itlb, &[Fetch])).answers(&[ItlbMisses]),
        e(0x05, "L1D_TLB_FILL", "fills of the data TLB for any reason", &[Dtlb], |t| t.misses(Dtlb, DATA)).also(&[Speculation]).answers(&[DtlbMisses]),
        e(0x07, "MMU_TABLE_WALK_INSTRUCTION", "walks for fetches", &[Stlb], |t| t.misses(Stlb, &[Fetch])).answers(&[PageWalks]),
        e(0x08, "MMU_TABLE_WALK_DATA", "loads from the tables for data", &[Stlb], |t| t.accesses(L2, &[Walk]) * t.misses(Stlb, DATA) / t.misses(Stlb, TRANSLATED).max(1)).also(&[Speculation]),
        e(0x0b, "L2_TLB_MISS_DATA", "data accesses that miss the second-level TLB", &[Stlb], |t| t.misses(Stlb, DATA)).also(&[Speculation]).answers(&[PageWalks]),
        e(0x0d, "MMU_VIRTUAL_MEMORY_FAULT_NONSPEC", "page faults", &[System], |t| t.page_faults),
        e(0x1a, "UNDOCUMENTED_L2_READ", "loads, on wrong paths too, and walks that ask the L2", &[L1d], |t| t.accesses(L2, &[Load, WrongPathLoad, Walk])).also(&[Stlb, Speculation]),
        e(0x1b, "UNDOCUMENTED_L2_MISS_LD", "loads that miss the L2, on wrong paths too", &[L2], |t| t.misses(L2, LOADS)).also(&[Speculation]).answers(&[L2Misses]),
        e(0x1c, "UNDOCUMENTED_L2_MISS_ST", "stores that miss the L2", &[L2], |t| t.misses(L2, &[Store])),
        e(0x52, "SCHEDULE_UOP", "operations issued, on wrong paths too", &[Instructions], |t| t.instructions - t.retired(&[Unit::Nop]) + t.wrong_path_instructions).also(&[Speculation, Predictor]),
        e(0x70, "MAP_STALL_DISPATCH", "cycles in which the window is full", &[Time, L1d, L2, Dtlb, Stlb], |t| t.backend_stall_cycles),
        e(0x75, "MAP_REWIND", "cycles of refilling after a mispredict", &[Time, Predictor], |t| t.resteer_cycles),
        e(0x8c, "INST_ALL", "retired instructions", &[Instructions], |t| t.instructions),
        e(0x8d, "INST_BRANCH", "retired branches", &[Instructions], |t| t.all_branches()),
        e(0x8e, "INST_BRANCH_CALL", "retired calls", &[Instructions], |t| t.branches(&[Call, IndirectCall])),
        e(0x8f, "INST_BRANCH_RET", "retired returns", &[Instructions], |t| t.branches(&[Return])),
        e(0x90, "INST_BRANCH_TAKEN", "taken branches", &[Instructions], |t| t.all_branches() - t.conditional(false)),
        e(0x9b, "INST_LDST", "retired accesses to memory", &[Instructions], |t| t.loads + t.stores + t.atomics + t.software_prefetches),
        e(0xa0, "L1D_TLB_ACCESS", "accesses to the data TLB", &[Instructions], |t| t.accesses(Dtlb, DATA)).also(&[Speculation, Split]),
        e(0xa2, "L1D_CACHE_MISS_ST", "stores that miss the L1", &[L1d], |t| t.misses(L1d, &[Store])),
        e(0xa3, "L1D_CACHE_MISS_LD", "loads that find no line in the L1, on wrong paths too", &[L1d], |t| t.misses(L1d, LOADS) + t.fill_buffer_hits).also(&[Speculation]),
        e(0xa6, "LD_UNIT_UOP", "operations of the load unit, on wrong paths too", &[Instructions], |t| t.retired(&[Unit::Load]) + t.wrong_path_loads).also(&[Speculation]),
        e(0xa8, "L1D_CACHE_WRITEBACK", "dirty lines evicted from the L1", &[L1d], |t| t.write_backs(L1d)),
        e(0xb1, "LDST_X64_UOP", "accesses that cross 64 bytes", &[Split], |t| t.line_splits[0] + t.line_splits[1]),
        e(0xbf, "L1D_CACHE_MISS_LD_NONSPEC", "retired loads that miss the L1", &[L1d], |t| t.misses(L1d, &[Load])).answers(&[L1dMisses]),
        e(0xc1, "L1D_TLB_MISS_NONSPEC", "retired loads and stores that miss the data TLB", &[Dtlb], |t| t.misses(Dtlb, &[Load, Store])).answers(&[DtlbMisses]),
        e(0xc5, "BRANCH_COND_MISPRED_NONSPEC", "mispredicted conditional branches", &[Predictor], |t| t.mispredicts(&[Conditional])).answers(&[Mispredicts]),
        e(0xc6, "BRANCH_INDIR_MISPRED_NONSPEC", "mispredicted indirect branches and returns", &[Predictor], |t| t.mispredicts(&[IndirectJump, IndirectCall, Return])),
        e(0xc8, "BRANCH_RET_INDIR_MISPRED_NONSPEC", "mispredicted returns", &[Predictor], |t| t.mispredicts(&[Return])),
        e(0xcb, "BRANCH_MISPRED_NONSPEC", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0xd4, "L1I_TLB_MISS_DEMAND", "fetches that miss the instruction TLB", &[Itlb], |t| t.misses(Itlb, &[Fetch])).answers(&[ItlbMisses]),
        e(0xd6, "MAP_DISPATCH_BUBBLE", "cycles that fetch waits for a missing line", &[Time, L1i, L2], |t| t.fetch_stall_cycles),
        e(0xdb, "L1I_CACHE_MISS_DEMAND", "fetches that miss the L1", &[L1i], |t| t.misses(L1i, &[Fetch])).answers(&[L1iMisses]),
        e(0xde, "FETCH_RESTART", "restarts of fetch that no mispredict causes", &[Btb], |t| t.btb_misses),
    ]
}
