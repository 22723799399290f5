//! A table with a column `workload`, whose numbers may be in any locale.

use std::cell::OnceCell;
use std::path::Path;

use pmuscope_text::sheet::{self, StringRecord, unpadded};
use pmuscope_text::{InputError, quoted};

use crate::number::{self, Number};
use crate::{DecimalMark, Options};

pub(super) const WORKLOAD: &str = "workload";
/// What spreadsheets, R, pandas, databases and perf write for a missing value. U+FFFD is what is
/// left of a dash in Windows-1252.
const UNKNOWN: [&str; 13] = [
    "-",
    "\u{2013}",
    "\u{2014}",
    "\u{fffd}",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "<not counted>",
    "<not supported>",
];

pub(super) struct Sheet<'a> {
    pub csv: sheet::Sheet<'a>,
    /// Looked for when the first number needs it.
    decimal_mark: OnceCell<Option<DecimalMark>>,
}

/// Why a cell gave no number.
pub(super) enum BadCell {
    Text,
    Ambiguous,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(
        path: &'a Path,
        text: &'a str,
        options: &Options,
    ) -> Result<Self, InputError> {
        if text.trim().is_empty() {
            return Err(InputError::file(path, "it is empty"));
        }
        let is_header = |row: &StringRecord| row.iter().any(|cell| identifier(cell) == WORKLOAD);
        let is_number = |cell: &str| number::parse(unpadded(cell)) != Number::Invalid;
        let csv = sheet::Sheet::headed(path, text, is_header, |row| row.iter().any(is_number));
        let cause = "no line near its top is a header with a column `workload`; name the \
            columns, and separate them with commas, semicolons or tabs";
        let decimal_mark =
            options.decimal_mark.map_or_else(OnceCell::new, |mark| Some(mark).into());
        Ok(Self { csv: csv.ok_or_else(|| InputError::file(path, cause))?, decimal_mark })
    }

    /// The one column that has this name, however it is spelled.
    pub(super) fn column(&self, name: &str) -> Result<Option<usize>, InputError> {
        let mut found =
            (0..self.csv.header.len()).filter(|&at| identifier(&self.csv.header[at]) == name);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(self.duplicate_columns(first, second, name)),
            (first, _) => Ok(first),
        }
    }

    pub(super) fn workload_column(&self) -> Result<usize, InputError> {
        self.column(WORKLOAD)?.ok_or_else(|| self.csv.header_error("there is no column `workload`"))
    }

    pub(super) fn duplicate_columns(&self, first: usize, second: usize, name: &str) -> InputError {
        let (first, second) = (first + 1, second + 1);
        self.csv
            .header_error(format!("columns {first} and {second} are both {name}; keep only one"))
    }

    /// Visits each row of data. It has a cell for every named column. An error gets the row's line.
    pub(super) fn for_each_row(
        &self,
        mut visit: impl FnMut(&StringRecord) -> Result<(), String>,
    ) -> Result<(), InputError> {
        let width =
            self.csv.header.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        // R and pandas write row numbers in a first column that has no name.
        let unnamed: Vec<_> = (1..width).filter(|&at| self.csv.header[at].is_empty()).collect();
        let rows = self.csv.for_each_row(|record| {
            self.check_shape(record, width, &unnamed).and_then(|()| visit(record))
        })?;
        if rows == 0 {
            return Err(self.csv.header_error("there are no rows below this header"));
        }
        Ok(())
    }

    fn check_shape(
        &self,
        record: &StringRecord,
        width: usize,
        unnamed: &[usize],
    ) -> Result<(), String> {
        let is_filled = |at: &usize| !unpadded(&record[*at]).is_empty();
        let cells = record.len();
        if cells < width {
            return Err(format!(
                "the header has {width} columns, but this row has {cells}; write an empty cell \
                for each unknown value, or begin the line with # if it is a comment"
            ));
        }
        if (width..cells).any(|at| is_filled(&at)) {
            return Err(format!(
                "the header has {width} columns, but this row has {cells}; name every column, \
                and put quotes round any cell that holds {:?}",
                char::from(self.csv.delimiter)
            ));
        }
        match unnamed.iter().copied().find(is_filled) {
            Some(at) => Err(format!("column {} has a value, but no name in the header", at + 1)),
            None => Ok(()),
        }
    }

    /// A cell's number; `None` is unknown.
    pub(super) fn number(&self, cell: &str) -> Result<Option<f64>, BadCell> {
        if let Ok(whole) = cell.parse::<u64>() {
            return Ok(Some(whole as f64));
        }
        let cell = unpadded(cell);
        if cell.is_empty() || UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
            return Ok(None);
        }
        match number::parse(cell) {
            Number::Certain(value, _) => Ok(Some(value)),
            Number::Ambiguous { mark, fraction, grouped } => {
                let decimal_mark = self.decimal_mark.get_or_init(|| self.find_decimal_mark());
                let is_fraction = decimal_mark.ok_or(BadCell::Ambiguous)? == mark;
                Ok(Some(if is_fraction { fraction } else { grouped }))
            }
            Number::Invalid => Err(BadCell::Text),
        }
    }

    /// The number in a row's column, or the cause why there is none.
    pub(super) fn number_in(
        &self,
        record: &StringRecord,
        column: usize,
    ) -> Result<Option<f64>, String> {
        self.number(&record[column]).map_err(|bad| self.explain(bad, record, column))
    }

    pub(super) fn explain(&self, bad: BadCell, record: &StringRecord, column: usize) -> String {
        let (cell, name) = (quoted(unpadded(&record[column])), quoted(&self.csv.header[column]));
        match bad {
            BadCell::Text => format!(
                "{cell} in column {name} is not a number; leave the cell empty if it is unknown"
            ),
            BadCell::Ambiguous => format!(
                "{cell} in column {name} is ambiguous: it may have a decimal mark or a \
                    thousands separator; pass --decimal-mark point or --decimal-mark comma"
            ),
        }
    }

    /// The mark on which all the numbers with only one meaning agree.
    fn find_decimal_mark(&self) -> Option<DecimalMark> {
        // A workload or an event may well be named `0.5`.
        let is_label = |name: &String| [WORKLOAD, "family", "event"].contains(&&*identifier(name));
        let labels: Vec<_> = self.csv.header.iter().map(is_label).collect();
        let (mut point, mut comma, mut doubtful_comma) = (false, false, false);
        // A row that cannot be read is reported when its own turn comes.
        let _ = self.csv.for_each_row(|record| {
            let cells = record.iter().zip(&labels).filter(|(_, is_label)| !**is_label);
            for (cell, _) in cells.filter(|(cell, _)| cell.contains(['.', ','])) {
                match number::parse(unpadded(cell)) {
                    Number::Certain(_, Some(DecimalMark::Point)) => point = true,
                    Number::Certain(_, Some(DecimalMark::Comma)) => comma = true,
                    Number::Ambiguous { mark: DecimalMark::Comma, .. } => doubtful_comma = true,
                    _ => {}
                }
            }
            Ok(())
        });
        match (point, comma) {
            (true, false) => Some(DecimalMark::Point),
            (false, true) => Some(DecimalMark::Comma),
            // Where commas separate the cells, 1.234 is a fraction by every convention.
            (false, false) if self.csv.delimiter == b',' && !doubtful_comma => {
                Some(DecimalMark::Point)
            }
            _ => None,
        }
    }
}

/// A heading as a name that formulas can hold: `L1D load-misses` is `l1d_load_misses`.
pub(super) fn identifier(heading: &str) -> String {
    let words = heading.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}
