//! What changed between runs: core types, kernels, microcode.

mod conditions;
mod counts;
mod verdicts;

use std::collections::{HashMap, HashSet};

use pmuscope_dataset::{EventFinding, EventId};

pub use self::conditions::Condition;
use self::counts::Pair;
pub use self::counts::Run;
use crate::{Decoder, Key};

/// The findings of several runs, as a table of events by runs.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    /// What differs in the machines and their measured capacities.
    pub conditions: Vec<Condition>,
    /// Every event that any run has.
    pub rows: Vec<DiffRow<'a>>,
}

/// One event in every run.
#[derive(Clone, Debug)]
pub struct DiffRow<'a> {
    /// As the first run that has it spells it.
    pub event: &'a EventId,
    /// What each run found, if it has the event.
    pub findings: Vec<Option<&'a EventFinding>>,
    /// Whether any two of those runs found it to count different things.
    pub changed: bool,
    /// What the verdicts do not say, such as that the workloads may explain the change; may be empty.
    pub note: String,
}

impl<'a> Diff<'a> {
    /// Each of `rows` has an event's position in each run: the join of their [`shared_names`].
    pub fn new(runs: &[&'a Run], rows: &[Vec<Option<usize>>]) -> Self {
        let sides =
            (0..runs.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let name = |side: usize| match runs.len() {
            2 => format!("the {} run", ["first", "second"][side]),
            _ => format!("run {}", side + 1),
        };
        let pair = |sides: [usize; 2]| Pair::new(sides.map(|side| runs[side]), sides.map(name));
        let pairs: Vec<_> = sides.map(|sides| (sides, pair(sides))).collect();
        let row = |positions: &Vec<Option<usize>>| {
            let findings = runs.iter().zip(positions);
            let findings: Vec<_> =
                findings.map(|(run, position)| run.findings().events.get((*position)?)).collect();
            let change = pairs.iter().find_map(|([first, second], pair)| {
                verdicts::change(pair, [positions[*first]?, positions[*second]?])
            });
            Some(DiffRow {
                event: &findings.iter().copied().flatten().next()?.event,
                findings,
                changed: change.is_some(),
                note: change.unwrap_or_default(),
            })
        };
        let findings: Vec<_> = runs.iter().map(|run| run.findings()).collect();
        Self {
            conditions: conditions::conditions(&findings),
            rows: rows.iter().filter_map(row).collect(),
        }
    }
}

/// The events of each run, each named as the first run that has it names it, however others spell it.
pub fn shared_names(runs: &[&Run]) -> Vec<Vec<EventId>> {
    let (mut names, mut by_spelling) = (HashSet::new(), HashMap::<_, &EventId>::new());
    let mut all = Vec::new();
    for run in runs.iter().map(|run| run.findings()) {
        let decoder = Decoder::for_events_of(run);
        let (mut shared, mut added, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
        for EventFinding { event, .. } in &run.events {
            let identity = decoder.identify(event);
            let key = decoder.encoding(&identity).map_or(identity.key.clone(), Key::Encoding);
            let spelling = (key, identity.modifiers.counts_user(), decoder.is_own(&identity));
            // A run may have two spellings of one event, and then each keeps a row of its own.
            let earlier = by_spelling.get(&spelling).copied().filter(|earlier| {
                !names.contains(event) && run.event(earlier).is_none() && taken.insert(*earlier)
            });
            shared.push(earlier.unwrap_or(event).clone());
            added.extend(earlier.is_none().then_some((spelling, event)));
        }
        for (spelling, event) in added {
            names.insert(event);
            by_spelling.entry(spelling).or_insert(event);
        }
        all.push(shared);
    }
    all
}
