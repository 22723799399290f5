//! AMD's Zen 3. Encodings and meanings follow Linux's `amdzen3` tables.

use pmuscope_dataset::Structure;
use pmuscope_workloads::Feature::{Aes, Avx2, Fma, HugePages};

use super::description::{Core, DATA, DEMAND_DATA, EVERYONE, Identity};
use crate::Event;
use crate::Part::*;
use crate::Question::*;
use crate::model::Origin::{self, *};
use crate::model::Policy::{Adaptive, Random};
use crate::model::design::{Cache, Design, KIB, MIB, Prefetchers, Table, Tlbs};
use crate::trace::Branch::{Conditional, IndirectCall, IndirectJump, Return};

/// All that the L1 data cache asks of the L2.
const FROM_L1D: &[Origin] = &[Load, WrongPathLoad, Store, SoftwarePrefetch, Walk];

/// Its L2 and its L3, which holds the L2's victims, both keep lines beyond their size.
pub(super) fn zen3() -> Core {
    let design = Design {
        gigahertz: 3.7,
        width: 6,
        window: 256,
        fill_buffers: 24,
        page_size: 4 * KIB,
        l1i: Cache::new(L1i, 32 * KIB, 8, 1),
        caches: vec![
            Cache::new(L1d, 32 * KIB, 8, 4),
            Cache::new(L2, 256 * KIB, 8, 12).with(Adaptive),
            Cache::new(L3, 4 * MIB, 16, 47).with(Random).victim(),
        ],
        memory_latency: 300,
        tlbs: Tlbs {
            second_code: Some(Table(512, 8)),
            ..Tlbs::new(Table(64, 64), Table(64, 64), Table(2048, 16))
        },
        walks_from: L2,
        prefetchers: Prefetchers::default(),
        btb: Table(1536, 6),
        return_stack: 32,
        mispredict_penalty: 13,
    };
    let stated = [
        (Structure::L1d, 32 * KIB),
        (Structure::L1i, 32 * KIB),
        (Structure::L2, 256 * KIB),
        (Structure::L3, 4 * MIB),
        (Structure::Dtlb, 64),
        (Structure::Itlb, 64),
        (Structure::Stlb, 2048),
        (Structure::StlbFetch, 512),
    ];
    Core {
        name: "zen3",
        pmu: "cpu",
        events: events(),
        design,
        identity: Identity::Amd(33),
        stated: stated.into(),
        features: &[Avx2, Fma, Aes, HugePages],
    }
}

#[rustfmt::skip]
fn events() -> Vec<Event> {
    let e = Event::new;
    vec![
        e(0x0076, "ls_not_halted_cyc", "cycles", &[Time], |t| t.cycles),
        e(0x00c0, "ex_ret_instr", "retired instructions", &[Instructions], |t| t.instructions),
        e(0x0224, "ls_bad_status2.stli_other", "loads that cannot be forwarded", &[Forwarding], |t| t.failed_forwards),
        e(0x0026, "ls_ret_cl_flush", "retired cache-line flushes", &[Instructions], |t| t.flushes),
        e(0x0129, "ls_dispatch.ld_dispatch", "loads dispatched, on wrong paths too", &[Instructions], |t| t.loads + t.software_prefetches + t.wrong_path_loads).also(&[Speculation]),
        e(0x0229, "ls_dispatch.store_dispatch", "stores dispatched", &[Instructions], |t| t.stores),
        e(0x0040, "ls_dc_accesses", "accesses to the L1 data cache", &[Instructions], |t| t.accesses(L1d, DATA)).also(&[Speculation, Split]),
        e(0x3f41, "ls_mab_alloc.load_store_allocations", "L1 misses of loads, stores and software prefetches", &[L1d], |t| t.misses(L1d, DATA)).also(&[Speculation]).answers(&[L1dMisses]),
        e(0x4041, "ls_mab_alloc.hardware_prefetcher_allocations", "L1 misses of the prefetcher", &[Prefetcher], |t| t.misses(L1d, &[DataPrefetcher])),
        e(0x0143, "ls_dmnd_fills_from_sys.lcl_l2", "demand fills from the L2", &[L2], |t| t.hits(L2, DEMAND_DATA)).also(&[L1d, Speculation]).answers(&[L1dMisses]),
        e(0x0243, "ls_dmnd_fills_from_sys.int_cache", "demand fills from the L3", &[L3], |t| t.hits(L3, DEMAND_DATA)).also(&[L2, Speculation]).answers(&[L1dMisses, L2Misses]),
        e(0x0843, "ls_dmnd_fills_from_sys.mem_io_local", "demand fills from memory", &[L3], |t| t.misses(L3, DEMAND_DATA)).also(&[Speculation]).answers(&[L1dMisses, L2Misses, L3Misses]),
        e(0xff44, "l1_data_cache_fills_all", "lines brought into the L1 for any reason", &[L1d], |t| t.misses(L1d, EVERYONE)).also(&[Prefetcher, Speculation]),
        e(0x0145, "ls_l1_d_tlb_miss.tlb_reload_4k_l2_hit", "data accesses that hit the second-level TLB", &[Stlb], |t| t.hits(Stlb, DATA)).also(&[Dtlb, Speculation]).answers(&[DtlbMisses]),
        e(0x1045, "ls_l1_d_tlb_miss.tlb_reload_4k_l2_miss", "data accesses that miss the second-level TLB", &[Stlb], |t| t.misses(Stlb, DATA)).also(&[Speculation]).answers(&[DtlbMisses, PageWalks]),
        e(0xff45, "ls_l1_d_tlb_miss.all", "data accesses that miss the first-level TLB", &[Dtlb], |t| t.misses(Dtlb, DATA)).also(&[Speculation]).answers(&[DtlbMisses]),
        e(0x0147, "ls_misal_loads.ma64", "loads that cross a line", &[Split], |t| t.line_splits[0]),
        e(0xff4b, "ls_pref_instr_disp", "software prefetches", &[Instructions], |t| t.software_prefetches),
        e(0x0159, "ls_sw_pf_dc_fills.lcl_l2", "software prefetches served by the L2", &[L2], |t| t.hits(L2, &[SoftwarePrefetch])).also(&[L1d]),
        e(0x005f, "ls_alloc_mab_count", "outstanding load misses, added up over cycles", &[Time, L1d, L2, L3], |t| t.pending_miss_cycles),
        e(0x1060, "l2_request_g1.cacheable_ic_read", "fetches that ask the L2", &[L1i], |t| t.accesses(L2, &[Fetch])).answers(&[L1iMisses]),
        e(0x4060, "l2_request_g1.rd_blk_x", "stores that ask the L2", &[L1d], |t| t.accesses(L2, &[Store])),
        e(0x8060, "l2_request_g1.rd_blk_l", "data reads, of walks and prefetches too, that ask the L2", &[L1d], |t| t.accesses(L2, &[Load, WrongPathLoad, SoftwarePrefetch, Walk]) + t.misses(L1d, &[DataPrefetcher])).also(&[Stlb, Prefetcher, Speculation]),
        e(0x0164, "l2_cache_req_stat.ic_fill_miss", "fetches that miss the L2", &[L2], |t| t.misses(L2, &[Fetch])).answers(&[L2Misses]),
        e(0x0864, "l2_cache_req_stat.ls_rd_blk_c", "data requests, of walks too, that miss the L2", &[L2], |t| t.misses(L2, FROM_L1D)).also(&[Stlb, Speculation]).answers(&[L2Misses]),
        e(0x0964, "l2_cache_req_stat.ic_dc_miss_in_l2", "fetches and data requests that miss the L2", &[L2], |t| t.misses(L2, FROM_L1D) + t.misses(L2, &[Fetch])).also(&[Stlb, Speculation]).answers(&[L2Misses]),
        e(0xf064, "l2_cache_hits_from_dc_misses", "data requests, of walks too, that hit the L2", &[L2], |t| t.hits(L2, FROM_L1D)).also(&[L1d, Stlb, Speculation]),
        e(0xff72, "l2_pf_miss_l2_l3", "hardware prefetches that miss the L2 and the L3", &[Prefetcher], |t| t.misses(L3, &[DataPrefetcher])).also(&[L3]),
        e(0x0082, "ic_cache_fill_l2", "instruction lines served by the L2", &[L2], |t| t.hits(L2, &[Fetch])).also(&[L1i]).answers(&[L1iMisses]),
        e(0x0083, "ic_cache_fill_sys", "instruction lines served from beyond the L2", &[L2], |t| t.misses(L2, &[Fetch])).answers(&[L1iMisses]),
        e(0x0084, "bp_l1_tlb_miss_l2_tlb_hit", "fetches that hit the second-level TLB", &[Stlb], |t| t.hits(Stlb, &[Fetch])).also(&[Itlb]).answers(&[ItlbMisses]),
        e(0xff85, "bp_l1_tlb_miss_l2_tlb_miss", "fetches that miss the second-level TLB", &[Stlb], |t| t.misses(Stlb, &[Fetch])).answers(&[ItlbMisses, PageWalks]),
        e(0x0287, "ic_fetch_stall.ic_stall_dq_empty", "cycles that fetch waits for a missing line", &[Time, L1i, L2, L3], |t| t.fetch_stall_cycles),
        e(0x0091, "bp_de_redirect", "taken branches that the decoder had to find", &[Btb], |t| t.btb_misses),
        e(0x00c2, "ex_ret_brn", "retired branches", &[Instructions], |t| t.all_branches()),
        e(0x00c3, "ex_ret_brn_misp", "mispredicted branches", &[Predictor], |t| t.all_mispredicts()).answers(&[Mispredicts]),
        e(0x00c4, "ex_ret_brn_tkn", "taken branches", &[Instructions], |t| t.all_branches() - t.conditional(false)),
        e(0x00c5, "ex_ret_brn_tkn_misp", "mispredicted taken branches", &[Predictor], |t| t.all_mispredicts() - t.conditional_mispredicts(false)),
        e(0x00c8, "ex_ret_near_ret", "retired returns", &[Instructions], |t| t.branches(&[Return])),
        e(0x00c9, "ex_ret_near_ret_mispred", "mispredicted returns", &[Predictor], |t| t.mispredicts(&[Return])),
        e(0x00ca, "ex_ret_brn_ind_misp", "mispredicted indirect jumps and calls", &[Predictor], |t| t.mispredicts(&[IndirectJump, IndirectCall])),
        e(0x00d1, "ex_ret_cond", "retired conditional branches", &[Instructions], |t| t.branches(&[Conditional])),
    ]
}
