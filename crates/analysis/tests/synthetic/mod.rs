//! Synthetic cores and PMUs whose truth is known, for tests and benchmarks.

pub mod core;
pub mod pmu;
