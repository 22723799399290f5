//! Two pieces of the user's code, counted in turn, and how their counts differ.

use std::collections::BTreeMap;

use crate::{EventId, EventStatus, Metadata};

/// One PMU's counts of the two sides.
#[derive(Clone, Debug, Default)]
pub struct Sides {
    /// The PMU and the machine.
    pub metadata: Metadata,
    /// For each repeat, the counts of A and B, which ran one after the other in a random order.
    pub pairs: BTreeMap<EventId, Vec<[f64; 2]>>,
    /// The events that have no pairs, and why.
    pub uncounted: BTreeMap<EventId, EventStatus>,
    /// What to know of events that have pairs, such as that they count on only some counters.
    pub caveats: BTreeMap<EventId, EventStatus>,
}

/// How one event's counts differ between the sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The index of its PMU's [`Sides`].
    pub pmu: usize,
    /// The event that was counted on both sides.
    pub event: EventId,
    /// The mean counts of A and B.
    pub means: [f64; 2],
    /// The difference beyond the margin, in standard errors.
    pub score: f64,
    /// The smallest false-discovery rate at which it would be reported.
    pub q_value: f64,
    /// Whether it is reported.
    pub differs: bool,
}

/// What it takes for a difference to be reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strictness {
    /// The expected share of false ones among the reported differences.
    pub false_discovery_rate: f64,
    /// The share of the larger count by which the sides must differ.
    pub margin: f64,
}
