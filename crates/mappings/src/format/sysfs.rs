//! A PMU's `events/` folder in sysfs, or a copy of one.

use std::path::{Path, PathBuf};

use pmuscope_pmu::syntax::Layout;
use pmuscope_text::InputError;

use super::files::{list, read_text};
use crate::Entry;
use crate::cpu::Architecture;

/// Files that describe the event beside them.
const ATTRIBUTES: [&str; 4] = [".scale", ".unit", ".per-pkg", ".snapshot"];

/// The folder of event files, given it or the PMU's own folder.
pub(super) fn events_folder(folder: &Path) -> Option<PathBuf> {
    [folder.join("events"), folder.to_owned()].into_iter().find(|candidate| {
        let files = event_files(candidate).unwrap_or_default();
        files.iter().filter(|file| file.extension().is_none()).any(|file| {
            read_text(file)
                .is_ok_and(|text| text.starts_with("event=") || text.starts_with("config="))
        })
    })
}

pub(super) fn read(
    events: &Path,
    architecture: Option<Architecture>,
) -> Result<Vec<Entry>, InputError> {
    let own = read_layout(&events.join("../format"))?;
    let layout = architecture.filter(|_| own.is_empty()).map_or(own, Architecture::layout);
    let mut entries = Vec::new();
    for file in event_files(events)? {
        let terms = read_text(&file)?;
        // A `?` stands for a value that the user must choose.
        if terms.contains('?') {
            continue;
        }
        let encoding =
            layout.encode_terms(&terms).map_err(|cause| InputError::file(&file, cause))?;
        entries.push(Entry::new(file_name(&file), encoding.into()));
    }
    Ok(entries)
}

fn event_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut files = list(folder)?;
    files.retain(|file| !ATTRIBUTES.iter().any(|end| file_name(file).ends_with(end)));
    Ok(files)
}

fn read_layout(folder: &Path) -> Result<Layout, InputError> {
    let mut fields = Vec::new();
    if folder.is_dir() {
        for file in list(folder)? {
            fields.push((file_name(&file), read_text(&file)?));
        }
    }
    Ok(Layout::new(fields.iter().map(|(name, bits)| (name.as_str(), bits.as_str()))))
}

fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
