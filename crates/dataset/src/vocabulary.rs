//! The behaviours that pmuscope knows by name.

use Knowledge::{Capacity, Exact, Nominal, Probability, System, Time};

use crate::Kind::{self, Any, Demand, Prefetch};
use crate::Outcome::{self, Fill, Hit, Miss, Writeback};
use crate::Structure::{self, Btb, Dtlb, Itlb, L0d, L1d, L1i, L2, L3, Stlb};
use crate::Topic::{self, Branch, Cache, Instructions, Pipeline, Tlb};
use crate::{Access, Effect};

/// How a behaviour's count is known, which sets how closely an event must follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knowledge {
    /// From the generated code.
    Exact,
    /// From what the workload asks of the operating system.
    System,
    /// From a footprint and a measured capacity.
    Capacity,
    /// From the probability of a random branch. These are the mispredicts.
    Probability,
    /// Provoked on purpose, but the processor decides how often: an event can only be related to it.
    Nominal,
    /// Measured beside each count.
    Time,
}

pub(crate) struct Entry {
    pub name: &'static str,
    pub knowledge: Knowledge,
    pub topic: Topic,
    pub effect: Option<Effect>,
    pub phrase: &'static str,
}

type Text = &'static str;

const fn entry(name: Text, knowledge: Knowledge, topic: Topic, phrase: Text) -> Entry {
    Entry { name, knowledge, topic, effect: None, phrase }
}

const fn effect(name: Text, of: Structure, kind: Kind, outcome: Outcome, phrase: Text) -> Entry {
    let topic = match of {
        Btb => Branch,
        Dtlb | Itlb | Stlb => Tlb,
        _ => Cache,
    };
    let effect = Some(Effect { structure: of, kind, outcome });
    Entry { name, knowledge: Capacity, topic, effect, phrase }
}

const LOAD: Kind = Demand(Access::Load);
const STORE: Kind = Demand(Access::Store);
const FETCH: Kind = Demand(Access::Fetch);

#[rustfmt::skip]
pub(crate) const ENTRIES: &[Entry] = &[
    entry("instructions", Exact, Instructions, "instructions"),
    entry("loads", Exact, Instructions, "loads"),
    entry("stores", Exact, Instructions, "stores"),
    entry("int_loads", Exact, Instructions, "integer loads"),
    entry("int_stores", Exact, Instructions, "integer stores"),
    entry("simd_loads", Exact, Instructions, "SIMD and floating-point loads"),
    entry("simd_stores", Exact, Instructions, "SIMD and floating-point stores"),
    entry("load_pairs", Exact, Instructions, "loads of a register pair"),
    entry("store_pairs", Exact, Instructions, "stores of a register pair"),
    entry("nt_loads", Exact, Instructions, "non-temporal loads"),
    entry("nt_stores", Exact, Instructions, "non-temporal stores"),
    entry("int_alu", Exact, Instructions, "integer operations"),
    entry("int_multiplies", Exact, Instructions, "integer multiplications"),
    entry("int_divides", Exact, Instructions, "integer divisions"),
    entry("simd_ops", Exact, Instructions, "SIMD and floating-point operations"),
    entry("simd_int_ops", Exact, Instructions, "vector integer operations"),
    entry("crypto_ops", Exact, Instructions, "cryptographic instructions"),
    entry("gpr_to_simd", Exact, Instructions, "moves from an integer to a vector register"),
    entry("simd_to_gpr", Exact, Instructions, "moves from a vector to an integer register"),
    entry("fp_scalar_ops", Exact, Instructions, "scalar floating-point instructions"),
    entry("fp_vector_ops", Exact, Instructions, "vector floating-point instructions"),
    entry("fp_scalar_single", Exact, Instructions, "scalar single-precision operations (an FMA is two)"),
    entry("fp_scalar_double", Exact, Instructions, "scalar double-precision operations (an FMA is two)"),
    entry("fp_128_single", Exact, Instructions, "128-bit single-precision operations (an FMA is two)"),
    entry("fp_128_double", Exact, Instructions, "128-bit double-precision operations (an FMA is two)"),
    entry("fp_256_single", Exact, Instructions, "256-bit single-precision operations (an FMA is two)"),
    entry("fp_256_double", Exact, Instructions, "256-bit double-precision operations (an FMA is two)"),
    entry("fp_512_single", Exact, Instructions, "512-bit single-precision operations (an FMA is two)"),
    entry("fp_512_double", Exact, Instructions, "512-bit double-precision operations (an FMA is two)"),
    entry("flops_single", Exact, Instructions, "single-precision FLOPs"),
    entry("flops_double", Exact, Instructions, "double-precision FLOPs"),
    entry("flops_add", Exact, Instructions, "FLOPs of additions"),
    entry("flops_multiply", Exact, Instructions, "FLOPs of multiplications"),
    entry("flops_fma", Exact, Instructions, "FLOPs of fused multiply-adds"),
    entry("flops_divide", Exact, Instructions, "FLOPs of divisions"),
    entry("branches", Exact, Branch, "branches"),
    entry("branches_taken", Exact, Branch, "taken branches"),
    entry("branches_conditional", Exact, Branch, "conditional branches"),
    entry("branches_conditional_taken", Exact, Branch, "taken conditional branches"),
    entry("branches_conditional_not_taken", Exact, Branch, "conditional branches that are not taken"),
    entry("branches_bcond", Exact, Branch, "B.cond branches"),
    entry("branches_cbz_tbz", Exact, Branch, "CBZ and TBZ branches"),
    entry("branches_indirect", Exact, Branch, "indirect jumps and calls"),
    entry("calls", Exact, Branch, "calls"),
    entry("calls_indirect", Exact, Branch, "indirect calls"),
    entry("returns", Exact, Branch, "returns"),
    entry("atomics", Exact, Instructions, "atomic read-modify-write instructions"),
    entry("compare_and_swaps", Exact, Instructions, "compare-and-swap instructions"),
    entry("cas_successes", Exact, Instructions, "compare-and-swaps that succeed"),
    entry("cas_failures", Exact, Instructions, "compare-and-swaps that fail"),
    entry("load_exclusives", Exact, Instructions, "load-exclusives"),
    entry("store_exclusives", Exact, Instructions, "store-exclusives"),
    entry("store_exclusive_successes", Exact, Instructions, "store-exclusives that succeed"),
    entry("store_exclusive_failures", Exact, Instructions, "store-exclusives that fail"),
    entry("barriers", Exact, Instructions, "memory barriers"),
    entry("isb", Exact, Instructions, "instruction barriers"),
    entry("speculation_barriers", Exact, Instructions, "speculation barriers"),
    entry("prefetches", Exact, Instructions, "software prefetches"),
    entry("cache_flushes", Exact, Instructions, "instructions that flush a cache line"),
    entry("nops", Exact, Instructions, "NOPs"),
    entry("unaligned_accesses", Exact, Instructions, "unaligned loads and stores, whether or not they cross a line"),
    entry("unaligned_loads", Exact, Instructions, "unaligned loads, whether or not they cross a line"),
    entry("unaligned_stores", Exact, Instructions, "unaligned stores, whether or not they cross a line"),
    entry("line_splits", Exact, Instructions, "accesses that cross a cache line"),
    entry("line_split_loads", Exact, Instructions, "loads that cross a cache line"),
    entry("line_split_stores", Exact, Instructions, "stores that cross a cache line"),
    entry("page_splits", Exact, Instructions, "accesses that cross a page"),
    entry("store_forwards", Exact, Pipeline, "loads that are forwarded from a store"),
    entry("store_forward_failures", Exact, Pipeline, "loads that overlap a store and cannot be forwarded"),
    entry("mispredicts", Probability, Branch, "mispredicted branches"),
    entry("mispredicts_conditional", Probability, Branch, "mispredicted conditional branches"),
    entry("mispredicts_conditional_taken", Probability, Branch, "mispredicted conditional branches that are taken"),
    entry("mispredicts_conditional_not_taken", Probability, Branch, "mispredicted conditional branches that are not taken"),
    entry("mispredicts_indirect", Probability, Branch, "mispredicted indirect jumps and calls"),
    entry("mispredicts_indirect_call", Probability, Branch, "mispredicted indirect calls"),
    entry("mispredicts_return", Probability, Branch, "mispredicted returns"),
    effect("btb_misses", Btb, FETCH, Miss, "taken branches that miss the branch-target buffer"),
    effect("l0d_load_hits", L0d, LOAD, Hit, "loads that hit a small cache in front of the L1 data cache"),
    effect("l0d_load_misses", L0d, LOAD, Miss, "loads that miss a small cache in front of the L1 data cache"),
    effect("l0d_store_misses", L0d, STORE, Miss, "stores that miss a small cache in front of the L1 data cache"),
    effect("l0d_prefetch_misses", L0d, Prefetch, Miss, "software prefetches that miss a small cache in front of the L1 data cache"),
    effect("l0d_fills", L0d, Any, Fill, "lines brought into a small cache in front of the L1 data cache"),
    effect("l1d_misses", L1d, Any, Miss, "loads and stores that miss the L1 data cache"),
    effect("l1d_load_hits", L1d, LOAD, Hit, "loads that hit the L1 data cache"),
    effect("l1d_load_misses", L1d, LOAD, Miss, "loads that miss the L1 data cache"),
    effect("l1d_store_hits", L1d, STORE, Hit, "stores that hit the L1 data cache"),
    effect("l1d_store_misses", L1d, STORE, Miss, "stores that miss the L1 data cache"),
    effect("l1d_prefetch_misses", L1d, Prefetch, Miss, "software prefetches that miss the L1 data cache"),
    effect("l1d_writebacks", L1d, Any, Writeback, "dirty lines written back from the L1 data cache"),
    effect("l1d_load_writebacks", L1d, LOAD, Writeback, "loads that evict a dirty line from the L1 data cache"),
    effect("l1d_store_writebacks", L1d, STORE, Writeback, "stores that evict a dirty line from the L1 data cache"),
    effect("l1d_fills", L1d, Any, Fill, "lines brought into the L1 data cache"),
    effect("l1i_misses", L1i, FETCH, Miss, "instruction fetches that miss the L1 instruction cache"),
    effect("l2_misses", L2, Any, Miss, "loads, stores and instruction fetches that miss the L2 cache"),
    effect("l2_load_hits", L2, LOAD, Hit, "loads that hit the L2 cache"),
    effect("l2_load_misses", L2, LOAD, Miss, "loads that miss the L2 cache"),
    effect("l2_store_hits", L2, STORE, Hit, "stores that hit the L2 cache"),
    effect("l2_store_misses", L2, STORE, Miss, "stores that miss the L2 cache"),
    effect("l2_prefetch_hits", L2, Prefetch, Hit, "software prefetches that hit the L2 cache"),
    effect("l2_prefetch_misses", L2, Prefetch, Miss, "software prefetches that miss the L2 cache"),
    effect("l2_fetch_hits", L2, FETCH, Hit, "instruction fetches that hit the L2 cache"),
    effect("l2_fetch_misses", L2, FETCH, Miss, "instruction fetches that miss the L2 cache"),
    effect("l2_writebacks", L2, Any, Writeback, "dirty lines written back from the L2 cache"),
    effect("l2_load_writebacks", L2, LOAD, Writeback, "loads that evict a dirty line from the L2 cache"),
    effect("l2_store_writebacks", L2, STORE, Writeback, "stores that evict a dirty line from the L2 cache"),
    effect("l3_misses", L3, Any, Miss, "loads, stores and instruction fetches that miss the L3 cache"),
    effect("l3_load_hits", L3, LOAD, Hit, "loads that hit the L3 cache"),
    effect("l3_load_misses", L3, LOAD, Miss, "loads that miss the L3 cache"),
    effect("l3_store_hits", L3, STORE, Hit, "stores that hit the L3 cache"),
    effect("l3_store_misses", L3, STORE, Miss, "stores that miss the L3 cache"),
    effect("l3_prefetch_hits", L3, Prefetch, Hit, "software prefetches that hit the L3 cache"),
    effect("l3_prefetch_misses", L3, Prefetch, Miss, "software prefetches that miss the L3 cache"),
    effect("l3_fetch_hits", L3, FETCH, Hit, "instruction fetches that hit the L3 cache"),
    effect("l3_fetch_misses", L3, FETCH, Miss, "instruction fetches that miss the L3 cache"),
    effect("l3_writebacks", L3, Any, Writeback, "dirty lines written back from the L3 cache"),
    effect("l3_load_writebacks", L3, LOAD, Writeback, "loads that evict a dirty line from the L3 cache"),
    effect("l3_store_writebacks", L3, STORE, Writeback, "stores that evict a dirty line from the L3 cache"),
    effect("dtlb_misses", Dtlb, Any, Miss, "loads and stores that miss the data TLB"),
    effect("dtlb_load_misses", Dtlb, LOAD, Miss, "loads that miss the data TLB"),
    effect("dtlb_store_misses", Dtlb, STORE, Miss, "stores that miss the data TLB"),
    effect("dtlb_prefetch_misses", Dtlb, Prefetch, Miss, "software prefetches that miss the data TLB"),
    effect("page_walks", Stlb, Any, Miss, "loads, stores and instruction fetches that miss every TLB"),
    effect("stlb_load_hits", Stlb, LOAD, Hit, "loads that hit the second-level TLB"),
    effect("stlb_load_misses", Stlb, LOAD, Miss, "loads that miss the second-level TLB"),
    effect("stlb_store_hits", Stlb, STORE, Hit, "stores that hit the second-level TLB"),
    effect("stlb_store_misses", Stlb, STORE, Miss, "stores that miss the second-level TLB"),
    effect("stlb_prefetch_hits", Stlb, Prefetch, Hit, "software prefetches that hit the second-level TLB"),
    effect("stlb_prefetch_misses", Stlb, Prefetch, Miss, "software prefetches that miss the second-level TLB"),
    effect("stlb_fetch_hits", Stlb, FETCH, Hit, "instruction fetches that hit the second-level TLB"),
    effect("stlb_fetch_misses", Stlb, FETCH, Miss, "instruction fetches that miss the second-level TLB"),
    effect("itlb_misses", Itlb, FETCH, Miss, "instruction fetches that miss the instruction TLB"),
    entry("page_faults", System, Topic::System, "page faults"),
    entry("syscalls", System, Topic::System, "system calls"),
    entry("context_switches", System, Topic::System, "context switches"),
    entry("tlb_flushes", System, Topic::System, "TLB flushes"),
    entry("signals", System, Topic::System, "delivered signals"),
    entry("wrong_path_loads", Nominal, Pipeline, "loads on a mispredicted path"),
    entry("wrong_path_load_misses", Nominal, Pipeline, "missing loads on a mispredicted path"),
    entry("wrong_path_branches", Nominal, Branch, "branches on a mispredicted path"),
    entry("aliased_loads", Nominal, Pipeline, "loads 4 KiB away from an earlier store"),
    entry("memory_order_violations", Nominal, Pipeline, "loads that run ahead of a store to their address"),
    entry("hardware_prefetches", Nominal, Cache, "lines that a hardware prefetcher brings in"),
    entry("cycles", Time, Topic::Time, "elapsed time"),
];

/// Behaviours that are the sum of others by definition. No workload can tell the two sides apart.
#[rustfmt::skip]
pub(crate) const DEFINITIONS: &[(&str, &[&str])] = &[
    ("loads", &["int_loads", "simd_loads"]),
    ("stores", &["int_stores", "simd_stores"]),
    ("branches_conditional", &["branches_bcond", "branches_cbz_tbz"]),
    ("compare_and_swaps", &["cas_successes", "cas_failures"]),
    ("store_exclusives", &["store_exclusive_successes", "store_exclusive_failures"]),
    ("line_splits", &["line_split_loads", "line_split_stores"]),
    ("unaligned_accesses", &["unaligned_loads", "unaligned_stores"]),
    ("mispredicts", &["mispredicts_conditional", "mispredicts_indirect", "mispredicts_return"]),
    ("mispredicts_conditional", &["mispredicts_conditional_taken", "mispredicts_conditional_not_taken"]),
    ("l1d_misses", &["l1d_load_misses", "l1d_store_misses"]),
    ("l2_misses", &["l2_load_misses", "l2_store_misses", "l2_fetch_misses"]),
    ("l3_misses", &["l3_load_misses", "l3_store_misses", "l3_fetch_misses"]),
    ("dtlb_misses", &["dtlb_load_misses", "dtlb_store_misses"]),
    ("page_walks", &["stlb_load_misses", "stlb_store_misses", "stlb_fetch_misses"]),
    ("l1d_load_misses", &["l2_load_hits", "l2_load_misses"]),
    ("l1d_store_misses", &["l2_store_hits", "l2_store_misses"]),
    ("l1d_prefetch_misses", &["l2_prefetch_hits", "l2_prefetch_misses"]),
    ("l1i_misses", &["l2_fetch_hits", "l2_fetch_misses"]),
    ("l2_load_misses", &["l3_load_hits", "l3_load_misses"]),
    ("l2_store_misses", &["l3_store_hits", "l3_store_misses"]),
    ("l2_prefetch_misses", &["l3_prefetch_hits", "l3_prefetch_misses"]),
    ("l2_fetch_misses", &["l3_fetch_hits", "l3_fetch_misses"]),
    ("dtlb_load_misses", &["stlb_load_hits", "stlb_load_misses"]),
    ("dtlb_store_misses", &["stlb_store_hits", "stlb_store_misses"]),
    ("dtlb_prefetch_misses", &["stlb_prefetch_hits", "stlb_prefetch_misses"]),
    ("itlb_misses", &["stlb_fetch_hits", "stlb_fetch_misses"]),
    ("l0d_fills", &["l0d_load_misses", "l0d_store_misses", "l0d_prefetch_misses", "hardware_prefetches"]),
    ("l1d_fills", &["l1d_load_misses", "l1d_store_misses", "l1d_prefetch_misses", "hardware_prefetches"]),
    ("l1d_writebacks", &["l1d_load_writebacks", "l1d_store_writebacks"]),
    ("l2_writebacks", &["l2_load_writebacks", "l2_store_writebacks"]),
    ("l3_writebacks", &["l3_load_writebacks", "l3_store_writebacks"]),
];

/// Behaviours that are, by definition, the first of two others less the second.
#[rustfmt::skip]
pub(crate) const DIFFERENCES: &[(&str, [&str; 2])] = &[
    ("l0d_load_hits", ["loads", "l0d_load_misses"]),
    ("l1d_load_hits", ["loads", "l1d_load_misses"]),
    ("l1d_store_hits", ["stores", "l1d_store_misses"]),
    ("branches_conditional_not_taken", ["branches", "branches_taken"]),
    ("branches_conditional_taken", ["branches_conditional", "branches_conditional_not_taken"]),
];
