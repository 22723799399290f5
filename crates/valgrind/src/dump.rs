//! The files that callgrind writes when it is asked to dump.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use pmuscope_campaign::Error;

const STEM: &str = "dump";

/// The count of each of callgrind's events.
pub type Totals = BTreeMap<String, u64>;

/// A temporary folder that one callgrind process at a time dumps into.
pub struct DumpFolder(TempDir);

impl DumpFolder {
    pub fn new() -> Result<Self, Error> {
        let action = format!("create a folder in {} (set TMPDIR)", std::env::temp_dir().display());
        TempDir::with_prefix("pmuscope-").map(Self).map_err(Error::io(action))
    }

    /// The argument that sends callgrind's dumps here.
    pub fn argument(&self) -> OsString {
        let path = self.0.path().join(STEM).display().to_string();
        format!("--callgrind-out-file={}", path.replace('%', "%%")).into()
    }

    /// Reads and removes the dumps that were asked for so far, oldest first.
    pub fn take(&self) -> Result<Vec<Totals>, Error> {
        let read = |path: PathBuf| {
            let text = fs::read(&path).and_then(|text| fs::remove_file(&path).map(|()| text));
            let text = text.map_err(Error::io(format!("read {}", path.display())))?;
            parse(&String::from_utf8_lossy(&text)).map_err(|cause| {
                Error::failed(format!("callgrind's {} {cause}; is that disk full?", path.display()))
            })
        };
        self.numbered_files()?.into_iter().map(|(_, path)| read(path)).collect()
    }

    /// The same, added up.
    pub fn take_sum(&self) -> Result<Totals, Error> {
        let mut sum = Totals::new();
        for (counter, count) in self.take()?.into_iter().flatten() {
            *sum.entry(counter).or_default() += count;
        }
        Ok(sum)
    }

    /// Removes what a process that failed has left.
    pub fn clear(&self) -> Result<(), Error> {
        self.numbered_files()?
            .into_iter()
            .try_for_each(|(_, path)| fs::remove_file(path))
            .map_err(Error::io("remove a dump"))
    }

    /// The dumps of different processes may share a number.
    fn numbered_files(&self) -> Result<BTreeSet<(u64, PathBuf)>, Error> {
        let folder = self.0.path();
        let entries =
            fs::read_dir(folder).map_err(Error::io(format!("list {}", folder.display())))?;
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths
            .filter_map(|path| Some((path.extension()?.to_str()?.parse().ok()?, path)))
            .collect())
    }
}

/// The counts are those of `summary:`, a running counter. `totals:` adds up blocks of code, and on
/// AArch64 it can drop or double the block that asked for the dump; it only marks the file's end.
fn parse(text: &str) -> Result<Totals, &'static str> {
    let field = |name| {
        let mut whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.find_map(|line| line.strip_prefix(name)).ok_or("is cut short")
    };
    let (names, counts, _) = (field("events:")?, field("summary:")?, field("totals:")?);
    // Trailing zeros are left off.
    let counts = counts.split_whitespace().chain(std::iter::repeat("0"));
    names
        .split_whitespace()
        .zip(counts)
        .map(|(name, count)| Ok((name.to_owned(), count.parse().map_err(|_| "has a bad count")?)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str =
        "version: 1\npositions: line\nevents: Ir Dr Dw Bc\nsummary: 90 41\n\ntotals: 99 45\n";

    #[test]
    fn counts_come_from_the_summary_and_those_left_off_are_zero() {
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
