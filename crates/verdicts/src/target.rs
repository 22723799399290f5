//! An event's counts, with the offset and the noise that the fits must allow for.

use pmuscope_capacity::Signal;
use pmuscope_capacity::stats::{median, quantile_of};

use crate::design::Design;
use crate::threshold::{
    DECISIVE_ROWS, EXACT_TOLERANCE, HARNESS_COUNTS, LOWEST_QUANTILE, NOISE_DEVIATIONS,
    OFFSET_DEVIATIONS, OFFSET_WANDER, QUIET_SHARE, SIGNAL_DEVIATIONS, TELLING_FLOORS,
};

/// A signal as the fits see it.
pub struct Target<'a> {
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
    pub fn new(design: &Design, signal: &'a Signal) -> Self {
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

    pub fn active_rows(&self) -> usize {
        self.active.iter().filter(|active| **active).count()
    }

    /// Whether a count, less its intercept, is large enough to judge a formula by.
    #[inline]
    pub fn is_telling(&self, count: f32) -> bool {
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
