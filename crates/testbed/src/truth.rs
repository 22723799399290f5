//! The terms in which a test says whether a finding is right.

use pmuscope_dataset::{Behaviour, Knowledge, Structure};

/// A structure of a core, or another kind of thing that a behaviour can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A small data cache in front of the L1.
    L0d,
    /// The L1 data cache.
    L1d,
    /// The L1 instruction cache.
    L1i,
    /// The second-level cache.
    L2,
    /// The third-level cache.
    L3,
    /// The first-level data TLBs.
    Dtlb,
    /// The first-level instruction TLB.
    Itlb,
    /// The second-level TLBs, whose misses are table walks.
    Stlb,
    /// The branch-target buffer.
    Btb,
    /// The predictors of directions, indirect targets and returns.
    Predictor,
    /// The hardware prefetchers.
    Prefetcher,
    /// Work on a wrong path.
    Speculation,
    /// Accesses that are not aligned.
    Alignment,
    /// Accesses that cross a line or a page.
    Split,
    /// Loads that meet an earlier store.
    Forwarding,
    /// The operating system.
    System,
    /// Cycles.
    Time,
    /// Retired instructions of any kind, which need no structure.
    Instructions,
}

impl Part {
    /// What the behaviour with this name is about.
    pub fn of(behaviour: &str) -> Self {
        let own = Behaviour::new(behaviour);
        match (own.effect().map(|effect| effect.structure), own.knowledge(), behaviour) {
            (Some(Structure::L0d), ..) => Self::L0d,
            (Some(Structure::L1d), ..) => Self::L1d,
            (Some(Structure::L1i), ..) => Self::L1i,
            (Some(Structure::L2), ..) => Self::L2,
            (Some(Structure::L3), ..) => Self::L3,
            (Some(Structure::Dtlb | Structure::DtlbStore), ..) => Self::Dtlb,
            (Some(Structure::Itlb), ..) => Self::Itlb,
            (Some(Structure::Stlb | Structure::StlbFetch), ..) => Self::Stlb,
            (Some(Structure::Btb), ..) => Self::Btb,
            (_, Knowledge::Probability, _) => Self::Predictor,
            (_, Knowledge::System, _) => Self::System,
            (_, Knowledge::Time, _) => Self::Time,
            (.., "hardware_prefetches") => Self::Prefetcher,
            (.., "store_forwards" | "store_forward_failures") => Self::Forwarding,
            (.., "aliased_loads" | "memory_order_violations") => Self::Forwarding,
            (_, Knowledge::Nominal, _) => Self::Speculation,
            (.., "unaligned_accesses" | "unaligned_loads" | "unaligned_stores") => Self::Alignment,
            (.., "line_splits" | "line_split_loads" | "line_split_stores" | "page_splits") => {
                Self::Split
            }
            _ => Self::Instructions,
        }
    }
}

/// One of the questions that nearly every user has. That on the L2 has a twin for the L3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// L1 data-cache misses.
    L1dMisses,
    /// L1 instruction-cache misses.
    L1iMisses,
    /// L2 misses.
    L2Misses,
    /// L3 misses.
    L3Misses,
    /// Data-TLB misses.
    DtlbMisses,
    /// Instruction-TLB misses.
    ItlbMisses,
    /// Page walks.
    PageWalks,
    /// Branch mispredicts.
    Mispredicts,
}

impl Question {
    /// A recipe for any of these answers it. The first is preferred.
    pub fn behaviours(self) -> &'static [&'static str] {
        match self {
            Self::L1dMisses => &["l1d_load_misses", "l1d_misses", "l1d_fills"],
            Self::L1iMisses => &["l1i_misses"],
            Self::L2Misses => &["l2_load_misses", "l2_misses"],
            Self::L3Misses => &["l3_load_misses", "l3_misses"],
            Self::DtlbMisses => &["dtlb_load_misses", "dtlb_misses"],
            Self::ItlbMisses => &["itlb_misses"],
            Self::PageWalks => &["stlb_load_misses", "page_walks"],
            Self::Mispredicts => &["mispredicts", "mispredicts_conditional"],
        }
    }
}
