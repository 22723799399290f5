//! A table as people save it: any delimiter, a title above the header, numbers in any locale.

use std::cell::OnceCell;
use std::path::Path;

use csv::{Position, StringRecord};

use crate::error::quoted;
use crate::number::{self, Number};
use crate::{DecimalMark, Error, Options, limits, text};

pub(super) const WORKLOAD: &str = "workload";
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// What spreadsheets, R, pandas, databases and perf write for a missing value.
const UNKNOWN: [&str; 12] = [
    "-",
    "\u{2013}",
    "\u{2014}",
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
    path: &'a Path,
    text: String,
    header_offset: usize,
    delimiter: u8,
    /// As written, without padding. A column may have no name.
    pub header: Vec<String>,
    /// Looked for when the first number needs it.
    decimal_mark: OnceCell<Option<DecimalMark>>,
}

/// Why a cell gave no number.
pub(super) enum BadCell {
    Text,
    Ambiguous,
}

impl<'a> Sheet<'a> {
    pub(super) fn open(path: &'a Path, limit: u64, options: &Options) -> Result<Self, Error> {
        let text = text::read(path, limit)?;
        if text.trim().is_empty() {
            return Err(Error::file(path, "it is empty"));
        }
        let (header_offset, delimiter) = find_header(&text).ok_or_else(|| {
            let cause = "no line near its top is a header with a column `workload`; name the \
                columns, and separate them with commas, semicolons or tabs";
            Error::file(path, cause)
        })?;
        let header = first_record(&text[header_offset..], delimiter);
        let header = header.iter().map(|cell| unpadded(cell).to_owned()).collect();
        let decimal_mark =
            options.decimal_mark.map_or_else(OnceCell::new, |mark| Some(mark).into());
        let sheet = Self { path, text, header_offset, delimiter, header, decimal_mark };
        for name in &sheet.header {
            limits::check_name(name).map_err(|cause| sheet.header_error(cause))?;
        }
        Ok(sheet)
    }

    /// The one column that has this name, however it is spelled.
    pub(super) fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        let mut found = (0..self.header.len()).filter(|&at| identifier(&self.header[at]) == name);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(self.duplicate_columns(first, second, name)),
            (first, _) => Ok(first),
        }
    }

    pub(super) fn workload_column(&self) -> Result<usize, Error> {
        self.column(WORKLOAD)?.ok_or_else(|| self.header_error("there is no column `workload`"))
    }

    pub(super) fn duplicate_columns(&self, first: usize, second: usize, name: &str) -> Error {
        let (first, second) = (first + 1, second + 1);
        self.header_error(format!("columns {first} and {second} are both {name}; keep only one"))
    }

    pub(super) fn header_error(&self, cause: impl ToString) -> Error {
        self.error_at(self.header_offset, cause)
    }

    pub(super) fn row_error(&self, position: Option<&Position>, cause: impl ToString) -> Error {
        let offset = position.map_or(0, |position| position.byte() as usize);
        self.error_at(self.header_offset + offset, cause)
    }

    fn error_at(&self, offset: usize, cause: impl ToString) -> Error {
        // The reader places a record at the first of the blank lines above it.
        let (before, after) = self.text.as_bytes().split_at(offset);
        let blank = after.iter().take_while(|&&byte| byte == b'\n').count();
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count() + blank;
        Error::line(self.path, line, cause)
    }

    /// Visits each row of data. It has a cell for every named column. An error gets the row's line.
    pub(super) fn for_each_row(
        &self,
        mut visit: impl FnMut(&StringRecord) -> Result<(), String>,
    ) -> Result<(), Error> {
        let width = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        // R and pandas write row numbers in a first column that has no name.
        let unnamed: Vec<_> = (1..width).filter(|&at| self.header[at].is_empty()).collect();
        let mut reader = reader(&self.text[self.header_offset..], self.delimiter);
        let mut record = StringRecord::new();
        let mut rows = 0;
        while reader.read_record(&mut record).map_err(|cause| Error::file(self.path, cause))? {
            if self.has_swallowed_rows(&record) {
                let cause = "a quote that opens here takes in the rows below; close or remove it";
                return Err(self.row_error(record.position(), cause));
            }
            if self.holds_no_data(&record) {
                continue;
            }
            rows += 1;
            self.check_shape(&record, width, &unnamed)
                .and_then(|()| visit(&record))
                .map_err(|cause| self.row_error(record.position(), cause))?;
        }
        if rows == 0 {
            return Err(self.header_error("there are no rows below this header"));
        }
        Ok(())
    }

    /// Whether the last cell has a quote that is never closed, which the CSV reader lets pass.
    fn has_swallowed_rows(&self, record: &StringRecord) -> bool {
        record.iter().next_back().is_some_and(|last| {
            last.trim_end().contains('\n') && self.text.ends_with(&last.replace('"', "\"\""))
        })
    }

    /// Blank rows, comments, and the header, which joined files repeat.
    fn holds_no_data(&self, record: &StringRecord) -> bool {
        let cells = || record.iter().map(unpadded);
        let is_comment = record.get(0).is_some_and(|first| first.starts_with('#'))
            && (record.len() != self.header.len() || cells().skip(1).all(str::is_empty));
        is_comment || cells().all(str::is_empty) || cells().eq(&self.header)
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
                char::from(self.delimiter)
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
        let (cell, name) = (quoted(unpadded(&record[column])), quoted(&self.header[column]));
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
        let labels: Vec<_> = self.header.iter().map(is_label).collect();
        let (mut point, mut comma, mut doubtful_comma) = (false, false, false);
        let reader = reader(&self.text[self.header_offset..], self.delimiter);
        for record in reader.into_records().flatten().filter(|record| !self.holds_no_data(record)) {
            let cells = record.iter().zip(&labels).filter(|(_, is_label)| !**is_label);
            for (cell, _) in cells.filter(|(cell, _)| cell.contains(['.', ','])) {
                match number::parse(unpadded(cell)) {
                    Number::Certain(_, Some(DecimalMark::Point)) => point = true,
                    Number::Certain(_, Some(DecimalMark::Comma)) => comma = true,
                    Number::Ambiguous { mark: DecimalMark::Comma, .. } => doubtful_comma = true,
                    _ => {}
                }
            }
        }
        match (point, comma) {
            (true, false) => Some(DecimalMark::Point),
            (false, true) => Some(DecimalMark::Comma),
            // Where commas separate the cells, 1.234 is a fraction by every convention.
            (false, false) if self.delimiter == b',' && !doubtful_comma => Some(DecimalMark::Point),
            _ => None,
        }
    }
}

/// The offset and delimiter of the line with a cell `workload` that has the most cells.
///
/// The search ends at the first row of data, or a wider header further down would turn every row
/// above it into a title.
fn find_header(text: &str) -> Option<(usize, u8)> {
    let mut best = None;
    let mut most = 0;
    let mut offset = text.len() - text.trim_start_matches('\n').len();
    let mut width = 0;
    for line in text[offset..].split_inclusive('\n').take(limits::TITLE_LINES + 1) {
        if best.is_some_and(|(_, delimiter)| is_row_of_numbers(line, delimiter, width)) {
            break;
        }
        if line.to_ascii_lowercase().contains(WORKLOAD) {
            for delimiter in DELIMITERS {
                let record = first_record(line, delimiter);
                let cells = record.iter().filter(|cell| !unpadded(cell).is_empty()).count();
                if cells > most && record.iter().any(|cell| identifier(cell) == WORKLOAD) {
                    (best, most, width) = (Some((offset, delimiter)), cells, record.len());
                }
            }
        }
        offset += line.len();
    }
    best
}

fn is_row_of_numbers(line: &str, delimiter: u8, width: usize) -> bool {
    let record = first_record(line, delimiter);
    let is_number = |cell| number::parse(unpadded(cell)) != Number::Invalid;
    width > 1
        && record.len() == width
        && record.iter().any(is_number)
        && record.iter().all(|cell| identifier(cell) != WORKLOAD)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

fn first_record(text: &str, delimiter: u8) -> StringRecord {
    reader(text, delimiter).into_records().next().and_then(Result::ok).unwrap_or_default()
}

/// A cell without the spaces round it, the quotes that follow a space, or Excel's `="..."`.
pub(super) fn unpadded(cell: &str) -> &str {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{200b}');
    let inner = cell.strip_prefix("=\"").or(cell.strip_prefix('"'));
    inner.and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
}

/// A heading as a name that formulas can hold: `L1D load-misses` is `l1d_load_misses`.
pub(super) fn identifier(heading: &str) -> String {
    let words = heading.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}
