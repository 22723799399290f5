use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{
    BatchFile, METADATA, RunFolder, STATUS, WORKLOADS, batch_file, status_file, workloads_file,
    write_atomically,
};
use crate::{Batch, Error, EventId, EventStatus, Metadata, Status, Workload};

/// The one process that may write a dataset.
#[derive(Debug)]
pub struct DatasetWriter {
    path: PathBuf,
    /// Stored by the next [`Self::save`].
    pub metadata: Metadata,
    statuses: BTreeMap<EventId, EventStatus>,
    next_batch: usize,
    _lock: File,
}

impl DatasetWriter {
    /// Starts the dataset `metadata.pmu`, which must not exist yet.
    pub fn create(
        folder: &RunFolder,
        metadata: Metadata,
        workloads: &[Workload],
    ) -> Result<Self, Error> {
        let path = folder.dataset_path(&metadata.pmu)?;
        let lock = lock(&path)?;
        if path.join(METADATA).exists() {
            return Err(Error::io("create", &path)(io::ErrorKind::AlreadyExists.into()));
        }
        let writer = Self { path, metadata, statuses: BTreeMap::new(), next_batch: 0, _lock: lock };
        writer.write(METADATA, encode_metadata(&writer.metadata))?;
        writer.write(WORKLOADS, workloads_file::encode(workloads))?;
        writer.save()?;
        Ok(writer)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores a batch at once. Its events become `measured`, unless they already have that status.
    pub fn write_batch(&mut self, batch: &Batch) -> Result<(), Error> {
        let name = format!("{:05}{}", self.next_batch, batch_file::EXTENSION);
        BatchFile::new(&self.path, &name).write(batch)?;
        self.next_batch += 1;
        for event in &batch.events {
            if self.statuses.get(event).is_none_or(|known| known.status != Status::Measured) {
                self.set_status(event.clone(), EventStatus::new(Status::Measured, ""));
            }
        }
        Ok(())
    }

    /// Stored by the next [`Self::save`].
    pub fn set_status(&mut self, event: EventId, status: EventStatus) {
        self.statuses.insert(event, status);
    }

    /// Stores the statuses, then the metadata.
    pub fn save(&self) -> Result<(), Error> {
        self.write(STATUS, status_file::encode(&self.statuses))?;
        self.write(METADATA, encode_metadata(&self.metadata))
    }

    fn write(&self, name: &str, contents: io::Result<Vec<u8>>) -> Result<(), Error> {
        let path = self.path.join(name);
        write_atomically(&path, &contents.map_err(Error::io("write", &path))?)
    }
}

fn encode_metadata(metadata: &Metadata) -> io::Result<Vec<u8>> {
    let mut text = serde_json::to_vec_pretty(metadata)?;
    text.push(b'\n');
    Ok(text)
}

/// The lock dies with its process. Linux passes it on to an NFS server if the file is open for writing.
fn lock(dataset: &Path) -> Result<File, Error> {
    fs::create_dir_all(dataset).map_err(Error::io("create", dataset))?;
    let path = dataset.join(".lock");
    let file = File::create(&path).map_err(Error::io("write", &path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Locked(dataset.to_owned())),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", &path)(cause)),
    }
}
