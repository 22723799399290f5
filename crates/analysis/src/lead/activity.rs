//! An event's counts for each unit of work, so that long workloads do not outweigh short ones.

use pmuscope_capacity::Signal;
use pmuscope_verdicts::threshold::NOISE_DEVIATIONS;
use pmuscope_verdicts::{Design, Explanation, Target};

use crate::threshold::{WORK_OF_A_COUNTED_ENTRY, WORK_OF_AN_ENTRY};

/// The reciprocal of each workload's length in instructions, or else in its largest known count.
pub(super) struct Work(Vec<f32>);

impl Work {
    pub(super) fn new(design: &Design) -> Self {
        let entry = if design.includes_kernel { WORK_OF_A_COUNTED_ENTRY } else { WORK_OF_AN_ENTRY };
        let reciprocal = |row: usize| {
            let workload = &design.workloads[row];
            let own = workload.count("instructions").map_or(design.size[row], |count| count as f32);
            (own + entry * workload.kernel_entries() as f32).max(design.unit).recip()
        };
        Self((0..design.rows()).map(reciprocal).collect())
    }

    pub(super) fn rows(&self) -> usize {
        self.0.len()
    }

    pub(super) fn rate(&self, row: usize, count: f32) -> f32 {
        count * self.0[row]
    }
}

/// One value for each workload; NaN is unknown.
pub(super) struct Series {
    /// Zero where the event is no busier than its noise.
    pub values: Vec<f32>,
    /// How far noise may move each.
    pub margins: Vec<f32>,
}

pub(super) struct Activity {
    pub rates: Series,
    /// Slow workloads are short, so mere noise has a high rate in them. Its counts show that.
    pub counts: Series,
}

impl Activity {
    pub(super) fn new(
        design: &Design,
        work: &Work,
        signal: &Signal,
        explanation: &Explanation,
    ) -> Self {
        let target = Target::new(design, signal);
        let offset = match explanation.model.terms.is_empty() {
            true => target.offset,
            false => explanation.model.intercept,
        };
        let count = |row: usize| match signal.counts[row] - offset {
            quiet if quiet <= target.floors[row] => 0.0,
            count => count,
        };
        let margin = |row: usize| target.floors[row] + NOISE_DEVIATIONS * target.noise[row];
        let rows = || 0..design.rows();
        let counts =
            Series { values: rows().map(count).collect(), margins: rows().map(margin).collect() };
        let rates = |counts: &[f32]| rows().map(|row| work.rate(row, counts[row])).collect();
        Self {
            rates: Series { values: rates(&counts.values), margins: rates(&counts.margins) },
            counts,
        }
    }
}
