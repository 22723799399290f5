//! The table of counts: wide, with a column for each event, or long, with a row for each count.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use csv::StringRecord;
use pmuscope_dataset::EventId;

use super::WorkloadTable;
use super::sheet::{BadCell, Sheet, unpadded};
use crate::counts::Counts;
use crate::error::{quoted, some_of};
use crate::event_name::{events_of, spelling_key};
use crate::number::is_digits;
use crate::{Error, Options, limits};

struct CountTable<'a> {
    sheet: Sheet<'a>,
    workloads: &'a WorkloadTable,
    workload_column: usize,
    repeat_column: Option<usize>,
}

pub(super) fn read(
    path: &Path,
    workloads: &WorkloadTable,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<(Vec<EventId>, Counts), Error> {
    let sheet = Sheet::open(path, limits::COUNTS_BYTES, options)?;
    let (workload_column, repeat_column) = (sheet.workload_column()?, sheet.column("repeat")?);
    let long_columns = (sheet.column("event")?, sheet.column("count")?);
    let table = CountTable { sheet, workloads, workload_column, repeat_column };
    let mut remarks = Vec::new();
    let (events, counts) = match long_columns {
        (Some(event), Some(count)) => {
            warnings.extend(table.warn_of_unread(path, [event, count]));
            table.read_long(event, count)?
        }
        (Some(_), None) => {
            return Err(table.sheet.header_error("there is a column `event`, but none `count`"));
        }
        (None, _) => table.read_wide(&mut remarks)?,
    };
    if (0..events.len()).all(|column| counts.is_unknown(column)) {
        return Err(Error::file(path, "it holds no counts: every cell is empty or text"));
    }
    if !remarks.is_empty() {
        let (path, names) = (path.display(), some_of(&remarks));
        warnings.push(format!("{path}: columns of text are not events: skipped {names}"));
    }
    let numbers: Vec<_> =
        events.iter().map(EventId::to_string).filter(|name| is_digits(name)).collect();
    if !numbers.is_empty() {
        warnings.push(format!(
            "{}: {} may be decimal or hex, so each is kept as a name; write a raw config as 0xbf",
            path.display(),
            some_of(&numbers)
        ));
    }
    Ok((events, counts))
}

impl CountTable<'_> {
    /// `remarks` gets the names of the columns that hold only text.
    fn read_wide(&self, remarks: &mut Vec<String>) -> Result<(Vec<EventId>, Counts), Error> {
        let sheet = &self.sheet;
        let columns: Vec<_> = (0..sheet.header.len())
            .filter(|&at| !self.is_key(at) && !sheet.header[at].is_empty())
            .collect();
        if columns.is_empty() {
            return Err(sheet.header_error("the header names no events"));
        }
        let names: Vec<_> = columns.iter().map(|&at| sheet.header[at].clone()).collect();
        let mut events = events_of(&names);
        let mut counts = Counts::default();
        let mut seen = HashMap::new();
        for (event, &at) in events.iter().zip(&columns) {
            counts.add_column().map_err(|cause| sheet.header_error(cause))?;
            if let Some(first) = seen.insert(event, at) {
                return Err(sheet.duplicate_columns(first, at, &format!("event {event}")));
            }
        }

        let mut first_texts = BTreeMap::new();
        let mut occurrences = vec![0; self.workloads.workloads.len()];
        sheet.for_each_row(|record| {
            let workload = self.workload(record)?;
            let repeat = self.repeat(record, &mut occurrences[workload])?;
            if counts.has_row((workload, repeat)) {
                return Err(self.repeated(record, repeat, ""));
            }
            let row = counts.row((workload, repeat))?;
            for (column, &at) in columns.iter().enumerate() {
                let may_be_text = || events[column].config().is_none() && counts.is_unknown(column);
                match sheet.number(&record[at]) {
                    Ok(None) => {}
                    Ok(Some(count)) => counts.set(column, row, count)?,
                    Err(BadCell::Text) if may_be_text() => {
                        first_texts.entry(column).or_insert_with(|| {
                            (record.position().cloned(), sheet.explain(BadCell::Text, record, at))
                        });
                    }
                    Err(bad) => return Err(sheet.explain(bad, record, at)),
                }
            }
            Ok(())
        })?;
        for (column, (position, cause)) in first_texts.into_iter().rev() {
            if !counts.is_unknown(column) {
                return Err(sheet.row_error(position.as_ref(), cause));
            }
            counts.remove_column(column);
            remarks.push(events.remove(column).to_string());
        }
        Ok((events, counts))
    }

    /// Rows that differ only in such a column, as in their CPU or PMU, would pass for repeats.
    fn warn_of_unread(&self, path: &Path, long_columns: [usize; 2]) -> Option<String> {
        let is_unread = |(at, name): &(usize, &String)| {
            !name.is_empty() && !self.is_key(*at) && !long_columns.contains(at)
        };
        let unread = self.sheet.header.iter().enumerate().filter(is_unread);
        let names: Vec<_> = unread.map(|(_, name)| name).collect();
        (!names.is_empty()).then(|| {
            format!(
                "{}: a long table has only workload, event, repeat and count: skipped {}",
                path.display(),
                some_of(&names)
            )
        })
    }

    fn is_key(&self, column: usize) -> bool {
        column == self.workload_column || Some(column) == self.repeat_column
    }

    fn read_long(&self, event_at: usize, count_at: usize) -> Result<(Vec<EventId>, Counts), Error> {
        let mut counts = Counts::default();
        let mut names = Vec::new();
        let mut by_spelling: HashMap<String, usize> = HashMap::new();
        let mut by_key = HashMap::new();
        let mut occurrences = HashMap::new();
        self.sheet.for_each_row(|record| {
            let name = unpadded(&record[event_at]);
            if name.is_empty() {
                return Err("the row names no event".to_owned());
            }
            if !by_spelling.contains_key(name) {
                limits::check_name(name)?;
                let column = *by_key.entry(spelling_key(name)).or_insert(names.len());
                if column == names.len() {
                    counts.add_column()?;
                    names.push(name.to_owned());
                }
                by_spelling.insert(name.to_owned(), column);
            }
            let (column, workload) = (by_spelling[name], self.workload(record)?);
            let repeat = match self.repeat_column {
                Some(_) => self.repeat(record, &mut 0)?,
                None => self.repeat(record, occurrences.entry((workload, column)).or_default())?,
            };
            let row = counts.row((workload, repeat))?;
            if counts.get(column, row).is_some() {
                return Err(self.repeated(record, repeat, &format!(" for event {}", quoted(name))));
            }
            let count = self.sheet.number_in(record, count_at)?;
            count.map_or(Ok(()), |count| counts.set(column, row, count))
        })?;

        let events = events_of(&names);
        let mut seen = HashMap::new();
        for (event, name) in events.iter().zip(&names) {
            if let Some(other) = seen.insert(event, name) {
                let (name, other) = (quoted(name), quoted(other));
                let cause = format!("{other} and {name} may be one event; spell it in one way");
                return Err(self.sheet.header_error(cause));
            }
        }
        Ok((events, counts))
    }

    fn workload(&self, record: &StringRecord) -> Result<usize, String> {
        self.workloads.find(unpadded(&record[self.workload_column]))
    }

    /// Without a column `repeat`, repeats are numbered as they occur.
    fn repeat(&self, record: &StringRecord, occurrences: &mut u32) -> Result<u32, String> {
        let Some(column) = self.repeat_column else {
            *occurrences += 1;
            return Ok(*occurrences - 1);
        };
        match self.sheet.number(&record[column]) {
            Ok(Some(repeat)) if f64::from(repeat as u32) == repeat => Ok(repeat as u32),
            _ => Err(format!("repeat {} is not a whole number", quoted(&record[column]))),
        }
    }

    fn repeated(&self, record: &StringRecord, repeat: u32, event: &str) -> String {
        let workload = quoted(unpadded(&record[self.workload_column]));
        format!(
            "repeat {repeat} of workload {workload} appears twice{event}; give each repeat a \
            number of its own"
        )
    }
}
