//! Checks, before an event is profiled, that it counts the same on every counter, and by itself.
//!
//! Copies of the event fill all of its counters. They count the very same window, so any
//! difference between them lies in the counters and not in the workload.

use pmuscope_dataset::{Caveat, EventStatus, Status};

use crate::lineup::Runnable;
use crate::{Bench, Lineup, Purpose, Sample};

/// Copies may start a few instructions apart. They are alike within this share of their counts,
const SKEW_SHARE: f64 = 0.05;
/// and this many counts in each workload.
const SKEW_COUNTS: f64 = 8.0;
/// With this many counts on one counter, none at all on another is no accident.
const LEAST_EVIDENCE: u64 = 4;
/// An event is noisy if its two windows often disagree by this share,
const NOISY_SHARE: f64 = 0.005;
/// where it counts this much, which is far more than the harness does.
const LARGE_COUNT: u64 = 5_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// A noisy event keeps its whole group repeating.
    Sound { is_noisy: bool },
    /// It counts properly only at these positions among its copies.
    OnlyAt { positions: Vec<usize>, status: EventStatus },
    /// It has no counts of its own.
    Echo,
    /// Its copies stopped running.
    Lost,
}

pub(super) fn echo_status(status: Status) -> EventStatus {
    let detail = "it only echoes the event that its counter held before";
    EventStatus::new(status, detail).with_caveat(Caveat::Echo)
}

/// One finding for each event. All their copies are open at once.
pub(crate) fn audit<B: Bench>(
    bench: &mut B,
    events: &[Runnable],
) -> Result<Vec<Finding>, B::Error> {
    let lineups: Vec<_> = events.iter().copied().map(Lineup::copies_of).collect();
    let none = || events.iter().map(|event| vec![false; event.counters]).collect();
    let echoes = bench.echoes(&lineups)?.unwrap_or_else(none);
    let is_echo =
        |at: usize| 2 * echoes[at].iter().filter(|&&echo| echo).count() >= events[at].counters;
    let compared: Vec<usize> =
        (0..events.len()).filter(|&at| events[at].counters > 1 && !is_echo(at)).collect();
    let lineups: Vec<_> = compared.iter().map(|&at| lineups[at].clone()).collect();
    let taken = bench.take(&lineups, Purpose::Audit)?;
    let finding = |index: usize| match compared.binary_search(&index) {
        Ok(at) if taken[at].is_lost => Finding::Lost,
        Ok(at) => compare_positions(&taken[at].samples.concat(), &echoes[index]),
        Err(_) if is_echo(index) => Finding::Echo,
        Err(_) => Finding::Sound { is_noisy: false },
    };
    Ok((0..events.len()).map(finding).collect())
}

/// Trusts the largest set of positions that count alike, and of equal sets the one that counts most.
fn compare_positions(samples: &[Sample], echoes: &[bool]) -> Finding {
    let all = 0..echoes.len();
    let gross = |position: usize| samples.iter().map(|sample| sample.gross[position]).sum::<u64>();
    let responds = all.clone().any(|position| gross(position) >= LEAST_EVIDENCE);
    let usable: Vec<usize> =
        all.clone().filter(|&at| !echoes[at] && (gross(at) > 0 || !responds)).collect();
    let are_alike = |a: usize, b: usize| {
        let pairs = samples.iter().map(|sample| (sample.counts[a] as f64, sample.counts[b] as f64));
        let (apart, size) = pairs.fold((0.0, 0.0), |(apart, size), (a, b)| {
            (apart + ((a - b).abs() - SKEW_COUNTS).max(0.0), size + a.abs().max(b.abs()))
        });
        apart <= SKEW_SHARE * size
    };
    let like = |a: usize| usable.iter().copied().filter(|&b| are_alike(a, b)).collect::<Vec<_>>();
    let best = usable
        .iter()
        .map(|&at| (like(at), gross(at)))
        .max_by_key(|(set, gross)| (set.len(), *gross));
    let Some((positions, _)) = best else { return Finding::Echo };
    if positions.len() == echoes.len() {
        return Finding::Sound { is_noisy: is_noisy(samples) };
    }
    let rest = if positions.len() < usable.len() {
        "counts differently"
    } else if echoes.contains(&true) {
        "echoes another event"
    } else {
        "is silent"
    };
    let listed: Vec<String> = positions.iter().map(|at| (at + 1).to_string()).collect();
    let detail = format!(
        "of the {} counters that the driver offers it, it was measured on number {} and {rest} on the others",
        echoes.len(),
        listed.join(" or "),
    );
    let status = EventStatus::new(Status::Measured, detail).with_caveat(Caveat::CounterDependent);
    Finding::OnlyAt { positions, status }
}

/// A steady event has the same share of its counts in the short window of every workload.
fn is_noisy(samples: &[Sample]) -> bool {
    let large = samples.iter().filter(|sample| sample.gross[0] >= LARGE_COUNT);
    let mut shares =
        Vec::from_iter(large.map(|sample| sample.counts[0] as f64 / sample.gross[0] as f64));
    shares.sort_unstable_by(f64::total_cmp);
    let is_uneven = |share: &&f64| (*share / shares[shares.len() / 2] - 1.0).abs() > NOISY_SHARE;
    3 * shares.iter().filter(is_uneven).count() > shares.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trusted(windows: &[[i64; 4]]) -> Option<Vec<usize>> {
        let sample = |counts: &[i64; 4]| Sample {
            order: 0,
            counts: counts.to_vec(),
            gross: counts.iter().map(|count| 2 * count.unsigned_abs()).collect(),
            nanoseconds: 0,
        };
        match compare_positions(&windows.iter().map(sample).collect::<Vec<_>>(), &[false; 4]) {
            Finding::OnlyAt { positions, .. } => Some(positions),
            finding => {
                assert_eq!(finding, Finding::Sound { is_noisy: false });
                None
            }
        }
    }

    #[test]
    fn skew_between_copies_is_no_dependence() {
        assert_eq!(trusted(&[[1000, 1004, 1010, 990], [3, -2, 0, 5]]), None);
        assert_eq!(trusted(&[[0, 0, 0, 0], [1, 0, 0, 0]]), None);
    }

    #[test]
    fn an_event_is_noisy_if_its_windows_keep_no_proportion() {
        let pair = |short: u64, long: u64| Sample {
            counts: vec![(long - short) as i64],
            gross: vec![long],
            ..Sample::default()
        };
        assert!(!is_noisy(&[pair(50_100, 100_100), pair(40, 43), pair(20_100, 40_100)]));
        assert!(is_noisy(&[pair(53_000, 100_000), pair(20_000, 40_000)]));
    }

    #[test]
    fn one_counting_position_outvotes_any_number_of_silent_ones() {
        assert_eq!(trusted(&[[0, 0, 0, 0], [0, 0, 3, 0]]), Some(vec![2]));
    }

    #[test]
    fn the_majority_is_trusted_over_a_louder_counter() {
        assert_eq!(trusted(&[[900, 500, 500, 500]]), Some(vec![1, 2, 3]));
    }
}
