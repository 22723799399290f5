//! The course of a sweep, in order of worth.
//!
//! First come the known events that are likeliest to answer a question, then the other known ones,
//! then the rest of the first stage. On x86 the other masks follow, and last the counter masks.

use std::collections::BTreeSet;

use pmuscope_campaign::{Error, round};
use pmuscope_dataset::{Encoding, Work};

use crate::batch::has_responded;
use crate::control::{Controls, look_for_filter};
use crate::inference::infer;
use crate::outlook::{self, Guess};
use crate::profile::profile;
use crate::screen::screen;
use crate::sweep::Sweep;

/// Under half a minute of profiling on four counters, after which there is a report.
const LEADING_EVENTS: usize = 96;

pub(crate) fn run(mut sweep: Sweep) -> Result<(), Error> {
    let outcome = all_stages(&mut sweep, &mut Controls::default());
    // The windows of a batch that was cut short are in the metadata, so its time must be too.
    sweep.enter(sweep.phase);
    sweep.progress.finish();
    outcome
}

fn all_stages(sweep: &mut Sweep, controls: &mut Controls) -> Result<(), Error> {
    let (brief, stages) = (sweep.brief, &sweep.brief.stages);
    let first_stage = stages.first_stage();
    let mut rest: BTreeSet<_> = sweep.due(first_stage.clone()).into_iter().collect();
    sweep.ahead = outlook::at_start(brief, &Vec::from_iter(rest.iter().copied()), Guess::Least);

    // A sweep of a few batches is soon done anyway.
    if first_stage.len() > 4 * LEADING_EVENTS && brief.session.competes {
        let known = stages.known().iter().filter(|event| first_stage.binary_search(event).is_ok());
        let leading =
            known.take(LEADING_EVENTS).copied().filter(|event| rest.remove(event)).collect();
        let live = screen(sweep, controls, leading)?;
        profile(sweep, controls, live)?;
    }

    let live = screen(sweep, controls, rest.into_iter().collect())?;
    let all_live = [responded(sweep), live.clone()].concat();
    let masks = sweep.due(stages.second_stage(&all_live)).len();
    let later =
        outlook::after_first_stage(brief, sweep.due(stages.cycle_variants(&all_live)).len(), masks);
    sweep.ahead = Work { profile: live.len() + later.profile, ..later };
    if stages.is_staged() {
        let left = round(sweep.pace.time_for(sweep.ahead));
        sweep
            .progress
            .note(format_args!("{}: about {left} to go: {}", brief.session.pmu, sweep.ahead));
    }
    let (mut known, mut unknown): (Vec<_>, Vec<_>) =
        live.into_iter().partition(|event| stages.known().contains(event));
    // Only two events with a second register fit a group, so others ride along for nothing.
    let spare =
        (2 * known.iter().filter(|event| event.config1 != 0).count()).saturating_sub(known.len());
    // A pass over the catalogue takes seconds even for one event, so a few do not get their own.
    let is_split = stages.is_staged() && unknown.len() > spare + LEADING_EVENTS;
    known.extend(unknown.drain(..if is_split { spare } else { unknown.len() }));
    profile(sweep, controls, known)?;
    profile(sweep, controls, unknown)?;

    later_stage(sweep, controls, stages.second_stage(&responded(sweep)))?;
    later_stage(sweep, controls, stages.cycle_variants(&responded(sweep)))?;
    look_for_filter(sweep);
    Ok(())
}

fn later_stage(
    sweep: &mut Sweep,
    controls: &mut Controls,
    events: Vec<Encoding>,
) -> Result<(), Error> {
    let mut events = sweep.due(events);
    if sweep.brief.infers() {
        events = infer(sweep, controls, events)?;
    }
    let live = screen(sweep, controls, events)?;
    profile(sweep, controls, live)
}

fn responded(sweep: &Sweep) -> Vec<Encoding> {
    let responded = sweep.recording.statuses().iter().filter(|(_, status)| has_responded(status));
    responded.filter_map(|(event, _)| event.encoding()).collect()
}
