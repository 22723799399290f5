use crate::EventId;

/// A set of events over all workloads and repeats: the unit that is stored, and lost in a crash.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The columns.
    pub events: Vec<EventId>,
    /// Every repeat of every workload.
    pub rows: Vec<Row>,
}

/// One repeat of one workload.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The workload's name.
    pub workload: String,
    /// Counted from 0.
    pub repeat: u32,
    /// One for each event of the batch; `None` is unknown. Cancelling the harness's overhead can
    /// leave a count slightly below zero.
    pub counts: Vec<Option<f64>>,
    /// The nanoseconds that belong to each count, or empty if the source has no meaningful time.
    pub nanoseconds: Vec<Option<f64>>,
}
