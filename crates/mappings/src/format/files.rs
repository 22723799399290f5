//! The files and folders that hold tables.

use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_text::InputError;

/// The largest table that Linux ships is about 1 MiB.
pub(super) const MAX_BYTES: u64 = 64 << 20;

pub(super) fn read_text(path: &Path) -> Result<String, InputError> {
    pmuscope_text::read_text(path, MAX_BYTES)
}

/// The visible files of a folder, sorted.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(InputError::read(folder))? {
        let entry = entry.map_err(InputError::read(folder))?;
        if entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
