//! A counts or times file as a frame, with its lines grouped by workload.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::{Arc, Mutex, PoisonError};

use pmuscope_dataset::{BatchFile, Dataset, Error, EventId, Source};
use polars::prelude::*;

use crate::groups::group_lines;

pub(crate) const WORKLOAD: &str = "workload";
pub(crate) const REPEAT: &str = "repeat";

/// One file's table.
pub struct BatchFrame {
    /// The headings after `workload` and `repeat`.
    pub names: Vec<String>,
    pub groups: Arc<Groups>,
    table: DataFrame,
}

/// Which lines of a table belong to which workload.
pub struct Groups {
    /// For each row of `workloads.csv`, its lines in order of repeat.
    pub lines: Vec<Vec<usize>>,
    /// For each line, its repeat.
    pub(crate) repeats: Vec<f64>,
    workloads: StringChunked,
}

/// Reads the files of one dataset.
pub struct BatchReader<'a> {
    rows: HashMap<&'a str, usize>,
    has_every_workload: bool,
    /// Files mostly have the lines of the one before, and then share its groups.
    latest: Mutex<Option<Arc<Groups>>>,
}

impl<'a> BatchReader<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self {
            rows: dataset.workloads.iter().map(|workload| &*workload.name).zip(0..).collect(),
            // pmuscope's own sources give even a workload that failed a row.
            has_every_workload: dataset.metadata.source != Source::Import,
            latest: Mutex::default(),
        }
    }

    /// `text` is the counts or the times of `file`.
    pub fn read(&self, file: &BatchFile, text: Vec<u8>) -> Result<BatchFrame, Error> {
        self.parse(text).map_err(|cause| damaged(file, cause))
    }

    fn parse(&self, text: Vec<u8>) -> PolarsResult<BatchFrame> {
        let names = value_columns(&text)?;
        // Polars gets positions for names: it gives some names a meaning of their own.
        let keys = [(WORKLOAD.into(), DataType::String), (REPEAT.into(), DataType::Float64)];
        let values = (0..names.len()).map(|column| (column.to_string().into(), DataType::Float64));
        let schema: Schema =
            keys.into_iter().chain(values).map(|(name, kind)| Field::new(name, kind)).collect();
        let table = CsvReadOptions::default()
            .with_schema(Some(Arc::new(schema)))
            .with_n_threads(Some(1))
            .into_reader_with_file_handle(Cursor::new(text))
            .finish()?;
        Ok(BatchFrame { names, groups: self.groups(&table)?, table })
    }

    fn groups(&self, table: &DataFrame) -> PolarsResult<Arc<Groups>> {
        let (workloads, repeats) = (table.column(WORKLOAD)?.str()?, numbers(table.column(REPEAT)?));
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().clone();
        if let Some(known) = known
            && known.repeats == repeats
            && known.workloads.iter().eq(workloads.iter())
        {
            return Ok(known);
        }
        let mut lines = self.lines_by_workload(table)?;
        for lines in &mut lines {
            lines.sort_by(|&a, &b| repeats[a].total_cmp(&repeats[b]));
        }
        let groups = Arc::new(Groups { lines, repeats, workloads: workloads.clone() });
        *latest() = Some(groups.clone());
        Ok(groups)
    }

    fn lines_by_workload(&self, table: &DataFrame) -> PolarsResult<Vec<Vec<usize>>> {
        let names: Vec<_> = table.column(WORKLOAD)?.str()?.iter().collect();
        let mut lines = vec![Vec::new(); self.rows.len()];
        for group in group_lines(table, WORKLOAD)? {
            let name = names[group[0]].unwrap_or_default();
            let Some(&row) = self.rows.get(name) else {
                polars_bail!(ComputeError: "workload \"{name}\" is not in workloads.csv");
            };
            lines[row] = group;
        }
        let absent = lines.iter().filter(|lines| lines.is_empty()).count();
        polars_ensure!(
            absent == 0 || !self.has_every_workload,
            ComputeError: "it has no rows for {absent} of the workloads"
        );
        Ok(lines)
    }
}

impl BatchFrame {
    /// The cells of each column of [`Self::names`], with NaN for an empty one.
    pub fn columns(&self) -> impl Iterator<Item = Vec<f64>> {
        self.table.columns().iter().skip(2).map(numbers)
    }
}

pub(crate) fn damaged(file: &BatchFile, cause: impl ToString) -> Error {
    Error::Damaged { path: file.path().to_owned(), cause: cause.to_string() }
}

pub fn counted_twice(file: &BatchFile, event: &EventId) -> Error {
    damaged(file, format!("event {event} has counts in two places"))
}

fn value_columns(text: &[u8]) -> PolarsResult<Vec<String>> {
    let mut reader = csv::Reader::from_reader(text);
    let header = reader.headers().map_err(|cause| polars_err!(ComputeError: "{cause}"))?;
    polars_ensure!(
        header.iter().take(2).eq([WORKLOAD, REPEAT]),
        ComputeError: "it does not begin with the columns `workload` and `repeat`"
    );
    Ok(header.iter().skip(2).map(str::to_owned).collect())
}

/// A column's values, with NaN for an empty cell.
fn numbers(column: &Column) -> Vec<f64> {
    let mut cells = Vec::with_capacity(column.len());
    for chunk in column.f64().expect("the schema makes it numbers").downcast_iter() {
        let start = cells.len();
        cells.extend_from_slice(chunk.values());
        if let Some(validity) = chunk.validity().filter(|validity| validity.unset_bits() > 0) {
            for (cell, _) in cells[start..].iter_mut().zip(validity).filter(|(_, valid)| !valid) {
                *cell = f64::NAN;
            }
        }
    }
    cells
}
