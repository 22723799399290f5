//! Records a run folder: plans it, resumes it, shares it out and stops it.
//!
//! A [`Source`] plans its datasets and measures them batch by batch. This crate is what every
//! source needs to be left alone for a night, and knows none of them.

mod catalogue;
mod driver;
mod error;
mod outline;
mod output;
mod patience;
mod plan;
mod progress;
mod recording;
mod refresh;
mod shard;
mod source;
mod spec;
mod stages;
pub mod stop;
pub mod worker;

pub use catalogue::{ChosenWorkloads, WorkloadChoice};
pub use driver::Campaign;
pub use error::Error;
pub use outline::round;
pub use output::{counted, print};
pub use patience::Patience;
pub use plan::{Effort, Plan};
pub use progress::Progress;
pub use recording::Recording;
pub use refresh::Reporter;
pub use shard::Shard;
pub use source::Source;
pub use spec::{EventChoice, EventSpecs, Namespace};
pub use stages::Stages;
