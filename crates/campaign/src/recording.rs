//! A dataset while it is being measured.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use pmuscope_dataset::{
    Batch, BatchFile, DatasetWriter, EventId, EventStatus, Metadata, Row, RunFolder,
};

use crate::plan::Plan;
use crate::progress::Progress;
use crate::refresh::Refresh;
use crate::{Error, stop};

/// Holds a dataset's lock, knows what earlier runs finished, and stores what a source measures.
pub struct Recording {
    writer: DatasetWriter,
    workloads: Vec<String>,
    /// When the time limit runs out.
    deadline: Option<Instant>,
    /// How many events had a status when this run began.
    inherited: usize,
    /// Elapsed time up to here is in the metadata.
    accounted: Instant,
    refresh: Rc<Refresh>,
}

impl Recording {
    /// Starts the planned dataset or carries it on, after naming and dropping whatever is damaged.
    pub fn open(folder: &RunFolder, plan: &Plan, progress: &Progress) -> Result<Self, Error> {
        let mut metadata = plan.metadata.clone();
        metadata.partial = true;
        metadata.timing.started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (writer, repairs) = DatasetWriter::resume(folder, metadata, &plan.workloads)?;
        for repair in repairs {
            progress.warn(repair);
        }
        let workloads = plan.workloads.iter().map(|workload| workload.name.clone()).collect();
        let accounted = Instant::now();
        let inherited = writer.statuses().len();
        Ok(Self {
            writer,
            workloads,
            deadline: None,
            inherited,
            accounted,
            refresh: Rc::new(Refresh::new(None)),
        })
    }

    /// Starts the clock: the time that other datasets took is not this one's.
    pub(crate) fn begin(&mut self, deadline: Option<Instant>, refresh: Rc<Refresh>) {
        self.refresh = refresh;
        self.deadline = deadline;
        self.accounted = Instant::now();
    }

    pub fn path(&self) -> &Path {
        self.writer.path()
    }

    pub fn is_finished(&self) -> bool {
        !self.writer.metadata.partial
    }

    /// `None` until the event has been dealt with, in this run or an earlier one.
    pub fn status(&self, event: &EventId) -> Option<&EventStatus> {
        self.statuses().get(event)
    }

    pub fn statuses(&self) -> &BTreeMap<EventId, EventStatus> {
        self.writer.statuses()
    }

    /// The counts that have been stored so far.
    pub fn batches(&self) -> Result<Vec<BatchFile>, Error> {
        Ok(self.writer.batches()?)
    }

    pub fn metadata(&self) -> &Metadata {
        &self.writer.metadata
    }

    /// Holds what earlier runs stored, so add to its times and counts.
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        &mut self.writer.metadata
    }

    /// Adds a sentence for the reader of the report, once.
    pub fn note(&mut self, sentence: impl Into<String>) {
        self.writer.metadata.add_notes([sentence.into()]);
    }

    /// Stored by the next save. A measured event's detail or caveat is set before its batch is written.
    pub fn set_status(&mut self, event: EventId, status: EventStatus) {
        self.writer.set_status(event, status);
    }

    /// Stores a batch, marks its events as measured, and saves.
    pub fn write_batch(&mut self, batch: &Batch) -> Result<(), Error> {
        // A row for every workload, even an empty one, shows later that the file is whole.
        let present: BTreeSet<_> = batch.rows.iter().map(|row| &row.workload).collect();
        let mut whole = Cow::Borrowed(batch);
        for name in self.workloads.iter().filter(|name| !present.contains(name)) {
            let counts = vec![None; batch.events.len()];
            whole.to_mut().rows.push(Row { workload: name.clone(), counts, ..Row::default() });
        }
        self.writer.write_batch(&whole)?;
        self.refresh.take_note();
        self.save()
    }

    pub fn save(&mut self) -> Result<(), Error> {
        let since = std::mem::replace(&mut self.accounted, Instant::now());
        self.writer.metadata.timing.elapsed_seconds += since.elapsed().as_secs_f64();
        Ok(self.writer.save()?)
    }

    /// Records a workload that crashed or hung. Its counts stay unknown.
    pub fn fail_workload(&mut self, name: &str, cause: impl Display, progress: &Progress) {
        let failed = &mut self.writer.metadata.quality.failed_workloads;
        if failed.insert(name.to_owned(), cause.to_string()).is_none() {
            progress.warn(format_args!("workload {name} {cause}; it is skipped"));
        }
    }

    pub fn has_failed(&self, workload: &str) -> bool {
        self.writer.metadata.quality.failed_workloads.contains_key(workload)
    }

    /// Fails with [`Error::Stopped`] after a signal, or past the time limit. However short the
    /// limit, a run settles some event first, so that repeating it always reaches the end.
    ///
    /// Nothing is being measured here, so this is also where the report is refreshed.
    pub fn checkpoint(&self, progress: &Progress) -> Result<(), Error> {
        stop::check()?;
        stop::check_deadline(self.deadline.filter(|_| self.statuses().len() > self.inherited))?;
        self.refresh.if_due(progress);
        Ok(())
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Finishes the datasets if their measuring went well, and otherwise saves what there is.
    pub fn conclude(recordings: &mut [Self], outcome: Result<(), Error>) -> Result<(), Error> {
        let mut unfinished = recordings.iter_mut().filter(|recording| !recording.is_finished());
        if outcome.is_ok() {
            return unfinished.try_for_each(Self::finish);
        }
        // If this fails too, the last save still stands.
        let _ = unfinished.try_for_each(Self::save);
        outcome
    }

    /// Marks the dataset as complete.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.writer.metadata.partial = false;
        self.writer.metadata.to_come = None;
        self.writer.metadata.merged_shards.clear();
        self.save()
    }
}
