//! Sweeps the counters that the kernel offers through `perf_event_open`.
//!
//! The course of a sweep decides what to measure next. The engine plans the groups, and the rig,
//! which runs in a worker, opens them and counts the workloads.

mod batch;
mod brief;
mod control;
mod course;
mod determinism;
mod inference;
mod link;
mod outlook;
mod pace;
mod profile;
mod protocol;
mod rig;
mod screen;
mod sibling;
mod site;
mod source;
#[cfg(test)]
mod stand_in;
mod sweep;
mod trial;

pub use brief::Settings;
pub use determinism::TrialWorker;
pub use rig::Rig;
pub use site::Site;
pub use source::PerfSource;
