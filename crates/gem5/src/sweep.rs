//! Screens and profiles the guest's events, and takes gem5's statistics from the same windows.

use std::time::Instant;

use pmuscope_dataset::{Batch, EventId, EventStatus, Status};
use pmuscope_workloads::Entry;

use super::error::Gem5Error;
use super::pass::Pass;
use super::protocol::{Profile, Profiled, Request, Screened};
use super::simulator::Simulator;
use super::stats::Statistics;
use pmuscope_campaign::Progress;
use pmuscope_campaign::Recording;
use pmuscope_campaign::{Effort, Error, EventSpecs, WorkloadChoice};

/// The general counters that `pmuscope_pmu.py` gives the PMU.
pub(super) const COUNTERS: usize = 6;

/// A simulator has no noise, but three let the median drop a repeat that was still cold.
const DEFAULT_REPEATS: u32 = 3;

/// More crashes in a row than this are the machine's fault, not a workload's.
const MOST_CRASHES: usize = 5;

/// What the user asked of a sweep.
pub struct Settings {
    pub events: EventSpecs,
    pub workloads: WorkloadChoice,
    pub effort: Effort,
    pub group_size: Option<usize>,
}

/// A running machine, and the datasets that it fills.
pub(super) struct Sweep<'a> {
    pub settings: &'a Settings,
    pub progress: &'a Progress,
    pub simulator: Simulator,
    pub entries: &'a [Entry],
    pub perf: &'a mut Recording,
    /// `None` in the shards that leave the statistics to the first.
    pub statistics: Option<&'a mut Recording>,
}

impl Sweep<'_> {
    pub(super) fn run(&mut self, events: &[u64]) -> Result<(), Error> {
        let is_due = |event: &u64| self.perf.status(&EventId::raw(*event)).is_none();
        let named = &self.simulator.description.named_events;
        let (mut live, others): (Vec<_>, Vec<_>) = (events.iter().copied())
            .filter(is_due)
            .partition(|event| named.values().any(|named| named == event));
        // What the PMU advertises needs no screening, so a pass can come first. It finds the
        // workloads that crash this gem5, which screening has to leave out.
        if self.wants_statistics() || (!others.is_empty() && self.perf.statuses().is_empty()) {
            let first = self.groups(&live).into_iter().next().unwrap_or_default();
            live.retain(|event| !first.contains(event));
            self.profile(&first, "first pass")?;
        }
        live.extend(self.screen_all(&others)?);
        let groups = self.groups(&live);
        for (number, group) in (1..).zip(&groups) {
            self.profile(group, &format!("further pass {number} of {}", groups.len()))?;
        }
        Ok(())
    }

    fn wants_statistics(&self) -> bool {
        self.statistics.as_ref().is_some_and(|recording| !recording.is_finished())
    }

    /// Full groups; the cycle event rides along in the first, on its own counter.
    fn groups(&self, events: &[u64]) -> Vec<Vec<u64>> {
        // Each group is stored as one batch, so both flags limit it.
        let limits = [self.settings.group_size, self.settings.effort.batch_size];
        let limit = limits.into_iter().flatten().min().unwrap_or(usize::MAX);
        let size = limit.min(COUNTERS);
        let rider = (self.simulator.description.cycles)
            .filter(|cycles| limit > COUNTERS && events.len() > 1 && events.contains(cycles));
        let general: Vec<_> =
            events.iter().copied().filter(|&event| Some(event) != rider).collect();
        let mut groups: Vec<_> = general.chunks(size).map(<[u64]>::to_vec).collect();
        if let Some(first) = groups.first_mut() {
            first.extend(rider);
        }
        groups
    }

    /// Returns the events that counted something; the others get their status.
    fn screen_all(&mut self, events: &[u64]) -> Result<Vec<u64>, Error> {
        if events.is_empty() {
            return Ok(Vec::new());
        }
        let usable = self.entries.iter().filter(|entry| !self.perf.has_failed(entry.name()));
        // The screening set stands for the whole catalogue, but not for a part of it.
        let screens =
            |entry: &&Entry| entry.is_screening() || !self.settings.workloads.patterns.is_empty();
        // With none, a group is only tried, which still finds the events that Linux refuses.
        let chosen = usable.filter(|entry| !self.settings.effort.no_screen && screens(entry));
        let workloads: Vec<_> = chosen.map(|entry| entry.name().to_owned()).collect();

        self.progress.start("gem5: screening", events.len() as u64, "events");
        let mut live = Vec::new();
        for group in self.groups(events) {
            self.perf.checkpoint()?;
            let (started, size) = (Instant::now(), group.len());
            live.extend(self.screen(group, &workloads)?);
            self.perf.metadata_mut().timing.screening_seconds += started.elapsed().as_secs_f64();
            // Live events are screened again on resuming, so a group of them alone is no advance.
            if events.iter().any(|&event| self.perf.status(&EventId::raw(event)).is_some()) {
                self.perf.save()?;
            }
            self.progress.advance(size as u64);
        }
        Ok(live)
    }

    fn screen(&mut self, mut group: Vec<u64>, workloads: &[String]) -> Result<Vec<u64>, Error> {
        if group.is_empty() {
            return Ok(group);
        }
        let mut settle = |event, status, detail: &str| {
            self.perf.set_status(EventId::raw(event), EventStatus::new(status, detail));
        };
        let request = Request::Screen { events: group.clone(), workloads: workloads.to_vec() };
        match self.simulator.ask(&request)? {
            Screened::Refused { event, reason } => {
                settle(event, Status::Refused, &reason);
                group.retain(|&member| member != event);
                self.screen(group, workloads)
            }
            Screened::Unscheduled if group.len() == 1 => {
                settle(group[0], Status::Unscheduled, "it opened but never ran, even alone");
                Ok(Vec::new())
            }
            // One member can keep a whole group off the PMU, as CHAIN does on Linux 6.1.
            Screened::Unscheduled => {
                let rest = group.split_off(group.len() / 2);
                Ok([self.screen(group, workloads)?, self.screen(rest, workloads)?].concat())
            }
            Screened::Counts(counts) => {
                let mut is_silent = counts.iter().map(|&count| count == 0 && !workloads.is_empty());
                let silent = group.extract_if(.., |_| is_silent.next() == Some(true));
                silent.for_each(|event| settle(event, Status::Silent, ""));
                Ok(group)
            }
        }
    }

    /// One pass over the catalogue, stored as one batch of each dataset.
    fn profile(&mut self, events: &[u64], title: &str) -> Result<(), Error> {
        self.perf.checkpoint()?;
        self.progress.start(format_args!("gem5: {title}"), self.entries.len() as u64, "workloads");
        let started = Instant::now();
        let mut statistics = self.wants_statistics().then(Statistics::default);
        let (mut pass, mut crashes) = (Pass::default(), 0);
        for entry in self.entries {
            if !self.perf.has_failed(entry.name()) {
                match self.measure(entry, events, statistics.as_mut(), &mut pass) {
                    Err(crash) if Gem5Error::is_crash(&crash) && crashes < MOST_CRASHES => {
                        crashes += 1;
                        self.fail(entry, &format!("failed ({crash})"));
                        self.simulator.restart()?;
                        statistics.iter_mut().for_each(Statistics::restart);
                    }
                    result => {
                        result?;
                        crashes = 0;
                    }
                }
            }
            self.progress.advance(1);
        }

        if let (Some(statistics), Some(recording)) = (&statistics, &mut self.statistics) {
            let (batch, others) = pass.statistics_batch(statistics);
            others.into_iter().for_each(|(event, status)| recording.set_status(event, status));
            let failed = self.perf.metadata().quality.failed_workloads.clone();
            recording.metadata_mut().quality.failed_workloads = failed;
            store(recording, &batch, &pass, started)?;
            recording.finish()?;
        }
        store(self.perf, &pass.perf_batch(events), &pass, started)
    }

    fn measure(
        &mut self,
        entry: &Entry,
        events: &[u64],
        statistics: Option<&mut Statistics>,
        pass: &mut Pass,
    ) -> Result<(), Error> {
        let request = Request::Profile(Profile {
            events: events.to_vec(),
            workload: entry.name().to_owned(),
            instructions: entry.workload().count("instructions").map(|count| count as u64),
            repeats: self.settings.effort.repeats.unwrap_or(DEFAULT_REPEATS),
            dump_statistics: statistics.is_some(),
        });
        let windows = match self.simulator.ask(&request)? {
            Profiled::Windows(windows) => windows,
            Profiled::Unavailable(reason) => {
                self.fail(entry, &format!("cannot run ({reason})"));
                return Ok(());
            }
        };
        let mut dumps = Vec::new();
        if let Some(statistics) = statistics {
            dumps = statistics.read(&self.simulator.take_statistics()?).map_err(Error::failed)?;
            if dumps.len() != windows.len() {
                return Err(Error::failed(format!(
                    "gem5 dumped its statistics {} times for {} windows",
                    dumps.len(),
                    windows.len()
                )));
            }
        }
        pass.add(entry.name(), windows, dumps);
        Ok(())
    }

    fn fail(&mut self, entry: &Entry, cause: &str) {
        self.perf.fail_workload(entry.name(), cause, self.progress);
    }
}

fn store(
    recording: &mut Recording,
    batch: &Batch,
    pass: &Pass,
    started: Instant,
) -> Result<(), Error> {
    if batch.events.is_empty() {
        return recording.save();
    }
    let metadata = recording.metadata_mut();
    metadata.timing.profiling_seconds += started.elapsed().as_secs_f64();
    metadata.quality.windows += pass.windows;
    *metadata.quality.rejected_windows.entry("timer tick".to_owned()).or_default() +=
        pass.interrupted;
    recording.write_batch(batch)
}
