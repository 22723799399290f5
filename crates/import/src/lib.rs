//! Turns other tools' measurements into a run folder.
//!
//! Each reader takes files as people save them. Where a file could mean two things, it stops and
//! names the file, the line and the cause. Nothing is written until every file has been read.
//!
//! ```
//! use pmuscope_import::{Options, read_table};
//!
//! let folder = tempfile::tempdir()?;
//! let (workloads, counts) = (folder.path().join("w.csv"), folder.path().join("c.csv"));
//! std::fs::write(&workloads, "workload,loads\nchase,1000\n")?;
//! std::fs::write(&counts, "Workload;rBF\nchase;1000,5\n")?;
//!
//! let import = read_table(&workloads, &counts, &Options::default())?;
//! let written = import.write(&folder.path().join("run"))?;
//! assert_eq!((written[0].events, written[0].workloads), (1, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cat;
mod counts;
mod error;
mod event_name;
mod limits;
mod number;
mod options;
mod perf_stat;
mod recording;
mod table;

pub use cat::read_cat;
pub use error::Error;
pub use number::DecimalMark;
pub use options::{Capacities, Options};
pub use perf_stat::read_perf_stat;
pub use recording::{Import, Written};
pub use table::read_table;
