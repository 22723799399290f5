//! Keeps each workload's counts as they arrive, because a whole pass is too long a batch to lose.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use pmuscope_dataset::{read_stored, without_last_words};
use serde::{Deserialize, Serialize};

use pmuscope_campaign::Error;

/// Room for the most repeats of every workload.
const MOST_BYTES: u64 = 256 << 20;

/// What became of one workload in one pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Outcome {
    /// For each repeat, a count for each of the pass's counters.
    Counted(Vec<Vec<i64>>),
    Failed(String),
}

/// A hidden file with one checksummed line for each workload. A bad line is measured again.
pub(super) struct Journal {
    path: PathBuf,
    /// Part of every checksum, so that lines from a run with other settings do not count.
    settings: String,
    file: File,
    outcomes: BTreeMap<String, Outcome>,
}

impl Journal {
    pub(crate) fn open(path: PathBuf, settings: String) -> Result<Self, Error> {
        let stored = if path.exists() { read_stored(&path, MOST_BYTES)? } else { Vec::new() };
        let read_line = |line: &str| {
            let (stated, json) = line.split_once(' ')?;
            (stated == checksum(&settings, json)).then(|| serde_json::from_str(json).ok())?
        };
        let outcomes = String::from_utf8_lossy(&stored).lines().filter_map(read_line).collect();
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(Error::io(format!("write {}", path.display())))?;
        Ok(Self { path, settings, file, outcomes })
    }

    pub(crate) fn outcomes(&self) -> &BTreeMap<String, Outcome> {
        &self.outcomes
    }

    pub(crate) fn add(&mut self, workload: &str, outcome: Outcome) -> Result<(), Error> {
        let stored = match &outcome {
            Outcome::Failed(cause) => &Outcome::Failed(without_last_words(cause)),
            counted => counted,
        };
        let json = serde_json::to_string(&(workload, stored)).map_err(Error::failed)?;
        // The line break comes first, to end a line that a crash left unfinished.
        let line = format!("\n{} {json}", checksum(&self.settings, &json));
        let written = self.file.write_all(line.as_bytes());
        written.map_err(Error::io(format!("write {}", self.path.display())))?;
        self.outcomes.insert(workload.to_owned(), outcome);
        Ok(())
    }
}

fn checksum(settings: &str, json: &str) -> String {
    let mut checksum = flate2::Crc::new();
    checksum.update(settings.as_bytes());
    checksum.update(json.as_bytes());
    format!("{:08x}", checksum.sum())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_whole_lines_of_the_same_settings_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let open = |settings: &str| Journal::open(path.clone(), settings.to_owned()).unwrap();
        let mut journal = open("seed 1");
        for (workload, count) in [("sound", 111), ("altered", 222), ("torn", 333)] {
            journal.add(workload, Outcome::Counted(vec![vec![count]])).unwrap();
        }
        let text = fs::read_to_string(&path).unwrap().replace("[222]", "[223]");
        fs::write(&path, &text[..text.len() - 2]).unwrap();

        open("seed 1").add("later", Outcome::Failed("hung".to_owned())).unwrap();
        assert!(open("seed 1").outcomes().keys().eq(["later", "sound"]));
        assert!(open("seed 2").outcomes().is_empty());
    }
}
