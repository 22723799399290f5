//! Reads the counts with Polars and reduces each workload's repeats.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::sync::Arc;

use pmuscope_dataset::{BatchFile, Dataset, Error, EventId, Source};
use polars::prelude::*;
use rayon::prelude::*;

use crate::signal::{Signal, reduce};

const WORKLOAD: &str = "workload";
const REPEAT: &str = "repeat";

/// Every event that has counts, in order of ID.
pub(crate) fn signals(dataset: &Dataset) -> Result<BTreeMap<EventId, Signal>, Error> {
    let rows: HashMap<&str, usize> = dataset
        .workloads
        .iter()
        .enumerate()
        .map(|(row, workload)| (&*workload.name, row))
        .collect();
    // pmuscope's own sources give even a workload that failed a row.
    let has_every_workload = dataset.metadata.source != Source::Import;
    let mut signals = BTreeMap::new();
    // A few files at a time, so that the raw counts of only those are in memory.
    for files in dataset.batches()?.chunks(4 * rayon::current_num_threads()) {
        let read = |file| read_batch(file, &rows, has_every_workload);
        let batches: Vec<_> = files.par_iter().map(read).collect();
        for (file, batch) in files.iter().zip(batches) {
            for (event, mut signal) in batch? {
                signal.caveat = dataset.statuses.get(&event).and_then(|status| status.caveat);
                if signals.insert(event.clone(), signal).is_some() {
                    return Err(damaged(file, format!("event {event} has counts in two places")));
                }
            }
        }
    }
    Ok(signals)
}

fn damaged(file: &BatchFile, cause: impl ToString) -> Error {
    Error::Damaged { path: file.path().to_owned(), cause: cause.to_string() }
}

fn read_batch(
    file: &BatchFile,
    rows: &HashMap<&str, usize>,
    has_every_workload: bool,
) -> Result<Vec<(EventId, Signal)>, Error> {
    let reduce =
        |text| reduce_table(text, rows, has_every_workload).map_err(|cause| damaged(file, cause));
    let (names, signals) = reduce(file.counts_csv()?)?;
    let (time_names, times) = file.times_csv()?.map(reduce).transpose()?.unwrap_or_default();
    let times: Vec<Arc<[f32]>> = times.into_iter().map(|time| time.counts.into()).collect();
    let time_columns = BatchFile::time_columns(&time_names, names.len());
    let events = names.iter().zip(signals).zip(time_columns).map(|((name, signal), column)| {
        let nanoseconds = column.map(|column| times[column].clone());
        (EventId::new(name), Signal { nanoseconds, ..signal })
    });
    Ok(events.collect())
}

/// The names and the reduced values of the columns after `workload` and `repeat`.
fn reduce_table(
    text: Vec<u8>,
    rows: &HashMap<&str, usize>,
    has_every_workload: bool,
) -> PolarsResult<(Vec<String>, Vec<Signal>)> {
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

    let lines_by_row = lines_by_workload(&table, rows)?;
    let absent = lines_by_row.iter().filter(|lines| lines.is_empty()).count();
    polars_ensure!(
        absent == 0 || !has_every_workload,
        ComputeError: "it has no rows for {absent} of the workloads"
    );
    let mut repeats = Vec::new();
    let signals = table.columns().iter().skip(2).map(|column| {
        let cells = numbers(column)?;
        let (exact, spread): (Vec<f64>, _) = (lines_by_row.iter())
            .map(|lines| {
                repeats.clear();
                repeats.extend(
                    lines.iter().map(|&line| cells[line]).filter(|&cell| (cell as f32).is_finite()),
                );
                let (count, spread) = reduce(&mut repeats);
                // A difference of two windows falls below zero when the first was cold: nothing was counted.
                (if count < 0.0 { 0.0 } else { count }, spread as f32)
            })
            .unzip();
        let counts = exact.iter().map(|&count| count as f32).collect();
        Ok(Signal { exact, counts, spread, ..Signal::default() })
    });
    Ok((names, signals.collect::<PolarsResult<_>>()?))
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

/// For each workload, its lines of the table in order of repeat.
fn lines_by_workload(
    table: &DataFrame,
    rows: &HashMap<&str, usize>,
) -> PolarsResult<Vec<Vec<usize>>> {
    let names = table.column(WORKLOAD)?.str()?;
    let repeats = numbers(table.column(REPEAT)?)?;
    let mut lines_by_row = vec![Vec::new(); rows.len()];
    for (line, name) in names.iter().enumerate() {
        let name = name.unwrap_or_default();
        let Some(&row) = rows.get(name) else {
            polars_bail!(ComputeError: "workload \"{name}\" is not in workloads.csv");
        };
        lines_by_row[row].push(line);
    }
    for lines in &mut lines_by_row {
        lines.sort_by(|&a: &usize, &b: &usize| repeats[a].total_cmp(&repeats[b]));
    }
    Ok(lines_by_row)
}

/// A column's values, with NaN for an empty cell.
fn numbers(column: &Column) -> PolarsResult<Vec<f64>> {
    let mut cells = Vec::with_capacity(column.len());
    for chunk in column.f64()?.downcast_iter() {
        let start = cells.len();
        cells.extend_from_slice(chunk.values());
        if let Some(validity) = chunk.validity().filter(|validity| validity.unset_bits() > 0) {
            for (cell, _) in cells[start..].iter_mut().zip(validity).filter(|(_, valid)| !valid) {
                *cell = f64::NAN;
            }
        }
    }
    Ok(cells)
}
