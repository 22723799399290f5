//! Which events tell two pieces of code apart: a paired test for each event, then one correction
//! for testing them all.

use pmuscope_capacity::stats::q_values;
use pmuscope_dataset::{Difference, Sides, Strictness};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Anscombe's offset: with it, the square root of a count of rare events has a variance of 1/4.
const OFFSET: f64 = 0.375;
/// No difference of two roots is taken to be steadier than that, so a few stray counts that happen
/// to repeat are no discovery, and a simulator's counts still have a scale.
const LEAST_VARIANCE: f64 = 0.5;
/// Beyond this the distribution hardly changes. Fewer degrees of freedom only make a test stricter.
const MOST_FREEDOM: f64 = 200.0;
/// Smaller p-values all mean the same, so the score ranks those events.
const SMALLEST_TAIL: f64 = 1e-14;

/// Every event that counted on either side: those that differ first, and the clearest first.
pub fn contrast(pmus: &[Sides], strictness: Strictness) -> Vec<Difference> {
    let mut tested = Vec::new();
    for (pmu, sides) in pmus.iter().enumerate() {
        // Leaving out events that are zero on both sides favours neither side.
        let active =
            sides.pairs.iter().filter(|(_, pairs)| pairs.iter().any(|pair| *pair != [0.0; 2]));
        for (event, pairs) in active {
            let (score, p_value) = test(pairs, strictness.margin);
            let means = [0, 1].map(|side| mean(pairs.iter().map(|pair| pair[side])));
            let event = event.clone();
            tested.push(Difference { pmu, event, means, score, q_value: p_value, differs: false });
        }
    }
    adjust(&mut tested);
    for difference in &mut tested {
        difference.differs = difference.q_value <= strictness.false_discovery_rate;
    }
    tested.sort_by(|one, other| {
        other.differs.cmp(&one.differs).then(other.score.total_cmp(&one.score))
    });
    tested
}

/// A paired t-test on square roots, against a difference of at most `margin`.
///
/// Pairing cancels drift, and roots tame the odd slow run. Trimming outliers would go further, but
/// it finds differences far too often in counts that flip between two levels.
fn test(pairs: &[[f64; 2]], margin: f64) -> (f64, f64) {
    let root = |pair: &[f64; 2], side: usize| (pair[side] + OFFSET).sqrt();
    let [a, b] = [0, 1].map(|side| mean(pairs.iter().map(|pair| root(pair, side))));
    let repeats = pairs.len() as f64;
    let squares = pairs.iter().map(|pair| (root(pair, 1) - root(pair, 0) - (b - a)).powi(2));
    let measured = squares.sum::<f64>() / (repeats - 1.0).max(1.0);
    let variance = measured + LEAST_VARIANCE;
    let allowed = a.max(b) * (1.0 - (1.0 - margin).sqrt());
    let score = ((b - a).abs() - allowed).max(0.0) / (variance / repeats).sqrt();
    // Satterthwaite: only the measured part of the variance is uncertain.
    let freedom = (repeats - 1.0).max(1.0) * (variance / measured).powi(2);
    (score, two_sided_tail(score, freedom))
}

/// The probability of a value further from zero than `t`, for the whole part of `freedom`.
fn two_sided_tail(t: f64, freedom: f64) -> f64 {
    let student = StudentsT::new(0.0, 1.0, freedom.clamp(1.0, MOST_FREEDOM).floor());
    let tail = student.ok().filter(|_| !t.is_nan()).map_or(1.0, |student| 2.0 * student.sf(t));
    tail.max(SMALLEST_TAIL)
}

/// Replaces each p-value by its q-value, and sorts by it.
fn adjust(tested: &mut [Difference]) {
    tested.sort_by(|one, other| one.q_value.total_cmp(&other.q_value));
    let adjusted = q_values(tested.iter().map(|test| test.q_value).collect());
    tested.iter_mut().zip(adjusted).for_each(|(test, q_value)| test.q_value = q_value);
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use pmuscope_dataset::EventId;

    use super::*;

    const USUAL: Strictness = Strictness { false_discovery_rate: 0.01, margin: 0.02 };

    /// Steady, sparse, two-level and heavy-tailed counts, as the event's number chooses.
    fn noise(event: u64, random: &mut Rng) -> f64 {
        let count = match event % 4 {
            0 => 1e6 * (1.0 + 0.2 * random.f64()),
            1 => f64::from(random.u8(..4)),
            2 => 5e4 * (1.0 + f64::from(random.u8(..2))),
            _ => 1e4 / (1.0 - random.f64()).sqrt(),
        };
        count.round()
    }

    /// Ten repeats of 4,000 events, of which the first `raised` count more on side B.
    fn discoveries(seed: u64, raised: u64) -> Vec<u64> {
        let mut random = Rng::with_seed(seed);
        let mut sides = Sides::default();
        for event in 0..4000 {
            let gain = if event < raised { 1e6 } else { 0.0 };
            let pairs = (0..10).map(|_| [0.0, gain].map(|gain| noise(event, &mut random) + gain));
            sides.pairs.insert(EventId::raw(event), pairs.collect());
        }
        let found = contrast(&[sides], USUAL).into_iter().filter(|found| found.differs);
        found.filter_map(|found| found.event.config()).collect()
    }

    #[test]
    fn thousands_of_noisy_events_that_do_not_differ_give_a_discovery_in_at_most_1_trial_of_100() {
        let wrong_trials = (0..200).filter(|&seed| !discoveries(seed, 0).is_empty()).count();
        assert!(wrong_trials <= 2, "{wrong_trials} of 200");
    }

    #[test]
    fn the_events_that_differ_are_found_among_thousands() {
        let found: Vec<_> = (0..20).flat_map(|seed| discoveries(seed, 40)).collect();
        let right = found.iter().filter(|&&event| event < 40).count();
        assert!(right >= 20 * 40 * 98 / 100, "{right} of 800");
        assert!((found.len() - right) * 100 <= found.len(), "{right} of {}", found.len());
    }

    #[test]
    fn the_tail_matches_published_critical_values() {
        for (t, freedom, tail) in [
            (12.706, 1.0, 0.05),
            (9.925, 2.0, 0.01),
            (3.182, 3.0, 0.05),
            (4.781, 9.0, 0.001),
            (2.228, 10.0, 0.05),
            (1.972, f64::INFINITY, 0.05),
            (0.0, 5.0, 1.0),
        ] {
            let found = two_sided_tail(t, freedom);
            assert!((found / tail - 1.0).abs() < 2e-3, "t = {t}: {found}");
        }
    }

    #[test]
    fn exact_counts_rank_by_size_and_a_change_within_the_margin_is_none() {
        let mut sides = Sides::default();
        let counts = [[1e9, 1.01e9], [1e3, 2e3], [1e6, 0.0], [0.0, 2.0], [0.0, 0.0]];
        sides.pairs.extend((0..).map(EventId::raw).zip(counts.map(|pair| vec![pair; 2])));
        let found = contrast(&[sides], USUAL);
        let ranks: Vec<_> =
            found.iter().map(|one| (one.event.config().unwrap(), one.differs)).collect();
        assert_eq!(ranks, [(2, true), (1, true), (3, false), (0, false)]);
    }
}
