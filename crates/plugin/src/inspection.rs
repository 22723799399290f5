//! Tries out the files of `--workload`, before a sweep depends on them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pmuscope_campaign::worker::Worker;
use pmuscope_campaign::{Error, Patience, counted};
use pmuscope_dataset::{Behaviour, without_last_words};
use pmuscope_workloads::{Hook, Statement, UserWorkload};

use crate::worker::{PluginWorker, Reply, Request};

/// A batch takes up to a thousand windows' time, and this keeps that well within a sweep's patience.
const LONG_WINDOW: Duration = Duration::from_millis(20);
/// Starting and stopping the counters takes about this long, and its noise would swamp less.
const SHORT_WINDOW: Duration = Duration::from_micros(2);

#[derive(Default)]
pub struct Inspected {
    /// In order of name, whatever the order of the flags.
    pub workloads: Vec<UserWorkload>,
    /// Lines for the plan: what each states, and what is amiss with it.
    pub remarks: Vec<String>,
}

/// A file that cannot be loaded, or whose statement is bad, is an error. One that crashes or hangs
/// is returned with its fault. A dry run calls neither `setup` nor `run`.
pub fn inspect(files: &[PathBuf], patience: Patience, dry_run: bool) -> Result<Inspected, Error> {
    let mut inspected = Inspected::default();
    for (file, mut workload) in read(files)? {
        let advice = try_out(file, &mut workload, patience, dry_run)?;
        let name = workload.name();
        if workload.fault.is_none() {
            inspected.remarks.push(format!("{name}: {}", summary(&workload.statement)));
        }
        inspected.remarks.extend(advice.map(|text| format!("warning: {} {text}", file.display())));
        inspected.workloads.push(workload);
    }
    Ok(inspected)
}

fn refusal(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot use --workload {}: {cause}", file.display()))
}

/// A file that is given twice counts once. Different files of one name are told apart by checksum.
fn read(files: &[PathBuf]) -> Result<Vec<(&Path, UserWorkload)>, Error> {
    let mut by_name: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for file in files {
        if let Some(reason) = Hook::UNSUPPORTED {
            return Err(refusal(file, reason));
        }
        let workload = UserWorkload::new(file).map_err(|cause| match file.extension() {
            None => refusal(file, format!("{cause}; built-in workloads are chosen by --workloads")),
            Some(_) => refusal(file, cause),
        })?;
        let namesakes = by_name.entry(workload.name()).or_default();
        namesakes.insert(workload.checksum.clone(), (file.as_path(), workload));
    }
    for namesakes in by_name.values_mut().filter(|namesakes| namesakes.len() > 1) {
        for (checksum, (_, workload)) in namesakes {
            workload.variant += &format!(".{checksum}");
        }
    }
    Ok(by_name.into_values().flat_map(BTreeMap::into_values).collect())
}

/// Fills in the statement and the fault. Returns what to warn of, to follow the file's name.
fn try_out(
    file: &Path,
    workload: &mut UserWorkload,
    patience: Patience,
    dry_run: bool,
) -> Result<Option<String>, Error> {
    let mut worker = Worker::<PluginWorker>::new(&())?;
    let mut request = Request::Open(workload.path.clone());
    loop {
        request = match (worker.call(&request, patience.limit)?, &request) {
            (Err(failure), _) => {
                let cause = failure.to_string();
                // What the code printed may be private, and the fault is stored.
                workload.fault = Some(format!("{} {request}", without_last_words(&cause)));
                return Ok(Some(format!("{cause} {request}")));
            }
            (Ok(Reply::Unusable(cause)), Request::Open(path)) => {
                let prefix = format!("{}: ", path.display());
                return Err(refusal(file, cause.strip_prefix(&prefix).unwrap_or(&cause)));
            }
            (Ok(Reply::Unusable(cause)), _) => return Err(refusal(file, cause)),
            (Ok(Reply::Stated(statement)), _) => {
                workload.statement = statement;
                if dry_run {
                    return Ok(None);
                }
                Request::SetUp
            }
            (Ok(Reply::Took(time)), _) => return Ok(advice(workload.statement.iterations, time)),
            (Ok(_), Request::Open(_)) => Request::Describe,
            (Ok(_), _) => Request::Time(workload.statement.iterations),
        };
    }
}

fn advice(iterations: u64, time: Duration) -> Option<String> {
    let (problem, remedy) = match time {
        _ if time > LONG_WINDOW => ("slows the sweep and may pass for a hang", "fewer"),
        _ if time < SHORT_WINDOW => ("is too short for steady counts", "more"),
        _ => return None,
    };
    Some(format!(
        "takes {time:.0?} for run({iterations}), which {problem}; have pmuscope_iterations() return {remedy}"
    ))
}

/// New behaviours are marked, since a misspelt name would otherwise pass unseen.
fn summary(Statement { each_iteration, iterations }: &Statement) -> String {
    let count = |(behaviour, count): (&Behaviour, &f64)| {
        let is_ours = Behaviour::built_in().any(|known| known == *behaviour);
        format!("{count} {behaviour}{}", if is_ours { "" } else { " (new)" })
    };
    let counts: Vec<_> = each_iteration.iter().map(count).collect();
    let window = counted(*iterations as usize, "iterations");
    match counts.is_empty() {
        true => format!("{window}, of which nothing is stated"),
        false => format!("{window}, each with {}", counts.join(", ")),
    }
}
