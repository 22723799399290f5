//! The formats that tables are published in. Each is told by its contents.

mod arm;
pub(crate) mod csv;
mod json;
mod kpep;
pub(crate) mod mapfile;
pub(crate) mod pmu_events;
mod sysfs;

use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_dataset::read_at_most;

use crate::cpu::Architecture;
use crate::{Entry, Error};

/// The largest table that Linux ships is about 1 MiB.
const MAX_BYTES: u64 = 64 << 20;

/// `architecture` is that of the run's CPU, where it is known.
pub(crate) fn read(path: &Path, architecture: Option<Architecture>) -> Result<Vec<Entry>, Error> {
    let entries = if path.is_dir() {
        read_folder(path, architecture)?
    } else {
        read_file(path, architecture)?
    };
    if entries.is_empty() {
        return Err(Error::malformed(path, "it lists no core events"));
    }
    Ok(entries)
}

fn read_folder(folder: &Path, architecture: Option<Architecture>) -> Result<Vec<Entry>, Error> {
    if let Some(events) = sysfs::events_folder(folder) {
        return sysfs::read(&events, architecture);
    }
    let files = json::files_in(folder)?;
    if files.is_empty() || mapfile::is_index(folder) {
        let cause = "it holds no table of its own; name one CPU's folder of JSON files, \
                     a PMU's folder in sysfs, or a file";
        return Err(Error::malformed(folder, cause));
    }
    json::read_folder(folder, &files, architecture)
}

fn read_file(path: &Path, architecture: Option<Architecture>) -> Result<Vec<Entry>, Error> {
    let bytes = read_bytes(path)?;
    let malformed = |cause| Error::malformed(path, cause);
    if bytes.starts_with(b"bplist") {
        return kpep::parse(&bytes).map_err(malformed);
    }
    let text = decode(&bytes).map_err(malformed)?;
    match text.trim_start().chars().next() {
        Some('<') => kpep::parse(text.trim_start().as_bytes()).map_err(malformed),
        Some('[' | '{') => json::read_text(path, &text, architecture),
        _ if json::has_extension(path) => json::read_text(path, &text, architecture),
        _ => csv::parse(&text, architecture).map_err(malformed),
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    read_at_most(path, MAX_BYTES).map_err(Error::io(path))
}

fn read_text(path: &Path) -> Result<String, Error> {
    decode(&read_bytes(path)?).map_err(|cause| Error::malformed(path, cause))
}

/// Takes UTF-8, UTF-16 with a byte order mark, or Windows-1252, as spreadsheets save them.
fn decode(bytes: &[u8]) -> Result<String, String> {
    let guess = match std::str::from_utf8(bytes) {
        Ok(_) => encoding_rs::UTF_8,
        Err(_) => encoding_rs::WINDOWS_1252,
    };
    let (text, _, damaged) = guess.decode(bytes);
    if damaged || text.contains('\0') {
        return Err("it is not text; expected JSON, a plist or CSV, uncompressed".to_owned());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The visible files of a folder, sorted.
fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::io(folder))? {
        let entry = entry.map_err(Error::io(folder))?;
        if entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
