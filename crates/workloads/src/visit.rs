//! The accesses that a walk makes to each line.

use crate::counts::Kind;
use crate::program::Program;
use crate::program::op::{Access, Op, T0};
use crate::walk::Walk;

/// What a workload does to one line of its footprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    Once(Access),
    /// Loads from this many words of the line.
    Loads(u64),
    /// A load, and then a store.
    Update,
}

impl Visit {
    pub(crate) const LOAD: Self = Self::Once(Access::Load);
    pub(crate) const STORE: Self = Self::Once(Access::Store);

    /// Writes the visit to the line whose address is in [`T0`].
    pub(crate) fn write(self, p: &mut Program) {
        match self {
            Self::Once(access) => p.push(Op::Memory(access, T0, 0)),
            Self::Loads(words) => {
                p.repeat(words, |p, word| p.push(Op::Memory(Access::Load, T0, 8 * word as i32)));
            }
            Self::Update => p.extend([Access::Load, Access::Store].map(|a| Op::Memory(a, T0, 0))),
        }
        self.kinds().iter().for_each(|&kind| p.declare(kind, 1.0));
    }

    /// The plainest visit that leaves the line as clean or as dirty as this one does.
    pub(crate) fn plain(self) -> Self {
        match self.kinds() {
            [Kind::DataLoads | Kind::DataPrefetches] => Self::LOAD,
            _ => Self::STORE,
        }
    }

    fn kinds(self) -> &'static [Kind] {
        use Access::*;
        match self {
            Self::Update | Self::Once(AtomicAdd) => &[Kind::DataLoads, Kind::DataUpdates],
            Self::Once(Store | StoreVector(_) | StoreNonTemporal) => &[Kind::DataStores],
            Self::Once(Prefetch) => &[Kind::DataPrefetches],
            _ => &[Kind::DataLoads],
        }
    }
}

pub(crate) fn write_visits(p: &mut Program, walk: &Walk, visits: &[Visit]) {
    assert!((visits.len() as u64).is_multiple_of(walk.regions()), "a lap would skip lines");
    for (step, visit) in (0..).zip(visits) {
        walk.next_address(p, step);
        visit.write(p);
    }
}
