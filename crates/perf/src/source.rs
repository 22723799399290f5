//! Counters that the kernel offers through `perf_event_open`.
//!
//! The [`sweep`] decides what to measure and what the counts mean for each event's status. It
//! asks the [`rig`], which runs in a worker, to open groups and count workloads.

mod audit;
mod batch;
mod control;
pub(crate) mod events;
pub(crate) mod opening;
pub(crate) mod planner;
mod profile;
mod protocol;
mod rig;
mod screen;
mod sibling;
#[cfg(test)]
mod stand_in;
mod sweep;

use std::time::Duration;

use pmuscope_dataset::{Metadata, RunFolder};
use pmuscope_pmu::{Access, Family, Kernel, Pmu, Privilege};
use pmuscope_workloads::{Catalogue, Entry};
use rustix::process::{Resource, getrlimit};

use super::{Plan, Source};
use crate::catalogue::ChosenWorkloads;
use crate::progress::Progress;
use crate::recording::Recording;
use crate::spec::EventChoice;
use crate::worker::Worker;
use crate::{Error, Options, ReadMode, Site};
use events::Events;
use planner::{MOST_COUNTERS, has_counters};
use protocol::Setup;
use sweep::{Link, Sweep};

pub(crate) use rig::Rig;

/// The kernel's own events need no counters, but each makes its group slower to switch.
const KERNEL_GROUP_SIZE: usize = 64;
/// Open events make every context switch dearer, so more at once would gain nothing.
const MOST_DESCRIPTORS: usize = 2048;
/// For the worker's pipes, the workloads and the echo test's primers.
const SPARE_DESCRIPTORS: usize = 40;
/// The catalogue aims at about this for `n` iterations. Only the estimate depends on it.
const TYPICAL_WINDOW: Duration = Duration::from_micros(100);
const TYPICAL_BUILD: Duration = Duration::from_millis(2);
const TRACEPOINT_CLOSE: Duration = Duration::from_millis(40);
const TYPICAL_COUNTERS: usize = 6;

/// One PMU, with everything settled that can be without measuring.
pub(crate) struct PerfSource<'k> {
    kernel: &'k dyn Kernel,
    /// `None` for this machine.
    site: Option<&'k dyn Site>,
    pmu: Pmu,
    setup: Setup,
    metadata: Metadata,
    options: Options,
    events: Events,
    workloads: Vec<Entry>,
    /// Those of `workloads` that screening runs.
    screening: Vec<Entry>,
    /// Steady workloads for the controls, whatever `--workloads` says.
    references: Vec<Entry>,
    /// The most events in a group.
    limit: usize,
    /// The most events that may be open at once.
    descriptors: usize,
}

/// Sweeps the first of `options.pmus` through any kernel, in this process. Benchmarks use it.
pub fn sweep_through(
    kernel: &dyn Kernel,
    options: &Options,
    events: Vec<u64>,
) -> Result<(), Error> {
    let (Some(name), Some(out)) = (options.pmus.first(), &options.out) else {
        return Err(Error::Usage("give --pmu and --out".to_owned()));
    };
    let pmu = Pmu::named(kernel, name).map_err(Error::failed)?;
    let choice = EventChoice { asked: Some(events), ..EventChoice::default() };
    let source = PerfSource::new(kernel, None, options, pmu, choice)?;
    source.record(&mut Rig::with_arena(kernel, &source.setup)?, &RunFolder::create(out)?)
}

impl<'k> PerfSource<'k> {
    pub(crate) fn new(
        kernel: &'k dyn Kernel,
        site: Option<&'k dyn Site>,
        options: &Options,
        pmu: Pmu,
        choice: EventChoice,
    ) -> Result<Self, Error> {
        let cpu = pmu.choose_cpu(kernel, options.cpu).map_err(Error::failed)?;
        let events = Events::new(kernel, &pmu, options, choice)?;
        let chosen = match site {
            Some(site) => ChosenWorkloads::new(options, site.target())?,
            None => ChosenWorkloads::native(options, cpu)?,
        };
        let read = match options.read {
            ReadMode::Auto => pmuscope_pmu::ReadMode::Auto,
            ReadMode::Syscall => pmuscope_pmu::ReadMode::Syscall,
            ReadMode::User => pmuscope_pmu::ReadMode::User,
            ReadMode::Sample => pmuscope_pmu::ReadMode::Sample,
        };
        let access = Access::negotiate(kernel, &pmu, cpu, options.include_kernel, read)
            .map_err(Error::failed)?;

        let mut metadata = pmuscope_pmu::metadata(kernel, &pmu, cpu);
        metadata.includes_kernel = access.options.privilege == Privilege::UserAndKernel;
        metadata.add_notes(access.notes.into_iter().chain(chosen.notes));

        let catalogue = Catalogue::new(&chosen.target).map_err(Error::failed)?;
        let full_set = catalogue.entries().iter().filter(|entry| entry.is_screening()).count();
        let mut screening = chosen.entries.clone();
        // A part of the screening set could miss a behaviour that the chosen workloads have.
        if screening.iter().filter(|entry| entry.is_screening()).count() == full_set {
            screening.retain(Entry::is_screening);
        }

        let descriptors = usable_descriptors();
        let usual = if has_counters(&pmu) { MOST_COUNTERS } else { KERNEL_GROUP_SIZE };
        let limits = [options.group_size.or(Some(usual)), access.group_limit, Some(descriptors)];
        Ok(Self {
            kernel,
            site,
            setup: Setup {
                pmu: pmu.name().to_owned(),
                cpu,
                target: chosen.target,
                options: access.options,
            },
            pmu,
            metadata,
            options: options.clone(),
            events,
            workloads: chosen.entries,
            screening,
            references: control::references(&catalogue),
            limit: limits.into_iter().flatten().min().unwrap_or(usual),
            descriptors,
        })
    }

    /// A tracepoint is slow to close, so it is opened once, and its profile is its screening.
    fn screens(&self) -> bool {
        !self.options.no_screen && self.pmu.family() != Family::Tracepoint
    }

    /// The size of a full group, as far as it is known before any has run.
    fn typical_group(&self) -> usize {
        if has_counters(&self.pmu) { self.limit.min(TYPICAL_COUNTERS) } else { self.limit }
    }

    /// Measures a whole dataset through `link`, without the campaign around it.
    fn record(&self, link: &mut dyn Link, folder: &RunFolder) -> Result<(), Error> {
        let progress = Progress::new();
        let mut recording = Recording::open(folder, &self.plan(), &progress)?;
        let outcome = Sweep::new(self, link, &mut recording, &progress).run();
        recording.conclude(outcome)
    }
}

impl Source for PerfSource<'_> {
    fn plan(&self) -> Plan {
        let events = self.events.first_stage().len();
        let groups = events.div_ceil(self.typical_group()) as f64;
        let windows = |count: f64| TYPICAL_WINDOW.mul_f64(count);
        let repeats = self.options.repeats.map_or(rig::FEWEST_REPEATS as f64 + 1.0, f64::from);
        let builds = events.div_ceil(profile::batch_size(self)) * self.workloads.len();
        let closes = if self.pmu.family() == Family::Tracepoint { events } else { 0 };
        let profiling = windows(groups * self.workloads.len() as f64 * repeats * 3.0)
            + TYPICAL_BUILD.mul_f64(builds as f64)
            + TRACEPOINT_CLOSE.mul_f64(closes as f64);
        let passes = if has_counters(&self.pmu) { 2.0 } else { 1.0 };
        let screening = windows(groups * self.screening.len() as f64 * passes / 2.0);

        let size = if has_counters(&self.pmu) && self.limit == MOST_COUNTERS {
            "as large as will run".to_owned()
        } else {
            format!("of up to {}", self.limit)
        };
        let modes = if self.metadata.includes_kernel { "user and kernel" } else { "user" };
        let Setup { cpu, options, .. } = &self.setup;
        let how = format!("groups {size} on CPU {cpu}, {modes} mode, {} reads", options.read);
        Plan {
            metadata: self.metadata.clone(),
            workloads: self.workloads.iter().map(|entry| entry.workload().clone()).collect(),
            events,
            details: self.events.description().into_iter().chain([how]).collect(),
            estimate: if self.screens() {
                (screening, screening + profiling)
            } else {
                (profiling, profiling)
            },
        }
    }

    fn measure(&mut self, recording: &mut Recording, progress: &Progress) -> Result<(), Error> {
        let mut link: Box<dyn Link> = match self.site {
            Some(site) => Box::new(Rig::new(self.kernel, &self.setup, || Ok(site.stage()))?),
            None => Box::new(Worker::<Rig<'static>>::new(&self.setup)?),
        };
        Sweep::new(self, &mut *link, recording, progress).run()
    }
}

/// The worker raises its own limit to the hard one.
fn usable_descriptors() -> usize {
    let hard = getrlimit(Resource::Nofile).maximum.and_then(|hard| usize::try_from(hard).ok());
    hard.unwrap_or(usize::MAX).saturating_sub(SPARE_DESCRIPTORS).clamp(1, MOST_DESCRIPTORS)
}
