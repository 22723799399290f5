//! What a run says before it starts and after it ends.

use std::time::Duration;

use pmuscope_dataset::{Metadata, Status};

use crate::output::counted;
use crate::plan::Plan;
use crate::recording::Recording;

/// A dataset's part of the plan. `stored` is what an earlier run left.
pub(crate) fn plan(plan: &Plan, stored: Option<&Metadata>) -> String {
    let events = counted(plan.events, "events");
    let workloads = counted(plan.workloads.len(), "workloads");
    let mut lines = vec![format!("{}: {events} over {workloads}", plan.metadata.pmu)];
    if let Some(shard) = plan.metadata.settings.get("shard").and_then(|shard| shard.as_str()) {
        lines[0] += &format!(", shard {shard}");
    }
    lines.extend(plan.details.iter().cloned());
    let estimate = span(plan.estimate.0, plan.estimate.1);
    lines.push(match stored {
        None => format!("estimate: {estimate}"),
        Some(stored) if stored.partial => {
            let spent =
                Duration::try_from_secs_f64(stored.timing.elapsed_seconds).unwrap_or_default();
            format!(
                "estimate: {estimate} in all; resuming after {} and {}",
                counted(stored.events, "events"),
                round(spent)
            )
        }
        Some(_) => "already finished".to_owned(),
    });
    lines.join("\n  ")
}

/// One line on what a finished dataset holds.
pub(crate) fn result(recording: &Recording) -> String {
    let kinds = [
        (Status::Measured, "measured"),
        (Status::Inferred, "inferred"),
        (Status::Silent, "silent"),
        (Status::Refused, "refused"),
        (Status::Unscheduled, "unscheduled"),
    ];
    let mut parts = Vec::new();
    for (status, word) in kinds {
        let count = recording.statuses().values().filter(|known| known.status == status).count();
        if count > 0 || status == Status::Measured {
            parts.push(format!("{count} {word}"));
        }
    }
    let metadata = recording.metadata();
    let simulated = if metadata.simulated { " (simulated)" } else { "" };
    let mut line = format!("{}{simulated}: {}", metadata.pmu, parts.join(", "));
    let failed = metadata.quality.failed_workloads.len();
    if failed > 0 {
        line += &format!("; workloads skipped: {failed}");
    }
    format!("{line}, in {}", recording.path().display())
}

fn span(least: Duration, most: Duration) -> String {
    let (least, most) = (round(least), round(most));
    if least == most { format!("about {least}") } else { format!("{least} to {most}") }
}

pub fn round(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 99.5 => format!("{:.0} s", seconds.max(1.0)),
        seconds if seconds < 99.5 * 60.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_is_given_in_the_unit_that_suits_it() {
        let span = |least, most| span(Duration::from_secs(least), Duration::from_secs(most));
        assert_eq!(span(0, 1), "about 1 s");
        assert_eq!(span(45, 200), "45 s to 3 min");
        assert_eq!(span(3600, 9000), "60 min to 2.5 h");
    }
}
