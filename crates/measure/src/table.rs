//! Samples, laid out as a run folder stores them.

use std::collections::BTreeSet;

use pmuscope_dataset::{Batch, EventId, Row};
use pmuscope_workloads::Entry;

use crate::Taken;

/// One event of a group.
pub struct Column<'a> {
    pub id: EventId,
    pub group: &'a Taken,
    /// Its place in the group's samples.
    pub event: usize,
    /// The orders whose counts are left empty.
    pub dead: BTreeSet<usize>,
}

impl<'a> Column<'a> {
    pub fn new(id: EventId, group: &'a Taken, event: usize) -> Self {
        Self { id, group, event, dead: BTreeSet::new() }
    }
}

/// A row for each repeat of each workload.
pub fn tabulate(workloads: &[Entry], columns: Vec<Column>) -> Batch {
    let mut rows = Vec::new();
    for (workload, entry) in workloads.iter().enumerate() {
        let repeats = columns.iter().map(|column| column.group.samples[workload].len()).max();
        for repeat in 0..repeats.unwrap_or(0) {
            let cells = columns.iter().map(|Column { group, event, dead, .. }| {
                let sample = group.samples[workload].get(repeat);
                let count = sample.filter(|sample| !dead.contains(&sample.order));
                (
                    count.map(|sample| sample.counts[*event] as f64),
                    sample.map(|sample| sample.nanoseconds as f64),
                )
            });
            let (counts, nanoseconds) = cells.unzip();
            let workload = entry.name().to_owned();
            rows.push(Row { workload, repeat: repeat as u32, counts, nanoseconds });
        }
    }
    Batch { events: columns.into_iter().map(|column| column.id).collect(), rows }
}
