//! Screens and profiles the guest's events, and takes gem5's statistics from the same windows.

use std::time::{Duration, Instant};

use pmuscope_campaign::{
    ChosenWorkloads, Effort, Error, EventSpecs, Progress, Recording, WorkloadChoice,
};
use pmuscope_dataset::{Encoding, EventId, EventStatus, Status};
use pmuscope_measure::{
    Arranged, Arrangement, Bench, Column, Echoes, Lineup, Purpose, Reads, Runnable, Session,
    Statuses, Taken, tabulate,
};
use pmuscope_workloads::Entry;

use crate::pass::Dumps;
use crate::protocol::{Profile, Reply, Request};
use crate::simulator::{Simulator, mismatch};

/// The general counters that `pmuscope_pmu.py` gives the PMU. Cycles have one more.
pub(crate) const COUNTERS: usize = 6;
/// gem5 does not start without this event.
const CYCLES: u64 = 0x11;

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
pub(crate) struct Sweep<'a> {
    pub settings: &'a Settings,
    pub progress: &'a Progress,
    pub simulator: Simulator,
    pub workloads: &'a ChosenWorkloads,
    pub perf: &'a mut Recording,
    /// `None` once they are stored, and in the shards that leave them to the first.
    pub statistics: Option<&'a mut Recording>,
}

impl Sweep<'_> {
    pub(crate) fn run(&mut self, events: &[Encoding]) -> Result<(), Error> {
        // Each group is stored as one batch, so both flags limit it.
        let limits = [self.settings.group_size, self.settings.effort.batch_size];
        let limit = limits.into_iter().flatten().fold(COUNTERS + 1, usize::min);
        // gem5's counters are all alike, so no event needs a survey or a trial on each of them.
        let (pmu, pause) = (self.perf.metadata().pmu.clone(), Duration::ZERO);
        let session = Session {
            pmu,
            competes: false,
            hides_affinities: false,
            limit,
            descriptors: limit,
            pause,
        };

        let is_due = |event: &Encoding| self.perf.status(&EventId::from(*event)).is_none();
        let named = &self.simulator.description.named_events;
        let (mut live, others): (Vec<_>, Vec<_>) = (events.iter().copied())
            .filter(is_due)
            .partition(|event| named.values().any(|named| *named == event.config));
        // What the PMU advertises needs no screening, so a pass can come first. It finds the
        // workloads that crash this gem5, which screening has to leave out.
        if self.statistics.is_some() || (!others.is_empty() && self.perf.statuses().is_empty()) {
            let first = self.pack(&live, limit)?.into_iter().next().unwrap_or_default();
            live.retain(|event| !first.contains(event));
            if !self.profile(&session, &first, "first pass")? {
                self.pass(&Lineup::in_order(vec![CYCLES.into()]))?;
            }
        }
        live.extend(self.screen(&session, &others)?);
        let groups = self.pack(&live, limit)?;
        for (number, group) in (1..).zip(&groups) {
            self.profile(&session, group, &format!("further pass {number} of {}", groups.len()))?;
        }
        Ok(())
    }

    fn pack(&mut self, events: &[Encoding], limit: usize) -> Result<Vec<Vec<Encoding>>, Error> {
        let runnable = |&config| Runnable { config, counters: COUNTERS, allowed: None };
        let events = events.iter().map(runnable).collect();
        let packed =
            self.arrange(Arrangement::Pack { events, limit, reads: Reads::Plain, orders: 1 })?;
        Ok(packed.lineups.into_iter().map(|lineup| lineup.events).collect())
    }

    /// Returns the events that counted something; the others get their status.
    fn screen(&mut self, session: &Session, events: &[Encoding]) -> Result<Vec<Encoding>, Error> {
        let mut live = Vec::new();
        if !events.is_empty() {
            self.progress.start("gem5: screening", events.len() as u64, "events");
        }
        for group in events.chunks(session.limit.min(COUNTERS)) {
            self.perf.checkpoint(self.progress)?;
            let started = Instant::now();
            let mut screened = session.screen(self, group)?;
            let silent = screened.silent.into_iter().map(|(event, _)| event);
            live.extend(screened.live);
            if self.screening_workloads().is_empty() {
                live.extend(silent);
            } else {
                let status = |event| (event, EventStatus::new(Status::Silent, ""));
                screened.uncounted.extend(silent.map(status));
            }
            self.perf.metadata_mut().timing.screening_seconds += started.elapsed().as_secs_f64();
            self.settle(screened.uncounted)?;
            self.progress.advance(group.len() as u64);
        }
        Ok(live)
    }

    /// With none, a group is only tried, which still finds the events that do not run.
    fn screening_workloads(&self) -> Vec<String> {
        let names = self.workloads.screening.iter().map(|entry| entry.name().to_owned());
        names
            .filter(|name| !self.settings.effort.no_screen && !self.perf.has_failed(name))
            .collect()
    }

    /// Counts one group, and stores it as one batch. Returns whether any of it ran.
    fn profile(
        &mut self,
        session: &Session,
        events: &[Encoding],
        title: &str,
    ) -> Result<bool, Error> {
        self.perf.checkpoint(self.progress)?;
        let entries = &self.workloads.entries;
        self.progress.start(format_args!("gem5: {title}"), entries.len() as u64, "workloads");
        let counted = session.count(self, events, 1, Echoes::Counted)?;
        for (events, taken) in &counted.groups {
            let column = |(at, &event)| Column::new(EventId::from(event), taken, at);
            let columns = events.iter().enumerate().map(column).collect();
            self.perf.write_batch(&tabulate(entries, columns))?;
        }
        self.settle(counted.uncounted)?;
        Ok(!counted.groups.is_empty())
    }

    fn settle(&mut self, statuses: Statuses) -> Result<(), Error> {
        for (event, status) in statuses {
            self.perf.set_status(EventId::from(event), status);
        }
        self.perf.save()
    }

    /// Runs the whole catalogue. The first pass to reach the end also stores the statistics.
    fn pass(&mut self, lineup: &Lineup) -> Result<Taken, Error> {
        let (started, entries) = (Instant::now(), &self.workloads.entries);
        let mut dumps = self.statistics.is_some().then(Dumps::default);
        let mut taken = Taken { samples: vec![Vec::new(); entries.len()], is_lost: false };
        let mut crashes = 0;
        for (entry, samples) in entries.iter().zip(&mut taken.samples) {
            self.progress.advance(1);
            if self.perf.has_failed(entry.name()) {
                continue;
            }
            let request = Request::Profile(Profile {
                lineup: lineup.clone(),
                workload: entry.name().to_owned(),
                instructions: entry.workload().count("instructions").map(|count| count as u64),
                repeats: self.settings.effort.repeats.unwrap_or(DEFAULT_REPEATS),
                dump_statistics: dumps.is_some(),
            });
            match self.simulator.ask(&request)? {
                Ok(Reply::Profiled(repeats, tally)) => {
                    crashes = 0;
                    if let Some(dumps) = &mut dumps {
                        let text = self.simulator.take_statistics()?;
                        dumps.add(&text, &repeats).map_err(Error::failed)?;
                    }
                    tally.add_to(&mut self.perf.metadata_mut().quality);
                    samples.extend(repeats.into_iter().map(|(sample, _)| sample));
                }
                Ok(Reply::Unavailable(reason)) => {
                    self.fail(entry, &format!("cannot run ({reason})"))
                }
                Ok(reply) => {
                    self.simulator.take_statistics()?;
                    return lost(&reply);
                }
                Err(crash) if crashes == MOST_CRASHES => return Err(Error::failed(crash)),
                Err(crash) => {
                    crashes += 1;
                    self.fail(entry, &format!("failed ({crash})"));
                    self.simulator.restart()?;
                    dumps.iter_mut().for_each(|dumps| dumps.statistics.restart());
                }
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        self.perf.metadata_mut().timing.profiling_seconds += seconds;
        if let Some((dumps, recording)) = dumps.zip(self.statistics.take()) {
            recording.metadata_mut().quality = self.perf.metadata().quality.clone();
            recording.metadata_mut().timing.profiling_seconds += seconds;
            let settle = |event, status| recording.set_status(event, status);
            let batch = dumps.batch(entries, taken.clone(), settle);
            if !batch.events.is_empty() {
                recording.write_batch(&batch)?;
            }
            recording.finish()?;
        }
        Ok(taken)
    }

    fn fail(&mut self, entry: &Entry, cause: &str) {
        self.perf.fail_workload(entry.name(), cause, self.progress);
    }
}

impl Bench for Sweep<'_> {
    type Error = Error;

    fn arrange(&mut self, request: Arrangement) -> Result<Arranged, Error> {
        match self.simulator.ask(&Request::Arrange(request))?.map_err(Error::failed)? {
            Reply::Arranged(arranged) => Ok(arranged),
            reply => Err(unexpected(&reply)),
        }
    }

    fn take(&mut self, lineups: &[Lineup], purpose: Purpose) -> Result<Vec<Taken>, Error> {
        let take = |lineup: &Lineup| {
            if purpose == Purpose::Count {
                return self.pass(lineup);
            }
            let request =
                Request::Screen { lineup: lineup.clone(), workloads: self.screening_workloads() };
            match self.simulator.ask(&request)?.map_err(Error::failed)? {
                Reply::Screened(sample) => {
                    Ok(Taken { samples: vec![vec![sample]], is_lost: false })
                }
                reply => lost(&reply),
            }
        };
        lineups.iter().map(take).collect()
    }
}

fn lost(reply: &Reply) -> Result<Taken, Error> {
    let lost = Taken { samples: Vec::new(), is_lost: true };
    matches!(reply, Reply::Lost).then_some(lost).ok_or_else(|| unexpected(reply))
}

fn unexpected(reply: &Reply) -> Error {
    mismatch(&format!("the guest replied {reply:?}"))
}
