//! Analyses a run folder, and reads the verdicts.

use std::collections::BTreeMap;
use std::path::Path;

use crate::binary::{Record, pmuscope, records, stdout};

/// Analyses a folder, and returns the rows of `events.csv` by event.
pub(crate) fn analyze(run: &Path) -> BTreeMap<String, Record> {
    stdout(pmuscope().arg("analyze").arg(run));
    records(&run.join("report/events.csv"), "event")
}

/// The verdict and the main behaviour, such as `identified loads`.
pub(crate) fn summary(event: &Record) -> String {
    format!("{} {}", event["verdict"], event["behaviour"]).trim_end().to_owned()
}
