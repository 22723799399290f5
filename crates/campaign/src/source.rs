//! Where counts come from.

use crate::{Error, Plan, Progress, Recording};

/// Measures one or more datasets. Opening a source finds every fault that it can, and writes nothing.
pub trait Source {
    /// What to print for a dry run, if planning takes too long for one.
    fn sketch(&self) -> Option<String> {
        None
    }

    /// One for each dataset.
    fn plans(&mut self, progress: &Progress) -> Result<Vec<Plan>, Error>;

    /// Gives a status to every event that has none yet. `recordings` match the plans.
    ///
    /// It calls [`Recording::checkpoint`] before each batch and passes [`Error::Stopped`] up.
    fn measure(&mut self, recordings: &mut [Recording], progress: &Progress) -> Result<(), Error>;

    /// Adds to datasets that are finished, in this run or an earlier one.
    fn follow_up(&mut self, _: &[Recording], _: &Progress) -> Result<(), Error> {
        Ok(())
    }
}
