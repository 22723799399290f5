//! `counts/NAME.csv.gz`, and the window times that go with it in `times/NAME.csv.gz`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::cells::parse_cell;
use super::layout::{COUNTS, TIMES};
use super::stored::{TABLE_BYTES, read_stored, require_plain};
use super::write_atomically;
use crate::{Batch, Error, EventId, Metadata, Row, Source, unpack_at_most};

pub(super) const EXTENSION: &str = ".csv.gz";
const KEY_COLUMNS: [&str; 2] = ["workload", "repeat"];
/// The events of a group share their windows, so a column `ns_N` holds the times of event column N
/// and of those after it, up to the next such column.
const TIME_PREFIX: &str = "ns_";
/// Batches are written between measurements, where speed matters more than size.
const GZIP_LEVEL: u32 = 3;
/// Below this, every whole number is exact both as a float and as an integer.
const EXACT_INTEGERS: f64 = 1e15;
/// A batch of a sweep fits in [`TABLE_BYTES`] with up to this many repeats, and grows with more.
const REPEATS_IN_A_TABLE: u64 = 50;
/// The most that `--repeats` allows.
const MOST_REPEATS: u64 = 1000;
/// Each of the next three is more than any sweep or import writes, and bounds a reader's memory.
const MOST_ROWS: usize = 1 << 21;
const MOST_COLUMNS: usize = 1 << 15;
const BYTES_PER_CELL: u64 = 8;
const HEADING_BYTES: u64 = 4 << 20;

/// One stored batch.
#[derive(Clone, Debug)]
pub struct BatchFile {
    counts: PathBuf,
    times: PathBuf,
    /// Whether its source records times.
    is_timed: bool,
    /// The most bytes that either file may unpack to.
    limit: u64,
}

impl BatchFile {
    pub(super) fn new(dataset: &Path, file_name: &str, metadata: &Metadata) -> Self {
        let repeats = metadata.settings.get("repeats").and_then(|repeats| repeats.as_u64());
        Self {
            counts: dataset.join(COUNTS).join(file_name),
            times: dataset.join(TIMES).join(file_name),
            is_timed: metadata.timing.window_seconds > 0.0 || metadata.source == Source::Gem5,
            limit: TABLE_BYTES
                * repeats.unwrap_or(1).clamp(1, MOST_REPEATS).div_ceil(REPEATS_IN_A_TABLE),
        }
    }

    /// The counts file.
    pub fn path(&self) -> &Path {
        &self.counts
    }

    /// Its events, from the heading alone.
    pub(super) fn events(&self) -> io::Result<Vec<EventId>> {
        require_plain(&self.counts)?;
        let packed = File::open(&self.counts)?.take(HEADING_BYTES);
        let mut reader = csv::Reader::from_reader(MultiGzDecoder::new(packed).take(HEADING_BYTES));
        let names = reader.headers()?.iter().take(MOST_COLUMNS).skip(KEY_COLUMNS.len());
        Ok(names.map(EventId::new).collect())
    }

    pub(super) fn times_path(&self) -> &Path {
        &self.times
    }

    /// Without its times, a clock would pass for an unexplained event.
    pub(super) fn lacks_times(&self) -> bool {
        self.is_timed && !self.times.exists()
    }

    /// The counts as CSV text, checked against the file's checksum.
    pub fn counts_csv(&self) -> Result<Vec<u8>, Error> {
        decompress(&self.counts, self.limit)
    }

    /// The window times as CSV text, if the source recorded any.
    pub fn times_csv(&self) -> Result<Option<Vec<u8>>, Error> {
        self.times.exists().then(|| decompress(&self.times, self.limit)).transpose()
    }

    /// For each of `events` event columns, which of the time columns `names` serves it.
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
            write_table(&self.times, self.limit, names, batch, |row| {
                firsts.iter().map(|&first| time(row, first)).collect()
            })?;
        }
        let names = batch.events.iter().map(EventId::to_string);
        write_table(&self.counts, self.limit, names, batch, |row| row.counts.clone())
    }
}

fn write_table(
    path: &Path,
    limit: u64,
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
        let text = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
        if text.len() as u64 > limit {
            let limit = limit >> 20;
            return Err(io::Error::other(format!("it would be over the limit of {limit} MiB")));
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
        encoder.write_all(&text)?;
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

/// A file past a limit is refused, and not taken for damaged: a resumed run would measure it again.
fn decompress(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let text = unpack_at_most(&read_stored(path, limit)?, limit);
    text.and_then(|text| check_shape(&text, limit).map(|()| text)).map_err(|cause| {
        match cause.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => {
                Error::io("read", path)(cause)
            }
            _ => Error::damaged(path, cause),
        }
    })
}

/// A cell of one byte takes many once it is read, so the size of the text is not limit enough.
fn check_shape(text: &[u8], limit: u64) -> io::Result<()> {
    let heading = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let most_cells = (limit / BYTES_PER_CELL) as usize;
    for (part, separator, most, what) in [
        (heading, b',', MOST_COLUMNS, "columns"),
        (text, b'\n', MOST_ROWS, "rows"),
        (text, b',', most_cells, "cells"),
    ] {
        if part.len() > most && part.iter().filter(|&&byte| byte == separator).nth(most).is_some() {
            let message = format!("it has more than the limit of {most} {what}");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
    }
    Ok(())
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
