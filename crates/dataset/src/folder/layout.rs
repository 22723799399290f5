//! The names of what a run folder holds.

use std::fs;
use std::path::Path;

use crate::Error;

pub(super) const DATA: &str = "data";
pub(super) const REPORT: &str = "report";
pub(super) const METADATA: &str = "dataset.json";
pub(super) const WORKLOADS: &str = "workloads.csv";
pub(super) const STATUS: &str = "status.csv";
pub(super) const COUNTS: &str = "counts";
pub(super) const TIMES: &str = "times";
/// Inside the run folder, so that renaming stays on one file system.
pub(super) const STAGE: &str = ".staging";
/// Follows the name of a dataset that was moved aside.
pub(super) const STUMP: &str = ".incomplete";

/// The sorted names in a folder; none if there is no such folder.
pub(super) fn entry_names(folder: &Path) -> Result<Vec<String>, Error> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut names = fs::read_dir(folder)
        .and_then(|entries| {
            entries
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect::<Result<Vec<_>, _>>()
        })
        .map_err(Error::io("list", folder))?;
    names.sort();
    Ok(names)
}

pub(super) fn remove_file(path: &Path) -> Result<(), Error> {
    fs::remove_file(path).map_err(Error::io("remove", path))
}
