//! One PMU's totals from all the files, as a recording.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use pmuscope_dataset::{Caveat, EventId, EventStatus, Metadata, PerfPmu, Status, Workload};
use pmuscope_mappings::{Decoder, Key};
use pmuscope_pmu::syntax::PerfEvent;
use pmuscope_text::{InputError, quoted};

use super::total::{LEAST_PERCENT, Outcome, Total};
use crate::counts::Counts;
use crate::recording::Recording;

pub(super) const DEFAULT_NAME: &str = "cpu";

/// A total, with where it came from.
pub(super) struct Sample<'a> {
    pub path: &'a Path,
    pub workload: usize,
    pub total: Total,
    /// An event that the user named may be outside perf's syntax.
    event: Option<PerfEvent>,
}

impl<'a> Sample<'a> {
    pub(super) fn new(path: &'a Path, workload: usize, total: Total) -> Self {
        Self { path, workload, event: total.event.parse().ok(), total }
    }

    /// The PMU that counted it; `None` for a core's that has no name of its own.
    pub(super) fn pmu(&self) -> Option<&str> {
        self.event.as_ref()?.pmu().filter(|pmu| *pmu != DEFAULT_NAME)
    }
}

pub(super) fn recording(
    mut metadata: Metadata,
    workloads: &[Workload],
    samples: &[Sample],
) -> Result<Recording, InputError> {
    let name = samples.iter().find_map(Sample::pmu).map(str::to_owned);
    metadata.perf = Some(PerfPmu { name, ..PerfPmu::default() });
    // An event that counts only the kernel says nothing of the modes of the others.
    metadata.includes_kernel = samples.iter().any(|sample| {
        sample
            .event
            .as_ref()
            .is_none_or(|event| event.modifiers.counts_user() && event.modifiers.counts_kernel())
    });
    let mut counts = Counts::default();
    let mut events = Vec::new();
    let mut statuses = BTreeMap::new();
    for (event, samples) in by_event(samples, &metadata) {
        let first = samples[0];
        let column = counts.add_column().map_err(|cause| InputError::file(first.path, cause))?;
        let mut repeats = HashMap::new();
        for Sample { path, workload, total, .. } in &samples {
            let refuse = |cause| InputError::line(path, total.line, cause);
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
            if let Some(count) = total.outcome.count() {
                counts.set(column, row, count).map_err(refuse)?;
            }
        }
        statuses.insert(event.clone(), status(&samples, &metadata.pmu));
        events.push(event);
    }

    let estimates = statuses.values().filter(|status| status.caveat.is_some()).count();
    if estimates > 0 {
        metadata.notes.push(format!(
            "perf counted {estimates} of {} events for only part of the run, or did not say, so \
            their counts are estimates. Count fewer events at once for exact ones.",
            events.len()
        ));
    }
    Ok(Recording { metadata, workloads: workloads.to_vec(), events, counts, statuses })
}

/// Joins the spellings of each event, under its raw config if one of them is raw, or else the first.
///
/// A raw config stands for the modes of the whole dataset, so an event in other modes keeps its name.
fn by_event<'a>(
    samples: &'a [Sample<'a>],
    metadata: &Metadata,
) -> BTreeMap<EventId, Vec<&'a Sample<'a>>> {
    let decoder = Decoder::new(metadata);
    let usual_modes = decoder.identify(&EventId::raw(0)).modifiers;
    let mut events: BTreeMap<_, (EventId, Vec<_>)> = BTreeMap::new();
    for sample in samples {
        let name = || EventId::new(&sample.total.event);
        let identity = sample.event.as_ref().map(|event| decoder.identify_parsed(event));
        let raw = match (&identity, sample.event.as_ref().and_then(|event| event.raw)) {
            (Some(identity), Some(_)) if identity.modifiers == usual_modes => match identity.key {
                Key::Encoding(encoding) => Some(EventId::from(encoding)),
                _ => None,
            },
            _ => None,
        };
        let key = identity.map(|identity| (identity.key, identity.modifiers)).ok_or_else(name);
        let (event, samples) = events.entry(key).or_insert_with(|| (name(), Vec::new()));
        if let Some(raw) = raw {
            *event = raw;
        }
        samples.push(sample);
    }
    events.into_values().collect()
}

fn status(samples: &[&Sample], pmu: &str) -> EventStatus {
    let outcomes = || samples.iter().map(|sample| sample.total.outcome);
    let percentages = || {
        outcomes().filter_map(|outcome| match outcome {
            Outcome::Counted { percent_running, .. } => Some(percent_running),
            _ => None,
        })
    };
    let ran_too_little = format!("ran under {LEAST_PERCENT}% of the time, or missed an interval");
    let gaps = [
        (Outcome::RanTooLittle, &*ran_too_little),
        (Outcome::Incomplete, "lacked a line of its sum"),
    ];
    let gaps =
        gaps.map(|(gap, cause)| (outcomes().filter(|outcome| *outcome == gap).count(), cause));
    let mut gaps = gaps.into_iter().filter(|(runs, _)| *runs > 0);
    if percentages().next().is_none() {
        return if let Some((_, cause)) = gaps.next() {
            EventStatus::new(Status::Unscheduled, cause)
        } else if outcomes().all(|outcome| outcome == Outcome::NotSupported) {
            EventStatus::new(Status::Refused, "perf printed <not supported>")
        } else {
            EventStatus::new(Status::Unscheduled, "perf printed <not counted>")
        };
    }

    let least = percentages().flatten().fold(100.0, f64::min);
    let may_be_scaled = percentages().any(|percent| percent.is_none())
        && !["software", "tracepoint"].contains(&pmu);
    let mut details = Vec::new();
    if least < 100.0 {
        details.push(format!("estimate: multiplexed, ran as little as {least:.1}% of the time"));
    } else if may_be_scaled {
        details.push("estimate: this version of perf does not say how long it ran".to_owned());
    }
    let is_estimate = !details.is_empty();
    details.extend(gaps.map(|(runs, cause)| format!("unknown in {runs} runs where it {cause}")));
    let unit = &samples[0].total.unit;
    details.extend((!unit.is_empty()).then(|| format!("in {unit}")));
    let status = EventStatus::new(Status::Measured, details.join("; "));
    if is_estimate { status.with_caveat(Caveat::Estimated) } else { status }
}
