//! The commands that measure: their flags, their text, and the one list of sources.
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

mod choice;
pub mod command;
mod contrast;
pub mod counters;
pub mod doctor;
mod options;
mod output;
mod sources;

pub use contrast::contrast;
pub use options::{CollectArgs, Options};
pub use output::{check_printed, report_failure};
pub use pmuscope_campaign::{Error, Progress, counted};
pub use pmuscope_contrast::Request as ContrastRequest;
pub use pmuscope_perf::Site;
pub use sources::{collect, collect_at, collect_with, serve_if_worker};
