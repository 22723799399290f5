use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::layout::{COUNTS, METADATA, STATUS, WORKLOADS, entry_names};
use super::stored::{METADATA_BYTES, TABLE_BYTES, checksum, read_stored};
use super::{BatchFile, batch_file, identity, losses, status_file, workloads_file};
use crate::metadata::FORMAT;
use crate::migration::migrate;
use crate::{Error, EventId, EventStatus, Metadata, Workload};

/// One PMU's measurements, opened for reading. The counts stay on disk.
#[derive(Clone, Debug)]
pub struct Dataset {
    path: PathBuf,
    /// The contents of `dataset.json`. It is also partial if counts, times or statuses are lost.
    pub metadata: Metadata,
    /// The rows of `workloads.csv`.
    pub workloads: Vec<Workload>,
    /// After a crash, an event may be in a counts file without being here yet.
    pub statuses: BTreeMap<EventId, EventStatus>,
}

impl Dataset {
    pub(super) fn open(path: PathBuf) -> Result<Self, Error> {
        let mut metadata = read_metadata(&path)?;
        let statuses = decode_if_present(&path.join(STATUS), status_file::decode)?;
        let workloads = read_workloads(&path, &metadata)?;
        metadata.losses = losses::find(&metadata, &statuses, &batches(&path, &metadata)?);
        metadata.partial |= !metadata.losses.is_empty();
        Ok(Self { path, metadata, workloads, statuses })
    }

    /// Tells this experiment from others. It stays the same when a run is resumed or copied.
    pub fn experiment(&self) -> Result<String, Error> {
        let Metadata { machine, settings, timing, .. } = &self.metadata;
        let mut traits = serde_json::json!([machine, settings, timing.started]).to_string();
        // An import has no time of its own.
        if timing.started.is_empty() {
            for file in self.batches()? {
                traits += &checksum(&read_stored(file.path(), TABLE_BYTES)?);
            }
        }
        Ok(checksum(traits.as_bytes()))
    }

    /// The folder `data/<pmu>`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its counts files, in order of name.
    pub fn batches(&self) -> Result<Vec<BatchFile>, Error> {
        batches(&self.path, &self.metadata)
    }
}

pub(super) fn batches(dataset: &Path, metadata: &Metadata) -> Result<Vec<BatchFile>, Error> {
    Ok(batch_names(dataset)?.iter().map(|name| BatchFile::new(dataset, name, metadata)).collect())
}

fn batch_names(dataset: &Path) -> Result<Vec<String>, Error> {
    let mut names = entry_names(&dataset.join(COUNTS))?;
    names.retain(|name| name.ends_with(batch_file::EXTENSION) && !name.starts_with('.'));
    Ok(names)
}

/// Fails if the folder has counts but no `dataset.json`.
pub(super) fn require_metadata(dataset: &Path) -> Result<(), Error> {
    let path = dataset.join(METADATA);
    if path.exists() || batch_names(dataset)?.is_empty() {
        return Ok(());
    }
    let cause = "it is missing, so nothing says how the counts beside it were measured";
    Err(Error::damaged(&path, cause))
}

fn read_workloads(dataset: &Path, metadata: &Metadata) -> Result<Vec<Workload>, Error> {
    let path = dataset.join(WORKLOADS);
    if !path.exists() && (metadata.events > 0 || !batch_names(dataset)?.is_empty()) {
        return Err(Error::damaged(&path, "it is missing; copy the folder again"));
    }
    decode_if_present(&path, |table| match identity::is_catalogue_of(metadata, table) {
        true => workloads_file::decode(table),
        false => Err("it does not match its checksum in dataset.json. Copy the folder again, or \
                      bring an edited table in with `pmuscope import table`"
            .to_owned()),
    })
}

/// A run that was killed right after writing `dataset.json` has no other file yet.
pub(super) fn decode_if_present<T: Default, E: ToString>(
    path: &Path,
    decode: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, Error> {
    if !path.exists() {
        return Ok(T::default());
    }
    decode(&read_stored(path, TABLE_BYTES)?).map_err(|cause| Error::damaged(path, cause))
}

/// Callers build paths from the PMU's name and tell datasets apart by it, so it must be the folder's.
pub(super) fn read_metadata(dataset: &Path) -> Result<Metadata, Error> {
    let path = dataset.join(METADATA);
    let metadata = decode_metadata(&path)?;
    if dataset.file_name().is_none_or(|folder| *folder != *metadata.pmu) {
        return Err(Error::Misnamed { path, pmu: metadata.pmu });
    }
    Ok(migrate(metadata).without_private_text())
}

fn decode_metadata(path: &Path) -> Result<Metadata, Error> {
    let bytes = read_stored(path, METADATA_BYTES)?;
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
