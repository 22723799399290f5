//! The vocabulary, the result types and the run folder of pmuscope.
//!
//! Measuring and analysing meet only in a run folder, which this crate writes and reads.
//!
//! ```
//! use pmuscope_dataset::{EventId, Formula};
//!
//! assert_eq!(EventId::raw(2).to_string(), "0x02");
//! let formula: Formula = "int_loads + 2*atomics".parse()?;
//! assert_eq!(formula.terms()[1].coefficient, 2.0);
//! # Ok::<(), pmuscope_dataset::FormulaError>(())
//! ```

mod basis;
mod batch;
mod behaviour;
mod capped;
mod contrast;
mod determinism;
mod effect;
mod error;
mod event;
mod findings;
mod folder;
mod formula;
mod generic;
mod leads;
mod metadata;
mod migration;
pub mod param;
mod privacy;
mod question;
mod sizes;
mod spreadsheet;
mod status;
mod structure;
mod suggestion;
mod topic;
mod traffic;
mod trials;
mod vocabulary;
mod work;
mod workload;

pub use basis::Basis;
pub use batch::{Batch, Row};
pub use behaviour::Behaviour;
pub use capped::{read_at_most, unpack_at_most};
pub use contrast::{Difference, Sides, Strictness};
pub use determinism::Determinism;
pub use effect::{Access, Effect, Kind, Outcome};
pub use error::Error;
pub use event::{Encoding, EventId};
pub use findings::{
    Capacity, EventFinding, Findings, Nearest, Qualifier, Recipe, Response, Rival, Verdict,
};
pub use folder::{
    BatchFile, Dataset, DatasetWriter, Merged, OutputFile, OutputFolder, RunFolder, Staging,
    Versions, checksum, checksum_of_file, numbered_paths, read_stored,
};
pub use formula::{Formula, FormulaError, Term};
pub use generic::Generic;
pub use leads::{Hotspot, Identity, Leads, Likeness, Place, Rise};
pub use metadata::{Machine, Metadata, PerfPmu, Quality, Source, Timing};
pub use privacy::{argument_without_folders, last_part, without_last_words};
pub use question::Question;
pub use sizes::{parse_size, sysfs_caches};
pub use spreadsheet::disarmed;
pub use status::{Caveat, EventStatus, Status};
pub use structure::Structure;
pub use suggestion::nearest_names;
pub use topic::Topic;
pub use traffic::{Axis, Traffic};
pub use trials::{Disturbance, Trial, TrialGroup};
pub use vocabulary::Knowledge;
pub use work::Work;
pub use workload::{Footprint, Workload};
