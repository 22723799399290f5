//! What each format of the table is given to write.

use std::collections::HashSet;

use polars::prelude::*;

use crate::batch::{Groups, REPEAT, WORKLOAD};

pub(super) const PMU: &str = "pmu";
pub(super) const EVENT: &str = "event";
pub(super) const COUNT: &str = "count";
/// The first columns. Those that describe the workload follow.
pub(super) const LEADING: [&str; 5] = [PMU, EVENT, WORKLOAD, REPEAT, COUNT];

/// The rows that each event of a counts file gets.
pub(super) struct Rows {
    /// Each one's line in the counts file.
    pub lines: Vec<usize>,
    /// Each one's row in the frame of workloads.
    pub workloads: Vec<IdxSize>,
    pub repeats: Vec<i64>,
}

/// A format. The rows of all events differ only in `event` and `count`, so it encodes the rest once.
pub(super) trait Sink {
    /// Takes the frame of a dataset's workloads: `pmu`, `workload` and the describing columns.
    fn start_dataset(&mut self, workloads: &DataFrame) -> PolarsResult<()>;
    fn start_rows(&mut self, rows: &Rows) -> PolarsResult<()>;
    /// NaN is unknown.
    fn write_event(&mut self, event: &str, counts: &[f64]) -> PolarsResult<()>;
    fn finish(&mut self) -> PolarsResult<()>;
}

impl Rows {
    /// By workload and repeat, but one line of each of `examples` comes first: readers of CSV guess a
    /// column's type from the first rows, and take one that is empty there for text.
    pub(super) fn new(groups: &Groups, examples: &HashSet<usize>) -> Option<Self> {
        let mut all = Vec::new();
        for (row, lines) in groups.lines.iter().enumerate() {
            let is_later = |nth| nth > 0 || !examples.contains(&row);
            all.extend(lines.iter().enumerate().map(|(nth, &line)| (is_later(nth), row, line)));
        }
        all.sort_by_key(|&(is_later, ..)| is_later);
        let whole = |repeat: f64| (repeat.fract() == 0.0).then_some(repeat as i64);
        Some(Self {
            lines: all.iter().map(|&(.., line)| line).collect(),
            workloads: all.iter().map(|&(_, row, _)| row as IdxSize).collect(),
            repeats: all
                .iter()
                .map(|&(.., line)| whole(groups.repeats[line]))
                .collect::<Option<_>>()?,
        })
    }
}
