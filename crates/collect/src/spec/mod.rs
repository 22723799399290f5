//! `--events` and `--exclude`.

use std::ops::RangeInclusive;

/// The raw configs that the user chose on one PMU.
#[derive(Clone, Debug, Default)]
pub(crate) struct EventChoice {
    /// From `--events`: sorted, distinct and without the excluded ones. `None` is the default space.
    pub asked: Option<Vec<u64>>,
    /// The codes that a published table lists for this CPU, for the first stage of a sweep.
    pub published: Vec<u64>,
    /// From `--exclude`: sorted and disjoint.
    pub excluded: Vec<RangeInclusive<u64>>,
}

impl EventChoice {
    /// Whether `--exclude` leaves this config in.
    pub fn admits(&self, config: u64) -> bool {
        let next = self.excluded.partition_point(|range| *range.end() < config);
        !self.excluded.get(next).is_some_and(|range| range.contains(&config))
    }
}
