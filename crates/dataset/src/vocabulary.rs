//! The behaviours that pmuscope knows by name.

use crate::Knowledge::{self, Capacity, Exact, Nominal, Probability, System, Time};

pub(crate) struct Entry {
    pub name: &'static str,
    pub knowledge: Knowledge,
    pub phrase: &'static str,
}

const fn entry(name: &'static str, knowledge: Knowledge, phrase: &'static str) -> Entry {
    Entry { name, knowledge, phrase }
}

#[rustfmt::skip]
pub(crate) const ENTRIES: &[Entry] = &[
    entry("instructions", Exact, "instructions"),
    entry("loads", Exact, "loads"),
    entry("stores", Exact, "stores"),
    entry("int_loads", Exact, "integer loads"),
    entry("int_stores", Exact, "integer stores"),
    entry("simd_loads", Exact, "SIMD and floating-point loads"),
    entry("simd_stores", Exact, "SIMD and floating-point stores"),
    entry("int_alu", Exact, "integer operations"),
    entry("simd_ops", Exact, "SIMD and floating-point operations"),
    entry("branches", Exact, "branches"),
    entry("branches_taken", Exact, "taken branches"),
    entry("branches_conditional", Exact, "conditional branches"),
    entry("branches_bcond", Exact, "B.cond branches"),
    entry("branches_cbz_tbz", Exact, "CBZ and TBZ branches"),
    entry("branches_indirect", Exact, "indirect jumps and calls"),
    entry("calls", Exact, "calls"),
    entry("returns", Exact, "returns"),
    entry("atomics", Exact, "atomic read-modify-write instructions"),
    entry("barriers", Exact, "memory barriers"),
    entry("prefetches", Exact, "software prefetches"),
    entry("nops", Exact, "NOPs"),
    entry("line_splits", Exact, "accesses that cross a cache line"),
    entry("page_splits", Exact, "accesses that cross a page"),
    entry("mispredicts_conditional", Probability, "mispredicted conditional branches"),
    entry("mispredicts_indirect", Probability, "mispredicted indirect jumps and calls"),
    entry("mispredicts_return", Probability, "mispredicted returns"),
    entry("l1d_load_hits", Capacity, "loads that hit the L1 data cache"),
    entry("l1d_load_misses", Capacity, "loads that miss the L1 data cache"),
    entry("l1d_store_misses", Capacity, "stores that miss the L1 data cache"),
    entry("l1d_prefetch_misses", Capacity, "software prefetches that miss the L1 data cache"),
    entry("l1d_writebacks", Capacity, "dirty lines written back from the L1 data cache"),
    entry("l1d_load_writebacks", Capacity, "loads that evict a dirty line from the L1 data cache"),
    entry("l1d_store_writebacks", Capacity, "stores that evict a dirty line from the L1 data cache"),
    entry("l1d_fills", Capacity, "lines brought into the L1 data cache"),
    entry("l1i_misses", Capacity, "instruction fetches that miss the L1 instruction cache"),
    entry("l2_load_hits", Capacity, "loads that hit the L2 cache"),
    entry("l2_load_misses", Capacity, "loads that miss the L2 cache"),
    entry("l2_store_misses", Capacity, "stores that miss the L2 cache"),
    entry("l2_prefetch_misses", Capacity, "software prefetches that miss the L2 cache"),
    entry("l2_fetch_misses", Capacity, "instruction fetches that miss the L2 cache"),
    entry("l2_writebacks", Capacity, "dirty lines written back from the L2 cache"),
    entry("l2_load_writebacks", Capacity, "loads that evict a dirty line from the L2 cache"),
    entry("l2_store_writebacks", Capacity, "stores that evict a dirty line from the L2 cache"),
    entry("l3_load_hits", Capacity, "loads that hit the L3 cache"),
    entry("l3_load_misses", Capacity, "loads that miss the L3 cache"),
    entry("l3_store_misses", Capacity, "stores that miss the L3 cache"),
    entry("l3_prefetch_misses", Capacity, "software prefetches that miss the L3 cache"),
    entry("l3_fetch_misses", Capacity, "instruction fetches that miss the L3 cache"),
    entry("l3_writebacks", Capacity, "dirty lines written back from the L3 cache"),
    entry("l3_load_writebacks", Capacity, "loads that evict a dirty line from the L3 cache"),
    entry("l3_store_writebacks", Capacity, "stores that evict a dirty line from the L3 cache"),
    entry("dtlb_load_misses", Capacity, "loads that miss the data TLB"),
    entry("dtlb_store_misses", Capacity, "stores that miss the data TLB"),
    entry("dtlb_prefetch_misses", Capacity, "software prefetches that miss the data TLB"),
    entry("stlb_load_misses", Capacity, "loads that miss the second-level TLB"),
    entry("stlb_store_misses", Capacity, "stores that miss the second-level TLB"),
    entry("stlb_prefetch_misses", Capacity, "software prefetches that miss the second-level TLB"),
    entry("stlb_fetch_misses", Capacity, "instruction fetches that miss the second-level TLB"),
    entry("itlb_misses", Capacity, "instruction fetches that miss the instruction TLB"),
    entry("page_faults", System, "page faults"),
    entry("syscalls", System, "system calls"),
    entry("context_switches", System, "context switches"),
    entry("tlb_flushes", System, "TLB flushes"),
    entry("signals", System, "delivered signals"),
    entry("wrong_path_loads", Nominal, "loads on a mispredicted path"),
    entry("wrong_path_load_misses", Nominal, "missing loads on a mispredicted path"),
    entry("wrong_path_branches", Nominal, "branches on a mispredicted path"),
    entry("cycles", Time, "elapsed time"),
];

/// Behaviours that are the sum of others by definition. No workload can tell the two sides apart.
#[rustfmt::skip]
pub(crate) const DEFINITIONS: &[(&str, &[&str])] = &[
    ("loads", &["int_loads", "simd_loads"]),
    ("stores", &["int_stores", "simd_stores"]),
    ("l1d_load_misses", &["l2_load_hits", "l2_load_misses"]),
    ("l2_load_misses", &["l3_load_hits", "l3_load_misses"]),
    ("l1d_fills", &["l1d_load_misses", "l1d_store_misses", "l1d_prefetch_misses"]),
    ("l1d_writebacks", &["l1d_load_writebacks", "l1d_store_writebacks"]),
    ("l2_writebacks", &["l2_load_writebacks", "l2_store_writebacks"]),
    ("l3_writebacks", &["l3_load_writebacks", "l3_store_writebacks"]),
];
