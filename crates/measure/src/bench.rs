//! What a session asks of whatever is being counted.

use pmuscope_dataset::Encoding;
use serde::{Deserialize, Serialize};

use crate::lineup::{Rejection, Runnable};
use crate::{Error, Lineup};

/// Something to count, and the way to its [`Counters`](crate::Counters).
pub trait Bench {
    type Error: From<Error>;

    /// Passes the request on to [`Counters::arrange`](crate::Counters::arrange).
    fn arrange(&mut self, request: Arrangement) -> Result<Arranged, Self::Error>;

    /// Counts each lineup, as thoroughly as the purpose needs.
    fn take(&mut self, lineups: &[Lineup], purpose: Purpose) -> Result<Vec<Taken>, Self::Error>;

    /// As [`find_echoes`](crate::find_echoes), which needs a steady workload.
    fn echoes(&mut self, _: &[Lineup]) -> Result<Option<Vec<Vec<bool>>>, Self::Error> {
        Ok(None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To see which events count anything.
    Screen,
    /// The same, with a lineup of copies for each event that has not counted yet.
    EveryCounter,
    /// To compare the copies of an event.
    Audit,
    /// For the counts that are kept.
    Count,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Arrangement {
    /// Runs each event alone.
    Survey { events: Vec<Encoding>, limit: usize, reads: Reads },
    /// Packs events that compete for counters.
    Pack { events: Vec<Runnable>, limit: usize, reads: Reads, orders: usize },
    /// Opens events that need no counters, and keeps them open.
    Fill { events: Vec<Encoding>, limit: usize, reads: Reads },
    /// Closes every group.
    Close,
}

/// What became of the events of an [`Arrangement`]. Each is in one of the three.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arranged {
    pub runnable: Vec<Runnable>,
    pub lineups: Vec<Lineup>,
    pub rejected: Vec<(Encoding, Rejection)>,
}

/// How a group is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reads {
    /// By system call: cheap to open, and all members stop at the same moment.
    Plain,
    /// As `--read` says.
    Chosen,
}

/// What a lineup counted.
#[derive(Clone, Debug, Default)]
pub struct Taken {
    /// The repeats of each thing that was run.
    pub samples: Vec<Vec<Sample>>,
    /// Whether it stopped running before the end.
    pub is_lost: bool,
}

impl Taken {
    pub fn all(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().flatten()
    }

    pub fn has_counted(&self, event: usize) -> bool {
        self.all().any(|sample| sample.gross[event] > 0)
    }
}

/// One repeat of one lineup.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// Which of the lineup's orders was used.
    pub order: usize,
    /// For each event; of a workload, a long window less a short one.
    pub counts: Vec<i64>,
    /// The longer window's counts, with the harness's share still in them.
    pub gross: Vec<u64>,
    pub nanoseconds: i64,
}

impl Sample {
    /// From a single window, in which nothing cancels. `positions` picks the events' members.
    pub fn raw(members: &[u64], positions: &[usize]) -> Self {
        let gross: Vec<u64> = positions.iter().map(|&at| members[at]).collect();
        Self { counts: gross.iter().map(|&count| count as i64).collect(), gross, ..Self::default() }
    }
}
