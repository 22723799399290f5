//! What a table says of one event.

use std::fmt;

use pmuscope_dataset::{Behaviour, EventId, Formula};
use serde::{Deserialize, Serialize};

/// One published event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Empty if the table describes the code without naming it.
    pub name: String,
    /// Its whole encoding: with unit mask, counter mask, edge, invert and second register.
    pub event: EventId,
    /// Other encodings that select the same event, such as Intel's second offcore code.
    pub alternatives: Vec<EventId>,
    /// The one PMU that the event belongs to, in a table that covers several core types.
    pub pmu: Option<String>,
    /// What it should count, where that is known.
    pub expected: Option<Expectation>,
}

/// What an event's published meaning implies that it counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The sum of behaviours.
    #[serde(rename = "terms")]
    pub formula: Formula,
    /// Behaviours that the meaning neither includes nor rules out, such as atomics among loads.
    pub may_include: Vec<Behaviour>,
    /// False if the event need only follow the formula, as micro-ops and stall cycles do.
    pub count_for_count: bool,
    /// Whether it was taken from the event's name, because the table gives no formula.
    pub inferred: bool,
}

impl Entry {
    pub(crate) fn new(name: impl Into<String>, event: EventId) -> Self {
        Self { name: name.into(), event, alternatives: Vec::new(), pmu: None, expected: None }
    }

    /// Whether it describes this event: by its encoding, or by its name if the event has no other.
    pub fn is_for(&self, event: &EventId) -> bool {
        self.ids().any(|id| id == event)
            || event.encoding().is_none() && normalise(&self.name) == normalise(&event.to_string())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &EventId> {
        std::iter::once(&self.event).chain(&self.alternatives)
    }
}

impl Expectation {
    pub(crate) fn new(formula: Formula) -> Self {
        Self { formula, may_include: Vec::new(), count_for_count: true, inferred: false }
    }
}

impl fmt::Display for Expectation {
    /// Prints the formula, after "follows" if it need not hold count for count.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.count_for_count { "" } else { "follows " };
        write!(f, "{verb}{}", self.formula)
    }
}

/// A name in lower case, with `_` for each mark: tools write `A.B`, `a:b` or `A_B`.
pub(crate) fn normalise(name: &str) -> String {
    let plain = |letter: char| if letter.is_alphanumeric() { letter } else { '_' };
    name.trim().to_lowercase().chars().map(plain).collect()
}
