//! Sweeps event IDs over workloads into a run folder.
//!
//! A *source* (perf, Valgrind or gem5) plans a dataset and measures it batch by batch. The rest of
//! the crate is what every source needs to be left alone for a night: options, workers that may
//! crash, signals, progress and resuming.
//!
//! Workloads run in the same binary, executed again, so a program that collects must call
//! [`serve_if_worker`] first thing in `main`.
//!
//! ```
//! use std::process::ExitCode;
//!
//! use pmuscope_collect::{Options, collect, serve_if_worker};
//!
//! fn main() -> Result<ExitCode, pmuscope_collect::Error> {
//!     if let Some(status) = serve_if_worker() {
//!         return Ok(status);
//!     }
//!     let flags = ["--pmu", "software", "--events", "page-faults", "--out", "run", "--dry-run"];
//!     if let Err(error) = collect(&Options::from_arguments(flags)?) {
//!         eprintln!("this user may not count: {error}");
//!     }
//!     Ok(ExitCode::SUCCESS)
//! }
//! ```

mod campaign;
mod catalogue;
pub mod command;
pub mod contrast;
pub mod counters;
mod determinism;
pub mod doctor;
mod error;
mod grouping;
mod options;
mod output;
mod progress;
mod recording;
#[cfg(test)]
mod seeded;
mod site;
mod source;
mod spec;
mod stop;
mod worker;

pub use campaign::{collect, collect_at};
pub use error::{Error, report_failure};
pub use options::{CollectArgs, Options};
use options::{Preset, ReadMode, Shard, SourceKind};
pub use output::{check_printed, counted};
pub use site::Site;
pub use source::perf::sweep_through;
pub use worker::serve_if_worker;
