//! Every stored count as one long table, written a counts file at a time.

mod csv;
mod parquet;
mod workloads;

use std::cell::Cell;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use pmuscope_dataset::{Dataset, Error, EventId};
use polars::prelude::*;

use self::csv::CsvSink;
use self::parquet::ParquetSink;
use self::workloads::WorkloadColumns;
use super::batch::{BatchReader, Groups, REPEAT, WORKLOAD, counted_twice, damaged};

const PMU: &str = "pmu";
const EVENT: &str = "event";
const COUNT: &str = "count";
/// The first columns. Those that describe the workload follow.
const LEADING: [&str; 5] = [PMU, EVENT, WORKLOAD, REPEAT, COUNT];

/// How the table of measurements is stored.
#[derive(Clone, Copy, Debug)]
pub enum TableFormat {
    /// Text, in which no name is a formula to a spreadsheet.
    Csv,
    /// Typed columns, compressed with Snappy.
    Parquet,
}

/// The rows that each event of a counts file gets.
struct Rows {
    /// Each one's line in the counts file.
    lines: Vec<usize>,
    /// Each one's row in the frame of workloads.
    workloads: Vec<IdxSize>,
    repeats: Vec<i64>,
}

/// A format. The rows of all events differ only in `event` and `count`, so it encodes the rest once.
trait Sink {
    /// Takes the frame of a dataset's workloads: `pmu`, `workload` and the describing columns.
    fn start_dataset(&mut self, workloads: &DataFrame) -> PolarsResult<()>;
    fn start_rows(&mut self, rows: &Rows) -> PolarsResult<()>;
    /// NaN is unknown.
    fn write_event(&mut self, event: &str, counts: &[f64]) -> PolarsResult<()>;
    fn finish(&mut self) -> PolarsResult<()>;
}

/// Writes a row for each PMU, event, workload and repeat, and returns their number.
///
/// `path` names `out` in messages.
pub fn write_measurements(
    datasets: &[Dataset],
    format: TableFormat,
    out: &mut dyn Write,
    path: &Path,
) -> Result<usize, Error> {
    let refusal = Cell::new(None);
    let out = &mut Watched { out, refusal: &refusal };
    let failed = |cause: PolarsError| {
        let cause = refusal.take().unwrap_or_else(|| io::Error::other(cause));
        Error::Io { action: "write", path: path.to_owned(), cause }
    };
    let columns = WorkloadColumns::of(datasets);
    let schema = columns.schema();
    let mut sink: Box<dyn Sink> = match format {
        TableFormat::Csv => Box::new(CsvSink::new(out, &schema).map_err(failed)?),
        TableFormat::Parquet => Box::new(ParquetSink::new(out, &schema).map_err(failed)?),
    };
    let mut written = 0;
    for dataset in datasets {
        sink.start_dataset(&columns.frame(dataset).map_err(failed)?).map_err(failed)?;
        let (reader, examples) = (BatchReader::new(dataset), columns.examples(dataset));
        let (mut seen, mut current) = (HashSet::new(), None);
        for file in dataset.batches()? {
            let frame = reader.read(file.counts_csv()?).map_err(|cause| damaged(&file, cause))?;
            let rows = match current.take() {
                Some((groups, rows)) if Arc::ptr_eq(&groups, &frame.groups) => rows,
                _ => {
                    let rows = Rows::new(&frame.groups, &examples)
                        .ok_or_else(|| damaged(&file, "a repeat is not a whole number"))?;
                    sink.start_rows(&rows).map_err(failed)?;
                    rows
                }
            };
            for (name, cells) in frame.names.iter().zip(frame.columns()) {
                let (event, cells) = (EventId::new(name), cells.map_err(failed)?);
                if !seen.insert(event.clone()) {
                    return Err(counted_twice(&file, &event));
                }
                let counts: Vec<_> = rows.lines.iter().map(|&line| cells[line]).collect();
                sink.write_event(&event.to_string(), &counts).map_err(failed)?;
                written += counts.len();
            }
            current = Some((frame.groups, rows));
        }
    }
    sink.finish().map_err(failed)?;
    Ok(written)
}

impl Rows {
    /// By workload and repeat, but one line of each of `examples` comes first: readers of CSV guess a
    /// column's type from the first rows, and take one that is empty there for text.
    fn new(groups: &Groups, examples: &HashSet<usize>) -> Option<Self> {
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

/// Keeps the system's own error, such as a full disk, which Polars would report as a broken format.
struct Watched<'a> {
    out: &'a mut dyn Write,
    refusal: &'a Cell<Option<io::Error>>,
}

impl Watched<'_> {
    fn keep(&self, error: io::Error) -> io::Error {
        let kind = error.kind();
        self.refusal.set(Some(error));
        kind.into()
    }
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|error| self.keep(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.keep(error))
    }
}
