//! `code,name[,formula]`, as a person or a spreadsheet saves it.

use std::path::Path;

use pmuscope_dataset::{Behaviour, Encoding, EventId, Formula};
use pmuscope_pmu::syntax::{Layout, PerfEvent, Selection, parse_number};
use pmuscope_text::InputError;
use pmuscope_text::sheet::{Sheet, StringRecord, unpadded};

use crate::cpu::Architecture;
use crate::entry::normalise;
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

pub(crate) fn parse(
    path: &Path,
    text: &str,
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, InputError> {
    let layout = architecture.map(Architecture::layout).unwrap_or_default();
    let is_header = |row: &StringRecord| !is_comment(row) && Columns::from_header(row).is_some();
    let expected = "expected the header `code,name,formula`, or rows like `0x8d,INST_BRANCH`";
    let sheet = Sheet::headed(path, text, is_header, starts_with_code)
        .or_else(|| Sheet::unheaded(path, text, starts_with_code))
        .ok_or_else(|| InputError::file(path, expected))?;
    let columns = Columns::from_header(sheet.header.iter().map(String::as_str));
    let columns = columns.unwrap_or(Ok(UNHEADED)).map_err(|cause| sheet.header_error(cause))?;
    sheet.titles().for_each_row(|row| match starts_with_code(row) {
        true => Err("an event stands above the header".to_owned()),
        false => Ok(()),
    })?;
    let mut entries = Vec::new();
    sheet.for_each_row(|row| columns.entry(row, &layout).map(|entry| entries.extend(entry)))?;
    Ok(entries)
}

fn is_comment(row: &StringRecord) -> bool {
    unpadded(&row[0]).starts_with('#')
}

fn starts_with_code(row: &StringRecord) -> bool {
    let first = || parse_code(unpadded(&row[0]), &Layout::default());
    row.len() > 1 && first().is_ok_and(|entry| entry.event.encoding().is_some())
}

impl Columns {
    fn from_header<'a>(row: impl IntoIterator<Item = &'a str>) -> Option<Result<Self, String>> {
        let titles: Vec<_> = row.into_iter().map(|cell| normalise(unpadded(cell))).collect();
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

    /// `None` for a comment, and for the header, which is repeated where two files were joined.
    fn entry(&self, row: &StringRecord, layout: &Layout) -> Result<Option<Entry>, String> {
        match Self::from_header(row) {
            _ if is_comment(row) => return Ok(None),
            Some(Ok(again)) if (again.code, again.name) == (self.code, self.name) => {
                return Ok(None);
            }
            Some(_) => return Err("this header has other columns than the rows above".to_owned()),
            None => {}
        }
        if row.iter().skip(self.width).any(|cell| !unpadded(cell).is_empty()) {
            return Err(format!("more than {} cells; quote a cell that holds commas", self.width));
        }
        let cell =
            |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", unpadded);
        let coded = parse_code(cell(Some(self.code)), layout)?;
        let name = unpadded(row.get(self.name).ok_or("it has no name")?);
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
    let number = parse_number(code).filter(|_| !is_padded).map(Encoding::from);
    if let Some(encoding) = number.or_else(|| Encoding::parse(code)) {
        return Ok(Entry::new("", encoding.into()));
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
        return Ok(Entry { pmu, ..Entry::new("", encoding.into()) });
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
