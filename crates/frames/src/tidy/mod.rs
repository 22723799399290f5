//! Every stored count as one long table, written a counts file at a time.

mod csv;
mod parquet;
mod sink;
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
use self::sink::{Rows, Sink};
use self::workloads::WorkloadColumns;
use crate::batch::{BatchReader, counted_twice, damaged};

/// How the table of measurements is stored.
#[derive(Clone, Copy, Debug)]
pub enum TableFormat {
    /// Text, in which no name is a formula to a spreadsheet.
    Csv,
    /// Typed columns, compressed with Snappy.
    Parquet,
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
            let frame = reader.read(&file, file.counts_csv()?)?;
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
                let event = EventId::new(name);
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
