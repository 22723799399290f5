//! The table of counts: wide, with a column for each event, or long, with a row for each count.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use pmuscope_dataset::EventId;
use pmuscope_text::sheet::{StringRecord, unpadded};
use pmuscope_text::{InputError, quoted};

use super::WorkloadTable;
use super::other_columns::{OtherColumns, REPEAT_HEADINGS};
use super::sheet::{BadCell, Sheet};
use crate::counts::Counts;
use crate::error::some_of;
use crate::event_name::{events_of, folder_name, spelling_key};
use crate::number::is_digits;
use crate::{Options, limits};

/// One PMU's events and counts.
pub(super) struct Part {
    /// Present if the table has a column `pmu`.
    pub pmu: Option<String>,
    pub events: Vec<EventId>,
    pub counts: Counts,
}

struct CountTable<'a> {
    sheet: Sheet<'a>,
    workloads: &'a WorkloadTable,
    workload_column: usize,
    repeat_column: Option<usize>,
    pmu_column: Option<usize>,
}

pub(super) fn read(
    path: &Path,
    workloads: &WorkloadTable,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Vec<Part>, InputError> {
    let text = limits::read(path, limits::COUNTS_BYTES)?;
    let sheet = Sheet::new(path, &text, options)?;
    let (workload_column, pmu_column) = (sheet.workload_column()?, sheet.column("pmu")?);
    let repeats = REPEAT_HEADINGS.iter().find_map(|name| sheet.column(name).transpose());
    let long_columns = (sheet.column("event")?, sheet.column("count")?);
    let repeat_column = repeats.transpose()?;
    let table = CountTable { sheet, workloads, workload_column, repeat_column, pmu_column };
    let mut remarks = Vec::new();
    let mut parts = Vec::new();
    for pmu in table.pmus()? {
        let (events, counts) = match long_columns {
            (Some(event), Some(count)) => table.read_long(pmu.as_deref(), event, count)?,
            (Some(_), None) => {
                let cause = "there is a column `event`, but none `count`";
                return Err(table.sheet.csv.header_error(cause));
            }
            (None, _) => table.read_wide(pmu.as_deref(), &mut remarks)?,
        };
        parts.push(Part { pmu, events, counts });
    }
    if let (Some(event), Some(count)) = long_columns {
        warnings.extend(table.warn_of_unread(path, [event, count]));
    }
    if parts.iter().all(|part| (0..part.events.len()).all(|column| part.counts.is_unknown(column)))
    {
        return Err(InputError::file(path, "it holds no counts: every cell is empty or text"));
    }
    remarks.sort();
    remarks.dedup();
    if let (Some(name), (None, Some(_))) =
        (remarks.iter().find(|name| name.to_lowercase().contains("event")), long_columns)
    {
        let cause = format!(
            "there is a column `count`, but none `event`; is that {}? Rename it",
            quoted(name)
        );
        return Err(table.sheet.csv.header_error(cause));
    }
    let events = parts.iter().flat_map(|part| &part.events);
    if !remarks.is_empty() {
        let (path, names) = (path.display(), some_of(&remarks));
        warnings.push(format!("{path}: columns of text are not events: skipped {names}"));
    }
    let numbers: Vec<_> = events.map(EventId::to_string).filter(|name| is_digits(name)).collect();
    if !numbers.is_empty() {
        warnings.push(format!(
            "{}: {} may be decimal or hex, so each is kept as a name; write a raw config as 0xbf",
            path.display(),
            some_of(&numbers)
        ));
    }
    Ok(parts)
}

impl CountTable<'_> {
    /// The datasets that the column `pmu` names, or one with no name.
    fn pmus(&self) -> Result<BTreeSet<Option<String>>, InputError> {
        if self.pmu_column.is_none() {
            return Ok([None].into());
        }
        let mut pmus = BTreeSet::new();
        self.sheet.for_each_row(|record| {
            let pmu =
                self.pmu(record).filter(|pmu| !pmu.is_empty()).ok_or("the row names no PMU")?;
            limits::check_name(&pmu)?;
            pmus.insert(Some(pmu));
            if pmus.len() > limits::PMUS {
                Err(limits::exceeded(limits::PMUS, "PMUs"))
            } else {
                Ok(())
            }
        })?;
        Ok(pmus)
    }

    fn pmu(&self, record: &StringRecord) -> Option<String> {
        Some(folder_name(unpadded(&record[self.pmu_column?])).to_lowercase())
    }

    fn for_each_row_of(
        &self,
        pmu: Option<&str>,
        mut visit: impl FnMut(&StringRecord) -> Result<(), String>,
    ) -> Result<(), InputError> {
        self.sheet.for_each_row(|record| {
            if self.pmu(record).as_deref() == pmu { visit(record) } else { Ok(()) }
        })
    }

    /// `remarks` gets the names of the columns that hold only text.
    fn read_wide(
        &self,
        pmu: Option<&str>,
        remarks: &mut Vec<String>,
    ) -> Result<(Vec<EventId>, Counts), InputError> {
        let sheet = &self.sheet;
        let columns: Vec<_> = (0..sheet.csv.header.len())
            .filter(|&at| !self.is_key(at) && !sheet.csv.header[at].is_empty())
            .collect();
        if columns.is_empty() {
            return Err(sheet.csv.header_error("the header names no events"));
        }
        let names: Vec<_> = columns.iter().map(|&at| sheet.csv.header[at].clone()).collect();
        let mut events = events_of(&names);
        let mut counts = Counts::default();
        let mut seen = HashMap::new();
        for (event, &at) in events.iter().zip(&columns) {
            counts.add_column().map_err(|cause| sheet.csv.header_error(cause))?;
            if let Some(first) = seen.insert(event, at) {
                return Err(sheet.duplicate_columns(first, at, &format!("event {event}")));
            }
        }

        let mut first_texts = BTreeMap::new();
        let mut occurrences = vec![0; self.workloads.workloads.len()];
        let mut others = OtherColumns::of_wide(sheet, &columns);
        self.for_each_row_of(pmu, |record| {
            let workload = self.workload(record)?;
            let repeat = self.repeat(record, &mut occurrences[workload])?;
            others.check((workload, 0, self.repeat_column.map(|_| repeat)), record)?;
            if counts.has_row((workload, repeat)) {
                return Err(self.repeated(record, repeat, ""));
            }
            let row = counts.row((workload, repeat))?;
            for (column, &at) in columns.iter().enumerate() {
                let may_be_text =
                    || events[column].encoding().is_none() && counts.is_unknown(column);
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
                return Err(sheet.csv.row_error(position.as_ref(), cause));
            }
            counts.remove_column(column);
            remarks.push(events.remove(column).to_string());
        }
        for event in &events {
            limits::check_name(&event.to_string())
                .map_err(|cause| sheet.csv.header_error(cause))?;
        }
        Ok((events, counts))
    }

    fn unread(&self, long_columns: [usize; 2]) -> Vec<usize> {
        let is_unread = |at: &usize| {
            !self.sheet.csv.header[*at].is_empty()
                && !self.is_key(*at)
                && !long_columns.contains(at)
        };
        (0..self.sheet.csv.header.len()).filter(is_unread).collect()
    }

    fn warn_of_unread(&self, path: &Path, long_columns: [usize; 2]) -> Option<String> {
        let names: Vec<_> =
            self.unread(long_columns).iter().map(|&at| &self.sheet.csv.header[at]).collect();
        (!names.is_empty()).then(|| {
            format!(
                "{}: a long table has only workload, pmu, event, repeat and count: skipped {}",
                path.display(),
                some_of(&names)
            )
        })
    }

    fn is_key(&self, column: usize) -> bool {
        [Some(self.workload_column), self.repeat_column, self.pmu_column].contains(&Some(column))
    }

    fn read_long(
        &self,
        pmu: Option<&str>,
        event_at: usize,
        count_at: usize,
    ) -> Result<(Vec<EventId>, Counts), InputError> {
        let mut counts = Counts::default();
        let mut names = Vec::new();
        let mut by_spelling: HashMap<String, usize> = HashMap::new();
        let mut by_key = HashMap::new();
        let mut occurrences = HashMap::new();
        let mut others = OtherColumns::of_long(&self.sheet, &self.unread([event_at, count_at]));
        self.for_each_row_of(pmu, |record| {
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
            others.check((workload, column, self.repeat_column.map(|_| repeat)), record)?;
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
                return Err(self.sheet.csv.header_error(cause));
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
