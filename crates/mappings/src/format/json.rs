//! What the JSON formats share: their files, and their loosely typed fields.

use std::path::{Path, PathBuf};

use pmuscope_pmu::syntax::parse_number;
use pmuscope_text::InputError;
use serde_json::{Map, Value};

use super::files::{list, read_text};

/// One event's fields.
pub(super) type Object = Map<String, Value>;

pub(super) fn has_extension(file: &Path) -> bool {
    file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
}

pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut files = list(folder)?;
    files.retain(|file| has_extension(file));
    Ok(files)
}

pub(super) fn load(path: &Path) -> Result<Value, InputError> {
    parse(path, &read_text(path)?)
}

/// Objects with no list of events are schemas and descriptions of metric groups.
pub(super) fn items(json: &Value) -> impl Iterator<Item = &Value> {
    json.get("events").or(json.get("Events")).unwrap_or(json).as_array().into_iter().flatten()
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Value, InputError> {
    serde_json::from_str(text).map_err(|cause| InputError::file(path, format!("bad JSON: {cause}")))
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
