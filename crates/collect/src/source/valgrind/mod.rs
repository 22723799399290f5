//! The counters that Valgrind's callgrind simulates.

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct ValgrindOptions {}
