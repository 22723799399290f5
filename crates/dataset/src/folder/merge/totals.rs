//! The metadata of a merged dataset.

use crate::folder::identity::{self, EVENTS, SHARD};
use crate::{Dataset, Metadata, Quality, Timing};

/// That of the first part, as if it had been an unfinished run of the whole sweep.
pub(super) fn identity(parts: &[Dataset]) -> Metadata {
    let mut whole = parts[0].metadata.clone();
    whole.partial = true;
    whole.merged_shards.clear();
    whole.losses.clear();
    whole.to_come = None;
    if let Some(shard) = whole.settings.remove(SHARD) {
        let flag = format!(" --shard {}", shard.as_str().unwrap_or_default());
        whole.command = whole.command.replace(&flag, "");
    }
    let mut choices: Vec<_> =
        parts.iter().filter_map(|part| part.metadata.settings.get(EVENTS)?.as_str()).collect();
    choices.sort_unstable();
    choices.dedup();
    if choices.len() > 1 {
        whole.settings.insert(EVENTS.to_owned(), choices.join(" and ").into());
        let commands: Vec<_> = parts.iter().map(|part| part.metadata.command.as_str()).collect();
        whole.command = commands.join("; ");
    }
    whole
}

/// Sets the times and the quality to those of all parts together, and gathers their notes.
pub(super) fn add_up(parts: &[Metadata], whole: &mut Metadata) {
    let starts = parts.iter().map(|part| &part.timing.started);
    let started = starts.filter(|start| !start.is_empty()).min().cloned().unwrap_or_default();
    let (mut timing, mut quality) = (Timing { started, ..Timing::default() }, Quality::default());
    let worst = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::max);
    for part in parts {
        timing.elapsed_seconds += part.timing.elapsed_seconds;
        timing.screening_seconds += part.timing.screening_seconds;
        timing.profiling_seconds += part.timing.profiling_seconds;
        timing.window_seconds += part.timing.window_seconds;
        quality.windows += part.quality.windows;
        for (reason, count) in &part.quality.rejected_windows {
            *quality.rejected_windows.entry(reason.clone()).or_default() += count;
        }
        quality.drift = worst(quality.drift, part.quality.drift);
        quality.sibling_busy = worst(quality.sibling_busy, part.quality.sibling_busy);
        quality.failed_workloads.extend(part.quality.failed_workloads.clone());
        quality.idle_controls.extend(part.quality.idle_controls.clone());
        whole.simulated |= part.simulated;
        if let Some((whole, part)) = whole.perf.as_mut().zip(part.perf.as_ref()) {
            whole.counters = whole.counters.max(part.counters);
            whole.listed.extend(part.listed.clone());
        }
        whole.add_notes(identity::tolerated_changes(whole, part));
        whole.add_notes(part.notes.iter().cloned());
    }
    (whole.timing, whole.quality) = (timing, quality);
}
