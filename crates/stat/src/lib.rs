//! Runs a user's program under the recipes of a sweep.
//!
//! A [`Meter`] says whether a dataset's events can be counted here, and counts them. A [`Sheet`]
//! chooses the recipes, and works them out.
//!
//! ```
//! use pmuscope_dataset::{Metadata, Source};
//! use pmuscope_pmu::Host;
//! use pmuscope_stat::Meter;
//!
//! let refusal = Meter::new(&Host, &Metadata::new("gem5", Source::Gem5)).err().unwrap();
//! assert!(refusal.to_string().contains("gem5"));
//! ```

mod counted;
mod error;
mod grouping;
mod meter;
mod perf;
mod program;
mod sheet;
mod valgrind;

pub use counted::{Counted, GroupCount, Runs};
pub use error::Error;
pub use meter::Meter;
pub use program::Program;
pub use sheet::{Figure, Sheet};
