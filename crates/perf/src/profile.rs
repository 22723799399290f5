//! Runs the live events over the whole catalogue, a batch at a time.

use pmuscope_dataset::Encoding;
use std::time::Instant;

use pmuscope_campaign::{Error, counted};
use pmuscope_measure::{Echoes, FEWEST_REPEATS};
use pmuscope_pmu::Family;

use crate::batch::assemble;
use crate::brief::Brief;
use crate::control::Controls;
use crate::sibling;
use crate::sweep::{Phase, Sweep};

/// Building and warming the catalogue costs about as much as two groups' windows, and a crash
/// loses the batch: this many groups make the one small without making the other dear.
const GROUPS_IN_A_BATCH: usize = 48;
/// Closing this many tracepoints takes ten seconds, for which a signal has to wait.
const MOST_EVENTS_IN_A_BATCH: usize = 288;

pub(crate) fn batch_size(Brief { session, settings, .. }: &Brief) -> usize {
    // An event may need a group of copies to itself, but few do.
    let descriptors_each = if session.competes { FEWEST_REPEATS + 1 } else { 1 };
    let most =
        MOST_EVENTS_IN_A_BATCH.max(session.limit).min(session.descriptors / descriptors_each);
    let group = session.typical_group();
    (GROUPS_IN_A_BATCH.min(most / group) * group).clamp(1, settings.effort.batch_limit(group))
}

pub(crate) fn profile(
    sweep: &mut Sweep,
    controls: &mut Controls,
    events: Vec<Encoding>,
) -> Result<(), Error> {
    if events.is_empty() {
        return Ok(());
    }
    sweep.enter(Phase::Profiling);
    sweep.ahead.profile = sweep.ahead.profile.max(events.len());
    let (brief, no_screen) = (sweep.brief, sweep.brief.settings.effort.no_screen);
    let title = format!("{}: profiling {}", brief.pmu.name(), counted(events.len(), "events"));
    let batches = sweep.deal(events, batch_size(brief));
    sweep.progress.start(title, (batches.len() * brief.workloads.len()) as u64, "workload runs");
    let echoes = if no_screen { Echoes::Counted } else { Echoes::Dropped };
    for events in batches {
        sweep.look_ahead();
        sweep.recording.checkpoint(sweep.progress)?;
        let started = Instant::now();
        let before = sibling::Usage::read(brief.kernel, brief.setup.counters.cpu);
        sweep.shown = 0;
        let counted = controls
            .guard(sweep, |sweep| brief.session.count(sweep, &events, FEWEST_REPEATS, echoes))?;
        sweep.progress.advance((brief.workloads.len() - sweep.shown) as u64);
        sweep.report_sibling(before);
        sweep.pace.profile.observe(events.len(), started.elapsed());
        sweep.ahead.profile -= events.len();
        sweep.look_ahead();

        let drops_zeros = brief.pmu.family() == Family::Tracepoint && !no_screen;
        let silent = drops_zeros.then(|| sweep.silent(None));
        let (batch, statuses) = assemble(&brief.workloads, &counted, silent.as_ref());
        sweep.set_statuses(counted.uncounted);
        sweep.set_statuses(statuses);
        sweep.enter(Phase::Profiling);
        if batch.events.is_empty() {
            sweep.recording.save()?;
        } else {
            sweep.recording.write_batch(&batch)?;
        }
    }
    Ok(())
}
