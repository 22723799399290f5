//! `code,name[,formula]`, as a person or a spreadsheet saves it.

use csv::{ReaderBuilder, StringRecord, Trim};
use pmuscope_dataset::{Behaviour, EventId, Formula};
use pmuscope_pmu::syntax::{Layout, PerfEvent, Selection, parse_number};

use crate::cpu::Architecture;
use crate::inference::normalise;
use crate::{Entry, Expectation};

/// Every subset of `may_include` is tried, so the list must stay short.
const MAX_OPTIONAL: usize = 8;

/// Headings of parts of a code. A column of bare digits does not say its base, so none is read.
#[rustfmt::skip]
const FIELDS: [&str; 19] = [
    "umask", "unit_mask", "unitmask", "mask", "umaskext", "cmask", "counter_mask", "countermask",
    "edge", "edge_detect", "edgedetect", "inv", "invert", "any", "anythread", "config1",
    "msrvalue", "offcore_rsp", "ldlat",
];

/// Where each column is.
struct Columns {
    code: usize,
    name: usize,
    formula: Option<usize>,
    may_include: Option<usize>,
    relation: Option<usize>,
    pmu: Option<usize>,
    width: usize,
}

const UNHEADED: Columns = Columns {
    code: 0,
    name: 1,
    formula: Some(2),
    may_include: None,
    relation: None,
    pmu: None,
    width: 3,
};

pub(crate) fn parse(text: &str, architecture: Option<Architecture>) -> Result<Vec<Entry>, String> {
    let layout = architecture.map(Architecture::layout).unwrap_or_default();
    let (columns, rows) = split(text)?;
    let mut entries = Vec::new();
    for (line, row) in rows {
        if has_swallowed_rows(text, &row) {
            return Err(format!("line {line}: a quote is never closed; close or remove it"));
        }
        let entry =
            columns.entry(&row, &layout).map_err(|cause| format!("line {line}: {cause}"))?;
        // A header is repeated where two files were joined.
        entries.extend(entry);
    }
    Ok(entries)
}

/// Whether a cell beyond the name runs to the end of the file, which the CSV reader lets pass.
fn has_swallowed_rows(text: &str, row: &StringRecord) -> bool {
    row.iter().skip(2).last().is_some_and(|last| {
        last.contains('\n') && text.trim_end().ends_with(&last.replace('"', "\"\""))
    })
}

type Rows = Vec<(usize, StringRecord)>;

/// Finds the separator by the header, or in a file with none, by the first row.
fn split(text: &str) -> Result<(Columns, Rows), String> {
    let separators = [b',', b';', b'\t', b'|'];
    for separator in separators {
        let mut rows = rows(text, separator);
        let header = rows
            .iter()
            .enumerate()
            .find_map(|(index, (line, row))| Some((index, *line, Columns::from_header(row)?)));
        if let Some((index, line, columns)) = header {
            let columns = columns.map_err(|cause| format!("line {line}: {cause}"))?;
            if let Some((line, _)) = rows[..index].iter().find(|(_, row)| starts_with_code(row)) {
                return Err(format!("line {line}: an event stands above the header"));
            }
            return Ok((columns, rows.split_off(index + 1)));
        }
    }
    let mut readings = separators.into_iter().map(|separator| rows(text, separator));
    let rows = readings.find(|rows| rows.first().is_some_and(|(_, row)| starts_with_code(row)));
    let rows =
        rows.ok_or("expected the header `code,name,formula`, or rows like `0x8d,INST_BRANCH`")?;
    Ok((UNHEADED, rows))
}

fn starts_with_code(row: &StringRecord) -> bool {
    row.len() > 1
        && parse_code(&row[0], &Layout::default()).is_ok_and(|entry| entry.event.config().is_some())
}

/// The rows that are neither blank nor comments, each with its line number.
fn rows(text: &str, separator: u8) -> Rows {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for row in reader.records().map_while(Result::ok) {
        let position = row.position().cloned().unwrap_or_else(csv::Position::new);
        // The position is that of the empty lines before the row.
        let skipped = text.bytes().skip(position.byte() as usize).take_while(|byte| *byte == b'\n');
        if row.iter().any(|cell| !cell.is_empty()) && !row[0].starts_with('#') {
            rows.push((position.line() as usize + skipped.count(), row));
        }
    }
    rows
}

impl Columns {
    fn from_header(row: &StringRecord) -> Option<Result<Self, String>> {
        let titles: Vec<_> = row.iter().map(normalise).collect();
        let find = |names: &[&str]| {
            names.iter().find_map(|name| titles.iter().position(|title| title == name))
        };
        let columns = Self {
            code: find(&["code", "eventcode", "event_code", "config", "event"])?,
            name: find(&["name", "eventname", "event_name"])?,
            formula: find(&["formula"]),
            may_include: find(&["may_include"]),
            relation: find(&["relation"]),
            pmu: find(&["pmu"]),
            width: titles.len(),
        };
        if let Some(field) = find(&FIELDS) {
            let field = &titles[field];
            return Some(Err(format!(
                "put {field} in the code: 0x0124, or \"event=0x24,umask=1\""
            )));
        }
        let used = [Some(columns.code), Some(columns.name), columns.formula];
        let mut used = used.into_iter().flatten().map(|index| &titles[index]);
        Some(match used.find(|title| titles.iter().filter(|other| other == title).count() > 1) {
            Some(title) => Err(format!("two columns are called {title}")),
            None => Ok(columns),
        })
    }

    fn entry(&self, row: &StringRecord, layout: &Layout) -> Result<Option<Entry>, String> {
        if Self::from_header(row).is_some_and(|again| {
            again.is_ok_and(|again| (again.code, again.name) == (self.code, self.name))
        }) {
            return Ok(None);
        }
        if row.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(format!("more than {} cells; quote a cell that holds commas", self.width));
        }
        let cell =
            |index: Option<usize>| index.and_then(|index| row.get(index)).unwrap_or_default();
        let coded = parse_code(cell(Some(self.code)), layout)?;
        let name = row.get(self.name).ok_or("it has no name")?;
        if name.contains('\n') || name.contains('=') && cell(Some(self.code)).contains('=') {
            return Err(format!("the name {name:?} holds part of another cell; check the quotes"));
        }
        let expected = match cell(self.formula) {
            "" => None,
            formula => Some(expectation(formula, cell(self.may_include), cell(self.relation))?),
        };
        let pmu = Some(cell(self.pmu).to_lowercase()).filter(|pmu| !pmu.is_empty()).or(coded.pmu);
        let pmu = pmu.filter(|pmu| pmu != "cpu" && pmu != "core");
        Ok(Some(Entry { name: name.to_owned(), pmu, expected, ..coded }))
    }
}

/// An entry with no name yet.
fn parse_code(code: &str, layout: &Layout) -> Result<Entry, String> {
    let is_hex = code.chars().all(|digit| digit.is_ascii_hexdigit());
    let is_padded = code.len() > 1 && code.starts_with('0') && is_hex;
    if let Some(config) = parse_number(code).filter(|_| !is_padded) {
        return Ok(Entry::new("", EventId::raw(config)));
    }
    let are_bare_terms = code.contains('=') && !code.contains('/');
    let encoded = match code.parse::<PerfEvent>() {
        _ if are_bare_terms => Some((layout.encode_terms(code)?, None)),
        Ok(event) => match layout.select(&event)? {
            Selection::Encoded(encoding) => Some((encoding, event.named_pmu.clone())),
            Selection::Named(_) => None,
        },
        Err(cause) if code.contains('=') => return Err(cause.to_string()),
        Err(_) => None,
    };
    if let Some((encoding, pmu)) = encoded {
        let entry = Entry::new("", EventId::raw(encoding.config));
        return Ok(Entry { config1: encoding.config1, pmu, ..entry });
    }
    match code {
        "" => Err("it has no code".to_owned()),
        _ if is_hex => Err(format!("write the code {code} as 0x{code} if it is hex")),
        _ if code.starts_with(char::is_alphabetic) && !code.contains('\n') => {
            Ok(Entry::new("", EventId::new(code)))
        }
        _ => Err(format!("the code \"{code}\" is neither a 64-bit number nor a name")),
    }
}

fn expectation(formula: &str, may_include: &str, relation: &str) -> Result<Expectation, String> {
    // A bare number is an intercept, which no comparison looks at.
    let is_term = |term: &&str| !term.trim().parse::<f64>().is_ok_and(f64::is_finite);
    let terms: Vec<_> = formula.split('+').filter(is_term).collect();
    let formula: Formula =
        terms.join("+").to_lowercase().parse().map_err(|cause| format!("{cause}"))?;
    let may_include = may_include.to_lowercase().replace([',', ';', '+'], " ");
    let may_include: Vec<_> = may_include.split_whitespace().map(Behaviour::new).collect();
    if may_include.len() > MAX_OPTIONAL {
        return Err(format!("may_include lists more than {MAX_OPTIONAL} behaviours"));
    }
    let count_for_count = match relation.to_lowercase().as_str() {
        "" | "counts" => true,
        "follows" => false,
        _ => return Err(format!("the relation is \"{relation}\", not `counts` or `follows`")),
    };
    Ok(Expectation { may_include, count_for_count, ..Expectation::new(formula) })
}
