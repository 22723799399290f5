//! A sweep inside a simulated Arm machine.

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Gem5Options {}
