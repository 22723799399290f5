//! What the JSON formats share: telling them apart, and reading their loosely typed fields.

use std::path::{Path, PathBuf};

use pmuscope_pmu::syntax::parse_number;
use serde_json::{Map, Value};

use super::pmu_events::Standard;
use super::{arm, list, pmu_events};
use crate::cpu::Architecture;
use crate::{Entry, Error};

/// One event's fields.
pub(super) type Object = Map<String, Value>;

pub(super) fn has_extension(file: &Path) -> bool {
    file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
}

pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = list(folder)?;
    files.retain(|file| has_extension(file));
    Ok(files)
}

pub(super) fn load(path: &Path) -> Result<Value, Error> {
    parse(path, &super::read_text(path)?)
}

pub(super) fn read_text(
    path: &Path,
    text: &str,
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, Error> {
    let json = parse(path, text)?;
    let is_x86 = pmu_events::is_x86(architecture, path, items(&json));
    entries(path, &json, is_x86, &mut Standard::above(path.parent().unwrap_or(path)))
}

/// Linux splits one CPU's events over many lists. A vendor's folder has one object for each CPU.
pub(super) fn read_folder(
    folder: &Path,
    files: &[PathBuf],
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, Error> {
    let contents: Vec<_> = files.iter().map(|file| load(file)).collect::<Result<_, _>>()?;
    let is_x86 = files.first().is_some_and(|file| {
        pmu_events::is_x86(architecture, file, contents.iter().flat_map(items))
    });
    let mut standard = Standard::above(folder);
    let mut all = Vec::new();
    let mut whole_tables = Vec::new();
    for (file, json) in files.iter().zip(&contents) {
        let found = entries(file, json, is_x86, &mut standard)?;
        if json.is_object() && !found.is_empty() {
            whole_tables.push(file.file_name().unwrap_or_default().to_string_lossy());
        }
        all.extend(found);
    }
    if let [first, second, ..] = &whole_tables[..] {
        let cause = format!("it holds tables of several cores ({first}, {second}); name one file");
        return Err(Error::malformed(folder, cause));
    }
    Ok(all)
}

/// Objects with no list of events are schemas and descriptions of metric groups.
pub(super) fn items(json: &Value) -> impl Iterator<Item = &Value> {
    json.get("events").or(json.get("Events")).unwrap_or(json).as_array().into_iter().flatten()
}

fn parse(path: &Path, text: &str) -> Result<Value, Error> {
    serde_json::from_str(text).map_err(|cause| Error::malformed(path, format!("bad JSON: {cause}")))
}

fn entries(
    path: &Path,
    json: &Value,
    is_x86: bool,
    standard: &mut Standard,
) -> Result<Vec<Entry>, Error> {
    let is_arm = json.get("events").is_some();
    let mut entries = Vec::new();
    for (index, item) in items(json).enumerate() {
        let entry = match item.as_object() {
            Some(object) if is_arm => arm::entry(object),
            Some(object) => pmu_events::entry(object, is_x86, standard),
            None => Err("expected an object".to_owned()),
        };
        let name = ["EventName", "ArchStdEvent", "name"].iter().find_map(|key| item[key].as_str());
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        let located = |cause| Error::malformed(path, format!("entry {}{name}: {cause}", index + 1));
        entries.extend(entry.map_err(located)?);
    }
    if let Some(pmu) = core_type(path, json) {
        entries.iter_mut().for_each(|entry| entry.pmu = Some(pmu.to_owned()));
    }
    Ok(entries)
}

/// Intel's files of a hybrid CPU tell their core type only by name: `alderlake_gracemont_core.json`.
fn core_type(path: &Path, json: &Value) -> Option<&'static str> {
    json.get("Events")?;
    match path.file_stem()?.to_str()?.split('_').collect::<Vec<_>>()[..] {
        [_, design, "core", ..] if design.ends_with("cove") => Some("cpu_core"),
        [_, design, "core", ..] if design.ends_with("mont") => Some("cpu_atom"),
        _ => None,
    }
}

pub(super) fn text<'a>(object: &'a Object, key: &str) -> Result<Option<&'a str>, String> {
    match object.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
        Some(other) => Err(format!("{key} is {other}, not text")),
    }
}

/// A field that holds no number, one, or a list such as `"0xB7, 0xBB"`.
pub(super) fn numbers(object: &Object, key: &str) -> Result<Vec<u64>, String> {
    let Some(value) = object.get(key) else { return Ok(Vec::new()) };
    let numbers = match value {
        Value::Null => Some(Vec::new()),
        Value::String(text) if text.trim().is_empty() => Some(Vec::new()),
        Value::String(text) => text.split(',').map(parse_number).collect(),
        other => parse_number(other.to_string().trim_end_matches(".0")).map(|number| vec![number]),
    };
    numbers.ok_or_else(|| format!("{key} is {value}, not a whole number"))
}

pub(super) fn number(object: &Object, key: &str) -> Result<Option<u64>, String> {
    match numbers(object, key)?[..] {
        [] => Ok(None),
        [number] => Ok(Some(number)),
        _ => Err(format!("{key} holds several numbers")),
    }
}
