//! What to type to measure a behaviour.

use pmuscope_dataset::{Behaviour, EventId, Findings, Metadata, Recipe};

use crate::cpu::has_apples_driver;
use crate::perf_string::{quote, unquoted};

/// The recipe to use for a behaviour, and how to run it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    pub recipe: Recipe,
    /// Whether its events can be counted at the same time, as far as the run knows.
    pub fits_one_group: bool,
    /// A `perf stat` line that ends in a stand-in for the user's program; `None` for a simulator.
    pub command: Option<String>,
    /// How to combine the counts that the command prints: `l2_load_hits = A - B`.
    pub arithmetic: String,
    /// What to beware of; usually empty.
    pub note: String,
}

impl Measurement {
    /// The best recipe that fits one group, or else the best. `None` if no events measure it.
    pub fn best(findings: &Findings, behaviour: &Behaviour) -> Option<Self> {
        let metadata = &findings.metadata;
        let mut recipes = findings.recipes.iter().filter(|recipe| recipe.behaviour == *behaviour);
        let first = recipes.clone().next()?;
        let fitting = recipes.find(|recipe| as_group(metadata, &events(&recipe.terms)).is_some());
        let recipe = fitting.unwrap_or(first).clone();
        let note = match fitting {
            Some(_) => "",
            None => {
                "as far as this run found, these events do not fit one group, so perf may estimate them"
            }
        };
        let label =
            |event: &EventId| unquoted(metadata, event).unwrap_or_else(|| event.to_string());
        Some(Self {
            fits_one_group: fitting.is_some(),
            command: perf_command(metadata, &events(&recipe.terms)),
            arithmetic: format!("{behaviour} = {}", signed_sum(&recipe.terms, label)),
            note: note.to_owned(),
            recipe,
        })
    }
}

/// A line for a shell that counts these events over `./your-program`: as one group if they fit,
/// and under `taskset` on a machine with several core types.
pub fn perf_command(metadata: &Metadata, events: &[EventId]) -> Option<String> {
    let group = as_group(metadata, events);
    let members = group.as_deref().unwrap_or(events).iter().map(|event| unquoted(metadata, event));
    let list = members.collect::<Option<Vec<_>>>()?.join(",");
    let list = if group.is_some() && events.len() > 1 { format!("{{{list}}}") } else { list };
    let cpus = metadata.perf.as_ref().and_then(|perf| quote(perf.cpus.as_deref()?.trim()));
    let pinning = cpus.map(|cpus| format!("taskset -c {cpus} ")).unwrap_or_default();
    Some(format!("{pinning}perf stat -e {} -- ./your-program", quote(&list)?))
}

/// The events in an order that the driver can place, unless they cannot run together.
pub(crate) fn as_group(metadata: &Metadata, events: &[EventId]) -> Option<Vec<EventId>> {
    let counters =
        metadata.perf.as_ref().filter(|perf| perf.is_core).and_then(|perf| perf.counters);
    if counters.is_some_and(|counters| events.len() > counters.max(1)) {
        return None;
    }
    match events.iter().map(EventId::config).collect::<Option<Vec<_>>>() {
        Some(configs) if has_apples_driver(metadata) => {
            Some(pmuscope_pmu::apple_group(&configs)?.into_iter().map(EventId::raw).collect())
        }
        _ => Some(events.to_vec()),
    }
}

/// Each event of a signed sum, once.
pub(crate) fn events<'a>(terms: impl IntoIterator<Item = &'a (f64, EventId)>) -> Vec<EventId> {
    let mut events = Vec::new();
    for (_, event) in terms {
        if !events.contains(event) {
            events.push(event.clone());
        }
    }
    events
}

/// Writes `a - 0.5 * b`, with a positive term first because perf's metrics have no unary minus.
pub(crate) fn signed_sum(terms: &[(f64, EventId)], label: impl Fn(&EventId) -> String) -> String {
    let mut terms = terms.to_vec();
    terms.sort_by_key(|(factor, _)| *factor < 0.0);
    let mut text = String::new();
    for (factor, event) in &terms {
        text += match (text.is_empty(), *factor < 0.0) {
            (true, false) => "",
            (true, true) => "0 - ",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        if factor.abs() != 1.0 {
            text += &format!("{} * ", factor.abs());
        }
        text += &label(event);
    }
    text
}
