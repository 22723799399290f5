//! Adds finished datasets to a run folder, whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::aside::set_aside;
use super::atomic::rename_durably;
use super::layout::{DATA, METADATA, STAGE, STUMP, entry_names};
use super::lock::{Lock, wait_for_turn};
use super::stored::{TABLE_BYTES, holds, read_stored};
use super::{Dataset, RunFolder, identity};
use crate::{Error, Metadata, Source};

/// A hidden run folder to write datasets into. It vanishes unless it is committed.
#[derive(Debug)]
pub struct Staging {
    target: RunFolder,
    stage: RunFolder,
    is_target_new: bool,
    _turn: Option<File>,
}

impl Staging {
    /// Begins to add to `out`, which must be absent, empty or a run folder.
    pub fn begin(out: &Path) -> Result<Self, Error> {
        let is_target_new = !out.exists();
        let target = RunFolder::accept(out)?;
        fs::create_dir_all(out).map_err(Error::io("create", out))?;
        let turn = wait_for_turn(out);
        let stage = RunFolder { root: out.join(STAGE) };
        // What a killed process left.
        let _ = fs::remove_dir_all(&stage.root);
        fs::create_dir(&stage.root).map_err(Error::io("write in", out))?;
        Ok(Self { target, stage, is_target_new, _turn: turn })
    }

    /// Where to write the datasets.
    pub fn folder(&self) -> &RunFolder {
        &self.stage
    }

    /// Moves the datasets into place. One that is there already, with the same contents, is no
    /// obstacle, and neither is an incomplete import of the same workloads. That is moved aside;
    /// where each such one went is returned, by name.
    pub fn commit(self) -> Result<BTreeMap<String, PathBuf>, Error> {
        let data = self.target.root.join(DATA);
        // Into a new folder, all datasets go in one step.
        if rename_durably(&self.stage.root.join(DATA), &data).is_ok() {
            return Ok(BTreeMap::new());
        }
        let mut moves = Vec::new();
        for new in self.stage.datasets()? {
            let pmu = new.metadata.pmu.clone();
            let place = data.join(&pmu);
            if place.join(METADATA).exists() {
                match self.target.dataset(&pmu) {
                    Ok(old) if is_same(&old, &new)? => continue,
                    Ok(old) if is_stump(&old.metadata, &new.metadata) => {}
                    _ => return Err(Error::Exists { path: self.target.root.clone(), pmu }),
                }
            }
            let lock = place.exists().then(|| Lock::take(&place)).transpose()?;
            moves.push((new, place, lock));
        }
        let mut moved_aside = BTreeMap::new();
        for (new, place, _lock) in moves {
            if entry_names(&place)?.iter().any(|name| !name.starts_with('.')) {
                let aside = self.target.root.join(format!("{}{STUMP}", new.metadata.pmu));
                moved_aside.insert(new.metadata.pmu.clone(), set_aside(&place, &aside)?);
            } else if place.exists() {
                fs::remove_dir_all(&place).map_err(Error::io("remove", &place))?;
            }
            rename_durably(new.path(), &place).map_err(Error::io("write", &place))?;
        }
        Ok(moved_aside)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.stage.root);
        if self.is_target_new {
            // This succeeds only if nothing was committed.
            let _ = fs::remove_dir(&self.target.root);
        }
    }
}

fn is_stump(old: &Metadata, new: &Metadata) -> bool {
    old.source == Source::Import && old.partial && identity::difference(old, new, &[]).is_none()
}

/// The commands may differ, as the same files can be named in several ways.
fn is_same(old: &Dataset, new: &Dataset) -> Result<bool, Error> {
    let (old_files, new_files) = (old.batches()?, new.batches()?);
    let mut is_same = !old.metadata.partial
        && identity::difference(&old.metadata, &new.metadata, &[]).is_none()
        && old.statuses == new.statuses
        && old_files.len() == new_files.len();
    for (old, new) in old_files.iter().zip(&new_files) {
        is_same = is_same && holds(old.path(), &read_stored(new.path(), TABLE_BYTES)?);
    }
    Ok(is_same)
}
