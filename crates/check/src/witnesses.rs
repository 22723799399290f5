//! The other events that a check sweeps.
//!
//! The analysis knows that a workload misses a cache only from a knee in some event's counts. If the
//! checked event were the only one, a wrong one could supply the very knee that it is judged by.
//! A table only chooses these events: what they count is found as blindly as for any other.

use pmuscope_dataset::{Behaviour, EventId, Generic, Question};
use pmuscope_mappings::{Entry, Table};

use crate::unit::Unit;

/// For each cache and TLB, an event that is said to tell its hits from its misses.
pub(crate) fn witnesses(unit: &Unit) -> Vec<EventId> {
    let tables = unit.own_table.iter().chain(&unit.given_table);
    let published: Vec<_> =
        tables.flat_map(|table| table.entries_for(&unit.metadata.pmu)).collect();
    let generic = Generic::all().filter(|_| unit.is_core());
    let promised: Vec<_> =
        generic.flat_map(|event| Table::promises(event, &unit.metadata)).collect();
    let witness = |question: Question| {
        showing(question, published.iter().copied()).or_else(|| showing(question, promised.iter()))
    };
    let mut events: Vec<_> = Question::all(true).filter_map(witness).collect();
    // A user's table may be another PMU's.
    events.retain(|event| unit.events(&crate::unit::spec_of(event), false).is_ok());
    events
}

/// The entry that shows the question's misses most plainly: counted exactly, alone, and not as the
/// hits of the next level.
fn showing<'a>(question: Question, entries: impl Iterator<Item = &'a Entry>) -> Option<EventId> {
    let misses = question.behaviours().filter(|behaviour| behaviour.effect().is_some());
    let next_hits = misses.clone().filter_map(|behaviour| behaviour.parts().first().cloned());
    let wanted: Vec<Behaviour> = misses.chain(next_hits).collect();
    let rank = |entry: &'a Entry| {
        let expected = entry.expected.as_ref()?;
        let terms = expected.formula.terms();
        let place = wanted.iter().position(|it| terms.iter().any(|term| term.behaviour == *it))?;
        Some(((!expected.count_for_count, place, terms.len()), entry))
    };
    entries.filter_map(rank).min_by_key(|(rank, _)| *rank).map(|(_, entry)| entry.event.clone())
}
