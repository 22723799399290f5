//! Presents findings: CSV files, one self-contained HTML page, and text for the terminal.
//!
//! ```
//! use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};
//! use pmuscope_report::Report;
//!
//! let mut findings = Findings::default();
//! findings.metadata.pmu = "cpu".to_owned();
//! findings.events.push(EventFinding::new(EventId::raw(9), Verdict::Silent));
//!
//! let all = [findings];
//! let report = Report::new(&all);
//! assert!(report.summary().contains("1 silent"));
//! assert!(report.explain("0x09")?.contains("silent"));
//! # Ok::<(), pmuscope_report::Error>(())
//! ```

mod activity;
mod alias;
mod answer;
mod contrast;
mod error;
mod evidence;
mod glossary;
mod html;
mod leads;
mod pmu;
mod questions;
mod spelling;
mod spreadsheet;
mod tables;
mod terminal;
mod topic;
mod usage;
pub mod wording;

use std::path::{Path, PathBuf};

use pmuscope_dataset::{Findings, OutputFile, OutputFolder};
use pmuscope_mappings::{Comparison, Table, compare};

pub use contrast::ContrastReport;
pub use error::Error;
use pmu::Pmu;
pub use questions::{QuestionAnswer, answers};

/// The findings of every PMU in a run folder, joined with what is published about them.
pub struct Report<'a> {
    pmus: Vec<Pmu<'a>>,
}

impl<'a> Report<'a> {
    /// Compares each PMU with the built-in table for its CPU, if there is one.
    pub fn new(findings: &'a [Findings]) -> Self {
        let built_in =
            |found: &Findings| Some(compare(found, &Table::for_dataset(&found.metadata)?));
        Self::with_comparisons(findings, findings.iter().filter_map(built_in).collect())
    }

    /// Shows these comparisons, at most one for each PMU, and no others.
    pub fn with_comparisons(findings: &'a [Findings], mut comparisons: Vec<Comparison>) -> Self {
        let pmus = findings.iter().map(|found| {
            let index = comparisons.iter().position(|other| other.pmu == found.metadata.pmu);
            Pmu::new(found, index.map(|index| comparisons.remove(index)))
        });
        Self { pmus: pmus.collect() }
    }

    /// Writes the CSV files and `index.html` into `folder`. Each file appears whole or not at all.
    ///
    /// Files in the way that the user may have edited are moved to a new folder beside it, which is
    /// returned.
    pub fn write(&self, folder: &Path) -> Result<Option<PathBuf>, Error> {
        let mut files = tables::files(&self.pmus)?;
        files.push(OutputFile::new("index.html", html::render(&self.pmus)?));
        let aside = folder.with_added_extension("kept");
        Ok(OutputFolder::new(folder, "").write_keeping_edits(&files, &aside)?)
    }

    /// The totals, capacities and main answers of each PMU, for the terminal.
    pub fn summary(&self) -> String {
        terminal::summary(&self.pmus)
    }

    /// The first part of the summary, for a run that goes on.
    pub fn answers_so_far(&self) -> String {
        terminal::answers_so_far(&self.pmus)
    }

    /// The evidence for an event, or how to measure a behaviour or a loose topic such as `cache`.
    pub fn explain(&self, query: &str) -> Result<String, Error> {
        terminal::explain(&self.pmus, query)
    }

    /// The active events, one line each.
    pub fn list(&self) -> String {
        terminal::list(&self.pmus)
    }
}
