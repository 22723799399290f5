//! The output of `perf stat`: one file for each workload.

mod dataset;
mod event;
mod json;
mod plain;
mod reading;
mod separated;
mod total;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::quoted;
use crate::table::WorkloadTable;
use crate::{Error, Import, Options, limits, text};
use dataset::Sample;
use event::EventName;
use reading::Parsed;
use total::Total;

const DEFAULT_NAME: &str = "cpu";
/// A parser for each of perf's formats.
const FORMATS: [fn(&str) -> Parsed; 3] = [plain::parse, separated::parse, json::parse];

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
    let mut by_pmu: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
    // A wildcard may take in the table too.
    let is_table = |path: &Path| {
        path.canonicalize().ok().is_some_and(|path| Some(path) == workloads.canonicalize().ok())
    };
    for path in files.iter().filter(|path| !is_table(path)) {
        let totals = read_file(path, &mut warnings)?;
        let workload = workload_of(path, &table)?;
        for total in totals {
            let pmu = EventName::new(&total.event).pmu().filter(|pmu| *pmu != DEFAULT_NAME);
            let pmu = pmu.map_or_else(|| options.pmu_or(DEFAULT_NAME).to_owned(), folder_name);
            by_pmu.entry(pmu).or_default().push(Sample { path, workload, total });
        }
    }
    if by_pmu.is_empty() {
        return Err(Error::NoCounts);
    }
    warnings
        .extend(table.warn_of_uncounted(by_pmu.values().flatten().map(|sample| sample.workload)));
    let recordings = by_pmu
        .iter()
        .map(|(pmu, samples)| dataset::recording(options.metadata(pmu), &table.workloads, samples))
        .collect::<Result<_, _>>()?;
    Ok(Import { recordings, warnings })
}

fn read_file(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Total>, Error> {
    let text = without_styling(&text::read(path, limits::OTHER_BYTES)?);
    let attempts = FORMATS.iter().map(|parse| parse(&text));
    let best = attempts.max_by_key(|parsed| (parsed.readings.len(), parsed.doubtful.len()));
    let Parsed { readings, doubtful } = best.unwrap_or_default();
    let show = |line: usize| quoted(text.lines().nth(line - 1).unwrap_or_default().trim());
    match (readings.is_empty(), doubtful.first()) {
        (true, Some(&line)) => {
            let cause = format!(
                "{} is not a whole counter line; counts for each cgroup (-G) cannot be imported",
                show(line)
            );
            return Err(Error::line(path, line, cause));
        }
        (true, None) => {
            let cause = "it holds no counter lines of `perf stat`, which prints them to standard \
                error; save them with `perf stat -o FILE`";
            return Err(Error::file(path, cause));
        }
        (false, Some(&line)) => {
            let others = match doubtful.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more like it"),
            };
            warnings.push(format!(
                "{}, line {line}: skipped {}{others}: not a whole counter line; `perf stat -o \
                FILE` keeps a program's output apart",
                path.display(),
                show(line)
            ));
        }
        (false, None) => {}
    }
    for reading in &readings {
        limits::check_name(&reading.event)
            .map_err(|cause| Error::line(path, reading.line, cause))?;
    }
    let totals = total::totals(&readings, &text);
    let incomplete = totals.iter().filter(|total| total.lacks_intervals).count();
    if incomplete > 0 {
        warnings.push(format!(
            "{}: {incomplete} of {} events are missing from an interval, so their totals are too \
            low; was the file cut short?",
            path.display(),
            totals.len()
        ));
    }
    Ok(totals)
}

/// Removes what a terminal or a web page adds: colour codes and no-break spaces.
fn without_styling(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let opening = pieces.next();
    let rest = pieces.map(|piece| {
        let code_end =
            piece.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ';');
        code_end.strip_prefix(char::is_alphabetic).unwrap_or(code_end)
    });
    opening.into_iter().chain(rest).collect::<String>().replace('\u{a0}', " ")
}

/// The workload that the file's stem names. A name with dots in it may also stand alone.
fn workload_of(path: &Path, table: &WorkloadTable) -> Result<usize, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    table.find(name).or_else(|_| table.find(stem)).map_err(|cause| {
        Error::file(path, format!("a file's stem names its workload, but {cause}"))
    })
}

fn folder_name(pmu: &str) -> String {
    pmu.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}
