use std::fmt;

use pmuscope_dataset::EventId;

/// How an event's counts follow from those of other masks of its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fold {
    /// The same as this event's.
    Alias(EventId),
    /// An event that is listed twice counts twice.
    Sum(Vec<EventId>),
    /// Between the largest of these and their sum, as when a cycle counts if any of them occurs.
    Union(Vec<EventId>),
}

impl Fold {
    /// The events that it is folded under; none of them is folded itself.
    pub fn basis(&self) -> &[EventId] {
        match self {
            Self::Alias(event) => std::slice::from_ref(event),
            Self::Sum(events) | Self::Union(events) => events,
        }
    }
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events: Vec<_> = self.basis().iter().map(EventId::to_string).collect();
        match self {
            Self::Alias(event) => write!(f, "alias of {event}"),
            Self::Sum(_) => write!(f, "sum of {}", events.join(" + ")),
            Self::Union(_) => write!(f, "overlapping union of {}", events.join(", ")),
        }
    }
}
