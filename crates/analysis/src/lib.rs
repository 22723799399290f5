//! Blind analysis: from counts to verdicts, capacities, clusters and recipes.
//!
//! Every step works on a `Signal`, which holds an event's numbers but not its name or ID. The
//! two are put back together only once the verdicts are fixed.
//!
//! ```
//! use pmuscope_dataset::*;
//!
//! let workloads: Vec<_> = (1..=8)
//!     .map(|step| {
//!         let mut workload = Workload::new(format!("w{step}"), "mix");
//!         workload.set_count("loads", f64::from(step) * 1000.0);
//!         workload.set_count("stores", f64::from(8 - step) * 1000.0);
//!         workload
//!     })
//!     .collect();
//! let rows = workloads.iter().map(|workload| Row {
//!     workload: workload.name.clone(),
//!     counts: vec![workload.count("stores")],
//!     ..Row::default()
//! });
//! let batch = Batch { events: vec![EventId::raw(7)], rows: rows.collect() };
//! let scratch = tempfile::tempdir()?;
//! let folder = RunFolder::create(scratch.path())?;
//! DatasetWriter::create(&folder, Metadata::new("demo", Source::Import), &workloads)?
//!     .write_batch(&batch)?;
//!
//! let findings = pmuscope_analysis::analyze(&folder.dataset("demo")?)?;
//! assert_eq!(findings.events[0].verdict, Verdict::Identified);
//! assert_eq!(findings.events[0].behaviour, Some(Behaviour::new("stores")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cluster;
mod contrast;
mod determinism;
mod findings;
mod inferred;
mod lead;
mod load;
mod profile;
pub mod stages;
mod threshold;

pub use crate::contrast::contrast;
pub use crate::findings::analyze;
