//! Keeps rows that are about different things from passing for repeats.

use std::collections::HashMap;

use pmuscope_text::quoted;
use pmuscope_text::sheet::{StringRecord, unpadded};

use super::sheet::{BadCell, Sheet, identifier};

/// Headings of the column that numbers the repeats.
pub(super) const REPEAT_HEADINGS: [&str; 6] =
    ["repeat", "repetition", "rep", "run", "trial", "iteration"];
/// Headings of columns that may differ between true repeats.
const REMARKS: [&str; 7] = ["note", "notes", "comment", "comments", "remark", "remarks", "date"];
/// Headings of numbers that are no event's counts, but say which part or setting a row is for.
#[rustfmt::skip]
const PARTS: [&str; 14] = [
    "cpu", "core", "die", "socket", "node", "thread", "threads", "pid", "tid", "rank", "interval",
    "phase", "size", "stride",
];

/// A workload, an event's column, and the repeat if the table states one.
type Key = (usize, usize, Option<u32>);

/// The columns that say neither the workload, the event nor the count.
pub(super) struct OtherColumns<'a> {
    sheet: &'a Sheet<'a>,
    /// Each with whether numbers in it tell rows apart, as text always does.
    columns: Vec<(usize, bool)>,
    /// The labels in the first row of each key, by column.
    firsts: HashMap<Key, Vec<(usize, String)>>,
}

impl<'a> OtherColumns<'a> {
    pub(super) fn of_long(sheet: &'a Sheet, unread: &[usize]) -> Self {
        Self::new(sheet, unread, |_| true)
    }

    /// In a wide table, most columns of numbers are events.
    pub(super) fn of_wide(sheet: &'a Sheet, columns: &[usize]) -> Self {
        Self::new(sheet, columns, |heading| PARTS.contains(&heading))
    }

    fn new(sheet: &'a Sheet, columns: &[usize], is_label: fn(&str) -> bool) -> Self {
        let headings = columns.iter().map(|&at| (at, identifier(&sheet.csv.header[at])));
        let columns = headings
            .filter(|(_, heading)| {
                !REMARKS.contains(&heading.as_str()) && !heading.starts_with("0x")
            })
            .map(|(at, heading)| (at, is_label(&heading)));
        Self { sheet, columns: columns.collect(), firsts: HashMap::new() }
    }

    /// Refuses a row that differs from an earlier one of the same key in such a column.
    pub(super) fn check(&mut self, key: Key, record: &StringRecord) -> Result<(), String> {
        let is_label = |&&(at, has_numbers): &&(usize, bool)| {
            has_numbers || matches!(self.sheet.number(&record[at]), Err(BadCell::Text))
        };
        let labels = self.columns.iter().filter(is_label);
        let labels: Vec<_> =
            labels.map(|&(at, _)| (at, unpadded(&record[at]).to_owned())).collect();
        if labels.is_empty() {
            return Ok(());
        }
        let first = self.firsts.entry(key).or_insert(labels);
        // A word among an event's numbers is another mistake, with its own message.
        let differing = first.iter().find(|(at, label)| {
            let cell = unpadded(&record[*at]);
            let is_count = matches!(self.sheet.number(cell), Ok(Some(_)))
                && !self.columns.contains(&(*at, true));
            !cell.eq_ignore_ascii_case(label) && !is_count
        });
        let Some((at, label)) = differing else { return Ok(()) };
        let heading = &self.sheet.csv.header[*at];
        let advice = match (identifier(heading).contains("event"), key.2) {
            (true, _) => "if it names the event, call it `event`",
            (false, Some(_)) => "give each its own workload, or add them up",
            (false, None) => {
                "give each its own workload or add them up; if they are repeats, number them in a column `repeat`"
            }
        };
        Err(format!(
            "column {} tells this row ({}) from an earlier one ({}), so they are not repeats; {advice}",
            quoted(heading),
            quoted(unpadded(&record[*at])),
            quoted(label)
        ))
    }
}
