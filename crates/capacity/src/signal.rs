//! One event's numbers, without its identity.

use std::sync::Arc;

use pmuscope_dataset::Caveat;

use crate::stats::scramble;

/// Every slice has one value for each workload; NaN is unknown.
#[derive(Clone, Debug, Default)]
pub struct Signal {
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
    /// The counts of the first workloads alone. The times stay shared, and so keep their length.
    pub fn first(&self, rows: usize) -> Self {
        Self {
            exact: self.exact[..rows].to_vec(),
            counts: self.counts[..rows].to_vec(),
            spread: self.spread[..rows].to_vec(),
            nanoseconds: self.nanoseconds.clone(),
            caveat: self.caveat,
        }
    }

    /// A hash of the counts, which orders events without their names.
    pub fn digest(&self) -> u64 {
        self.exact.iter().fold(0, |hash, count| scramble(hash ^ count.to_bits()))
    }
}
