use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::aside::{is_taken, set_aside_damaged};
use super::layout::{METADATA, STATUS, WORKLOADS};
use super::lock::Lock;
use super::stored::holds;
use super::{
    BatchFile, RunFolder, batch_file, identity, reader, resume, status_file, workloads_file,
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
    _lock: Lock,
}

impl DatasetWriter {
    /// Starts the dataset `metadata.pmu`, which must not exist yet.
    pub fn create(
        folder: &RunFolder,
        metadata: Metadata,
        workloads: &[Workload],
    ) -> Result<Self, Error> {
        let (writer, table) = Self::lock(folder, metadata, workloads)?;
        if writer.path.join(METADATA).exists() {
            return Err(Error::io("create", &writer.path)(io::ErrorKind::AlreadyExists.into()));
        }
        writer.start(&table)
    }

    /// Starts the dataset `metadata.pmu`, or carries on with it if it was recorded the same way.
    ///
    /// Damaged files are set aside, their events lose their status, and the dataset becomes partial.
    /// A sentence on each is returned. A finished, sound dataset is left untouched.
    pub fn resume(
        folder: &RunFolder,
        metadata: Metadata,
        workloads: &[Workload],
    ) -> Result<(Self, Vec<String>), Error> {
        let (mut writer, table) = Self::lock(folder, metadata, workloads)?;
        let Some(stored) = stored_metadata(&writer.path, &writer.metadata)? else {
            return Ok((writer.start(&table)?, Vec::new()));
        };
        let changes = identity::tolerated_changes(&stored, &writer.metadata);
        writer.metadata = stored;

        let path = writer.path.join(WORKLOADS);
        if !holds(&path, &table) {
            if is_taken(&path) {
                set_aside_damaged(&path)?;
            }
            write_atomically(&path, &table)?;
        }
        let resume::Stock { statuses, mut repairs } =
            resume::take_stock(&writer.path, &writer.metadata, workloads)?;
        if repairs.is_empty() && statuses.len() < writer.metadata.events {
            let path = writer.path.join(STATUS);
            repairs.push(format!("{} has lost rows; they will be measured again", path.display()));
        }
        writer.statuses = statuses;
        writer.metadata.partial |= !repairs.is_empty();
        if writer.metadata.partial {
            writer.metadata.add_notes(changes);
            writer.save()?;
        } else {
            writer.write(STATUS, status_file::encode(&writer.statuses))?;
        }
        Ok((writer, repairs))
    }

    /// Fails as [`Self::resume`] would on a dataset that was recorded another way, but writes nothing.
    /// Returns the stored metadata, if there is any.
    pub fn check_resumable(
        root: &Path,
        metadata: &Metadata,
        workloads: &[Workload],
    ) -> Result<Option<Metadata>, Error> {
        let folder = RunFolder::accept(root)?;
        let path = folder.dataset_path(&metadata.pmu)?;
        let mut metadata = metadata.clone();
        describe_catalogue(&path, &mut metadata, workloads)?;
        stored_metadata(&path, &metadata)
    }

    fn lock(
        folder: &RunFolder,
        mut metadata: Metadata,
        workloads: &[Workload],
    ) -> Result<(Self, Vec<u8>), Error> {
        let path = folder.dataset_path(&metadata.pmu)?;
        let table = describe_catalogue(&path, &mut metadata, workloads)?;
        let lock = Lock::take(&path)?;
        Ok((Self { path, metadata, statuses: BTreeMap::new(), next_batch: 0, _lock: lock }, table))
    }

    /// `dataset.json` comes first: it marks the folder as ours.
    fn start(self, table: &[u8]) -> Result<Self, Error> {
        reader::require_metadata(&self.path)?;
        self.write(METADATA, self.encode_metadata())?;
        write_atomically(&self.path.join(WORKLOADS), table)?;
        self.save()?;
        Ok(self)
    }

    /// The folder `data/<pmu>`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every event that has a status so far, saved or not.
    pub fn statuses(&self) -> &BTreeMap<EventId, EventStatus> {
        &self.statuses
    }

    pub fn batches(&self) -> Result<Vec<BatchFile>, Error> {
        reader::batches(&self.path, &self.metadata)
    }

    /// Stores a batch at once. Its events become `measured`, unless they already have that status.
    pub fn write_batch(&mut self, batch: &Batch) -> Result<(), Error> {
        // Counts that outlived their caveat in a crash would be trusted.
        if batch
            .events
            .iter()
            .filter_map(|event| self.statuses.get(event))
            .any(|known| known.caveat.is_some())
        {
            self.write(STATUS, status_file::encode(&self.statuses))?;
        }
        let file = loop {
            let name = format!("{:05}{}", self.next_batch, batch_file::EXTENSION);
            let file = BatchFile::new(&self.path, &name, &self.metadata);
            self.next_batch += 1;
            if !file.path().exists() {
                break file;
            }
        };
        file.write(batch)?;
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
        self.write(METADATA, self.encode_metadata())
    }

    /// Leaves a file alone if it would not change.
    fn write(&self, name: &str, contents: io::Result<Vec<u8>>) -> Result<(), Error> {
        let path = self.path.join(name);
        let contents = contents.map_err(Error::io("write", &path))?;
        if holds(&path, &contents) {
            return Ok(());
        }
        write_atomically(&path, &contents)
    }

    fn encode_metadata(&self) -> io::Result<Vec<u8>> {
        let metadata = Metadata { events: self.statuses.len(), ..self.metadata.clone() };
        let mut text = serde_json::to_vec_pretty(&metadata.without_private_text())?;
        text.push(b'\n');
        Ok(text)
    }
}

/// Adds the catalogue to the settings, and returns the text of `workloads.csv`.
fn describe_catalogue(
    dataset: &Path,
    metadata: &mut Metadata,
    workloads: &[Workload],
) -> Result<Vec<u8>, Error> {
    let table =
        workloads_file::encode(workloads).map_err(Error::io("write", &dataset.join(WORKLOADS)))?;
    let digest = identity::catalogue_digest(workloads.len(), &table);
    metadata.settings.insert(identity::CATALOGUE.to_owned(), digest);
    Ok(table)
}

fn stored_metadata(dataset: &Path, wanted: &Metadata) -> Result<Option<Metadata>, Error> {
    if !dataset.join(METADATA).exists() {
        return Ok(None);
    }
    let stored = reader::read_metadata(dataset)?;
    match identity::difference(&stored, wanted, &[]) {
        Some(difference) => Err(Error::Mismatch { path: dataset.to_owned(), difference }),
        None => Ok(Some(stored)),
    }
}
