//! What the counts say about an event, whether or not a formula fits it.

use crate::{Behaviour, EventId, Topic};

/// An event's leads. None of them is a definition, and none changes a verdict.
///
/// Workloads are given by their place in [`Findings::workloads`](crate::Findings::workloads).
#[derive(Clone, Debug, PartialEq)]
pub struct Leads<Event = EventId> {
    /// `None` if the counts do not say.
    pub topic: Option<Topic>,
    /// The behaviours that raise it, the most telling first.
    pub responds_to: Vec<Rise>,
    /// Where most of its activity is, if that is in few places.
    pub fires_in: Option<Hotspot>,
    /// The events that it is most like, the closest first.
    pub resembles: Vec<Likeness<Event>>,
    /// Two other events that add up to it, or whose difference it is.
    pub equals: Option<Identity<Event>>,
}

/// A behaviour that raises an event in pairs of workloads that differ in little else.
#[derive(Clone, Debug, PartialEq)]
pub struct Rise {
    /// What changes.
    pub behaviour: Behaviour,
    /// The event's further counts for each time that it happens.
    pub rate: f64,
    /// The pair that shows it best: the workload with less of the behaviour, and the one with more.
    pub shown_by: [usize; 2],
}

/// The few places that hold most of an event's activity, for each unit of work.
#[derive(Clone, Debug, PartialEq)]
pub struct Hotspot {
    /// What the names are.
    pub place: Place,
    /// The busiest first.
    pub names: Vec<String>,
    /// Their share of the activity.
    pub share: f64,
    /// The one or two busiest workloads.
    pub shown_by: Vec<usize>,
}

/// What a [`Hotspot`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Families of workloads.
    Families,
    /// Single workloads.
    Workloads,
    /// The workloads that have a behaviour.
    Behaviour,
}

/// Another event whose counts have nearly the same shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Likeness<Event = EventId> {
    /// The other event.
    pub event: Event,
    /// This event's counts for each of the other's.
    pub scale: f64,
    /// The share of the two events' activity that they have in common, once scaled.
    pub overlap: f64,
}

/// An event as the sum or the difference of two others.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity<Event = EventId> {
    /// The two others.
    pub events: [Event; 2],
    /// Whether the second is taken from the first.
    pub is_difference: bool,
    /// For each part of the sum, the workload in which it counts most.
    pub shown_by: [usize; 2],
}

impl<Event> Default for Leads<Event> {
    fn default() -> Self {
        Self {
            topic: None,
            responds_to: Vec::new(),
            fires_in: None,
            resembles: Vec::new(),
            equals: None,
        }
    }
}

impl<Event> Leads<Event> {
    /// Whether there is anything to follow up, beside a topic.
    pub fn is_empty(&self) -> bool {
        self.responds_to.is_empty()
            && self.fires_in.is_none()
            && self.resembles.is_empty()
            && self.equals.is_none()
    }

    /// The same leads, with the other events named.
    pub fn named(self, name: impl Fn(Event) -> EventId) -> Leads {
        let likeness =
            |Likeness { event, scale, overlap }| Likeness { event: name(event), scale, overlap };
        let identity = |Identity { events, is_difference, shown_by }| Identity {
            events: events.map(&name),
            is_difference,
            shown_by,
        };
        Leads {
            topic: self.topic,
            responds_to: self.responds_to,
            fires_in: self.fires_in,
            resembles: self.resembles.into_iter().map(likeness).collect(),
            equals: self.equals.map(identity),
        }
    }
}
