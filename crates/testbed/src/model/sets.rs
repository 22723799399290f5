//! The set-associative table of which every cache, TLB and branch-target buffer is made.

use fastrand::Rng;

/// Which entry of a full set gives way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    Lru,
    Random,
    /// LRU, or LRU with most new entries put last in line, whichever a few sample sets favour.
    Adaptive,
}

/// One set in so many always tries each of the two adaptive policies.
const SAMPLING: usize = 32;
const MOST_VOTES: i32 = 64;
/// The new entries that are put first in line all the same. With three in ten, a cycle of twice
/// the capacity hits about a quarter of the time, as it does on Zen 2 and Skylake.
const KEPT_TENTHS: u8 = 3;

const EMPTY: u32 = u32::MAX - 1;
const DIRTY: u32 = 1;

pub(super) struct Sets {
    /// Each set runs from the entry last used to the next victim. An entry is `key << 1 | dirty`.
    entries: Vec<u32>,
    set_mask: usize,
    ways: usize,
    /// The ways that other cores leave to this one.
    usable: usize,
    policy: Policy,
    /// Positive while the LRU sample misses more than the other.
    votes: i32,
    random: Rng,
}

/// An entry that gave way.
pub(super) struct Evicted {
    pub key: u64,
    pub is_dirty: bool,
}

impl Sets {
    pub(super) fn new(entries: u64, ways: usize, policy: Policy) -> Self {
        let sets = entries as usize / ways;
        assert!(sets.is_power_of_two() && sets * ways == entries as usize, "{entries} / {ways}");
        Self {
            entries: vec![EMPTY; sets * ways],
            set_mask: sets - 1,
            ways,
            usable: ways,
            policy,
            votes: 0,
            random: Rng::with_seed(entries),
        }
    }

    #[inline]
    fn set(&mut self, key: u64) -> &mut [u32] {
        &mut self.entries[(key as usize & self.set_mask) * self.ways..][..self.usable]
    }

    #[inline]
    fn find(&mut self, key: u64) -> Option<(&mut [u32], usize)> {
        let (set, wanted) = (self.set(key), (key as u32) << 1);
        let is_wanted = |entry: &u32| entry & !DIRTY == wanted;
        // Most look-ups find the entry last used, or none. Without an early exit, a scan is vectorised.
        if !is_wanted(&set[0]) && !set.iter().fold(false, |found, entry| found | is_wanted(entry)) {
            return None;
        }
        let way = set.iter().position(is_wanted)?;
        Some((set, way))
    }

    #[inline]
    pub(super) fn contains(&mut self, key: u64) -> bool {
        self.find(key).is_some()
    }

    /// Uses an entry, if it is there.
    #[inline]
    pub(super) fn touch(&mut self, key: u64, dirties: bool) -> bool {
        let Some((set, way)) = self.find(key) else { return false };
        let entry = set[way] | u32::from(dirties);
        if way > 0 {
            set.copy_within(..way, 1);
        }
        set[0] = entry;
        true
    }

    /// Takes a write-back, if the entry is there. That is no use of it.
    pub(super) fn update(&mut self, key: u64, dirties: bool) -> bool {
        self.find(key).map(|(set, way)| set[way] |= u32::from(dirties)).is_some()
    }

    /// Adds an entry that is not there.
    #[inline]
    pub(super) fn insert(&mut self, key: u64, is_dirty: bool) -> Option<Evicted> {
        let last = self.usable - 1;
        let has_room = self.set(key)[last] == EMPTY;
        let victim = match self.policy {
            Policy::Random if !has_room => self.random.usize(..=last),
            _ => last,
        };
        let goes_last = self.policy == Policy::Adaptive && !has_room && self.distrusts(key);
        let set = self.set(key);
        let old = set[victim];
        let way = if goes_last { victim } else { 0 };
        set.copy_within(way..victim, way + 1);
        set[way] = (key as u32) << 1 | u32::from(is_dirty);
        (old != EMPTY).then(|| Evicted { key: (old >> 1).into(), is_dirty: old & DIRTY != 0 })
    }

    /// Uses an entry, after adding it if need be. Returns whether it was there.
    #[inline]
    pub(super) fn look_up(&mut self, key: u64) -> bool {
        let is_there = self.touch(key, false);
        if !is_there {
            self.insert(key, false);
        }
        is_there
    }

    /// Returns whether the entry was dirty, if it was there.
    pub(super) fn remove(&mut self, key: u64) -> Option<bool> {
        let (set, way) = self.find(key)?;
        let old = set[way];
        set.copy_within(way + 1.., way);
        set[set.len() - 1] = EMPTY;
        Some(old & DIRTY != 0)
    }

    pub(super) fn clear(&mut self) {
        self.entries.fill(EMPTY);
    }

    pub(super) fn confine(&mut self, usable: usize) {
        self.usable = usable;
        self.entries.chunks_mut(self.ways).for_each(|set| set[usable..].fill(EMPTY));
    }

    /// Counts a miss, and decides whether its entry goes last in line.
    fn distrusts(&mut self, key: u64) -> bool {
        let sample = key as usize % SAMPLING;
        let vote = i32::from(sample == 0) - i32::from(sample == 1);
        self.votes = (self.votes + vote).clamp(-MOST_VOTES, MOST_VOTES);
        let is_wary = sample == 1 || sample != 0 && self.votes > 0;
        is_wary && self.random.u8(..10) >= KEPT_TENTHS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit_rate(policy: Policy, keys: u64) -> f64 {
        let mut sets = Sets::new(4096, 16, policy);
        let mut lap = || (0..keys).filter(|&key| sets.look_up(key)).count() as f64 / keys as f64;
        (0..8).map(|_| lap()).fold(0.0, |_, last| last)
    }

    #[test]
    fn only_lru_forgets_all_of_a_cycle_of_twice_its_size() {
        assert_eq!(hit_rate(Policy::Lru, 8192), 0.0);
        for policy in [Policy::Random, Policy::Adaptive] {
            let rate = hit_rate(policy, 8192);
            assert!((0.17..0.32).contains(&rate), "{policy:?}: {rate}");
            assert_eq!(hit_rate(policy, 4096), 1.0);
        }
    }
}
