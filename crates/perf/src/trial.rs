//! Times a few workloads, to say how long a sweep will take.

use std::time::{Duration, Instant};

use pmuscope_campaign::Error;
use pmuscope_dataset::Encoding;
use pmuscope_measure::{Arrangement, Lineup, Reads};
use pmuscope_pmu::Family;

use crate::brief::Brief;
use crate::link::Link;
use crate::pace::{Pace, Rate};
use crate::protocol::{Request, Task};
use crate::{inference, profile, screen};

/// Spread over the catalogue. Fewer are run once the trial has taken `LONGEST`.
const WORKLOADS: usize = 12;
const LONGEST: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
/// Enough that their windows stand out against building the workload.
const GROUPS: usize = 16;
/// Most groups agree after three repeats, and some never.
const TYPICAL_REPEATS: f64 = 3.4;
const TRACEPOINT_CLOSE: f64 = 0.04;

pub(crate) fn run(brief: &Brief, link: &mut dyn Link) -> Result<Pace, Error> {
    let Brief { session, pmu, workloads, .. } = brief;
    let event = pmu.cycles().map(|control| Encoding::from(control.config));
    let events = Vec::from_iter(event.or_else(|| brief.stages.first_stage().first().copied()));
    // Arm's and Intel's cycles have a counter of their own, but that adds little to a typical group.
    let survey =
        Arrangement::Survey { events, limit: session.typical_group(), reads: Reads::Plain };
    let mut lineups = Vec::new();
    if let Ok(reply) = link.call(&Request::Arrange(survey), PATIENCE)?
        && let crate::protocol::Answer::Arranged(arranged) = reply.answer
    {
        lineups.extend(arranged.runnable.into_iter().map(Lineup::copies_of));
    }
    let lineups: Vec<_> = lineups.iter().cycle().take(GROUPS).cloned().collect();
    let pair = Task::Profile { repeats: Some(1), seed: 1 };
    let tasks = [
        (0, Task::FULL_GROUPS),
        (GROUPS, Task::FULL_GROUPS),
        (GROUPS, Task::EVERY_COUNTER),
        (GROUPS, pair),
    ];

    let (started, mut times) = (Instant::now(), Vec::new());
    // A dry run calls none of the user's code.
    let generated = workloads.iter().filter(|entry| entry.user().is_none());
    'workloads: for entry in generated.step_by(workloads.len().div_ceil(WORKLOADS).max(1)) {
        let mut seconds = [0.0; 4];
        for ((groups, task), seconds) in tasks.into_iter().zip(&mut seconds) {
            let lineups = lineups.iter().take(groups).cloned().collect();
            let before = Instant::now();
            // The sweep itself will name a workload that fails.
            if link
                .call(&Request::Run { workload: entry.name().to_owned(), lineups, task }, PATIENCE)?
                .is_err()
            {
                continue 'workloads;
            }
            *seconds = before.elapsed().as_secs_f64();
        }
        times.push(seconds);
        if started.elapsed() > LONGEST {
            break;
        }
    }
    Ok(pace(brief, &times))
}

/// `times` are those of building alone, and then of each task with its building.
fn pace(brief: &Brief, times: &[[f64; 4]]) -> Pace {
    let mean = |of: &dyn Fn(&[f64; 4]) -> f64| {
        times.iter().map(of).sum::<f64>() / times.len().max(1) as f64
    };
    let build = mean(&|seconds| seconds[0]);
    let [full, every, pair] = [1, 2, 3]
        .map(|task| mean(&|seconds| (seconds[task] - seconds[0]).max(0.0)) / GROUPS as f64);
    let session = &brief.session;
    let group = session.typical_group() as f64;
    let [all, screening, printed] =
        [brief.workloads.len(), brief.screening.len(), brief.fingerprinting.len()]
            .map(|count| count as f64);
    let repeats = brief.settings.effort.repeats.map_or(TYPICAL_REPEATS, f64::from);
    let (audit, second_pass) = match (session.competes, session.hides_affinities) {
        (false, _) => (0.0, 0.0),
        (true, hides) => (pair / 3.0, if hides { every } else { 0.0 }),
    };
    let close = if brief.pmu.family() == Family::Tracepoint { TRACEPOINT_CLOSE } else { 0.0 };
    let rate = |workloads: f64, batch_size, event_seconds| Rate {
        batch_seconds: workloads * build,
        batch_size,
        event_seconds,
        ..Rate::default()
    };
    Pace {
        screen: rate(
            screening,
            screen::part_size(session),
            screening * (full / group + second_pass),
        ),
        profile: rate(
            all,
            profile::batch_size(brief),
            all * repeats * pair / group + screening * audit + close,
        ),
        fingerprint: rate(
            all,
            inference::BATCH_EVENTS,
            printed * inference::WINDOWS_PER_WORKLOAD * full / group,
        ),
    }
}
