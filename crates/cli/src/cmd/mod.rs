//! One file for each command.

pub mod analyze;
pub mod collect;
pub mod compare;
pub mod completions;
pub mod contrast;
pub mod counters;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod export;
pub mod import;
pub mod merge;
pub mod run;
pub mod workloads;
