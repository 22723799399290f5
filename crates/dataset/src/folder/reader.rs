use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{
    BatchFile, COUNTS, METADATA, STATUS, WORKLOADS, batch_file, entry_names, status_file,
    workloads_file,
};
use crate::metadata::FORMAT;
use crate::{Error, EventId, EventStatus, Metadata, Workload};

/// One PMU's measurements, opened for reading. The counts stay on disk.
#[derive(Clone, Debug)]
pub struct Dataset {
    path: PathBuf,
    /// The contents of `dataset.json`. It is also partial if `status.csv` has lost rows.
    pub metadata: Metadata,
    /// The rows of `workloads.csv`.
    pub workloads: Vec<Workload>,
    /// After a crash, an event may be in a counts file without being here yet.
    pub statuses: BTreeMap<EventId, EventStatus>,
}

impl Dataset {
    pub(super) fn open(path: PathBuf) -> Result<Self, Error> {
        let mut metadata = read_metadata(&path)?;
        let workloads = decode_if_present(&path.join(WORKLOADS), workloads_file::decode)?;
        let statuses = decode_if_present(&path.join(STATUS), status_file::decode)?;
        metadata.partial |= statuses.len() < metadata.events;
        Ok(Self { path, metadata, workloads, statuses })
    }

    /// The folder `data/<pmu>`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its counts files, in order of name.
    pub fn batches(&self) -> Result<Vec<BatchFile>, Error> {
        batches(&self.path)
    }
}

pub(super) fn batches(dataset: &Path) -> Result<Vec<BatchFile>, Error> {
    let names = entry_names(&dataset.join(COUNTS))?;
    Ok(names
        .iter()
        .filter(|name| name.ends_with(batch_file::EXTENSION) && !name.starts_with('.'))
        .map(|name| BatchFile::new(dataset, name))
        .collect())
}

/// A run that was killed right after writing `dataset.json` has no other file yet.
pub(super) fn decode_if_present<T: Default, E: ToString>(
    path: &Path,
    decode: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, Error> {
    if !path.exists() {
        return Ok(T::default());
    }
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    decode(&bytes).map_err(|cause| Error::damaged(path, cause))
}

/// Callers build paths from the PMU's name and tell datasets apart by it, so it must be the folder's.
pub(super) fn read_metadata(dataset: &Path) -> Result<Metadata, Error> {
    let path = dataset.join(METADATA);
    let metadata = decode_metadata(&path)?;
    if dataset.file_name().is_none_or(|folder| *folder != *metadata.pmu) {
        return Err(Error::Misnamed { path, pmu: metadata.pmu });
    }
    Ok(metadata)
}

fn decode_metadata(path: &Path) -> Result<Metadata, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let json: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|cause| Error::damaged(path, cause))?;
    // The version comes first, because a newer format may change any other field.
    match json.get("format").and_then(serde_json::Value::as_u64) {
        None | Some(0) => Err(Error::damaged(path, "it states no format version")),
        Some(found) if found > u64::from(FORMAT) => {
            Err(Error::NewerFormat { path: path.to_owned(), found })
        }
        Some(_) => serde_json::from_value(json).map_err(|cause| Error::damaged(path, cause)),
    }
}
