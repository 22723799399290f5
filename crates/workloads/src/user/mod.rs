//! Workloads that the user brings, as shared objects.

mod hook;
mod statement;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use pmuscope_dataset::{Workload, checksum_of_file};
use serde::{Deserialize, Serialize};

pub use hook::Hook;
pub use statement::Statement;

pub(crate) const FAMILY: &str = "user";

/// One `--workload`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserWorkload {
    /// What follows `user-` in its name.
    pub variant: String,
    /// Absolute, and therefore never stored.
    pub path: OsString,
    /// Of the file, when the run began.
    pub checksum: String,
    /// What it says of itself.
    pub statement: Statement,
    /// How it crashed or hung when it was tried out. It is then not run again.
    pub fault: Option<String>,
}

impl UserWorkload {
    /// Reads the file, and does not load it.
    pub fn new(path: &Path) -> io::Result<Self> {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = file_name.rsplit_once(".so").map_or(&*file_name, |(stem, _)| stem);
        Ok(Self {
            variant: stem.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-"),
            checksum: checksum_of_file(path)?,
            // Without a folder in its name, the loader would search the system's libraries for it.
            path: std::path::absolute(path)?.into(),
            statement: Statement::default(),
            fault: None,
        })
    }

    /// Its name in the catalogue.
    pub fn name(&self) -> String {
        format!("{FAMILY}-{}", self.variant)
    }

    /// Whether the workload of this name is a user's.
    pub fn is_named(name: &str) -> bool {
        name.split_once('-').is_some_and(|(family, _)| family == FAMILY)
    }

    /// Its row of `workloads.csv`.
    pub(crate) fn row(&self) -> Workload {
        let Statement { each_iteration, iterations } = &self.statement;
        let mut row = Workload::by_user(self.name());
        for (behaviour, count) in each_iteration {
            row.set_count(behaviour.name(), count * *iterations as f64);
        }
        row
    }

    /// Loads it into this process and calls its `setup()`, or says why it cannot run.
    pub(crate) fn load(&self) -> Result<Hook, String> {
        if let Some(fault) = &self.fault {
            return Err(format!("it {fault}"));
        }
        let path = Path::new(&self.path);
        if !checksum_of_file(path).is_ok_and(|checksum| checksum == self.checksum) {
            return Err("its file was changed or removed during the run".to_owned());
        }
        Hook::open(path).inspect(Hook::setup)
    }
}
