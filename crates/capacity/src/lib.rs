//! Measures caches and TLBs from knees in the counts, names them, and derives the capacity behaviours.
//!
//! It sees each event as a [`Signal`], which holds its numbers but not its name or ID.
//!
//! ```
//! use pmuscope_capacity::{Geometry, Signal};
//! use pmuscope_dataset::{Metadata, Structure, Workload};
//!
//! let (mut workloads, mut misses) = (Vec::new(), Signal::default());
//! for lines in (64..=1024).step_by(64) {
//!     let mut workload = Workload::new(lines.to_string(), "chase");
//!     workload.footprint.data_lines = Some(lines);
//!     workload.set_count("loads", 1000.0);
//!     workloads.push(workload);
//!     misses.counts.push(if lines > 512 { 1000.0 } else { 0.0 });
//! }
//! let metadata = Metadata { reported: [(Structure::L1d, 48 << 10)].into(), ..Metadata::default() };
//! let found = Geometry::find(&workloads, &metadata, &[misses]).capacities(&metadata);
//! assert_eq!((found[0].structure, found[0].capacity), (Structure::L1d, 32 << 10));
//! ```

mod branch_targets;
pub mod cell;
mod curve;
mod fill;
mod geometry;
mod knee;
mod ladder;
mod learned;
mod level;
mod miss_rate;
mod naming;
mod signal;
pub mod stats;
pub mod threshold;
mod timing;
mod traffic;
mod witness;
mod writebacks;

pub use fill::Derived;
pub use geometry::Geometry;
pub use learned::mark_learned_walks;
pub use signal::Signal;
