//! What to type to measure a behaviour.

use pmuscope_dataset::{Behaviour, EventId, Findings, Metadata, Recipe};
use pmuscope_text::distinct;

use crate::group::Group;
use crate::perf_string::{quote, unquoted};

/// The recipe to use for a behaviour, and how to run it.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The events, and how to add them up.
    pub recipe: Recipe,
    /// Whether its events can be counted at the same time; `None` if the run does not show it.
    pub fits_one_group: Option<bool>,
    /// A `perf stat` line that ends in a stand-in for the user's program; `None` for a simulator.
    pub command: Option<String>,
    /// How to combine the counts that the command prints: `l2_load_hits = A - B`.
    pub arithmetic: String,
    /// What to beware of; usually empty.
    pub note: String,
}

impl Measurement {
    /// The best recipe that may fit one group, or else the best. `None` if no events measure it.
    pub fn best(findings: &Findings, behaviour: &Behaviour) -> Option<Self> {
        let metadata = &findings.metadata;
        let mut recipes = findings.recipes.iter().filter(|recipe| recipe.behaviour == *behaviour);
        let first = recipes.clone().next()?;
        let group = |recipe: &Recipe| Group::of(metadata, &events(&recipe.terms));
        let recipe = recipes.find(|recipe| group(recipe) != Group::DoesNotFit).unwrap_or(first);
        let (fits_one_group, command) =
            (group(recipe).fits(), perf_command(metadata, &events(&recipe.terms)));
        let note = match fits_one_group {
            None if command.is_some() => Some(
                "these events may need the same counter; if perf cannot count them, remove the braces",
            ),
            None | Some(true) => None,
            Some(false) => Some(
                "as far as this run found, these events do not fit one group, so perf may estimate them",
            ),
        };
        let approximation =
            recipe.approximation.as_ref().map(|text| format!("approximate: {text}"));
        let notes: Vec<_> = approximation.into_iter().chain(note.map(str::to_owned)).collect();
        let label =
            |event: &EventId| unquoted(metadata, event).unwrap_or_else(|| event.to_string());
        Some(Self {
            fits_one_group,
            command,
            arithmetic: format!("{behaviour} = {}", signed_sum(&recipe.terms, label)),
            note: notes.join("; "),
            recipe: recipe.clone(),
        })
    }
}

/// A line for a shell that counts these events over `./your-program`: as one group if they may fit,
/// and under `taskset` on a machine with several core types.
pub fn perf_command(metadata: &Metadata, events: &[EventId]) -> Option<String> {
    let group = Group::of(metadata, events);
    let order = if let Group::Fits(order) = &group { order } else { events };
    let members = order.iter().map(|event| unquoted(metadata, event));
    let list = members.collect::<Option<Vec<_>>>()?.join(",");
    let is_group = group != Group::DoesNotFit && events.len() > 1;
    let list = if is_group { format!("{{{list}}}") } else { list };
    let cpus = metadata.perf.as_ref().and_then(|perf| quote(perf.cpus.as_deref()?.trim()));
    let pinning = cpus.map(|cpus| format!("taskset -c {cpus} ")).unwrap_or_default();
    Some(format!("{pinning}perf stat -e {} -- ./your-program", quote(&list)?))
}

/// Each event of a signed sum, once.
pub(crate) fn events<'a>(terms: impl IntoIterator<Item = &'a (f64, EventId)>) -> Vec<EventId> {
    distinct(terms.into_iter().map(|(_, event)| event.clone()))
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
