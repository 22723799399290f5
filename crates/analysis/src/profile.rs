//! An active event's counts less its offset, and a short sketch of their shape.

use pmuscope_capacity::Signal;
use pmuscope_capacity::stats::{median, scramble};
use pmuscope_capacity::threshold::DECISIVE_ROWS;
use pmuscope_verdicts::threshold::TELLING_FLOORS;
use pmuscope_verdicts::{Design, Target};
use rayon::prelude::*;

use crate::threshold::CLUSTER_TOLERANCE;

/// Random projections keep distances roughly in this many dimensions, and a k-d tree still helps.
pub(crate) const DIMENSIONS: usize = 12;

pub(crate) struct Profile<'a> {
    /// The signal's place.
    pub index: usize,
    pub signal: &'a Signal,
    offset: f32,
    pub floor: f32,
    pub relative_noise: f32,
    /// The sum of its rates.
    pub total: f32,
    /// Of unit length, so that it does not depend on the event's scale.
    pub sketch: [f32; DIMENSIONS],
}

/// Those of the signals that are active in enough workloads to be compared.
pub(crate) fn profiles<'a>(design: &Design, signals: &'a [Signal]) -> Vec<Profile<'a>> {
    signals
        .par_iter()
        .enumerate()
        .filter_map(|(index, signal)| Profile::new(design, index, signal))
        .collect()
}

/// Projects one value for each workload onto fixed random directions.
pub(crate) fn project(values: impl Iterator<Item = (usize, f32)>) -> [f32; DIMENSIONS] {
    let mut sums = [0.0; DIMENSIONS];
    for (row, value) in values {
        let signs = scramble(row as u64);
        for (axis, sum) in sums.iter_mut().enumerate() {
            *sum += if signs >> axis & 1 == 1 { value } else { -value };
        }
    }
    sums
}

impl<'a> Profile<'a> {
    fn new(design: &Design, index: usize, signal: &'a Signal) -> Option<Self> {
        let target = Target::new(design, signal);
        if target.active_rows() < DECISIVE_ROWS {
            return None;
        }
        // The lowest counts of a busy event may look like an offset, and belong to its shape.
        let peak = signal.counts.iter().copied().fold(0.0, f32::max);
        let is_rare = target.active_rows() * 2 < design.rows();
        let offset = if is_rare || target.offset < CLUSTER_TOLERANCE * CLUSTER_TOLERANCE * peak {
            target.offset
        } else {
            0.0
        };
        let rows =
            || (0..design.rows()).filter(|&row| target.is_telling(signal.counts[row] - offset));

        // Square roots of rates keep long workloads from ruling the shape.
        let rate = |row: usize| (signal.counts[row] - offset) / design.size[row].max(design.unit);
        let total: f32 = rows().map(rate).sum();
        let length = (total * DIMENSIONS as f32).sqrt();
        let relative_noise = median(rows().map(|row| target.noise[row] / signal.counts[row]))?;
        let sketch = project(rows().map(|row| (row, rate(row).sqrt()))).map(|value| value / length);
        let floor = target.floor;
        length.is_normal().then_some(Self {
            index,
            signal,
            offset,
            floor,
            relative_noise,
            total,
            sketch,
        })
    }

    /// The count and its noise.
    pub(crate) fn at(&self, row: usize) -> (f32, f32) {
        let count = self.signal.counts[row];
        (count - self.offset, self.signal.spread[row].max(self.relative_noise * count))
    }

    /// The count, or zero if it is lost in the noise.
    pub(crate) fn telling(&self, row: usize) -> f32 {
        let count = self.signal.counts[row] - self.offset;
        if count <= self.floor { 0.0 } else { count }
    }

    /// This event's counts for each of the other's, where both are clearly active.
    pub(crate) fn scale_to(&self, other: &Self) -> Option<f32> {
        median((0..self.signal.counts.len()).filter_map(|row| {
            let (ours, theirs) = (self.at(row).0, other.at(row).0);
            (ours > TELLING_FLOORS * self.floor && theirs > TELLING_FLOORS * other.floor)
                .then(|| ours / theirs)
        }))
    }
}
