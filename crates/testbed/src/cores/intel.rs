//! Intel's Golden Cove and Lion Cove. Encodings and meanings follow github.com/intel/perfmon.

use std::collections::BTreeMap;

use pmuscope_dataset::Structure;
use pmuscope_workloads::Feature::{Aes, Avx2, Avx512, Fma, HugePages};

use super::description::{Core, EVERYONE, Identity, LOADS};
use crate::Part::{self, *};
use crate::Question::*;
use crate::model::Origin::{self, *};
use crate::model::Policy::Adaptive;
use crate::model::design::{Cache, Design, KIB, MIB, Prefetchers, Table, Tlbs};
use crate::trace::Branch::{Conditional, IndirectCall, IndirectJump, Return};
use crate::{Event, Tally};

/// What the L2 takes for a demand read of data.
const DATA_READS: &[Origin] = &[Load, WrongPathLoad, Walk];

/// As in Sapphire Rapids, where one core gets less than half of the L3 that is stated.
pub(super) fn golden_cove() -> Core {
    let l3 = Cache { share: Some(6..=7), ..Cache::new(L3, 7680 * KIB, 15, 95).victim() };
    let caches =
        vec![Cache::new(L1d, 48 * KIB, 12, 5), Cache::new(L2, MIB, 16, 16).with(Adaptive), l3];
    let design = design(caches, 32 * KIB, Table(96, 6));
    let mut events = shared_events(0, 0xc0);
    events.extend(golden_cove_events());
    Core {
        name: "golden-cove",
        pmu: "cpu",
        events,
        stated: stated(&design),
        design,
        identity: Identity::Intel(143),
        features: &[Avx2, Avx512, Fma, Aes, HugePages],
    }
}

/// As in Lunar Lake. It states its L0 as the L1 data cache, and nothing of the L1.
pub(super) fn lion_cove() -> Core {
    let caches = vec![
        Cache::new(L0d, 48 * KIB, 12, 4),
        Cache::new(L1d, 192 * KIB, 12, 9),
        Cache::new(L2, 1280 * KIB, 10, 17).with(Adaptive),
        Cache::new(L3, 6 * MIB, 12, 55).with(Adaptive),
    ];
    let design = Design { width: 8, ..design(caches, 64 * KIB, Table(128, 8)) };
    let mut events = shared_events(1 << 40, 0x40);
    events.extend(lion_cove_events());
    Core {
        name: "lion-cove",
        pmu: "cpu_core",
        events,
        stated: stated(&design),
        design,
        identity: Identity::Intel(189),
        features: &[Avx2, Fma, Aes, HugePages],
    }
}

fn design(caches: Vec<Cache>, l1i: u64, data_tlb: Table) -> Design {
    Design {
        gigahertz: 3.5,
        width: 6,
        window: 512,
        fill_buffers: 16,
        page_size: 4 * KIB,
        l1i: Cache::new(L1i, l1i, (l1i / (4 * KIB)) as usize, 1),
        walks_from: caches[0].part,
        caches,
        memory_latency: 380,
        tlbs: Tlbs {
            stores: Some(Table(16, 16)),
            ..Tlbs::new(data_tlb, Table(256, 8), Table(2048, 16))
        },
        prefetchers: Prefetchers { adjacent_line: true, ..Prefetchers::default() },
        btb: Table(6144, 6),
        return_stack: 32,
        mispredict_penalty: 15,
    }
}

fn stated(design: &Design) -> BTreeMap<Structure, u64> {
    let ([first, .., l2, l3], tlbs) = (&design.caches[..], design.tlbs) else { unreachable!() };
    let sizes = [
        (Structure::L1d, first.bytes),
        (Structure::L1i, design.l1i.bytes),
        (Structure::L2, l2.bytes),
        (Structure::L3, l3.bytes),
        (Structure::Dtlb, tlbs.data.0),
        (Structure::Itlb, tlbs.code.0),
        (Structure::Stlb, tlbs.second.0),
    ];
    sizes.into_iter().chain(tlbs.stores.map(|stores| (Structure::DtlbStore, stores.0))).collect()
}

/// The retired loads that get no further than `level`. One that crosses a line counts once.
fn served_by(tally: &Tally, level: Part) -> u64 {
    let others = tally.misses(level, &[Load]) + tally.fill_buffer_hits;
    (tally.loads + tally.atomics).saturating_sub(others)
}

/// Lion Cove adds bits of the second mask byte to some, and has another mask for L2 hits.
#[rustfmt::skip]
fn shared_events(second_mask: u64, hit_mask: u64) -> Vec<Event> {
    let (e, x, hit) = (Event::new, second_mask, hit_mask << 8);
    vec![
        e(0x003c, "CPU_CLK_UNHALTED.THREAD_P", "cycles", &[Time], |t| t.cycles),
        e(0x00c0, "INST_RETIRED.ANY_P", "retired instructions", &[Instructions], |t| t.instructions),
        e(0x01ae, "UOPS_ISSUED.ANY", "operations issued, on wrong paths too", &[Instructions], |t| t.instructions + t.wrong_path_instructions).also(&[Speculation, Predictor]),
        e(0x8203, "LD_BLOCKS.STORE_FORWARD", "loads that cannot be forwarded", &[Forwarding], |t| t.failed_forwards),
        e(0x81d0, "MEM_INST_RETIRED.ALL_LOADS", "retired loads", &[Instructions], |t| t.loads + t.atomics),
        e(0x82d0, "MEM_INST_RETIRED.ALL_STORES", "retired stores", &[Instructions], |t| t.stores + t.atomics),
        e(0x41d0, "MEM_INST_RETIRED.SPLIT_LOADS", "retired loads that cross a line", &[Split], |t| t.line_splits[0]),
        e(0x11d0, "MEM_INST_RETIRED.STLB_MISS_LOADS", "retired loads that miss the second-level TLB", &[Stlb], |t| t.misses(Stlb, &[Load])).answers(&[PageWalks, DtlbMisses]),
        e(0x02d1, "MEM_LOAD_RETIRED.L2_HIT", "retired loads served by the L2", &[L2], |t| t.hits(L2, &[Load])).also(&[L1d]),
        e(0x04d1, "MEM_LOAD_RETIRED.L3_HIT", "retired loads served by the L3", &[L3], |t| t.hits(L3, &[Load])).also(&[L2]),
        e(0x08d1, "MEM_LOAD_RETIRED.L1_MISS", "retired loads that miss the L1", &[L1d], |t| t.misses(L1d, &[Load])).answers(&[L1dMisses]),
        e(0x10d1, "MEM_LOAD_RETIRED.L2_MISS", "retired loads that miss the L2", &[L2], |t| t.misses(L2, &[Load])).answers(&[L2Misses]),
        e(0x20d1, "MEM_LOAD_RETIRED.L3_MISS", "retired loads that miss the L3", &[L3], |t| t.misses(L3, &[Load])).answers(&[L3Misses]),
        e(0x2124, "L2_RQSTS.DEMAND_DATA_RD_MISS", "data reads, of walks and wrong paths too, that miss the L2", &[L2], |t| t.misses(L2, DATA_READS)).also(&[Stlb, Speculation]).answers(&[L2Misses]),
        e(0x2224, "L2_RQSTS.RFO_MISS", "stores that miss the L2", &[L2], |t| t.misses(L2, &[Store])),
        e(0x2424, "L2_RQSTS.CODE_RD_MISS", "fetches that miss the L2", &[L2], |t| t.misses(L2, &[Fetch])).answers(&[L1iMisses]),
        e(0x0224 | hit, "L2_RQSTS.RFO_HIT", "stores that hit the L2", &[L2], |t| t.hits(L2, &[Store])).also(&[L1d]),
        e(0x0424 | hit, "L2_RQSTS.CODE_RD_HIT", "fetches that hit the L2", &[L2], |t| t.hits(L2, &[Fetch])).also(&[L1i]).answers(&[L1iMisses]),
        e(0xe424, "L2_RQSTS.ALL_CODE_RD", "fetches that ask the L2", &[L1i], |t| t.accesses(L2, &[Fetch])).answers(&[L1iMisses]),
        e(0x1f25, "L2_LINES_IN.ALL", "lines brought into the L2 for any reason", &[L2], |t| t.misses(L2, EVERYONE)).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0226, "L2_LINES_OUT.NON_SILENT", "dirty lines evicted from the L2", &[L2], |t| t.write_backs(L2)),
        e(0x412e, "LONGEST_LAT_CACHE.MISS", "requests of any kind that miss the L3", &[L3], |t| t.misses(L3, EVERYONE)).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0e11, "ITLB_MISSES.WALK_COMPLETED", "walks for fetches", &[Stlb], |t| t.misses(Stlb, &[Fetch])).answers(&[ItlbMisses]),
        e(0x2011 | x, "ITLB_MISSES.STLB_HIT", "fetches that hit the second-level TLB", &[Stlb], |t| t.hits(Stlb, &[Fetch])).also(&[Itlb]).answers(&[ItlbMisses]),
        e(0x0e12, "DTLB_LOAD_MISSES.WALK_COMPLETED", "walks for loads, on wrong paths too", &[Stlb], |t| t.misses(Stlb, LOADS)).also(&[Speculation]).answers(&[PageWalks, DtlbMisses]),
        e(0x1012, "DTLB_LOAD_MISSES.WALK_PENDING", "cycles of walks for loads", &[Time, Stlb], |t| t.walk_cycles(LOADS)),
        e(0x2012 | (3 * x), "DTLB_LOAD_MISSES.STLB_HIT", "loads that hit the second-level TLB, on wrong paths too", &[Stlb], |t| t.hits(Stlb, LOADS)).also(&[Dtlb, Speculation]).answers(&[DtlbMisses]),
        e(0x0e13, "DTLB_STORE_MISSES.WALK_COMPLETED", "walks for stores", &[Stlb], |t| t.misses(Stlb, &[Store])),
        e(0x2013 | (3 * x), "DTLB_STORE_MISSES.STLB_HIT", "stores that hit the second-level TLB", &[Stlb], |t| t.hits(Stlb, &[Store])).also(&[Dtlb]),
        e(0x0160, "BACLEARS.ANY", "taken branches that the fetch unit did not know", &[Btb], |t| t.btb_misses),
        e(0x0480, "ICACHE_DATA.STALLS", "cycles that fetch waits for a missing line", &[Time, L1i, L2, L3], |t| t.fetch_stall_cycles),
        e(0x80ad, "INT_MISC.CLEAR_RESTEER_CYCLES", "cycles of refilling after a mispredict", &[Time, Predictor], |t| t.resteer_cycles),
        e(0x00c4, "BR_INST_RETIRED.ALL_BRANCHES", "retired branches", &[Instructions], |t| t.all_branches()),
        e(0x01c4 | x, "BR_INST_RETIRED.COND_TAKEN", "taken conditional branches", &[Instructions], |t| t.conditional(true)),
        e(0x10c4, "BR_INST_RETIRED.COND_NTAKEN", "conditional branches not taken", &[Instructions], |t| t.conditional(false)),
        e(0x00c5, "BR_MISP_RETIRED.ALL_BRANCHES", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0x01c5 | x, "BR_MISP_RETIRED.COND_TAKEN", "mispredicted conditional branches, taken", &[Predictor], |t| t.conditional_mispredicts(true)),
        e(0x10c5, "BR_MISP_RETIRED.COND_NTAKEN", "mispredicted conditional branches, not taken", &[Predictor], |t| t.conditional_mispredicts(false)),
        e(0x11c5 | x, "BR_MISP_RETIRED.COND", "mispredicted conditional branches", &[Predictor], |t| t.mispredicts(&[Conditional])).answers(&[Mispredicts]),
        e(0x80c5, "BR_MISP_RETIRED.INDIRECT", "mispredicted indirect jumps and calls", &[Predictor], |t| t.mispredicts(&[IndirectJump, IndirectCall])),
        e(0x08c5, "BR_MISP_RETIRED.RET", "mispredicted returns", &[Predictor], |t| t.mispredicts(&[Return])),
    ]
}

#[rustfmt::skip]
fn golden_cove_events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x01d1, "MEM_LOAD_RETIRED.L1_HIT", "retired loads served by the L1", &[L1d], |t| served_by(t, L1d)),
        e(0x40d1, "MEM_LOAD_RETIRED.FB_HIT", "retired loads of a line that is on its way", &[L1d], |t| t.fill_buffer_hits),
        e(0x0151, "L1D.REPLACEMENT", "lines brought into the L1 for any reason", &[L1d], |t| t.misses(L1d, EVERYONE)).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0148, "L1D_PEND_MISS.PENDING", "outstanding load misses, added up over cycles", &[Time, L1d, L2, L3], |t| t.pending_miss_cycles),
        e(0x3024, "L2_RQSTS.HWPF_MISS", "hardware prefetches that miss the L2", &[Prefetcher, L2], |t| t.misses(L2, &[DataPrefetcher])),
        e(0x0126, "L2_LINES_OUT.SILENT", "clean lines evicted from the L2", &[L2], |t| t.clean_evictions(L2)).also(&[Stlb, Prefetcher]),
    ]
}

#[rustfmt::skip]
fn lion_cove_events() -> Vec<Event> {
    let (e, x) = (Event::new, 1 << 40);
    vec![
        e(0x01d1, "MEM_LOAD_RETIRED.L1_HIT_L0", "retired loads served by the L0", &[L0d], |t| served_by(t, L0d)),
        e(0x00d1 | x, "MEM_LOAD_RETIRED.L1_HIT_L1", "retired loads that miss the L0 and hit the L1", &[L0d, L1d], |t| t.hits(L1d, &[Load])),
        e(0x01d1 | x, "MEM_LOAD_RETIRED.L1_HIT", "retired loads served by the L0 or the L1", &[L1d], |t| served_by(t, L1d)).also(&[L0d]),
        e(0x0151, "L1D.L0_REPLACEMENT", "lines brought into the L0 for any reason", &[L0d], |t| t.misses(L0d, EVERYONE)).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0451, "L1D.L1_REPLACEMENT", "lines brought into the L1 for any reason", &[L1d], |t| t.misses(L1d, EVERYONE)).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0148, "L1D_PENDING.LOAD", "outstanding load misses, added up over cycles", &[Time, L1d, L2, L3], |t| t.pending_miss_cycles),
    ]
}
