//! The tables that Polars holds: a batch of counts, the workloads, and several runs side by side.
//!
//! Most of Polars is built without optimisation, so it is given keys to group and gather, once
//! for a table. The loops over an event's counts stay in this crate.
//!
//! ```
//! use pmuscope_dataset::EventId;
//!
//! let runs = [vec![EventId::raw(2)], vec![EventId::raw(1), EventId::raw(2)]];
//! assert_eq!(pmuscope_frames::join_runs(&runs)?, [[Some(0), Some(1)], [None, Some(0)]]);
//! # Ok::<(), std::io::Error>(())
//! ```

mod batch;
mod groups;
mod runs;
mod tidy;

pub use batch::{BatchFrame, BatchReader, Groups, counted_twice};
pub use runs::join_runs;
pub use tidy::{TableFormat, write_measurements};
