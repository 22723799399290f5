//! The output of `perf stat`: one file for each workload.

mod dataset;
mod file;
mod json;
mod plain;
mod reading;
mod repeats;
mod separated;
mod total;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use pmuscope_text::InputError;

use crate::event_name::folder_name;
use crate::table::WorkloadTable;
use crate::{Error, Import, Options};
use dataset::{DEFAULT_NAME, Sample};

/// Reads `perf stat` output as plain text, `-x` or `-j`, into one dataset for each PMU.
///
/// A file's stem names its workload. Files with the same stem add events or repeats.
pub fn read_perf_stat(
    workloads: &Path,
    files: &[PathBuf],
    options: &Options,
) -> Result<Import, Error> {
    let mut warnings = Vec::new();
    let table = WorkloadTable::read(workloads, options, &mut warnings)?;
    // Wildcards may take in the table too, or a file twice.
    let mut seen: HashSet<_> = workloads.canonicalize().into_iter().collect();
    let mut samples = Vec::new();
    for path in
        files.iter().filter(|path| path.canonicalize().map_or(true, |path| seen.insert(path)))
    {
        let totals = file::read(path, &mut warnings)?;
        let workload = workload_of(path, &table)?;
        samples.extend(totals.into_iter().map(|total| Sample::new(path, workload, total)));
    }
    if samples.is_empty() {
        return Err(Error::NoCounts);
    }
    repeats::check(&samples)?;
    warnings.extend(table.warn_of_uncounted(samples.iter().map(|sample| sample.workload)));
    let mut by_pmu: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
    for sample in samples {
        let pmu = sample.pmu().map_or_else(|| options.pmu_or(DEFAULT_NAME).to_owned(), folder_name);
        by_pmu.entry(pmu).or_default().push(sample);
    }
    let recordings = by_pmu
        .iter()
        .map(|(pmu, samples)| dataset::recording(options.metadata(pmu), &table.workloads, samples))
        .collect::<Result<_, _>>()?;
    Ok(Import { recordings, warnings })
}

/// The workload that the file's stem names. A name with dots in it may also stand alone.
fn workload_of(path: &Path, table: &WorkloadTable) -> Result<usize, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    table.find(name).or_else(|_| table.find(stem)).map_err(|cause| {
        InputError::file(path, format!("a file's stem names its workload, but {cause}"))
    })
}
