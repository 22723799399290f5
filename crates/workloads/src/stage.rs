//! The seam between a sweep and whatever runs its workloads.

use crate::{Arena, Entry, Error, Loaded};

/// Where workloads are built. [`Arena`] is the real one; tests put a model here.
pub trait Stage {
    /// Builds a workload, and warms it.
    fn load(&mut self, entry: &Entry) -> Result<Box<dyn Subject + '_>, Error>;
}

/// A workload that is built and warm.
pub trait Subject {
    /// As [`Loaded::run`].
    fn run(&mut self, iterations: u64);

    /// As [`Loaded::warm`].
    fn warm(&mut self);
}

impl Stage for Arena {
    fn load(&mut self, entry: &Entry) -> Result<Box<dyn Subject + '_>, Error> {
        Ok(Box::new(Arena::load(self, entry)?))
    }
}

impl Subject for Loaded<'_> {
    fn run(&mut self, iterations: u64) {
        Loaded::run(self, iterations);
    }

    fn warm(&mut self) {
        Loaded::warm(self);
    }
}
