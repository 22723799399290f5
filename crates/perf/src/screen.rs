//! Screens events a part at a time, and stores what became of those that are not live.

use pmuscope_dataset::Encoding;
use std::time::Instant;

use pmuscope_campaign::Error;
use pmuscope_measure::{Screened, Session};

use crate::control::Controls;
use crate::sweep::{Phase, Sweep};

/// Enough groups that building the workloads is a small part of the time.
const GROUPS_AT_ONCE: usize = 256;

pub(crate) fn part_size(session: &Session) -> usize {
    (GROUPS_AT_ONCE * session.typical_group()).min(session.descriptors)
}

/// Returns the live events, which are all of them if the sweep does not screen.
pub(crate) fn screen(
    sweep: &mut Sweep,
    controls: &mut Controls,
    events: Vec<Encoding>,
) -> Result<Vec<Encoding>, Error> {
    if events.is_empty() || !sweep.brief.screens() {
        return Ok(events);
    }
    sweep.enter(Phase::Screening);
    let (brief, session) = (sweep.brief, &sweep.brief.session);
    sweep.progress.start(format!("{}: screening", session.pmu), events.len() as u64, "events");
    sweep.ahead.screen = sweep.ahead.screen.max(events.len());
    let mut all_live = Vec::new();
    for part in sweep.deal(events, part_size(session)) {
        sweep.look_ahead();
        sweep.recording.checkpoint(sweep.progress)?;
        let started = Instant::now();
        let Screened { live, silent, uncounted: mut statuses } =
            controls.guard(sweep, |sweep| session.screen(sweep, &part))?;
        sweep.pace.screen.observe(part.len(), started.elapsed());
        sweep.ahead.screen -= part.len();
        sweep.look_ahead();
        all_live.extend(live);
        statuses.extend(silent.into_iter().map(|(event, tried)| (event, sweep.silent(tried))));
        // A save that adds nothing would let a short time limit stop every run at this point.
        if !statuses.is_empty() {
            let mut generated = brief.screening.iter().filter(|entry| entry.user().is_none());
            if generated.any(|entry| sweep.recording.has_failed(entry.name())) {
                sweep.warn(
                    "A screening workload was skipped, and the rest of its family took its \
                     place. An event that no other workload triggers is `silent`.",
                );
            }
            sweep.set_statuses(statuses);
            sweep.enter(Phase::Screening);
            sweep.recording.save()?;
        }
        sweep.progress.advance(part.len() as u64);
    }
    all_live.sort_unstable();
    Ok(all_live)
}
