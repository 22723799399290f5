//! The course of a sweep.

use pmuscope_campaign::Error;
use pmuscope_dataset::EventId;

use crate::batch::has_responded;
use crate::control::{Controls, look_for_filter};
use crate::profile::profile;
use crate::screen::screen;
use crate::sweep::Sweep;

pub(crate) fn run(mut sweep: Sweep) -> Result<(), Error> {
    let outcome = both_stages(&mut sweep, &mut Controls::default());
    // The windows of a batch that was cut short are in the metadata, so its time must be too.
    sweep.enter(sweep.phase);
    sweep.progress.finish();
    outcome
}

fn both_stages(sweep: &mut Sweep, controls: &mut Controls) -> Result<(), Error> {
    let stages = &sweep.brief.stages;
    stage(sweep, controls, stages.first_stage())?;
    let responded = sweep.recording.statuses().iter().filter(|(_, status)| has_responded(status));
    let responded: Vec<u64> = responded.filter_map(|(event, _)| event.config()).collect();
    stage(sweep, controls, stages.second_stage(&responded))?;
    look_for_filter(sweep);
    Ok(())
}

fn stage(sweep: &mut Sweep, controls: &mut Controls, mut events: Vec<u64>) -> Result<(), Error> {
    events.retain(|&config| sweep.recording.status(&EventId::raw(config)).is_none());
    if sweep.brief.screens() && !events.is_empty() {
        events = screen(sweep, controls, events)?;
    }
    if events.is_empty() { Ok(()) } else { profile(sweep, controls, events) }
}
