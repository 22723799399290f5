//! The sizes, policies and latencies that make one core differ from another.

use std::ops::RangeInclusive;

use super::Policy;
use crate::Part;

pub(crate) const KIB: u64 = 1 << 10;
pub(crate) const MIB: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub gigahertz: f64,
    /// Instructions a cycle.
    pub width: u64,
    /// The instructions that may be in flight.
    pub window: usize,
    /// The misses that may be in flight.
    pub fill_buffers: usize,
    pub page_size: u64,
    pub l1i: Cache,
    /// Nearest first. Instruction fetches join them at the L2.
    pub caches: Vec<Cache>,
    pub memory_latency: u64,
    pub tlbs: Tlbs,
    /// The first cache that a table walk asks.
    pub walks_from: Part,
    pub prefetchers: Prefetchers,
    pub btb: Table,
    pub return_stack: usize,
    pub mispredict_penalty: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    pub part: Part,
    pub bytes: u64,
    pub ways: usize,
    pub line_size: u64,
    /// The cycles of a load that it serves.
    pub latency: u64,
    pub policy: Policy,
    /// Whether it holds only what the level above has evicted, clean or dirty.
    pub is_victim: bool,
    /// The ways that other cores leave to this one, which change from workload to workload.
    pub share: Option<RangeInclusive<usize>>,
}

impl Cache {
    /// With 64-byte lines and LRU, filled by every miss.
    pub(crate) fn new(part: Part, bytes: u64, ways: usize, latency: u64) -> Self {
        let policy = Policy::Lru;
        Self { part, bytes, ways, line_size: 64, latency, policy, is_victim: false, share: None }
    }

    pub(crate) fn with(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    pub(crate) fn victim(self) -> Self {
        Self { is_victim: true, ..self }
    }
}

/// Entries and ways.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table(pub u64, pub usize);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tlbs {
    pub data: Table,
    /// A first level for stores alone.
    pub stores: Option<Table>,
    pub code: Table,
    pub second: Table,
    /// A second level for instruction fetches alone.
    pub second_code: Option<Table>,
}

impl Tlbs {
    pub(crate) fn new(data: Table, code: Table, second: Table) -> Self {
        Self { data, stores: None, code, second, second_code: None }
    }
}

/// Every core has a stream prefetcher. These are the others.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Prefetchers {
    /// An L2 miss also fetches the other half of its 128 bytes.
    pub adjacent_line: bool,
    /// An L1I miss also fetches the next line.
    pub next_code_line: bool,
    /// How many loads that miss the L1 can be remembered in order, to be replayed into the L2.
    pub temporal: Option<usize>,
}
