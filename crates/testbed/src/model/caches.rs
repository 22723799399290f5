//! The caches, from the first level to memory. They see only physical addresses.

use fastrand::Rng;

use super::design::{Cache, Design};
use super::sets::Sets;
use super::{Origin, Tally};
use crate::Part;

struct Level {
    design: Cache,
    line_bits: u32,
    sets: Sets,
    /// The index of the level that serves its misses. One past the last is memory.
    next: usize,
}

pub(super) struct Caches {
    /// The L1I, and then the data caches from the nearest.
    levels: Vec<Level>,
    memory_latency: u64,
    fetches_adjacent_line: bool,
}

/// The indices of the two first levels.
pub(super) const CODE: usize = 0;
pub(super) const DATA: usize = 1;

impl Caches {
    pub(super) fn new(design: &Design) -> Self {
        let level = |(index, cache): (usize, &Cache)| Level {
            design: cache.clone(),
            line_bits: cache.line_size.ilog2(),
            sets: Sets::new(cache.bytes / cache.line_size, cache.ways, cache.policy),
            next: index + 1,
        };
        let mut caches = Self {
            levels: [&design.l1i]
                .into_iter()
                .chain(&design.caches)
                .enumerate()
                .map(level)
                .collect(),
            memory_latency: design.memory_latency,
            fetches_adjacent_line: design.prefetchers.adjacent_line,
        };
        caches.levels[CODE].next = caches.index_of(Part::L2);
        caches
    }

    pub(super) fn index_of(&self, part: Part) -> usize {
        let index = self.levels.iter().position(|level| level.design.part == part);
        index.expect("every design has an L1D and an L2")
    }

    pub(super) fn latency(&self, at: usize) -> u64 {
        self.levels[at].design.latency
    }

    /// Asks the level `at` for a line, and returns the cycles until it comes.
    #[inline]
    pub(super) fn access(
        &mut self,
        at: usize,
        address: u64,
        origin: Origin,
        writes: bool,
        tally: &mut Tally,
    ) -> u64 {
        let level = &mut self.levels[at];
        if tally.note(
            level.design.part,
            origin,
            level.sets.touch(address >> level.line_bits, writes),
        ) {
            return level.design.latency;
        }
        self.fill(at, address, origin, writes, tally)
    }

    /// Brings a line to the level `at` unless it is there. Returns the cycles that it takes.
    pub(super) fn prefetch(&mut self, at: usize, address: u64, tally: &mut Tally) -> Option<u64> {
        let level = &mut self.levels[at];
        let origin = if at == CODE { Origin::CodePrefetcher } else { Origin::DataPrefetcher };
        (!level.sets.contains(address >> level.line_bits))
            .then(|| self.access(at, address, origin, false, tally))
    }

    /// Drops a line from every level, and writes it back if it is dirty.
    pub(super) fn flush(&mut self, address: u64, tally: &mut Tally) {
        let mut is_dirty = false;
        for level in &mut self.levels {
            let removed = level.sets.remove(address >> level.line_bits);
            is_dirty |= removed == Some(true);
            tally.evictions[level.design.part as usize][1] +=
                u64::from(is_dirty && removed.is_some());
        }
    }

    /// Lets the other cores take more or less of a shared cache.
    pub(super) fn reshare(&mut self, random: &mut Rng) {
        for level in &mut self.levels {
            if let Some(share) = level.design.share.clone() {
                level.sets.confine(random.usize(share));
            }
        }
    }

    fn fill(
        &mut self,
        at: usize,
        address: u64,
        origin: Origin,
        mut is_dirty: bool,
        tally: &mut Tally,
    ) -> u64 {
        let next = self.levels[at].next;
        let latency = match self.levels.get_mut(next) {
            None => self.memory_latency,
            Some(outer) if outer.design.is_victim => {
                let removed = outer.sets.remove(address >> outer.line_bits);
                is_dirty |= removed == Some(true);
                let hits = tally.note(outer.design.part, origin, removed.is_some());
                if hits { outer.design.latency } else { self.memory_latency }
            }
            Some(_) => self.access(next, address, origin, false, tally),
        };
        self.install(at, address, is_dirty, tally);
        let is_demand = matches!(origin, Origin::Load | Origin::Store);
        if self.fetches_adjacent_line && is_demand && self.levels[at].design.part == Part::L2 {
            self.prefetch(at, address ^ 64, tally);
        }
        latency
    }

    fn install(&mut self, at: usize, address: u64, is_dirty: bool, tally: &mut Tally) {
        let level = &mut self.levels[at];
        let Some(evicted) = level.sets.insert(address >> level.line_bits, is_dirty) else { return };
        tally.evictions[level.design.part as usize][usize::from(evicted.is_dirty)] += 1;
        let (address, next) = (evicted.key << level.line_bits, level.next);
        if let Some(outer) = self.levels.get_mut(next)
            && (evicted.is_dirty || outer.design.is_victim)
            && !outer.sets.update(address >> outer.line_bits, evicted.is_dirty)
        {
            self.install(next, address, evicted.is_dirty, tally);
        }
    }
}
