//! One file for each command.

pub(crate) mod analyze;
pub(crate) mod check;
pub(crate) mod collect;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod contrast;
pub(crate) mod counters;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod import;
pub(crate) mod merge;
pub(crate) mod run;
pub(crate) mod stat;
pub(crate) mod workloads;
