//! Screens events a part at a time, and stores what became of those that are not live.

use pmuscope_campaign::Error;
use pmuscope_measure::Screened;

use crate::control::Controls;
use crate::sweep::{Phase, Sweep};

/// Enough groups that building the workloads is a small part of the time.
const GROUPS_AT_ONCE: usize = 256;

/// Returns the live events.
pub(crate) fn screen(
    sweep: &mut Sweep,
    controls: &mut Controls,
    events: Vec<u64>,
) -> Result<Vec<u64>, Error> {
    sweep.enter(Phase::Screening);
    let (brief, session) = (sweep.brief, &sweep.brief.session);
    sweep.progress.start(format!("{}: screening", session.pmu), events.len() as u64, "events");
    let size = (GROUPS_AT_ONCE * session.typical_group()).min(session.descriptors);
    let mut all_live = Vec::new();
    for part in sweep.deal(events, size) {
        sweep.recording.checkpoint()?;
        let Screened { live, silent, uncounted: mut statuses } =
            controls.guard(sweep, |sweep| session.screen(sweep, &part))?;
        all_live.extend(live);
        statuses.extend(silent.into_iter().map(|(event, tried)| (event, sweep.silent(tried))));
        // A save that adds nothing would let a short time limit stop every run at this point.
        if !statuses.is_empty() {
            if brief.screening.iter().any(|entry| sweep.recording.has_failed(entry.name())) {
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
