//! Spares the masks that only repeat or add up others their profile.
//!
//! Every mask gets a fingerprint: short windows of a workload or two from each family. One that
//! equals a sum of other masks of its code is stored as that sum, and the others are profiled. A
//! random sample of the sums is checked on the whole catalogue.

mod judge;
mod print;
mod solve;
mod take;
mod telling;

use std::collections::BTreeMap;
use std::time::Instant;

use pmuscope_campaign::Error;
use pmuscope_dataset::{Basis, Encoding, EventStatus, Status};

use crate::batch::has_responded;
use crate::control::Controls;
use crate::profile::profile;
use crate::sweep::{Phase, Sweep};
use judge::{Code, check_sample, fingerprint};
use solve::Member;
use take::in_parts;
use telling::Profiles;

/// They share one pass over the catalogue for their sample, and a crash loses their fingerprints.
pub(crate) const BATCH_EVENTS: usize = 20_000;
/// An estimate that takes in the closer looks, the sample, and the analysis of what is inferred.
pub(crate) const WINDOWS_PER_WORKLOAD: f64 = 5.0;
/// A fingerprint costs about this many times less than a profile.
const CHEAPER: usize = 60;

/// Settles what it can of `events`, and returns the others, which must be screened and profiled.
pub(crate) fn infer(
    sweep: &mut Sweep,
    controls: &mut Controls,
    events: Vec<Encoding>,
) -> Result<Vec<Encoding>, Error> {
    let brief = sweep.brief;
    let mut codes = sound_codes(sweep, &events)?;
    let limit = brief.settings.effort.batch_limit(brief.session.typical_group());
    let size = BATCH_EVENTS.min(limit.saturating_mul(CHEAPER));
    let mut left: usize = codes.iter().map(|code| code.pending().count()).sum();
    sweep.ahead.fingerprint = sweep.ahead.fingerprint.max(left);
    for batch in in_parts(&mut codes, size, |code| code.members.len()) {
        let pending = batch.iter().map(|code| code.pending().count()).sum();
        sweep.enter(Phase::Screening);
        sweep.progress.start(
            format!("{}: fingerprinting", brief.session.pmu),
            left as u64,
            "masks",
        );
        sweep.look_ahead();
        sweep.recording.checkpoint(sweep.progress)?;
        let started = Instant::now();
        let settled = settle(sweep, controls, batch)?;
        sweep.pace.fingerprint.observe(pending, started.elapsed());
        (left, sweep.ahead.fingerprint) = (left - pending, sweep.ahead.fingerprint - pending);

        store(sweep, &settled)?;
        let new =
            settled.iter().flat_map(|code| code.pending().filter(|&event| code.is_new(event)));
        profile(sweep, controls, new.collect())?;
        store(sweep, &settled)?;
    }
    Ok(sweep.due(events))
}

/// The codes of `events`, unless a mask of theirs depends on its counter: a fingerprint ignores that.
fn sound_codes(sweep: &Sweep, events: &[Encoding]) -> Result<Vec<Code>, Error> {
    let stages = &sweep.brief.stages;
    let member = |event, is_measured| Member {
        event,
        mask: stages.unit_mask_of(event).map(|(_, mask)| mask),
        is_measured,
    };
    let mut codes: BTreeMap<u64, Vec<Member>> = BTreeMap::new();
    for &event in events {
        codes.entry(stages.code_of(event)).or_default().push(member(event, false));
    }
    for (event, known) in sweep.recording.statuses() {
        let Some(event) = event.encoding().filter(|event| event.config1 == 0) else { continue };
        if known.caveat.is_some() {
            codes.remove(&stages.code_of(event));
        } else if let Some(members) =
            codes.get_mut(&stages.code_of(event)).filter(|_| has_responded(known))
        {
            members.push(member(event, true));
        }
    }
    if codes.is_empty() {
        return Ok(Vec::new());
    }
    let profiles =
        Profiles::read(sweep, &codes.values().flatten().map(|member| member.event).collect())?;
    let code = |members: Vec<Member>| {
        let mut workloads = sweep.brief.fingerprinting.iter().copied().collect();
        profiles.add_telling(members.iter().map(|member| member.event), &mut workloads);
        Code { members, workloads, sums: BTreeMap::new() }
    };
    Ok(codes.into_values().map(code).collect())
}

/// Returns the codes whose sums withstood their sample. One that did not gets a second try, with
/// the workloads that refuted it in its fingerprints.
fn settle<'c>(
    sweep: &mut Sweep,
    controls: &mut Controls,
    mut codes: Vec<&'c mut Code>,
) -> Result<Vec<&'c mut Code>, Error> {
    let mut settled = Vec::new();
    for is_first_try in [true, false] {
        fingerprint(sweep, controls, &mut codes, is_first_try)?;
        let refuting = check_sample(sweep, controls, &codes)?;
        for (code, workloads) in std::mem::take(&mut codes).into_iter().zip(refuting) {
            code.workloads.extend(&workloads);
            if workloads.is_empty() { &mut settled } else { &mut codes }.push(code);
        }
    }
    Ok(settled)
}

/// Gives a status to each mask whose whole basis has been profiled, and has proved sound.
fn store(sweep: &mut Sweep, codes: &[&mut Code]) -> Result<(), Error> {
    let is_sound = |event| {
        let known = sweep.recording.status(&event);
        known.is_some_and(|known| known.status == Status::Measured && known.caveat.is_none())
    };
    let mut statuses = Vec::new();
    for code in codes {
        // A measured mask that equals the whole sum is the better basis.
        let measured = code.members.iter().filter(|member| member.is_measured);
        let whole: BTreeMap<_, _> = measured
            .rev()
            .filter_map(|member| Some((code.sums.get(&member.event)?, member.event)))
            .collect();
        for event in sweep.due(code.pending().collect()) {
            let Some(sum) = code.sums.get(&event) else { continue };
            if sum.is_empty() {
                statuses.push((event, sweep.silent(None)));
            } else if sum.events().all(is_sound) {
                let alias = whole.get(sum).filter(|_| sum.terms().len() > 1);
                statuses.push((
                    event,
                    EventStatus::inferred(alias.map_or(sum.clone(), |&alias| Basis::of(alias))),
                ));
            }
        }
    }
    sweep.set_statuses(statuses);
    sweep.look_ahead();
    sweep.enter(sweep.phase);
    sweep.recording.save()
}
