//! A whole collection: choose the PMUs, plan, then measure each until it is finished or stopped.

mod choice;
pub(crate) mod outline;
mod settings;

use std::path::Path;
use std::time::Instant;

use pmuscope_dataset::{DatasetWriter, RunFolder};
use pmuscope_pmu::{Host, Kernel, Pmu};

pub(crate) use choice::PmuChoice;
pub(crate) use settings::record_settings;

use crate::output::print;
use crate::progress::Progress;
use crate::recording::Recording;
use crate::source::perf::PerfSource;
use crate::source::valgrind::Valgrind;
use crate::source::{Plan, Source};
use crate::spec::EventChoice;
use crate::{Error, Options, Site, SourceKind, stop};

/// One dataset of the run.
struct Job<'k> {
    source: Box<dyn Source + 'k>,
    plan: Plan,
    pmu: Option<Pmu>,
}

/// Measures what `options` ask for into their `out` folder, carrying on from any earlier run there.
///
/// Progress goes to standard error, and a line on each dataset to standard output. While it runs,
/// SIGINT and SIGTERM end it with [`Error::Stopped`] instead of ending the process.
pub fn collect(options: &Options) -> Result<(), Error> {
    campaign(options, None)
}

/// As [`collect`], but the perf source measures `site` and not this machine.
pub fn collect_at(site: &dyn Site, options: &Options) -> Result<(), Error> {
    campaign(options, Some(site))
}

fn campaign(options: &Options, site: Option<&dyn Site>) -> Result<(), Error> {
    let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let out = options.out.as_deref();
    if out.is_none() && !options.dry_run {
        return Err(Error::Usage(
            "--out DIR is needed, on the command line or in --config".to_owned(),
        ));
    }
    let _signals = stop::catch_signals()?;
    let progress = Progress::new();
    if options.source == Some(SourceKind::Gem5) {
        return crate::source::gem5::collect(options, deadline, &progress);
    }

    let kernel = site.map_or(&Host as &dyn Kernel, Site::kernel);
    let choice = PmuChoice::new(kernel, options)?;
    let jobs = open_jobs(kernel, site, options, &choice)?;
    // Every refusal comes before the first write, and before any other message.
    let mut lines = choice.remarks;
    for Job { plan, .. } in &jobs {
        let stored =
            out.map(|out| DatasetWriter::check_resumable(out, &plan.metadata, &plan.workloads));
        lines.push(outline::plan(plan, stored.transpose()?.flatten().as_ref()));
    }
    match out.filter(|_| !options.dry_run) {
        Some(out) => measure(options, jobs, out, &lines.join("\n"), deadline, &progress),
        None => {
            print(&lines.join("\n"));
            Ok(())
        }
    }
}

fn open_jobs<'k>(
    kernel: &'k dyn Kernel,
    site: Option<&'k dyn Site>,
    options: &Options,
    choice: &PmuChoice,
) -> Result<Vec<Job<'k>>, Error> {
    let namespaces = choice.namespaces(kernel);
    let mut jobs = Vec::new();
    for (place, events) in EventChoice::on_each(options, &namespaces)?.into_iter().enumerate() {
        if events.is_empty() {
            continue;
        }
        let description = events.describe(&namespaces[place]);
        let pmu = choice.perf.get(place).cloned();
        let source: Box<dyn Source> = match pmu.clone() {
            Some(pmu) => Box::new(PerfSource::new(kernel, site, options, pmu, events)?),
            None => Box::new(Valgrind::open(options, &events)?),
        };
        let mut plan = source.plan();
        record_settings(options, description, &mut plan.metadata);
        jobs.push(Job { source, plan, pmu });
    }
    Ok(jobs)
}

fn measure(
    options: &Options,
    jobs: Vec<Job>,
    out: &Path,
    outline: &str,
    deadline: Option<Instant>,
    progress: &Progress,
) -> Result<(), Error> {
    stop::check()?;
    let folder = RunFolder::create(out)?;
    // Opening them all now takes every lock, and marks those that wait their turn as partial.
    let recordings = jobs.iter().map(|job| Recording::open(&folder, &job.plan, progress));
    let recordings = recordings.collect::<Result<Vec<_>, _>>()?;
    progress.note(outline);

    let mut has_measured = false;
    for (mut job, mut recording) in jobs.into_iter().zip(recordings) {
        recording.begin(deadline);
        if !recording.is_finished() {
            stop::check_deadline(deadline.filter(|_| has_measured))?;
            has_measured = true;
            let outcome = job.source.measure(&mut recording, progress);
            recording.conclude(outcome)?;
        }
        if options.determinism {
            crate::determinism::measure(options, job.pmu.as_ref(), &recording, progress)?;
        }
        progress.finish();
        print(&outline::result(&recording));
    }
    Ok(())
}
