//! Rotates a batch of groups through one workload, until the repeats of each agree.

use crate::{Counters, Error, Lineup, Sample, Windows};

/// The fewest whose median survives an outlier, and the number of orders that a group is opened in.
pub const FEWEST_REPEATS: usize = 3;
/// Beyond this, disagreement is the event's nature, and the analysis measures it as noise.
const MOST_REPEATS: usize = 5;
/// The tightest tolerance of the analysis.
const RELATIVE_SPREAD: f64 = 0.02;
/// Stray counts: one in a thousand instructions is too few to be any behaviour of a workload.
const STRAY_SHARE: f64 = 0.001;

/// The samples of each lineup; `None` for one that stopped running.
pub fn until_agreed(
    windows: &mut Windows,
    counters: &mut Counters,
    lineups: &[Lineup],
    repeats: Option<u32>,
    seed: u64,
) -> Result<Vec<Option<Vec<Sample>>>, Error> {
    let mut random = fastrand::Rng::with_seed(seed);
    let workload = windows.entry.workload();
    let strays = STRAY_SHARE * workload.count("instructions").unwrap_or(0.0);
    let is_done = |samples: &[Sample]| match repeats {
        Some(repeats) => samples.len() >= repeats as usize,
        None => samples.len() >= MOST_REPEATS || all_agree(samples, strays),
    };
    let mut results = vec![Some(Vec::new()); lineups.len()];
    let mut pending: Vec<usize> = (0..lineups.len()).collect();
    // A different start in each workload lets even a single repeat use every order somewhere.
    let mut turn = random.usize(..2 * FEWEST_REPEATS);
    while !pending.is_empty() {
        random.shuffle(&mut pending);
        for &index in &pending {
            let order = turn % lineups[index].orders.len();
            let opening = &lineups[index].orders[order];
            let sample = match counters.get(opening) {
                Some(group) => windows.difference(group, &opening.positions, turn % 2 == 1)?,
                None => None,
            };
            match (sample, &mut results[index]) {
                (Some(sample), Some(samples)) => samples.push(Sample { order, ..sample }),
                (_, result) => *result = None,
            }
        }
        pending.retain(|&index| results[index].as_ref().is_some_and(|samples| !is_done(samples)));
        turn += 1;
    }
    Ok(results)
}

/// One short window of each lineup in each round, so that a lasting disturbance spoils only one
/// round of each. `None` for a lineup that stopped running.
pub fn in_rounds(
    windows: &mut Windows,
    counters: &mut Counters,
    lineups: &[Lineup],
    shorten_by: u64,
    rounds: usize,
) -> Result<Vec<Option<Vec<Sample>>>, Error> {
    let mut results = vec![Some(Vec::new()); lineups.len()];
    for _ in 0..rounds {
        for (Lineup { orders, .. }, result) in lineups.iter().zip(&mut results) {
            let counts = counters.get(&orders[0]).map(|group| windows.single(group, shorten_by));
            match (counts.transpose()?.flatten(), result) {
                (Some(counts), Some(samples)) => {
                    samples.push(Sample::raw(counts, &orders[0].positions))
                }
                (_, result) => *result = None,
            }
        }
    }
    Ok(results)
}

fn all_agree(samples: &[Sample], strays: f64) -> bool {
    let mut counts = Vec::with_capacity(samples.len());
    samples.len() >= FEWEST_REPEATS
        && (0..samples[0].counts.len()).all(|event| {
            counts.clear();
            counts.extend(samples.iter().map(|sample| sample.counts[event] as f64));
            agree(&mut counts, strays)
        })
}

/// Whether a majority of the counts, and at least three, lie close together.
fn agree(counts: &mut [f64], strays: f64) -> bool {
    counts.sort_unstable_by(f64::total_cmp);
    let majority = FEWEST_REPEATS.max(counts.len() / 2 + 1);
    counts.windows(majority).any(|close| {
        close[majority - 1] - close[0] <= RELATIVE_SPREAD * close[majority / 2].abs() + strays
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cold_repeat_needs_one_more_and_scatter_never_agrees() {
        assert!(agree(&mut [1000.0, 1010.0, 995.0], 0.0));
        assert!(!agree(&mut [1500.0, 1000.0, 1001.0], 0.0));
        assert!(agree(&mut [1500.0, 1000.0, 1001.0, 999.0], 0.0));
        assert!(!agree(&mut [1000.0, 1001.0, 1002.0, 1300.0, 1600.0, 700.0], 0.0));
    }

    #[test]
    fn a_few_stray_counts_are_no_disagreement() {
        assert!(agree(&mut [-3.0, 0.0, 9.0], 20.0));
        assert!(!agree(&mut [-3.0, 0.0, 90.0], 20.0));
    }
}
