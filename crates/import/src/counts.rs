//! Counts in memory, between reading and writing.

use std::collections::HashMap;

use crate::limits;

/// A workload's position in its table, and a repeat.
pub(crate) type RowKey = (usize, u32);

/// Events by rows. Cells may be set in any order; those that are never set are unknown.
#[derive(Debug, Default)]
pub(crate) struct Counts {
    rows: HashMap<RowKey, usize>,
    columns: Vec<Column>,
    held: usize,
}

/// Most events of a wide sweep never leave zero, so the opening zeros are only counted.
#[derive(Debug, Default)]
struct Column {
    zeros: usize,
    /// NaN is unknown.
    rest: Vec<f64>,
}

impl Counts {
    pub(crate) fn add_column(&mut self) -> Result<usize, String> {
        if self.columns.len() == limits::EVENTS {
            return Err(limits::exceeded(limits::EVENTS, "events"));
        }
        self.columns.push(Column::default());
        Ok(self.columns.len() - 1)
    }

    /// Later columns move down by one.
    pub(crate) fn remove_column(&mut self, column: usize) {
        self.columns.remove(column);
    }

    pub(crate) fn has_row(&self, key: RowKey) -> bool {
        self.rows.contains_key(&key)
    }

    /// Finds a row, or adds it.
    pub(crate) fn row(&mut self, key: RowKey) -> Result<usize, String> {
        let next = self.rows.len();
        if next == limits::ROWS && !self.has_row(key) {
            return Err(limits::exceeded(limits::ROWS, "repeats of workloads"));
        }
        Ok(*self.rows.entry(key).or_insert(next))
    }

    /// Each row's key and index, in order of key.
    pub(crate) fn sorted_rows(&self) -> Vec<(RowKey, usize)> {
        let mut rows: Vec<_> = self.rows.iter().map(|(key, row)| (*key, *row)).collect();
        rows.sort_unstable();
        rows
    }

    pub(crate) fn get(&self, column: usize, row: usize) -> Option<f64> {
        let column = &self.columns[column];
        match row.checked_sub(column.zeros) {
            None => Some(0.0),
            Some(index) => column.rest.get(index).copied().filter(|count| !count.is_nan()),
        }
    }

    /// Sets a cell that is still unknown.
    pub(crate) fn set(&mut self, column: usize, row: usize, count: f64) -> Result<(), String> {
        let column = &mut self.columns[column];
        if count == 0.0 && row == column.zeros && column.rest.is_empty() {
            column.zeros += 1;
            return Ok(());
        }
        if count.abs() > limits::LARGEST_COUNT {
            return Err(format!("{count:e} is more than a 64-bit counter can hold"));
        }
        let index = row - column.zeros;
        if index >= column.rest.len() {
            self.held += index + 1 - column.rest.len();
            if self.held > limits::HELD_COUNTS {
                return Err(limits::exceeded(limits::HELD_COUNTS, "counts of active events"));
            }
            column.rest.resize(index + 1, f64::NAN);
        }
        column.rest[index] = count;
        Ok(())
    }

    pub(crate) fn is_unknown(&self, column: usize) -> bool {
        let column = &self.columns[column];
        column.zeros == 0 && column.rest.is_empty()
    }

    /// Whether the event is known to be zero in every row.
    pub(crate) fn is_zero(&self, column: usize) -> bool {
        let column = &self.columns[column];
        column.zeros + column.rest.len() == self.rows.len()
            && column.rest.iter().all(|&count| count == 0.0)
    }
}
