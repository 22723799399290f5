//! Finds events that should be tried again side by side.
//!
//! Instructions minus interrupts may be exact although neither is. No two trials get the same
//! interrupts, so that shows only if both events count the same trials.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{Disturbance, Encoding, TrialGroup};

/// Each pair costs one more group's trials.
const MOST_PAIRS: usize = 128;
/// A count this many times its own drift is nearly exact, and so is worth correcting.
const NEARLY_EXACT: f64 = 100.0;
/// The share of their drift in which partners may differ when they are measured apart.
const MOST_MISMATCH: f64 = 0.35;

/// An event's usual count, and what each disturbance adds to it.
struct Drift {
    config: Encoding,
    count: f64,
    gains: [f64; 3],
}

/// Pairs that drift alike and have not been together yet, the likeliest first.
pub(super) fn likely_pairs(groups: &[TrialGroup]) -> Vec<[Encoding; 2]> {
    let mut drifts = BTreeMap::new();
    let mut first_group = BTreeMap::new();
    let mut paired = BTreeSet::new();
    for (index, group) in groups.iter().enumerate() {
        let configs: Vec<_> = group.events.iter().filter_map(|event| event.encoding()).collect();
        paired.extend((configs.len() == 2).then(|| BTreeSet::from_iter(configs.clone())));
        for (column, &config) in configs.iter().enumerate() {
            drifts.entry(config).or_insert_with(|| Drift::new(config, group, column));
            first_group.entry(config).or_insert(index);
        }
    }
    let drifting = || drifts.values().filter(|drift| drift.size() > 0.0);
    let mut pairs = Vec::new();
    for main in drifting().filter(|drift| drift.count > NEARLY_EXACT * drift.size()) {
        // A correction counts little besides the disturbances.
        for correction in drifting().filter(|drift| drift.count <= NEARLY_EXACT * drift.size()) {
            let gaps =
                main.gains.iter().zip(correction.gains).map(|(one, other)| (one - other).abs());
            let mismatch = gaps.sum::<f64>() / (main.size() + correction.size());
            if mismatch <= MOST_MISMATCH
                && first_group[&main.config] != first_group[&correction.config]
            {
                pairs.push((mismatch, [main.config, correction.config]));
            }
        }
    }
    pairs.sort_by(|one, other| one.0.total_cmp(&other.0));
    let pairs = pairs.into_iter().take(MOST_PAIRS).map(|(_, pair)| pair);
    pairs.filter(|pair| !paired.contains(&BTreeSet::from(*pair))).collect()
}

impl Drift {
    fn new(config: Encoding, group: &TrialGroup, column: usize) -> Self {
        let mean = |kind: Disturbance| {
            let trials = group.trials.iter().filter(|trial| trial.disturbance == kind);
            let sum: f64 = trials.clone().map(|trial| trial.counts[column] as f64).sum();
            sum / trials.count().max(1) as f64
        };
        // Either of a pair may count the system-call instruction, so that gain says nothing.
        let [count, signals, faults, _, preemption] = Disturbance::ALL.map(mean);
        Self { config, count, gains: [signals, faults, preemption].map(|mean| mean - count) }
    }

    fn size(&self) -> f64 {
        self.gains.iter().map(|gain| gain.abs()).sum()
    }
}

#[cfg(test)]
mod tests {
    use pmuscope_dataset::{EventId, Trial};

    use super::*;

    /// Each event with its counts, in the order of `Disturbance::ALL`.
    fn group(events: &[(u64, [u64; 5])]) -> TrialGroup {
        let trial = |(index, disturbance)| Trial {
            disturbance,
            injected: 8,
            counts: events.iter().map(|(_, counts): &(u64, [u64; 5])| counts[index]).collect(),
        };
        TrialGroup {
            events: events.iter().map(|(config, _)| EventId::raw(*config)).collect(),
            trials: Disturbance::ALL.into_iter().enumerate().map(trial).collect(),
        }
    }

    #[test]
    fn a_nearly_exact_event_meets_the_one_that_drifts_alike_once() {
        let instructions = (1, [90_000, 90_000, 90_008, 90_008, 90_020]);
        let interrupts = (2, [0, 0, 8, 0, 17]);
        let (branches, signals) = ((3, [9_000; 5]), (4, [0, 8, 0, 0, 0]));
        let mut groups = vec![group(&[instructions, branches]), group(&[interrupts, signals])];
        assert_eq!(likely_pairs(&groups), [[1, 2].map(Encoding::from)]);
        groups.push(group(&[interrupts, instructions]));
        assert!(likely_pairs(&groups).is_empty());
    }
}
