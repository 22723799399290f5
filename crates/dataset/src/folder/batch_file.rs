//! `counts/NAME.csv.gz`, and the window times that go with it in `times/NAME.csv.gz`.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::{COUNTS, TIMES, parse_cell, write_atomically};
use crate::{Batch, Error, EventId, Row};

pub(super) const EXTENSION: &str = ".csv.gz";
const KEY_COLUMNS: [&str; 2] = ["workload", "repeat"];
/// The events of a group share their windows, so a column `ns_N` holds the times of event column N
/// and of those after it, up to the next such column.
const TIME_PREFIX: &str = "ns_";
/// Batches are written between measurements, where speed matters more than size.
const GZIP_LEVEL: u32 = 3;
/// Below this, every whole number is exact both as a float and as an integer.
const EXACT_INTEGERS: f64 = 1e15;

/// One stored batch.
#[derive(Clone, Debug)]
pub struct BatchFile {
    counts: PathBuf,
    times: PathBuf,
}

impl BatchFile {
    pub(super) fn new(dataset: &Path, file_name: &str) -> Self {
        Self {
            counts: dataset.join(COUNTS).join(file_name),
            times: dataset.join(TIMES).join(file_name),
        }
    }

    /// The counts file.
    pub fn path(&self) -> &Path {
        &self.counts
    }

    /// The counts as CSV text, checked against the file's checksum.
    pub fn counts_csv(&self) -> Result<Vec<u8>, Error> {
        decompress(&self.counts)
    }

    /// The window times as CSV text, if the source recorded any.
    #[doc(hidden)]
    pub fn times_csv(&self) -> Result<Option<Vec<u8>>, Error> {
        self.times.is_file().then(|| decompress(&self.times)).transpose()
    }

    /// For each of `events` event columns, which of the time columns `names` serves it.
    #[doc(hidden)]
    pub fn time_columns(names: &[String], events: usize) -> Vec<Option<usize>> {
        let firsts: Vec<Option<usize>> =
            names.iter().map(|name| name.strip_prefix(TIME_PREFIX)?.parse().ok()).collect();
        (0..events)
            .map(|event| firsts.iter().rposition(|first| first.is_some_and(|first| first <= event)))
            .collect()
    }

    /// Reads the counts, with their times.
    pub fn read(&self) -> Result<Batch, Error> {
        let (names, mut rows) =
            decode(&self.counts_csv()?).map_err(|cause| Error::damaged(&self.counts, cause))?;
        if let Some(text) = self.times_csv()? {
            let (time_names, times) =
                decode(&text).map_err(|cause| Error::damaged(&self.times, cause))?;
            if times.len() != rows.len() {
                return Err(Error::damaged(&self.times, "its rows are not those of its counts"));
            }
            let columns = Self::time_columns(&time_names, names.len());
            for (row, times) in rows.iter_mut().zip(times) {
                row.nanoseconds = columns.iter().map(|column| times.counts[(*column)?]).collect();
            }
        }
        Ok(Batch { events: names.iter().map(|name| EventId::new(name)).collect(), rows })
    }

    /// The counts go last: a batch exists once they do.
    pub(super) fn write(&self, batch: &Batch) -> Result<(), Error> {
        if batch.rows.iter().any(|row| !row.nanoseconds.is_empty()) {
            let time = |row: &Row, event: usize| row.nanoseconds.get(event).copied().flatten();
            let firsts: Vec<_> = (0..batch.events.len())
                .filter(|&event| {
                    event == 0
                        || batch.rows.iter().any(|row| time(row, event) != time(row, event - 1))
                })
                .collect();
            let names = firsts.iter().map(|first| format!("{TIME_PREFIX}{first}"));
            write_table(&self.times, names, batch, |row| {
                firsts.iter().map(|&first| time(row, first)).collect()
            })?;
        }
        let names = batch.events.iter().map(EventId::to_string);
        write_table(&self.counts, names, batch, |row| row.counts.clone())
    }
}

fn write_table(
    path: &Path,
    names: impl Iterator<Item = String>,
    batch: &Batch,
    cells: impl Fn(&Row) -> Vec<Option<f64>>,
) -> Result<(), Error> {
    let compress = || -> io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(KEY_COLUMNS.map(str::to_owned).into_iter().chain(names))?;
        let mut text = Vec::new();
        for row in &batch.rows {
            writer.write_field(&row.workload)?;
            writer.write_field(row.repeat.to_string())?;
            for cell in cells(row) {
                text.clear();
                write_cell(&mut text, cell)?;
                writer.write_field(&text)?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
        encoder.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)?;
        encoder.finish()
    };
    write_atomically(path, &compress().map_err(Error::io("write", path))?)
}

/// Nearly every count is whole, and most are zero. Printing those as floats would rule an import's time.
fn write_cell(text: &mut Vec<u8>, cell: Option<f64>) -> io::Result<()> {
    match cell {
        None => Ok(()),
        // A reader would take `NaN` for damage, and drop the whole batch.
        Some(count) if !count.is_finite() => Ok(()),
        Some(0.0) => text.write_all(b"0"),
        Some(count) if count.abs() < EXACT_INTEGERS && count as i64 as f64 == count => {
            write!(text, "{}", count as i64)
        }
        Some(count) => write!(text, "{count}"),
    }
}

fn decompress(path: &Path) -> Result<Vec<u8>, Error> {
    let compressed = fs::read(path).map_err(Error::io("read", path))?;
    let mut text = Vec::new();
    MultiGzDecoder::new(compressed.as_slice())
        .read_to_end(&mut text)
        .map_err(|cause| Error::damaged(path, cause))?;
    Ok(text)
}

fn decode(text: &[u8]) -> Result<(Vec<String>, Vec<Row>), String> {
    let mut reader = csv::Reader::from_reader(text);
    let header = reader.headers().map_err(|cause| cause.to_string())?;
    if !header.iter().take(KEY_COLUMNS.len()).eq(KEY_COLUMNS) {
        return Err("it does not begin with the columns `workload` and `repeat`".to_owned());
    }
    let names = header.iter().skip(KEY_COLUMNS.len()).map(str::to_owned).collect();
    let rows = reader.records().map(|record| {
        let record = record.map_err(|cause| cause.to_string())?;
        Ok(Row {
            workload: record[0].to_owned(),
            repeat: record[1].parse().map_err(|_| format!("\"{}\" is no repeat", &record[1]))?,
            counts: record
                .iter()
                .skip(KEY_COLUMNS.len())
                .map(parse_cell)
                .collect::<Result<_, _>>()?,
            nanoseconds: Vec::new(),
        })
    });
    Ok((names, rows.collect::<Result<_, String>>()?))
}
