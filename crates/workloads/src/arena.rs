//! The memory in which workloads are built and run.

use crate::{Entry, Error, Target};

/// Holds one workload at a time. Keep one for the whole run: its pages are faulted in only once.
pub struct Arena {}

impl Arena {
    pub fn new(target: &Target) -> Result<Self, Error> {
        target.validate()?;
        Ok(Self {})
    }

    /// Generates the workload's code and data, and warms the caches, TLBs and predictors.
    pub fn load(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        let reason = "it has no code".to_owned();
        Err(Error::Unavailable { workload: entry.name().to_owned(), reason })
    }

    /// As [`Self::load`], but leaves [`Loaded::warm`] to the caller: a simulator can stay off until then.
    pub fn build(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        self.load(entry)
    }
}

/// A workload that is ready to run.
pub struct Loaded<'a> {
    _arena: &'a mut Arena,
}

impl Loaded<'_> {
    /// Brings the caches, TLBs and predictors to the state in which a long run would leave them.
    pub fn warm(&mut self) {}

    /// Runs on from where the last call stopped, with no allocation or I/O.
    pub fn run(&mut self, _iterations: u64) {}
}
