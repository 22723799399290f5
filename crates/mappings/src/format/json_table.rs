//! A table in JSON files, and telling their formats apart.

use std::path::{Path, PathBuf};

use pmuscope_text::InputError;
use serde_json::Value;

use super::arm;
use super::json::items;
use super::pmu_events::{self, Standard};
use crate::Entry;
use crate::cpu::Architecture;

/// Linux splits one CPU's events over many lists. A vendor's folder has one object for each CPU.
pub(super) fn read(
    folder: &Path,
    files: &[PathBuf],
    contents: &[Value],
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, InputError> {
    let is_x86 = files.first().is_some_and(|file| {
        pmu_events::is_x86(architecture, file, contents.iter().flat_map(items))
    });
    let mut standard = Standard::above(folder);
    let mut all = Vec::new();
    let mut whole_tables = Vec::new();
    for (file, json) in files.iter().zip(contents) {
        let found = entries(file, json, is_x86, &mut standard)?;
        if json.is_object() && !found.is_empty() {
            whole_tables.push(file.file_name().unwrap_or_default().to_string_lossy());
        }
        all.extend(found);
    }
    if let [first, second, ..] = &whole_tables[..] {
        let cause = format!("it holds tables of several cores ({first}, {second}); name one file");
        return Err(InputError::file(folder, cause));
    }
    Ok(all)
}

fn entries(
    path: &Path,
    json: &Value,
    is_x86: bool,
    standard: &mut Standard,
) -> Result<Vec<Entry>, InputError> {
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
        let located = |cause| InputError::file(path, format!("entry {}{name}: {cause}", index + 1));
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
