//! The event that comes closest to a behaviour that nothing measures.

use pmuscope_capacity::stats::mean;

use super::kitchen::Kitchen;
use super::pantry::Ingredient;
use crate::column::Column;
use crate::threshold::recipe::NEAREST_ERROR;

/// Every event is tried on this many of the workloads, and the best few on all.
const SAMPLED_ROWS: usize = 12;
const SHORTLIST: usize = 24;

/// The event, and the mean error of reading it as the behaviour where either is active.
pub(super) fn nearest(kitchen: &Kitchen, column: &Column) -> Option<(usize, f32)> {
    let rows = column.active.iter().step_by(column.active.len().div_ceil(SAMPLED_ROWS));
    let first_look = |&event: &usize| {
        let counts = &kitchen.signals[event].counts;
        let error = |&row: &usize| {
            (counts[row] - column.values[row]).abs() / counts[row].max(column.values[row])
        };
        Some((event, mean(rows.clone().map(error)).filter(|error| *error < NEAREST_ERROR)?))
    };
    let mut events: Vec<_> = kitchen.by_faithfulness.iter().filter_map(first_look).collect();
    events.sort_by(|a, b| a.1.total_cmp(&b.1));
    let in_full = |(event, _): (usize, f32)| {
        let readings = kitchen.readings(column, &[Ingredient::plus(event)])?;
        Some((event, kitchen.balanced_error(readings.iter())?))
    };
    let best =
        events.into_iter().take(SHORTLIST).filter_map(in_full).min_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|(_, error)| *error < NEAREST_ERROR)
}
