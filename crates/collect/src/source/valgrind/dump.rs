//! The files that callgrind writes when it is asked to dump.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Error;

const STEM: &str = "dump";

/// The count of each of callgrind's events.
pub(crate) type Totals = BTreeMap<String, u64>;

/// A temporary folder that one callgrind process at a time dumps into.
pub(crate) struct DumpFolder(TempDir);

impl DumpFolder {
    pub(crate) fn new() -> Result<Self, Error> {
        let action = format!("create a folder in {} (set TMPDIR)", std::env::temp_dir().display());
        TempDir::with_prefix("pmuscope-").map(Self).map_err(Error::io(action))
    }

    /// The argument that sends callgrind's dumps here.
    pub(crate) fn argument(&self) -> OsString {
        let path = self.0.path().join(STEM).display().to_string();
        format!("--callgrind-out-file={}", path.replace('%', "%%")).into()
    }

    /// Reads and removes the dumps that were asked for so far, oldest first.
    pub(crate) fn take(&self) -> Result<Vec<Totals>, Error> {
        let read = |path: PathBuf| {
            let text = fs::read(&path).and_then(|text| fs::remove_file(&path).map(|()| text));
            let text = text.map_err(Error::io(format!("read {}", path.display())))?;
            parse(&String::from_utf8_lossy(&text)).map_err(|cause| {
                Error::failed(format!("callgrind's {} {cause}; is that disk full?", path.display()))
            })
        };
        self.numbered_files()?.into_values().map(read).collect()
    }

    /// Removes what a process that failed has left.
    pub(crate) fn clear(&self) -> Result<(), Error> {
        self.numbered_files()?
            .values()
            .try_for_each(fs::remove_file)
            .map_err(Error::io("remove a dump"))
    }

    fn numbered_files(&self) -> Result<BTreeMap<u64, PathBuf>, Error> {
        let folder = self.0.path();
        let entries =
            fs::read_dir(folder).map_err(Error::io(format!("list {}", folder.display())))?;
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths
            .filter_map(|path| Some((path.extension()?.to_str()?.parse().ok()?, path)))
            .collect())
    }
}

fn parse(text: &str) -> Result<Totals, &'static str> {
    let whole_lines = || text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let names = whole_lines().find_map(|line| line.strip_prefix("events:"));
    let totals = whole_lines().rev().find_map(|line| line.strip_prefix("totals:"));
    let (names, totals) = names.zip(totals).ok_or("is cut short")?;
    // Trailing zeros are left off.
    let totals = totals.split_whitespace().chain(std::iter::repeat("0"));
    names
        .split_whitespace()
        .zip(totals)
        .map(|(name, total)| Ok((name.to_owned(), total.parse().map_err(|_| "has a bad total")?)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str =
        "version: 1\npositions: line\nevents: Ir Dr Dw Bc\nsummary: 9 4\n\ntotals: 90 41\n";

    #[test]
    fn totals_that_are_left_off_are_zero() {
        let totals = parse(DUMP).unwrap();
        assert_eq!(["Ir", "Dr", "Dw", "Bc"].map(|name| totals[name]), [90, 41, 0, 0]);
    }

    #[test]
    fn a_dump_that_is_cut_anywhere_is_refused() {
        for length in 0..DUMP.len() {
            assert!(parse(&DUMP[..length]).is_err(), "{length}");
        }
    }
}
