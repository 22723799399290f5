//! Anyone's own workloads and counts, as two tables.

mod count_table;
mod sheet;
mod workload_table;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use workload_table::WorkloadTable;

use crate::recording::Recording;
use crate::{Error, Import, Options};

const DEFAULT_NAME: &str = "table";

/// Reads a table of workloads and a wide or long table of their counts.
pub fn read_table(workloads: &Path, counts: &Path, options: &Options) -> Result<Import, Error> {
    let mut warnings = Vec::new();
    let table = WorkloadTable::read(workloads, options, &mut warnings)?;
    let (events, counts) = count_table::read(counts, &table, options, &mut warnings)?;
    let counted = counts.sorted_rows().into_iter().map(|((workload, _), _)| workload);
    warnings.extend(table.warn_of_uncounted(counted));
    let recording = Recording {
        metadata: options.metadata(options.pmu_or(DEFAULT_NAME)),
        workloads: table.workloads,
        events,
        counts,
        statuses: BTreeMap::new(),
    };
    Ok(Import { recordings: vec![recording], warnings })
}
