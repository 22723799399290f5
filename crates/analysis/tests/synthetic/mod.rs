//! Synthetic cores and PMUs whose truth is known, for tests and benchmarks.

pub(crate) mod core;
pub(crate) mod pmu;
