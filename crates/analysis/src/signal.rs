//! One event's numbers, without its identity.

use std::sync::Arc;

use pmuscope_dataset::Caveat;

use crate::design::Design;
use crate::stats::{median, quantile_of, scramble};
use crate::threshold::{
    DECISIVE_ROWS, EXACT_TOLERANCE, HARNESS_COUNTS, LOWEST_QUANTILE, NOISE_DEVIATIONS,
    OFFSET_DEVIATIONS, OFFSET_WANDER, QUIET_SHARE, SIGNAL_DEVIATIONS, TELLING_FLOORS,
};

/// Every slice has one value for each workload; NaN is unknown.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signal {
    /// As reports give them. Single precision is enough for the fits, but rounds above 2^24.
    pub exact: Vec<f64>,
    pub counts: Vec<f32>,
    /// The robust standard deviation of the repeats.
    pub spread: Vec<f32>,
    /// Shared by the events that were counted in the same windows.
    pub nanoseconds: Option<Arc<[f32]>>,
    pub caveat: Option<Caveat>,
}

impl Signal {
    /// A hash of the counts, which orders events without their names.
    pub(crate) fn digest(&self) -> u64 {
        self.exact.iter().fold(0, |hash, count| scramble(hash ^ count.to_bits()))
    }
}

/// The robust centre and standard deviation of repeats, which come in the order they were run.
///
/// A plain median gives way to a cold first repeat and two outliers. This one is taken over the
/// repeats that lie near the tightest half.
pub(crate) fn reduce(repeats: &mut [f64]) -> (f64, f64) {
    /// Turns a median absolute deviation into the standard deviation of normal noise.
    const MAD_TO_DEVIATION: f64 = 1.4826;
    /// How many widths of the tightest half a repeat may lie outside it.
    const REACH: f64 = 4.0;
    // The first repeat is often cold, so it is the one to go when a median needs an odd number.
    let odd = match repeats {
        [_, rest @ ..] if rest.len() % 2 == 1 => rest,
        all => all,
    };
    odd.sort_unstable_by(f64::total_cmp);
    let half = odd.len() / 2;
    let ends = odd.windows(half + 1).map(|window| (window[0], window[half]));
    let Some((low, high)) = ends.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))) else {
        return (f64::NAN, f64::NAN);
    };
    let reach = REACH * (high - low);
    let first = odd.partition_point(|value| *value < low - reach);
    let last = odd.partition_point(|value| *value <= high + reach) - 1;
    let centre = odd[(first + last) / 2].midpoint(odd[(first + last).div_ceil(2)]);
    for value in odd.iter_mut() {
        *value = (*value - centre).abs();
    }
    (centre, MAD_TO_DEVIATION * *odd.select_nth_unstable_by(half, f64::total_cmp).1)
}

/// A signal as the fits see it.
pub(crate) struct Target<'a> {
    pub signal: &'a Signal,
    /// The counts of the workloads that may be fitted; NaN elsewhere.
    pub counts: Vec<f32>,
    /// The standard deviation of one repeat. Five repeats often agree by luck, so it is never
    /// below what is usual for this event.
    pub noise: Vec<f32>,
    /// A constant that the harness adds, if the quiet workloads show one.
    pub offset: f32,
    /// Differences below this mean nothing in a workload of ordinary length.
    pub floor: f32,
    /// The same for each workload. It is lower in short ones, where a few counts are a high rate.
    pub floors: Vec<f32>,
    /// Whether each workload rises above the offset and the noise.
    pub active: Vec<bool>,
}

impl<'a> Target<'a> {
    pub(crate) fn new(design: &Design, signal: &'a Signal) -> Self {
        let all = || signal.counts.iter().copied().zip(signal.spread.iter().copied());
        let harness = HARNESS_COUNTS * design.unit;
        let level = |share| quantile_of(signal.counts.iter().copied(), share).unwrap_or(0.0);
        let (lowest, low) = (level(LOWEST_QUANTILE).max(0.0), level(0.25).max(0.0));
        let quiet_noise = median(all().filter(|row| row.0 <= low).map(|row| row.1)).unwrap_or(0.0);
        let is_plateau =
            low - lowest <= harness + NOISE_DEVIATIONS * quiet_noise + OFFSET_WANDER * lowest;
        let offset = if is_plateau { (lowest + low) / 2.0 } else { 0.0 };

        let threshold = lowest.max(offset) * (1.0 + OFFSET_WANDER) + TELLING_FLOORS * harness;
        let active: Vec<_> = all()
            .map(|(count, spread)| count > threshold + spread.max(SIGNAL_DEVIATIONS * quiet_noise))
            .collect();
        let active_rows = || all().zip(&active).filter(|row| *row.1).map(|row| row.0);
        let weak = weak_level(active_rows().map(|row| row.0 - offset).collect());
        let strong_rows = active_rows().filter(|row| row.0 - offset >= weak);
        let relative_noise = median(strong_rows.map(|row| row.1 / row.0)).unwrap_or(0.0);

        let wobble = harness
            + if is_plateau {
                OFFSET_DEVIATIONS * quiet_noise + EXACT_TOLERANCE * offset
            } else {
                0.0
            };
        let floor_at = |size: &f32| wobble + QUIET_SHARE * weak.min(*size);
        let fitted = |(count, fitted): (&f32, &bool)| if *fitted { *count } else { f32::NAN };
        Self {
            signal,
            counts: signal.counts.iter().zip(&design.fitted).map(fitted).collect(),
            noise: all().map(|(count, spread)| spread.max(relative_noise * count)).collect(),
            offset,
            floor: floor_at(&weak),
            floors: design.size.iter().map(floor_at).collect(),
            active,
        }
    }

    pub(crate) fn active_rows(&self) -> usize {
        self.active.iter().filter(|active| **active).count()
    }

    /// Whether a count, less its intercept, is large enough to judge a formula by.
    pub(crate) fn is_telling(&self, count: f32) -> bool {
        count > TELLING_FLOORS * self.floor
    }
}

/// The lower quartile of an event's active counts, leaving out strays far below its real activity.
fn weak_level(mut levels: Vec<f32>) -> f32 {
    levels.sort_unstable_by(|a, b| b.total_cmp(a));
    let Some(&strong) = levels.get(DECISIVE_ROWS - 1).or(levels.last()) else { return 0.0 };
    let real = levels.partition_point(|level| *level >= QUIET_SHARE * strong);
    levels.get(real * 3 / 4).map_or(strong, |level| level.min(strong))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cold_first_repeat_and_an_outlier_do_not_move_the_centre() {
        assert_eq!(reduce(&mut [900.0, 100.0]), (100.0, 0.0));
        assert_eq!(reduce(&mut [900.0, 100.0, 5000.0, 100.0]), (100.0, 0.0));
        assert_eq!(reduce(&mut [900.0, 99.0, 100.0, 5000.0, 98.0]).0, 99.0);
        assert_eq!(reduce(&mut [130.0, 100.0, 100.0, 500.0, 800.0]).0, 100.0);
    }

    #[test]
    fn no_repeats_is_unknown() {
        assert!(reduce(&mut []).0.is_nan());
    }
}
