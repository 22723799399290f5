//! Moves files out of the way, where others would delete them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// `path`, then `path-2`, `path-3` and so on.
pub fn numbered_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = |number: u64| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!("-{number}"));
        PathBuf::from(name)
    };
    std::iter::once(path.to_owned()).chain((2..).map(numbered))
}

/// Whether anything has this name, even a link that leads nowhere.
pub(super) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The first of the [`numbered_paths`] that nothing has.
pub(super) fn unused_path(path: &Path) -> PathBuf {
    numbered_paths(path).find(|path| !is_taken(path)).expect("the numbers do not end")
}

/// Moves a file or folder to `to`, or to a numbered twin of it. Returns where it went.
pub(super) fn set_aside(path: &Path, to: &Path) -> Result<PathBuf, Error> {
    let to = unused_path(to);
    fs::rename(path, &to).map_err(Error::io("move", path))?;
    Ok(to)
}

/// Gives a file of a dataset an ending that no reader looks for. It may hold someone's edits.
pub(crate) fn set_aside_damaged(path: &Path) -> Result<PathBuf, Error> {
    set_aside(path, &path.with_added_extension("damaged"))
}
