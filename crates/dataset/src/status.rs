use serde::{Deserialize, Serialize};

use crate::Basis;

/// What became of an event during collection. Not measured is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Its counts are in exactly one counts file.
    Measured,
    /// Its fingerprint equals a sum of measured events, so it was not profiled itself.
    Inferred,
    /// It ran through screening and stayed at zero.
    Silent,
    /// The kernel would not open it.
    Refused,
    /// It opened, but never ran.
    Unscheduled,
}

/// A reason to doubt a measured event's counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    /// It only repeats the event that its counter held before.
    Echo,
    /// Its counts depend on which counter it is given.
    CounterDependent,
    /// Some counts were scaled up from part of the run.
    Estimated,
}

/// One row of `status.csv`, without its event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventStatus {
    /// What became of the event.
    pub status: Status,
    /// The reason, in words; may be empty.
    pub detail: String,
    /// A reason to doubt its counts.
    pub caveat: Option<Caveat>,
    /// What an inferred event equals.
    pub basis: Option<Basis>,
}

impl EventStatus {
    /// A status with no caveat.
    pub fn new(status: Status, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), caveat: None, basis: None }
    }

    pub fn inferred(basis: Basis) -> Self {
        Self { basis: Some(basis), ..Self::new(Status::Inferred, "") }
    }

    /// The same status, with a reason to doubt the counts.
    #[must_use]
    pub fn with_caveat(self, caveat: Caveat) -> Self {
        Self { caveat: Some(caveat), ..self }
    }
}
