//! Everything that happened in a model during one window. Events are sums of these.

use crate::Part;
use crate::trace::{Branch, Unit};

/// Who asked a cache or a TLB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A load or an atomic that retires.
    Load,
    Store,
    SoftwarePrefetch,
    Flush,
    Fetch,
    WrongPathLoad,
    Walk,
    DataPrefetcher,
    CodePrefetcher,
}

const ORIGINS: usize = Origin::CodePrefetcher as usize + 1;
const LEVELS: usize = Part::Stlb as usize + 1;
pub(super) const UNITS: usize = Unit::Fence as usize + 1;
const BRANCHES: usize = Branch::Return as usize + 1;

/// What a model did in one window.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub(crate) instructions: u64,
    pub(crate) cycles: u64,
    /// Not among `cycles`, and no other count includes what the kernel does.
    pub(crate) kernel_cycles: u64,
    pub(super) by_unit: [u64; UNITS],
    pub(super) accesses: [[u64; ORIGINS]; LEVELS],
    pub(super) misses: [[u64; ORIGINS]; LEVELS],
    /// Clean, then dirty.
    pub(super) evictions: [[u64; 2]; LEVELS],
    /// Not taken, then taken.
    pub(super) branches: [[u64; 2]; BRANCHES],
    pub(super) mispredicts: [[u64; 2]; BRANCHES],
    pub(crate) btb_misses: u64,
    pub(crate) loads: u64,
    pub(crate) stores: u64,
    pub(crate) atomics: u64,
    pub(crate) software_prefetches: u64,
    pub(crate) flushes: u64,
    /// Loads of a line that is already on its way.
    pub(crate) fill_buffer_hits: u64,
    pub(crate) failed_forwards: u64,
    /// Loads, then stores.
    pub(crate) unaligned: [u64; 2],
    pub(crate) line_splits: [u64; 2],
    pub(crate) system_calls: u64,
    pub(crate) page_faults: u64,
    pub(crate) wrong_path_instructions: u64,
    pub(crate) wrong_path_loads: u64,
    pub(crate) wrong_path_branches: u64,
    /// Cycles of waiting, by who waited for a table walk.
    pub(super) walk_cycles: [u64; ORIGINS],
    /// The latencies of the loads that missed, added up.
    pub(crate) pending_miss_cycles: u64,
    pub(crate) fetch_stall_cycles: u64,
    pub(crate) resteer_cycles: u64,
    pub(crate) backend_stall_cycles: u64,
}

impl Tally {
    /// The true count of a behaviour that answers a [`Question`](crate::Question): what the
    /// program's own retired instructions did, with no walks, wrong paths or hardware prefetches.
    pub fn behaviour(&self, name: &str) -> Option<u64> {
        use Origin::*;
        Some(match name {
            "l1d_load_misses" => self.misses(Part::L1d, &[Load]),
            "l1d_misses" => self.misses(Part::L1d, &[Load, Store]),
            "l1d_fills" => self.misses(Part::L1d, &[Load, Store, SoftwarePrefetch]),
            "l1i_misses" => self.misses(Part::L1i, &[Fetch]),
            "l2_load_misses" => self.misses(Part::L2, &[Load]),
            "l2_misses" => self.misses(Part::L2, &[Load, Store, Fetch]),
            "l3_load_misses" => self.misses(Part::L3, &[Load]),
            "l3_misses" => self.misses(Part::L3, &[Load, Store, Fetch]),
            "dtlb_load_misses" => self.misses(Part::Dtlb, &[Load]),
            "dtlb_misses" => self.misses(Part::Dtlb, &[Load, Store]),
            "itlb_misses" => self.misses(Part::Itlb, &[Fetch]),
            "stlb_load_misses" => self.misses(Part::Stlb, &[Load]),
            "page_walks" => self.misses(Part::Stlb, &[Load, Store, Fetch]),
            "mispredicts" => self.all_mispredicts(),
            "mispredicts_conditional" => self.mispredicts(&[Branch::Conditional]),
            _ => return None,
        })
    }

    pub(crate) fn retired(&self, units: &[Unit]) -> u64 {
        units.iter().map(|&unit| self.by_unit[unit as usize]).sum()
    }

    pub(crate) fn accesses(&self, level: Part, origins: &[Origin]) -> u64 {
        sum(&self.accesses[level as usize], origins)
    }

    pub(crate) fn misses(&self, level: Part, origins: &[Origin]) -> u64 {
        sum(&self.misses[level as usize], origins)
    }

    pub(crate) fn hits(&self, level: Part, origins: &[Origin]) -> u64 {
        self.accesses(level, origins) - self.misses(level, origins)
    }

    pub(crate) fn walk_cycles(&self, origins: &[Origin]) -> u64 {
        sum(&self.walk_cycles, origins)
    }

    pub(crate) fn write_backs(&self, level: Part) -> u64 {
        self.evictions[level as usize][1]
    }

    pub(crate) fn clean_evictions(&self, level: Part) -> u64 {
        self.evictions[level as usize][0]
    }

    pub(crate) fn branches(&self, kinds: &[Branch]) -> u64 {
        kinds.iter().flat_map(|&kind| self.branches[kind as usize]).sum()
    }

    pub(crate) fn all_branches(&self) -> u64 {
        self.branches.as_flattened().iter().sum()
    }

    pub(crate) fn conditional(&self, taken: bool) -> u64 {
        self.branches[Branch::Conditional as usize][usize::from(taken)]
    }

    pub(crate) fn mispredicts(&self, kinds: &[Branch]) -> u64 {
        kinds.iter().flat_map(|&kind| self.mispredicts[kind as usize]).sum()
    }

    pub(crate) fn all_mispredicts(&self) -> u64 {
        self.mispredicts.as_flattened().iter().sum()
    }

    pub(crate) fn conditional_mispredicts(&self, taken: bool) -> u64 {
        self.mispredicts[Branch::Conditional as usize][usize::from(taken)]
    }

    #[inline]
    pub(super) fn note(&mut self, level: Part, origin: Origin, hits: bool) -> bool {
        self.accesses[level as usize][origin as usize] += 1;
        self.misses[level as usize][origin as usize] += u64::from(!hits);
        hits
    }
}

fn sum(counts: &[u64; ORIGINS], origins: &[Origin]) -> u64 {
    origins.iter().map(|&origin| counts[origin as usize]).sum()
}
