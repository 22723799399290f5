//! For tests and benchmarks: a stand-in for Linux, and model cores to put behind it.
//!
//! A [`StandIn`] opens, schedules and reads groups by the rules of Linux's drivers. Those of
//! [`machines`] have events with made-up meanings. That of a [`Core`] counts what caches, TLBs,
//! prefetchers and predictors do with the instructions that a workload really runs.
//!
//! ```
//! use pmuscope_pmu::{Group, GroupOptions, Pmu};
//! use pmuscope_testbed::Core;
//! use pmuscope_workloads::{Catalogue, Stage};
//!
//! let core = Core::named("cortex-a72").unwrap();
//! let kernel = core.boot(1);
//! let catalogue = Catalogue::new(&core.target())?;
//! let (mut stage, entry) = (&kernel, catalogue.get("load-packed-4096").unwrap());
//! let mut workload = stage.load(entry)?;
//! let refills = [0x03];
//! let pmu = Pmu::named(&kernel, core.pmu)?;
//! let mut group = Group::open(&kernel, &pmu, &refills, &GroupOptions::default())?;
//! assert!(group.measure(|| workload.run(entry.iterations()))?.counts[0] > 1000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cores;
mod event;
mod kernel;
pub mod machines;
mod matching;
mod model;
mod program;
mod replay;
mod seeded;
mod shaped;
mod silicon;
pub mod trace;
mod truth;

pub use cores::Core;
pub use event::Event;
pub use kernel::{Driver, Meaning, StandIn, State, Unit};
pub use matching::{fewest_groups, matching};
pub use model::Tally;
pub use seeded::seeded;
pub use shaped::Shaped;
pub use truth::{Part, Question};
