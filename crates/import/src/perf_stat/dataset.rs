//! One PMU's totals from all the files, as a recording.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use pmuscope_dataset::{Caveat, EventId, EventStatus, Metadata, PerfPmu, Status, Workload};

use super::event::EventName;
use super::total::{LEAST_PERCENT, Outcome, Total};
use crate::Error;
use crate::counts::Counts;
use crate::error::quoted;
use crate::recording::Recording;

/// A total, with where it came from.
pub(super) struct Sample<'a> {
    pub path: &'a Path,
    pub workload: usize,
    pub total: Total,
}

pub(super) fn recording(
    mut metadata: Metadata,
    workloads: &[Workload],
    samples: &[Sample],
) -> Result<Recording, Error> {
    metadata.includes_kernel =
        samples.iter().any(|sample| EventName::new(&sample.total.event).includes_kernel());
    let mut counts = Counts::default();
    let mut events = Vec::new();
    let mut statuses = BTreeMap::new();
    for (event, samples) in by_event(samples, metadata.includes_kernel) {
        let first = samples[0];
        let column = counts.add_column().map_err(|cause| Error::file(first.path, cause))?;
        let mut repeats = HashMap::new();
        for Sample { path, workload, total } in &samples {
            let refuse = |cause| Error::line(path, total.line, cause);
            if total.unit != first.total.unit {
                let (unit, other) = (quoted(&total.unit), quoted(&first.total.unit));
                return Err(refuse(format!(
                    "{event} has the unit {unit} here, but {other} in {}; record every file with \
                    one version of perf",
                    first.path.display()
                )));
            }
            let repeat = repeats.entry(workload).or_insert(0);
            let row = counts.row((*workload, *repeat)).map_err(refuse)?;
            *repeat += 1;
            if let Outcome::Counted { count, .. } = total.outcome {
                counts.set(column, row, count).map_err(refuse)?;
            }
        }
        statuses.insert(event.clone(), status(&samples));
        events.push(event);
    }

    metadata.perf = Some(PerfPmu::default());

    let estimates = statuses.values().filter(|status| status.caveat.is_some()).count();
    if estimates > 0 {
        metadata.notes.push(format!(
            "perf counted {estimates} of {} events for only part of the run, so their counts are \
            estimates. Count fewer events at once for exact ones.",
            events.len()
        ));
    }
    Ok(Recording { metadata, workloads: workloads.to_vec(), events, counts, statuses })
}

/// A raw config stands for the modes of the whole dataset, so an event in other modes keeps its name.
fn by_event<'a>(
    samples: &'a [Sample<'a>],
    includes_kernel: bool,
) -> BTreeMap<EventId, Vec<&'a Sample<'a>>> {
    let mut events: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for sample in samples {
        let name = EventName::new(&sample.total.event);
        let config = name.config().filter(|_| name.includes_kernel() == includes_kernel);
        let event = config.map_or_else(|| EventId::new(&sample.total.event), EventId::raw);
        events.entry(event).or_default().push(sample);
    }
    events
}

fn status(samples: &[&Sample]) -> EventStatus {
    let outcomes = || samples.iter().map(|sample| sample.total.outcome);
    let percentages = outcomes().filter_map(|outcome| match outcome {
        Outcome::Counted { percent_running, .. } => Some(percent_running),
        _ => None,
    });
    let too_little = outcomes().filter(|outcome| *outcome == Outcome::RanTooLittle).count();
    let ran_too_little = format!("ran under {LEAST_PERCENT}% of the time, or missed an interval");
    let Some(least) = percentages.reduce(f64::min) else {
        return if too_little > 0 {
            EventStatus::new(Status::Unscheduled, ran_too_little)
        } else if outcomes().all(|outcome| outcome == Outcome::NotSupported) {
            EventStatus::new(Status::Refused, "perf printed <not supported>")
        } else {
            EventStatus::new(Status::Unscheduled, "perf printed <not counted>")
        };
    };

    let is_cut_short = samples.iter().any(|sample| sample.total.lacks_intervals);
    let unit = &samples[0].total.unit;
    let details = [
        (least < 100.0)
            .then(|| format!("estimate: multiplexed, ran as little as {least:.1}% of the time")),
        is_cut_short.then(|| "estimate: missing from an interval".to_owned()),
        (too_little > 0).then(|| format!("unknown in {too_little} runs where it {ran_too_little}")),
        (!unit.is_empty()).then(|| format!("in {unit}")),
    ];
    let detail = details.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let status = EventStatus::new(Status::Measured, detail);
    if least < 100.0 || is_cut_short { status.with_caveat(Caveat::Estimated) } else { status }
}
