//! Events, and the groups that they are counted in.

use pmuscope_dataset::{Encoding, EventStatus, Status};
use serde::{Deserialize, Serialize};

pub type Statuses = Vec<(Encoding, EventStatus)>;

/// An event that runs alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runnable {
    pub config: Encoding,
    /// How many copies of it run together: the counters that are open to it now.
    pub counters: usize,
    /// Which counters those are, where the driver's table is known.
    pub allowed: Option<u32>,
}

impl Runnable {
    /// Events of one kind compete for the same counters. The choosiest sort first.
    pub(crate) fn kind(&self) -> (usize, u64, Option<u32>) {
        // A core has only one or two second registers for each config that takes one.
        let register = if self.config.config1 == 0 { u64::MAX } else { self.config.config };
        (self.counters, register, self.allowed)
    }
}

/// Why an event cannot be counted, even alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rejection {
    Refused(String),
    Unscheduled,
}

impl From<Rejection> for EventStatus {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Refused(cause) => Self::new(Status::Refused, cause),
            Rejection::Unscheduled => Self::new(
                Status::Unscheduled,
                "it opens, but does not run even alone; something else may hold its counter",
            ),
        }
    }
}

/// Events that are counted together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineup {
    pub events: Vec<Encoding>,
    /// The ways to open it, each of which gives the events other counters.
    pub orders: Vec<Order>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// What is opened, the leader first.
    pub members: Vec<Encoding>,
    /// For each event of the lineup, the member that counts it.
    pub positions: Vec<usize>,
}

impl Lineup {
    /// Opens `events` just as they are.
    pub fn in_order(events: Vec<Encoding>) -> Self {
        let order = Order { members: events.clone(), positions: (0..events.len()).collect() };
        Self { events, orders: vec![order] }
    }

    /// One event on every counter that it may use.
    pub fn copies_of(event: Runnable) -> Self {
        Self::in_order(vec![event.config; event.counters])
    }
}
