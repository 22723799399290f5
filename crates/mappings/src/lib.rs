//! Everything that needs an event's identity, once the blind analysis has fixed its verdict:
//! published tables, unit masks, lines for `perf stat`, and tables for perf.
//!
//! ```
//! use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};
//! use pmuscope_mappings::{Outcome, Table, compare};
//!
//! let table = Table::built_in("apple-m1")?;
//! assert_eq!(table.name_of(&EventId::raw(0x8d)), Some("INST_BRANCH"));
//!
//! let mut findings = Findings::default();
//! findings.exercised.insert("branches".to_owned().into());
//! findings.events.push(EventFinding::new(EventId::raw(0x8d), Verdict::Silent));
//! assert_eq!(compare(&findings, &table).count(Outcome::Missing), 1);
//! # Ok::<(), pmuscope_mappings::Error>(())
//! ```

mod agreement;
mod built_in;
mod comparison;
mod cpu;
mod diff;
mod entry;
mod error;
mod export;
mod format;
mod group;
mod identity;
mod inference;
mod installed;
mod kept;
mod masks;
mod measurement;
mod metric;
mod perf_string;
mod promise;
mod responses;
mod table;

pub use comparison::{Comparison, ComparisonRow, Examiner, Example, Outcome, compare};
pub use cpu::is_same_model;
pub use diff::{Condition, Diff, DiffRow, Run, shared_names};
pub use entry::{Entry, Expectation};
pub use error::Error;
pub use export::{ExportOptions, PerfJson};
pub use identity::{Decoder, Identity, Key};
pub use masks::{Combination, Fold, MaskBit, MaskedCode, UnitMasks};
pub use measurement::{Measurement, perf_command};
pub use metric::Metric;
pub use perf_string::perf_event;
pub use table::Table;
