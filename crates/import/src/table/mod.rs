//! Anyone's own workloads and counts, as two tables.

mod count_table;
mod other_columns;
mod sheet;
mod workload_table;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use workload_table::WorkloadTable;

use self::count_table::Part;
use crate::recording::Recording;
use crate::{Error, Import, Options};

const DEFAULT_NAME: &str = "table";

/// Reads a table of workloads and a wide or long table of their counts, into a dataset for each PMU.
pub fn read_table(workloads: &Path, counts: &Path, options: &Options) -> Result<Import, Error> {
    let mut warnings = Vec::new();
    let table = WorkloadTable::read(workloads, options, &mut warnings)?;
    let parts = count_table::read(counts, &table, options, &mut warnings)?;
    let rows = parts.iter().flat_map(|part| part.counts.sorted_rows());
    warnings.extend(table.warn_of_uncounted(rows.map(|((workload, _), _)| workload)));
    let is_single = parts.len() == 1;
    let recording = |Part { pmu, events, counts }| {
        let name = match pmu {
            Some(pmu) if !is_single || options.pmu.is_none() => pmu,
            _ => options.pmu_or(DEFAULT_NAME).to_owned(),
        };
        let (metadata, workloads) = (options.metadata(&name), table.workloads.clone());
        Recording { metadata, workloads, events, counts, statuses: BTreeMap::new() }
    };
    Ok(Import { recordings: parts.into_iter().map(recording).collect(), warnings })
}
