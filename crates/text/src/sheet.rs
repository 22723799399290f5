//! A CSV file as people save it: any delimiter, a title above the header, blank rows and comments.

use std::path::Path;

use csv::Position;
pub use csv::StringRecord;

use crate::InputError;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// Lines of title above a header, not counting blank ones and comments.
const TITLE_LINES: usize = 100;

pub struct Sheet<'a> {
    path: &'a Path,
    text: &'a str,
    /// The offset of the header, or else of the first row.
    start: usize,
    pub delimiter: u8,
    /// As written, without padding. A column may have no name, and a file no header.
    pub header: Vec<String>,
}

impl<'a> Sheet<'a> {
    /// Takes for the header the line with the most cells among those that pass `is_header`.
    ///
    /// The search ends at the first row of data, or a wider header further down would turn every
    /// row above it into a title.
    pub fn headed(
        path: &'a Path,
        text: &'a str,
        is_header: impl Fn(&StringRecord) -> bool,
        is_data: impl Fn(&StringRecord) -> bool,
    ) -> Option<Self> {
        let (mut best, mut most) = (None::<Self>, 0);
        let (mut start, mut titles) = (0, 0);
        for line in text.split_inclusive('\n') {
            let is_row_of = |best: &Self| {
                let row = first_record(line, best.delimiter);
                row.len() > 1 && row.len() == best.header.len() && is_data(&row) && !is_header(&row)
            };
            if titles > TITLE_LINES || best.as_ref().is_some_and(is_row_of) {
                break;
            }
            for delimiter in DELIMITERS.into_iter().filter(|_| line != "\n") {
                let record = first_record(line, delimiter);
                let cells = record.iter().filter(|cell| !unpadded(cell).is_empty()).count();
                if cells > most && is_header(&record) {
                    // A heading may run over several lines.
                    let header = first_record(&text[start..], delimiter);
                    let header = header.iter().map(|cell| unpadded(cell).to_owned()).collect();
                    (best, most) = (Some(Self { path, text, start, delimiter, header }), cells);
                }
            }
            titles += usize::from(!line.starts_with(['#', '\n']));
            start += line.len();
        }
        best
    }

    /// Finds the delimiter of a file that has no header by its first row, which must pass `is_data`.
    pub fn unheaded(
        path: &'a Path,
        text: &'a str,
        is_data: impl Fn(&StringRecord) -> bool,
    ) -> Option<Self> {
        let sheet = |delimiter| Self { path, text, start: 0, delimiter, header: Vec::new() };
        DELIMITERS.map(sheet).into_iter().find(|sheet| {
            let mut rows = reader(text, sheet.delimiter).into_records().flatten();
            rows.find(|row| !sheet.holds_no_data(row)).is_some_and(|first| is_data(&first))
        })
    }

    /// The lines above the header.
    pub fn titles(&self) -> Self {
        Self { text: &self.text[..self.start], start: 0, header: Vec::new(), ..*self }
    }

    /// Visits each row of data, and returns their number. An error gets the row's line.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&StringRecord) -> Result<(), String>,
    ) -> Result<usize, InputError> {
        let mut reader = reader(&self.text[self.start..], self.delimiter);
        let mut record = StringRecord::new();
        let mut rows = 0;
        while reader.read_record(&mut record).map_err(|cause| InputError::file(self.path, cause))? {
            if self.has_swallowed_rows(&record) {
                let cause = "a quote that opens here takes in the rows below; close or remove it";
                return Err(self.row_error(record.position(), cause));
            }
            if !self.holds_no_data(&record) {
                rows += 1;
                visit(&record).map_err(|cause| self.row_error(record.position(), cause))?;
            }
        }
        Ok(rows)
    }

    pub fn header_error(&self, cause: impl ToString) -> InputError {
        self.row_error(None, cause)
    }

    pub fn row_error(&self, position: Option<&Position>, cause: impl ToString) -> InputError {
        let offset = self.start + position.map_or(0, |position| position.byte() as usize);
        // The reader places a record at the first of the blank lines above it.
        let (before, after) = self.text.as_bytes().split_at(offset);
        let blank = after.iter().take_while(|&&byte| byte == b'\n').count();
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count() + blank;
        InputError::line(self.path, line, cause)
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
        let is_comment = cells().next().is_some_and(|first| first.starts_with('#'))
            && (record.len() != self.header.len() || cells().skip(1).all(str::is_empty));
        is_comment || cells().all(str::is_empty) || cells().eq(&self.header)
    }
}

/// A cell without the spaces round it, the quotes that follow a space, or Excel's `="..."`.
pub fn unpadded(cell: &str) -> &str {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{200b}');
    let inner = cell.strip_prefix("=\"").or(cell.strip_prefix('"'));
    inner.and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

fn first_record(text: &str, delimiter: u8) -> StringRecord {
    reader(text, delimiter).into_records().next().and_then(Result::ok).unwrap_or_default()
}
