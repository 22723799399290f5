//! What a reader found, and how it goes into a run folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pmuscope_dataset::{
    Batch, DatasetWriter, EventId, EventStatus, Metadata, Row, RunFolder, Staging, Status, Workload,
};

use crate::Error;
use crate::counts::{Counts, RowKey};

/// The analysis holds one batch at a time, so a batch is bounded both in events and in cells.
const BATCH_EVENTS: usize = 256;
const BATCH_CELLS: usize = 1 << 22;
/// In a wider sweep, events that never leave zero are only listed as silent, as screening does.
const EVENTS_KEPT_WHOLE: usize = 4096;

/// Measurements that were read and checked, ready to be written.
#[derive(Debug)]
pub struct Import {
    pub(crate) recordings: Vec<Recording>,
    /// What was skipped or is doubtful, as sentences for the user.
    pub warnings: Vec<String>,
}

/// One dataset that an import wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The dataset's name.
    pub pmu: String,
    /// All its events, with or without counts.
    pub events: usize,
    /// The events that have no count at all.
    pub unmeasured: usize,
    /// The workloads that have counts.
    pub workloads: usize,
    /// Where an incomplete import of the same name was moved, if there was one.
    pub moved_aside: Option<PathBuf>,
}

/// One PMU's part of an import.
#[derive(Debug)]
pub(crate) struct Recording {
    pub metadata: Metadata,
    pub workloads: Vec<Workload>,
    /// One for each column of `counts`.
    pub events: Vec<EventId>,
    pub counts: Counts,
    /// For the events about which there is more to say than their counts.
    pub statuses: BTreeMap<EventId, EventStatus>,
}

impl Import {
    /// Adds the datasets to a run folder, which is created if need be. It never replaces one.
    ///
    /// They appear whole or not at all, and repeating an import is no error.
    pub fn write(self, out: &Path) -> Result<Vec<Written>, Error> {
        let staging = Staging::begin(out)?;
        let written = self.recordings.into_iter().map(|found| found.write(staging.folder()));
        let mut written = written.collect::<Result<Vec<_>, _>>()?;
        let mut moved_aside = staging.commit()?;
        written.iter_mut().for_each(|one| one.moved_aside = moved_aside.remove(&one.pmu));
        Ok(written)
    }
}

impl Recording {
    fn write(&self, folder: &RunFolder) -> Result<Written, Error> {
        let rows = self.counts.sorted_rows();
        // A workload without counts would make its behaviours look exercised.
        let counted: BTreeSet<_> = rows.iter().map(|((workload, _), _)| *workload).collect();
        let workloads: Vec<_> = counted.iter().map(|&at| self.workloads[at].clone()).collect();
        let mut metadata = self.metadata.clone();
        metadata.partial = true;
        let mut writer = DatasetWriter::create(folder, metadata, &workloads)?;

        let mut stored = Vec::new();
        let mut unmeasured = 0;
        for (column, event) in self.events.iter().enumerate() {
            let stated = self.statuses.get(event).cloned();
            let status = if self.counts.is_unknown(column) {
                unmeasured += 1;
                stated.unwrap_or(EventStatus::new(Status::Unscheduled, "the import had no counts"))
            } else if self.events.len() > EVENTS_KEPT_WHOLE && self.counts.is_zero(column) {
                EventStatus::new(Status::Silent, "")
            } else {
                stored.push(column);
                stated.unwrap_or(EventStatus::new(Status::Measured, ""))
            };
            writer.set_status(event.clone(), status);
        }
        stored.sort_by_key(|&column| &self.events[column]);
        for columns in stored.chunks((BATCH_CELLS / rows.len().max(1)).clamp(1, BATCH_EVENTS)) {
            writer.write_batch(&self.batch(columns, &rows))?;
        }
        writer.metadata.partial = false;
        writer.save()?;
        let (pmu, events) = (self.metadata.pmu.clone(), self.events.len());
        Ok(Written { pmu, events, unmeasured, workloads: workloads.len(), moved_aside: None })
    }

    fn batch(&self, columns: &[usize], rows: &[(RowKey, usize)]) -> Batch {
        let rows = rows.iter().map(|&((workload, repeat), row)| Row {
            workload: self.workloads[workload].name.clone(),
            repeat,
            counts: columns.iter().map(|&column| self.counts.get(column, row)).collect(),
            nanoseconds: Vec::new(),
        });
        let events = columns.iter().map(|&column| self.events[column].clone());
        Batch { events: events.collect(), rows: rows.collect() }
    }
}
