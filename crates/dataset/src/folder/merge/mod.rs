//! Joins the shards of a sweep.

mod coverage;
mod fit;
mod totals;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::coverage::Claim;
pub use self::fit::Versions;
use super::{Dataset, DatasetWriter, RunFolder, resume};
use crate::{Batch, Error, EventStatus, Source, Status};

/// What [`RunFolder::merge`] made of one PMU's datasets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Merged {
    /// The dataset's name.
    pub pmu: String,
    /// The datasets that were joined.
    pub parts: usize,
    /// The events that the result has.
    pub events: usize,
    /// Events that several parts had. Counts come from the first part that has them.
    pub duplicates: usize,
    /// A phrase for each missing or unfinished shard and each damaged file. With any, the result
    /// is partial.
    pub gaps: Vec<String>,
}

impl RunFolder {
    /// Joins the datasets of `parts`, PMU by PMU, into `out`. Nothing is written unless all of them
    /// fit together. Repeating a merge adds only what `out` lacks.
    pub fn merge(parts: &[Self], out: &Path, versions: Versions) -> Result<Vec<Merged>, Error> {
        let parts = parts.iter().map(Self::datasets).collect::<Result<Vec<_>, _>>()?;
        fit::check_machines(&parts, versions)?;
        let mut by_pmu = BTreeMap::<_, Vec<_>>::new();
        for dataset in parts.into_iter().flatten() {
            by_pmu.entry(dataset.metadata.pmu.clone()).or_default().push(dataset);
        }
        for datasets in by_pmu.values_mut() {
            // A run that was killed before it listed its workloads must not stand for the others.
            datasets.sort_by_key(|dataset| dataset.workloads.is_empty());
            fit::check_parts(datasets, versions)?;
            let (whole, workloads) = (totals::identity(datasets), &datasets[0].workloads);
            if let Some(stored) = DatasetWriter::check_resumable(out, &whole, workloads)? {
                fit::check_destination(out, &stored, datasets, versions)?;
            }
        }
        let folder = Self::create(out)?;
        // Opening them all now marks as partial those that a stopped merge does not reach.
        let open = |datasets: &Vec<Dataset>| {
            DatasetWriter::resume(&folder, totals::identity(datasets), &datasets[0].workloads)
        };
        let writers = by_pmu.values().map(open).collect::<Result<Vec<_>, _>>()?;
        (by_pmu.values().zip(writers))
            .map(|(datasets, (writer, repairs))| join(datasets, writer, &repairs))
            .collect()
    }
}

fn join(
    datasets: &[Dataset],
    mut writer: DatasetWriter,
    repairs: &[String],
) -> Result<Merged, Error> {
    let (mut damage, mut claims) = (Vec::new(), Vec::new());
    for dataset in datasets {
        let faults = copy(dataset, &mut writer)?;
        crate::TrialGroup::copy(dataset.path(), writer.path())?;
        claims.push(Claim::of(&dataset.metadata, faults.is_empty()));
        damage.extend(faults);
    }
    // An earlier merge into this folder is one more part, if it holds shards that these do not.
    let mut parts: Vec<_> = datasets.iter().map(|dataset| dataset.metadata.clone()).collect();
    let given = coverage::finished_shards(&claims);
    if writer.metadata.merged_shards.iter().any(|shard| !given.contains(shard)) {
        claims.push(Claim::of(&writer.metadata, repairs.is_empty()));
        parts.push(writer.metadata.clone());
    }
    let mut gaps = coverage::gaps(&claims);
    if writer.metadata.partial && !gaps.is_empty() {
        gaps.extend(damage);
        writer.metadata.merged_shards = coverage::finished_shards(&claims);
    } else {
        gaps.clear();
        writer.metadata.merged_shards.clear();
    }
    if writer.metadata.partial {
        totals::add_up(&parts, &mut writer.metadata);
    }
    writer.metadata.partial = !gaps.is_empty();
    writer.save()?;

    let mut seen = BTreeSet::new();
    let events = datasets.iter().flat_map(|dataset| dataset.statuses.keys());
    let duplicates: BTreeSet<_> = events.filter(|event| !seen.insert(*event)).collect();
    Ok(Merged {
        pmu: writer.metadata.pmu.clone(),
        parts: datasets.len(),
        events: writer.statuses().len(),
        duplicates: duplicates.len(),
        gaps,
    })
}

/// Adds what `writer` lacks. Returns a phrase for each way in which `dataset` is damaged.
fn copy(dataset: &Dataset, writer: &mut DatasetWriter) -> Result<Vec<String>, Error> {
    let mut faults = Vec::new();
    let mut counted = BTreeSet::new();
    for file in dataset.batches()? {
        // Only pmuscope's own sources promise a row for every workload.
        let batch = match dataset.metadata.source {
            Source::Import => file.read(),
            _ => resume::read_whole(&file, &dataset.workloads, &counted),
        };
        let Dataset { metadata, statuses, .. } = dataset;
        match batch.and_then(|batch| resume::with_caveats(batch, &file, metadata, statuses)) {
            Ok(batch) => {
                counted.extend(batch.events.iter().cloned());
                copy_batch(batch, dataset, writer)?;
            }
            Err(damage @ Error::Damaged { .. }) => faults.push(damage.to_string()),
            Err(other) => return Err(other),
        }
    }
    let mut lost = dataset.metadata.events.saturating_sub(dataset.statuses.len());
    for (event, known) in dataset.statuses.iter().filter(|(event, _)| !counted.contains(event)) {
        // Counts beat an inference, which beats silence, which beats not having run.
        let order = [Status::Silent, Status::Inferred, Status::Measured];
        let rank = |known: &EventStatus| order.iter().position(|status| *status == known.status);
        let is_better = |held: &EventStatus| rank(known) > rank(held);
        if known.status == Status::Measured {
            lost += 1;
        } else if writer.statuses().get(event).is_none_or(is_better) {
            writer.set_status(event.clone(), known.clone());
        }
    }
    if lost > 0 {
        faults.push(format!("{} has lost {lost} events", dataset.path().display()));
    }
    Ok(faults)
}

fn copy_batch(mut batch: Batch, from: &Dataset, writer: &mut DatasetWriter) -> Result<(), Error> {
    let is_new: Vec<_> = (batch.events.iter())
        .map(|event| {
            writer.statuses().get(event).is_none_or(|held| held.status != Status::Measured)
        })
        .collect();
    keep_columns(&mut batch.events, &is_new);
    for row in &mut batch.rows {
        keep_columns(&mut row.counts, &is_new);
        keep_columns(&mut row.nanoseconds, &is_new);
    }
    for event in &batch.events {
        if let Some(known) = from.statuses.get(event) {
            writer.set_status(event.clone(), known.clone());
        }
    }
    if batch.events.is_empty() { Ok(()) } else { writer.write_batch(&batch) }
}

fn keep_columns<T>(cells: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    cells.retain(|_| is_kept.next() == Some(&true));
}
