//! Takes prints: one short window of everything, and more only where something does not fit.

use std::collections::BTreeSet;

use pmuscope_campaign::Error;
use pmuscope_dataset::Encoding;
use pmuscope_measure::Lineup;

use super::print::{Misfit, Prints};
use crate::control::Controls;
use crate::protocol::Task;
use crate::sweep::Sweep;

/// Switching a group takes longer the more are open, and fewer at once mean more building.
pub(super) const OPEN_EVENTS: usize = 800;
/// One workload in so many gets a second round, which shows how noisy each event is.
const WORKLOADS_PER_REPEAT: usize = 4;
const CLOSER_ROUNDS: usize = 5;

pub(super) fn first_look(
    sweep: &mut Sweep,
    events: &BTreeSet<Encoding>,
    workloads: &BTreeSet<usize>,
) -> Result<Prints, Error> {
    let rounds = |at: usize| if at.is_multiple_of(WORKLOADS_PER_REPEAT) { 2 } else { 1 };
    take(sweep, events, workloads, |_, _| true, rounds)
}

/// Counts each misfit's event and sum again, side by side, and amends the prints that it came from.
pub(super) fn look_closer<'p>(
    sweep: &mut Sweep,
    controls: &mut Controls,
    doubts: impl Iterator<Item = (&'p mut Prints, Vec<Misfit>)>,
) -> Result<(), Error> {
    let doubts = doubts.filter(|(_, misfits)| !misfits.is_empty());
    for part in in_parts(doubts, OPEN_EVENTS, |(_, misfits)| misfits.len()) {
        let mut wanted = BTreeSet::new();
        for misfit in part.iter().flat_map(|(_, misfits)| misfits) {
            for &workload in &misfit.workloads {
                wanted.extend(misfit.events().map(|event| (workload, event)));
            }
        }
        let (workloads, events) = wanted.iter().copied().unzip();
        let is_wanted = |workload: usize, lineup: &Lineup| {
            lineup.events.iter().any(|&event| wanted.contains(&(workload, event)))
        };
        let closer = controls
            .guard(sweep, |sweep| take(sweep, &events, &workloads, is_wanted, |_| CLOSER_ROUNDS))?;
        for (prints, misfits) in part {
            misfits.iter().for_each(|misfit| prints.amend(misfit, &closer));
        }
    }
    Ok(())
}

/// `is_wanted` is given a place in the catalogue, and `rounds` a place among `workloads`.
fn take(
    sweep: &mut Sweep,
    events: &BTreeSet<Encoding>,
    workloads: &BTreeSet<usize>,
    is_wanted: impl Fn(usize, &Lineup) -> bool,
    rounds: impl Fn(usize) -> usize,
) -> Result<Prints, Error> {
    let brief = sweep.brief;
    let places = Vec::from_iter(workloads.iter().copied());
    let entries = Vec::from_iter(places.iter().map(|&place| brief.workloads[place].clone()));
    let events = Vec::from_iter(events.iter().copied());
    let counted = brief.session.count_unaudited(sweep, &events, |sweep, lineups| {
        let task = |at, _| Task::Fingerprint { rounds: rounds(at) };
        sweep.over_some(&entries, lineups, |at, lineup| is_wanted(places[at], lineup), task)
    })?;
    Ok(Prints::new(places, &counted.groups))
}

/// Whole items, in parts of about `size` events.
pub(super) fn in_parts<T>(
    items: impl IntoIterator<Item = T>,
    size: usize,
    events_of: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let (mut parts, mut events): (Vec<Vec<_>>, _) = (Vec::new(), 0);
    for item in items {
        events += events_of(&item);
        match parts.last_mut() {
            Some(part) if events <= size => part.push(item),
            _ => {
                events = events_of(&item);
                parts.push(vec![item]);
            }
        }
    }
    parts
}
