//! Takes stock of a dataset that an earlier run left, however that run ended.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::aside::set_aside_damaged;
use super::layout::{COUNTS, STATUS, TIMES, entry_names, remove_file};
use super::{BatchFile, batch_file, reader, status_file};
use crate::{Basis, Batch, Error, EventId, EventStatus, Metadata, Status, Workload};

/// What can be kept of a dataset.
pub(super) struct Stock {
    pub statuses: BTreeMap<EventId, EventStatus>,
    /// A sentence for each thing that was damaged, and has to be measured again.
    pub repairs: Vec<String>,
}

/// Sets damaged files aside, and makes the statuses agree with the batches that remain.
pub(super) fn take_stock(
    dataset: &Path,
    metadata: &Metadata,
    workloads: &[Workload],
) -> Result<Stock, Error> {
    let mut repairs = Vec::new();
    let mut statuses = match reader::decode_if_present(&dataset.join(STATUS), status_file::decode) {
        Err(damage @ Error::Damaged { .. }) => {
            repairs.push(format!("{damage}; events without counts will be tried again"));
            set_aside_damaged(&dataset.join(STATUS))?;
            BTreeMap::new()
        }
        other => other?,
    };
    let mut measured = BTreeSet::new();
    for file in reader::batches(dataset, metadata)? {
        let batch = read_whole(&file, workloads, &measured);
        match batch.and_then(|batch| with_caveats(batch, &file, metadata, &statuses)) {
            Ok(batch) => measured.extend(batch.events),
            Err(damage @ Error::Damaged { .. }) => {
                repairs.push(format!("{damage}; its events will be measured again"));
                for path in [file.path(), file.times_path()].iter().filter(|path| path.exists()) {
                    set_aside_damaged(path)?;
                }
            }
            Err(other) => return Err(other),
        }
    }
    remove_leftovers(dataset)?;

    let listed = statuses.len();
    statuses.retain(|event, known| known.status != Status::Measured || measured.contains(event));
    let has_counts = |basis: &Basis| basis.events().all(|event| measured.contains(&event));
    statuses.retain(|_, known| known.basis.as_ref().is_none_or(has_counts));
    if statuses.len() < listed && repairs.is_empty() {
        let (lost, counts) = (listed - statuses.len(), dataset.join(COUNTS));
        repairs
            .push(format!("{} lacks {lost} events; they will be measured again", counts.display()));
    }
    for event in measured {
        if statuses.get(&event).is_none_or(|known| known.status != Status::Measured) {
            statuses.insert(event, EventStatus::new(Status::Measured, ""));
        }
    }
    Ok(Stock { statuses, repairs })
}

/// Reads a batch that must cover exactly `workloads`, and hold none of the events in `elsewhere`.
pub(super) fn read_whole(
    file: &BatchFile,
    workloads: &[Workload],
    elsewhere: &BTreeSet<EventId>,
) -> Result<Batch, Error> {
    let batch = file.read()?;
    let expected: BTreeSet<_> = workloads.iter().map(|workload| &workload.name).collect();
    let found: BTreeSet<_> = batch.rows.iter().map(|row| &row.workload).collect();
    let cause = if let Some(name) = expected.difference(&found).next() {
        format!("it has no row for workload {name}")
    } else if let Some(name) = found.difference(&expected).next() {
        format!("it has a row for {name}, which is not a workload")
    } else if let Some(event) = batch.events.iter().find(|event| elsewhere.contains(event)) {
        format!("event {event} is in an earlier file too")
    } else if file.lacks_times() {
        format!("its file in {TIMES}/ is missing")
    } else {
        return Ok(batch);
    };
    Err(Error::damaged(file.path(), cause))
}

/// Refuses a core PMU's counts whose rows of `status.csv` are lost. Only those rows say that an
/// event echoes another or depends on its counter.
pub(super) fn with_caveats(
    batch: Batch,
    file: &BatchFile,
    metadata: &Metadata,
    statuses: &BTreeMap<EventId, EventStatus>,
) -> Result<Batch, Error> {
    let is_core = metadata.perf.as_ref().is_some_and(|perf| perf.is_core);
    let has_lost_rows = statuses.len() < metadata.events;
    if is_core && has_lost_rows && batch.events.iter().any(|event| !statuses.contains_key(event)) {
        let cause = format!("its rows of {STATUS} are lost, and with them its caveats");
        return Err(Error::damaged(file.path(), cause));
    }
    Ok(batch)
}

/// Removes the drafts of interrupted writes, and window times whose counts never followed.
fn remove_leftovers(dataset: &Path) -> Result<(), Error> {
    for folder in [dataset.to_owned(), dataset.join(COUNTS), dataset.join(TIMES)] {
        for name in entry_names(&folder)? {
            let is_draft = name.starts_with('.') && name.ends_with(".tmp");
            let is_orphan = folder.ends_with(TIMES)
                && name.ends_with(batch_file::EXTENSION)
                && fs::exists(dataset.join(COUNTS).join(&name)).is_ok_and(|exists| !exists);
            if is_draft || is_orphan {
                remove_file(&folder.join(name))?;
            }
        }
    }
    Ok(())
}
