//! The run folder on disk.

mod aside;
mod atomic;
mod batch_file;
mod cells;
mod identity;
mod layout;
mod lock;
mod losses;
mod merge;
mod output;
mod reader;
mod resume;
mod staging;
mod status_file;
mod stored;
mod workloads_file;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

pub use aside::numbered_paths;
pub(crate) use aside::set_aside_damaged;
pub(crate) use atomic::write_atomically;
pub use batch_file::BatchFile;
pub(crate) use cells::to_csv;
pub use merge::{Merged, Versions};
pub use output::{OutputFile, OutputFolder};
pub use reader::Dataset;
pub use staging::Staging;
pub(crate) use stored::TABLE_BYTES;
pub use stored::{checksum, checksum_of_file, read_stored};
pub use writer::DatasetWriter;

use crate::Error;
use layout::{DATA, METADATA, REPORT, STAGE, STUMP, entry_names};

/// A folder with one dataset for each PMU under `data/`, and their report under `report/`.
#[derive(Clone, Debug)]
pub struct RunFolder {
    root: PathBuf,
}

impl RunFolder {
    /// Opens a folder that holds at least one dataset.
    pub fn open(root: &Path) -> Result<Self, Error> {
        fs::read_dir(root).map_err(Error::io("open", root))?;
        let folder = Self { root: root.to_owned() };
        // Passing over such a dataset would show the others as the whole run.
        for pmu in entry_names(&root.join(DATA))?.iter().filter(|name| !name.starts_with('.')) {
            reader::require_metadata(&root.join(DATA).join(pmu))?;
        }
        if folder.pmus()?.is_empty() {
            return Err(Error::NotARunFolder(folder.root));
        }
        Ok(folder)
    }

    /// Creates a folder for writing, or accepts one that is empty or already a run folder.
    pub fn create(root: &Path) -> Result<Self, Error> {
        let folder = Self::accept(root)?;
        fs::create_dir_all(root.join(DATA)).map_err(Error::io("create", root))?;
        Ok(folder)
    }

    fn accept(root: &Path) -> Result<Self, Error> {
        if root.exists() && !root.is_dir() {
            return Err(Error::io("write in", root)(std::io::ErrorKind::NotADirectory.into()));
        }
        let folder = Self { root: root.to_owned() };
        if folder.pmus()?.is_empty()
            && let Some(entry) = folder.foreign_entry()?
        {
            return Err(Error::Foreign { path: folder.root, entry });
        }
        Ok(folder)
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Where its report belongs.
    pub fn report_path(&self) -> PathBuf {
        self.root.join(REPORT)
    }

    /// The names of its datasets, sorted.
    pub fn pmus(&self) -> Result<Vec<String>, Error> {
        let data = self.root.join(DATA);
        let mut names = entry_names(&data)?;
        names.retain(|name| data.join(name).join(METADATA).exists());
        Ok(names)
    }

    /// Opens one PMU's dataset.
    pub fn dataset(&self, pmu: &str) -> Result<Dataset, Error> {
        Dataset::open(self.dataset_path(pmu)?)
    }

    /// Opens every dataset, in order of name.
    pub fn datasets(&self) -> Result<Vec<Dataset>, Error> {
        self.pmus()?.iter().map(|pmu| self.dataset(pmu)).collect()
    }

    fn dataset_path(&self, pmu: &str) -> Result<PathBuf, Error> {
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
        if pmu.is_empty() || pmu.starts_with('.') || !pmu.chars().all(allowed) {
            return Err(Error::BadPmuName(pmu.to_owned()));
        }
        Ok(self.root.join(DATA).join(pmu))
    }

    /// Something that even a run killed before its first `dataset.json` would not have left.
    fn foreign_entry(&self) -> Result<Option<String>, Error> {
        let data = self.root.join(DATA);
        let is_ours = |name: &String| {
            let is_stump = name.contains(STUMP) && self.root.join(name).join(METADATA).exists();
            ["lost+found", STAGE].contains(&name.as_str())
                || (name == DATA && data.is_dir())
                || is_stump
        };
        if let Some(name) = entry_names(&self.root)?.into_iter().find(|name| !is_ours(name)) {
            return Ok(Some(name));
        }
        for pmu in entry_names(&data)? {
            let path = data.join(&pmu);
            if !path.is_dir() || entry_names(&path)?.iter().any(|name| !name.starts_with('.')) {
                return Ok(Some(format!("{DATA}/{pmu}")));
            }
        }
        Ok(None)
    }
}
