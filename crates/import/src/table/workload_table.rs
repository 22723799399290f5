//! The table that says what each workload does.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use pmuscope_dataset::{Behaviour, Footprint, Workload, param};
use pmuscope_text::sheet::{StringRecord, unpadded};
use pmuscope_text::{InputError, quoted, require_utf8};

use super::sheet::{BadCell, Sheet, WORKLOAD, identifier};
use crate::error::some_of;
use crate::{Options, limits};

pub(crate) struct WorkloadTable {
    path: PathBuf,
    pub workloads: Vec<Workload>,
    by_name: HashMap<String, usize>,
    /// `None` where several names differ only in letter case.
    by_lower_case: HashMap<String, Option<usize>>,
}

enum Role {
    Name,
    Family,
    /// One of pmuscope's own keywords, in any letter case.
    Keyword(String),
    Param {
        name: String,
        is_numeric: bool,
    },
    Footprint(usize),
    Behaviour(Behaviour),
    Ignored,
}

/// How many cells of a column are numbers, and how many are other text.
#[derive(Clone, Copy, Default)]
struct Census {
    numbers: usize,
    texts: usize,
}

impl WorkloadTable {
    pub(crate) fn read(
        path: &Path,
        options: &Options,
        warnings: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let text = limits::read(path, limits::OTHER_BYTES)?;
        let sheet = Sheet::new(path, &text, options)?;
        sheet.workload_column()?;
        let roles = roles(&sheet)?;
        let mut table = Self {
            path: path.to_owned(),
            workloads: Vec::new(),
            by_name: HashMap::new(),
            by_lower_case: HashMap::new(),
        };
        sheet.for_each_row(|record| table.add(read_row(&sheet, &roles, record)?))?;

        let ignored = roles.iter().zip(&sheet.csv.header);
        let ignored =
            ignored.filter(|(role, name)| matches!(role, Role::Ignored) && !name.is_empty());
        let ignored: Vec<_> = ignored.map(|(_, name)| name).collect();
        let path = path.display();
        if !ignored.is_empty() {
            let names = some_of(&ignored);
            warnings.push(format!("{path}: columns of text are not behaviours: skipped {names}"));
        }
        let says_nothing =
            |row: &Workload| row.known.is_empty() && row.footprint == Footprint::default();
        if table.workloads.iter().all(says_nothing) {
            warnings.push(format!(
                "{path} has no column of known counts, so no event can be identified; add columns \
                such as `instructions` or `loads`"
            ));
        }
        let has_footprints =
            table.workloads.iter().any(|row| row.footprint != Footprint::default());
        if has_footprints && options.caches.0.is_empty() && options.tlbs.0.is_empty() {
            warnings.push(format!(
                "{path} has footprints, but without --caches or --tlbs no level can be named"
            ));
        }
        Ok(table)
    }

    fn add(&mut self, workload: Workload) -> Result<(), String> {
        let index = self.workloads.len();
        if self.by_name.insert(workload.name.clone(), index).is_some() {
            let name = quoted(&workload.name);
            return Err(format!("workload {name} appears twice; give each row a name of its own"));
        }
        let entry = self.by_lower_case.entry(workload.name.to_lowercase());
        entry.and_modify(|only| *only = None).or_insert(Some(index));
        self.workloads.push(workload);
        Ok(())
    }

    /// The position of the workload with this name, in any letter case that leaves no doubt.
    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        if let Some(index) = self.by_name.get(name) {
            return Ok(*index);
        }
        let (shown, path) = (quoted(name), self.path.display());
        match self.by_lower_case.get(&name.to_lowercase()) {
            Some(Some(index)) => Ok(*index),
            Some(None) => Err(format!(
                "workload {shown} matches several names in {path} that differ only in letter case"
            )),
            None if name.is_empty() => Err("the row names no workload".to_owned()),
            None => Err(format!("workload {shown} is not in {path}; add a row for it there")),
        }
    }

    pub(crate) fn warn_of_uncounted(&self, counted: impl Iterator<Item = usize>) -> Option<String> {
        let counted: BTreeSet<_> = counted.collect();
        let rest = self.workloads.iter().enumerate().filter(|(at, _)| !counted.contains(at));
        let names: Vec<_> = rest.map(|(_, workload)| &workload.name).collect();
        (!names.is_empty()).then(|| {
            format!("{}: left out for lack of counts: {}", self.path.display(), some_of(&names))
        })
    }
}

fn roles(sheet: &Sheet) -> Result<Vec<Role>, InputError> {
    if sheet.csv.header.iter().filter(|name| !name.is_empty()).count() > limits::WORKLOAD_COLUMNS {
        return Err(sheet.csv.header_error(limits::exceeded(limits::WORKLOAD_COLUMNS, "columns")));
    }
    let names: Vec<_> = sheet.csv.header.iter().map(|heading| identifier(heading)).collect();
    let is_counts = |name: &String| name == "event" || name.starts_with("0x");
    if names.iter().any(is_counts) {
        return Err(sheet.csv.header_error(
            "this header names events, so it belongs to counts; are the two files swapped?",
        ));
    }
    let mut columns = HashMap::new();
    for (at, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if let Some(first) = columns.insert(name, at) {
            return Err(sheet.duplicate_columns(first, at, name));
        }
    }
    let census = take_census(sheet)?;
    let roles: Vec<_> = names.iter().zip(census).map(|(name, census)| role(name, census)).collect();
    for (role, heading) in roles.iter().zip(&sheet.csv.header) {
        if !matches!(role, Role::Ignored) {
            limits::check_name(heading).map_err(|cause| sheet.csv.header_error(cause))?;
        }
    }
    Ok(roles)
}

fn take_census(sheet: &Sheet) -> Result<Vec<Census>, InputError> {
    let mut census = vec![Census::default(); sheet.csv.header.len()];
    let mut rows = 0;
    sheet.for_each_row(|record| {
        rows += 1;
        if rows > limits::WORKLOADS {
            return Err(limits::exceeded(limits::WORKLOADS, "workloads"));
        }
        for (column, cell) in census.iter_mut().zip(record) {
            match sheet.number(cell) {
                Ok(None) => {}
                Ok(Some(_)) | Err(BadCell::Ambiguous) => column.numbers += 1,
                Err(BadCell::Text) => column.texts += 1,
            }
        }
        Ok(())
    })?;
    Ok(census)
}

fn role(name: &str, census: Census) -> Role {
    if let Some(name) = name.strip_prefix("param_") {
        return match name {
            param::ROLE | param::PATTERN => Role::Keyword(name.to_owned()),
            _ => {
                let is_numeric = census.texts == 0 || param::COUNTS.contains(&name);
                Role::Param { name: name.to_owned(), is_numeric }
            }
        };
    }
    if let Some(index) = Footprint::COLUMNS.iter().position(|column| *column == name) {
        return Role::Footprint(index);
    }
    // A stray word among numbers is a mistake to report; a stray number among words is not.
    let is_numeric =
        census.numbers >= census.texts || Behaviour::built_in().any(|known| known.name() == name);
    match name {
        WORKLOAD => Role::Name,
        "family" => Role::Family,
        _ if !is_numeric || name.is_empty() => Role::Ignored,
        _ if name.starts_with(char::is_alphabetic) => Role::Behaviour(Behaviour::new(name)),
        // In a formula, a leading digit would read as a coefficient.
        _ => Role::Behaviour(Behaviour::new(&format!("n_{name}"))),
    }
}

fn read_row(sheet: &Sheet, roles: &[Role], record: &StringRecord) -> Result<Workload, String> {
    let mut workload = Workload::default();
    let mut footprint = [None; 4];
    for (column, (role, cell)) in roles.iter().zip(record.iter().map(unpadded)).enumerate() {
        let refuse = |expected: &str| {
            format!(
                "{} in column {} is not {expected}",
                quoted(cell),
                quoted(&sheet.csv.header[column])
            )
        };
        match role {
            _ if cell.is_empty() => {}
            Role::Ignored => {}
            Role::Name => workload.name = cell.to_owned(),
            Role::Family => workload.family = cell.to_owned(),
            Role::Keyword(name) => workload.set_param(name, identifier(cell)),
            Role::Param { name, is_numeric: false } => workload.set_param(name, cell),
            Role::Param { name, is_numeric: true } => {
                if let Some(value) = sheet.number_in(record, column)? {
                    workload.set_param(name, value);
                }
            }
            Role::Footprint(index) => match sheet.number_in(record, column)? {
                Some(size) if size.fract() != 0.0 || !(0.0..1e15).contains(&size) => {
                    return Err(refuse("a whole number of lines or pages"));
                }
                size => footprint[*index] = size.map(|size| size as u64),
            },
            Role::Behaviour(behaviour) => match sheet.number_in(record, column)? {
                Some(count) if !(0.0..=limits::LARGEST_COUNT).contains(&count) => {
                    return Err(refuse("a count from 0 to 2^64; leave the cell empty if unknown"));
                }
                count => workload.known.extend(count.map(|count| (behaviour.clone(), count))),
            },
        }
    }
    if workload.name.is_empty() {
        return Err("the row names no workload".to_owned());
    }
    limits::check_name(&workload.name)?;
    require_utf8(&workload.family)?;
    workload.footprint = Footprint::from_values(footprint);
    Ok(workload)
}
