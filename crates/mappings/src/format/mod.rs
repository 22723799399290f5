//! The formats that tables are published in. Each is told by its contents.

mod arm;
pub(crate) mod csv;
mod files;
mod json;
mod json_table;
mod kpep;
pub(crate) mod mapfile;
pub(crate) mod perf_list;
pub(crate) mod pmu_events;
mod sysfs;

use std::path::Path;

use pmuscope_text::{InputError, decode, read_bytes, require_utf8};

use crate::Entry;
use crate::cpu::Architecture;

/// `architecture` is that of the run's CPU, where it is known.
pub(crate) fn read(
    path: &Path,
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, InputError> {
    let entries = if path.is_dir() {
        read_folder(path, architecture)?
    } else {
        read_file(path, architecture)?
    };
    if entries.is_empty() {
        return Err(InputError::file(path, "it lists no core events"));
    }
    for name in entries.iter().flat_map(|entry| [entry.name.clone(), entry.event.to_string()]) {
        require_utf8(&name).map_err(|cause| InputError::file(path, cause))?;
    }
    Ok(entries)
}

fn read_folder(
    folder: &Path,
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, InputError> {
    if let Some(events) = sysfs::events_folder(folder) {
        return sysfs::read(&events, architecture);
    }
    let files = json::files_in(folder)?;
    if files.is_empty() || mapfile::is_index(folder) {
        let cause = "it holds no table of its own; name one CPU's folder of JSON files, \
                     a PMU's folder in sysfs, or a file";
        return Err(InputError::file(folder, cause));
    }
    let contents: Vec<_> = files.iter().map(|file| json::load(file)).collect::<Result<_, _>>()?;
    json_table::read(folder, &files, &contents, architecture)
}

fn read_file(path: &Path, architecture: Option<Architecture>) -> Result<Vec<Entry>, InputError> {
    let bytes = read_bytes(path, files::MAX_BYTES)?;
    let malformed = |cause| InputError::file(path, cause);
    if bytes.starts_with(b"bplist") {
        return kpep::parse(&bytes).map_err(malformed);
    }
    let text = decode(&bytes).map_err(|cause| InputError::file(path, cause))?;
    let start = text.trim_start();
    if text.contains('\0') {
        Err(malformed("it is not text; expected JSON, a plist or CSV".to_owned()))
    } else if start.starts_with('<') {
        kpep::parse(start.as_bytes()).map_err(malformed)
    } else if start.starts_with(['[', '{']) || json::has_extension(path) {
        let (folder, json) = (path.parent().unwrap_or(path), json::parse(path, &text)?);
        if perf_list::is_json(&json) {
            return Ok(perf_list::from_json(&json, architecture));
        }
        json_table::read(folder, &[path.to_owned()], &[json], architecture)
    } else {
        let listed = perf_list::from_details(&text, architecture);
        if !listed.is_empty() {
            return Ok(listed);
        }
        if text.contains("[Software event]") {
            return Err(InputError::file(path, perf_list::NO_ENCODINGS));
        }
        csv::parse(path, &text, architecture)
    }
}
