//! The catalogue as a bench for the engine, and the bookkeeping that a sweep's steps share.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use pmuscope_campaign::worker::Failure;
use pmuscope_campaign::{Error, Progress, Recording, stop};
use pmuscope_dataset::{Encoding, EventId, EventStatus, Status, Work};
use pmuscope_measure::{Arranged, Arrangement, Bench, Lineup, Purpose, Statuses, Taken};
use pmuscope_workloads::Entry;

use crate::brief::Brief;
use crate::link::Link;
use crate::pace::Pace;
use crate::protocol::{Answer, Reply, Request, Task};

/// The slowest workload takes a second to build on hardware, and far longer under an emulator.
const PATIENCE: Duration = Duration::from_secs(60);
/// Closing a tracepoint, or a generous repeat of one group.
const PATIENCE_PER_STEP: Duration = Duration::from_millis(250);
/// The medians absorb a smaller share of preempted windows.
const NOTABLY_DISTURBED: f64 = 0.01;
/// Among the first few windows, a single preempted one is a large share.
const FEWEST_WINDOWS_TO_JUDGE: u64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Screening,
    Profiling,
}

pub(crate) struct Sweep<'a> {
    pub brief: &'a Brief<'a>,
    pub recording: &'a mut Recording,
    pub progress: &'a Progress,
    pub phase: Phase,
    pub pace: Pace,
    /// What is expected to come, the step in hand included.
    pub ahead: Work,
    /// How many of the batch's workloads the progress bar has been told of.
    pub shown: usize,
    pub random: fastrand::Rng,
    link: &'a mut dyn Link,
    /// Time up to here is in the metadata.
    accounted: Instant,
    disturbed_windows: u64,
    /// The workloads that had failed before the batch in hand, with their causes.
    failed_earlier: BTreeMap<String, String>,
}

impl Bench for Sweep<'_> {
    type Error = Error;

    /// It runs no workload, so something outside killed a worker that dies in it.
    fn arrange(&mut self, request: Arrangement) -> Result<Arranged, Error> {
        let patience = PATIENCE + PATIENCE_PER_STEP * self.brief.session.descriptors as u32;
        let request = Request::Arrange(request);
        let answer = match self.call(&request, patience)? {
            Err(_) => self.call(&request, patience)?,
            answer => answer,
        };
        let answer = answer.map_err(|failure| {
            Error::failed(format!("the worker {failure} while opening or closing events"))
        })?;
        let Answer::Arranged(arranged) = answer else { return Err(out_of_turn()) };
        if self.brief.session.competes
            && let Some(perf) = &mut self.recording.metadata_mut().perf
        {
            let largest = arranged.lineups.iter().map(|lineup| lineup.events.len()).max();
            perf.counters = perf.counters.max(largest);
        }
        Ok(arranged)
    }

    fn take(&mut self, lineups: &[Lineup], purpose: Purpose) -> Result<Vec<Taken>, Error> {
        let brief = self.brief;
        match purpose {
            Purpose::Screen => self.screen_with(lineups, Task::FULL_GROUPS),
            Purpose::EveryCounter => self.screen_with(lineups, Task::EVERY_COUNTER),
            Purpose::Audit => {
                self.over_workloads(&brief.screening, lineups, |seed| Task::Audit { seed })
            }
            Purpose::Count => self.over_workloads(&brief.workloads, lineups, |seed| {
                Task::Profile { repeats: brief.settings.effort.repeats, seed }
            }),
        }
    }

    fn echoes(&mut self, lineups: &[Lineup]) -> Result<Option<Vec<Vec<bool>>>, Error> {
        let Brief { pmu, references, session, .. } = self.brief;
        let has_primers = pmu.instructions().is_some() && pmu.cycles().is_some();
        for entry in references.iter().filter(|_| has_primers) {
            let task = Task::Echo { limit: session.limit };
            if let Some(Answer::Echoes(Some(echoes))) = self.run(entry, lineups.to_vec(), task)? {
                return Ok(Some(echoes));
            }
        }
        Ok(None)
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn new(
        brief: &'a Brief<'a>,
        link: &'a mut dyn Link,
        recording: &'a mut Recording,
        progress: &'a Progress,
        pace: Pace,
    ) -> Self {
        Self {
            brief,
            recording,
            progress,
            phase: if brief.screens() { Phase::Screening } else { Phase::Profiling },
            pace,
            ahead: Work::default(),
            shown: 0,
            random: fastrand::Rng::with_seed(brief.settings.effort.seed),
            link,
            accounted: Instant::now(),
            disturbed_windows: 0,
            failed_earlier: BTreeMap::new(),
        }
    }

    /// Books the time since the last call, and goes on in `phase`.
    pub(crate) fn enter(&mut self, phase: Phase) {
        let seconds =
            std::mem::replace(&mut self.accounted, Instant::now()).elapsed().as_secs_f64();
        let timing = &mut self.recording.metadata_mut().timing;
        match std::mem::replace(&mut self.phase, phase) {
            Phase::Screening => timing.screening_seconds += seconds,
            Phase::Profiling => timing.profiling_seconds += seconds,
        }
    }

    /// Tells the user, and the reader of a partial report, what is still to come.
    pub(crate) fn look_ahead(&mut self) {
        self.progress.expect(self.pace.time_for(self.ahead));
        self.recording.metadata_mut().to_come = Some(self.ahead);
    }

    /// Those of `events` that have no status yet.
    pub(crate) fn due(&self, mut events: Vec<Encoding>) -> Vec<Encoding> {
        events.retain(|&event| self.recording.status(&event.into()).is_none());
        events
    }

    /// Deals events into equal parts of at most `size`, each in ascending order.
    ///
    /// Neighbouring IDs tend to need the same counters, and a mixture packs into fewer groups.
    pub(crate) fn deal(&mut self, mut events: Vec<Encoding>, size: usize) -> Vec<Vec<Encoding>> {
        if self.brief.session.competes {
            self.random.shuffle(&mut events);
        }
        let parts = events.len().div_ceil(size).max(1);
        let even =
            events.len().div_ceil(parts).next_multiple_of(self.brief.session.typical_group());
        let mut parts: Vec<_> =
            events.chunks(even.clamp(1, size)).map(<[Encoding]>::to_vec).collect();
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }

    /// The screening set, and the rest of the family of each one in it that has failed. Otherwise
    /// the events of that family's behaviour would pass for silent.
    fn screening_workloads(&self) -> Vec<Entry> {
        let set = &self.brief.screening;
        let failed = set.iter().filter(|entry| self.recording.has_failed(entry.name()));
        let families: BTreeSet<_> = failed.map(|entry| &entry.workload().family).collect();
        let is_substitute = |entry: &&Entry| {
            families.contains(&entry.workload().family)
                && set.iter().all(|member| member.name() != entry.name())
        };
        set.iter().chain(self.brief.workloads.iter().filter(is_substitute)).cloned().collect()
    }

    /// Starts over if a workload fails that has substitutes.
    fn screen_with(&mut self, lineups: &[Lineup], task: Task) -> Result<Vec<Taken>, Error> {
        loop {
            let workloads = self.screening_workloads();
            let taken = self.over_workloads(&workloads, lineups, |_| task)?;
            if self.screening_workloads().len() == workloads.len() {
                return Ok(taken);
            }
        }
    }

    /// Runs a task, which is made from a seed, on each workload for the lineups that still run.
    pub(crate) fn over_workloads(
        &mut self,
        workloads: &[Entry],
        lineups: &[Lineup],
        task: impl Fn(u64) -> Task,
    ) -> Result<Vec<Taken>, Error> {
        self.over_some(workloads, lineups, |_, _| true, |_, seed| task(seed))
    }

    /// The same, but the lineups that are wanted and the task depend on the workload's place.
    pub(crate) fn over_some(
        &mut self,
        workloads: &[Entry],
        lineups: &[Lineup],
        is_wanted: impl Fn(usize, &Lineup) -> bool,
        task: impl Fn(usize, u64) -> Task,
    ) -> Result<Vec<Taken>, Error> {
        let empty = Taken { samples: vec![Vec::new(); workloads.len()], is_lost: false };
        let mut taken = vec![empty; lineups.len()];
        let (mut has_tried, mut has_run) = (false, false);
        for (workload, entry) in workloads.iter().enumerate() {
            let runs = |&at: &usize| !taken[at].is_lost && is_wanted(workload, &lineups[at]);
            let running: Vec<usize> = (0..lineups.len()).filter(runs).collect();
            if running.is_empty() {
                continue;
            }
            has_tried = true;
            let chosen = running.iter().map(|&at| lineups[at].clone()).collect();
            let task = task(workload, self.random.u64(..));
            let Some(answer) = self.run(entry, chosen, task)? else { continue };
            let Answer::Samples(results) = answer else { return Err(out_of_turn()) };
            has_run = true;
            for (at, result) in running.into_iter().zip(results) {
                taken[at].is_lost = result.is_none();
                taken[at].samples[workload] = result.unwrap_or_default();
            }
            if matches!(task, Task::Profile { .. }) && workload >= self.shown {
                let shown = std::mem::replace(&mut self.shown, workload + 1);
                self.progress.advance((self.shown - shown) as u64);
            }
        }
        // Without a single window, every event would pass for silent.
        if has_run || !has_tried { Ok(taken) } else { Err(self.nothing_ran(workloads)) }
    }

    /// Makes the failures so far final. It is called before each batch.
    pub(crate) fn accept_failed_workloads(&mut self) {
        self.failed_earlier.clone_from(&self.recording.metadata().quality.failed_workloads);
    }

    /// What stops every workload is no fault of theirs, so the next run tries them again.
    fn nothing_ran(&mut self, workloads: &[Entry]) -> Error {
        let failed = &mut self.recording.metadata_mut().quality.failed_workloads;
        let causes = std::mem::replace(failed, self.failed_earlier.clone());
        let example = workloads.iter().find_map(|entry| causes.get_key_value(entry.name()));
        let example = example.map(|(name, cause)| format!(": {name} {cause}")).unwrap_or_default();
        Error::failed(format!(
            "no workload could be run{example}. Mend that, then repeat the command to carry on"
        ))
    }

    /// `None` if the workload cannot run, now or earlier.
    pub(crate) fn run(
        &mut self,
        entry: &Entry,
        lineups: Vec<Lineup>,
        task: Task,
    ) -> Result<Option<Answer>, Error> {
        if self.recording.has_failed(entry.name()) {
            return Ok(None);
        }
        let steps = match task {
            Task::Profile { repeats, .. } => lineups.len() as u32 * repeats.unwrap_or(1),
            Task::Audit { .. } => lineups.len() as u32,
            Task::Fingerprint { rounds } => (lineups.len() * rounds) as u32 / 4,
            _ => lineups.len() as u32 / 4,
        };
        let timeout = self.brief.settings.effort.workload_timeout;
        let patience = timeout.unwrap_or(PATIENCE + PATIENCE_PER_STEP * steps);
        let request = Request::Run { workload: entry.name().to_owned(), lineups, task };
        let cause = match self.call(&request, patience)? {
            Ok(Answer::Unavailable(reason)) => format!("cannot run ({reason})"),
            Ok(answer) => return Ok(Some(answer)),
            Err(failure) => failure.to_string(),
        };
        self.recording.fail_workload(entry.name(), cause, self.progress);
        Ok(None)
    }

    fn call(
        &mut self,
        request: &Request,
        patience: Duration,
    ) -> Result<Result<Answer, Failure>, Error> {
        stop::check()?;
        let Reply { answer, tally } = match self.link.call(request, patience)? {
            Ok(reply) => reply,
            Err(failure) => return Ok(Err(failure)),
        };
        let metadata = self.recording.metadata_mut();
        tally.add_to(&mut metadata.quality);
        if self.phase == Phase::Profiling {
            metadata.timing.window_seconds += tally.nanoseconds as f64 / 1e9;
        }
        self.disturbed_windows += tally.disturbed;
        let windows = metadata.quality.windows.max(FEWEST_WINDOWS_TO_JUDGE);
        if self.disturbed_windows as f64 > NOTABLY_DISTURBED * windows as f64 {
            self.warn(
                "Other tasks shared the CPU, and over 1% of windows were preempted in every \
                 attempt. Counts of misses and context switches may be high; use an idle --cpu.",
            );
        }
        Ok(Ok(answer))
    }

    /// Tells the user now, and the reader of the report later, once.
    pub(crate) fn warn(&mut self, sentence: &str) {
        if !self.recording.metadata().notes.iter().any(|note| note == sentence) {
            self.progress.warn(sentence);
            self.recording.note(sentence);
        }
    }

    /// The status of an event that read zero on each of `counters` counters.
    pub(crate) fn silent(&self, counters: Option<usize>) -> EventStatus {
        let detail = match counters {
            None if self.brief.session.competes => "no response".to_owned(),
            None => String::new(),
            Some(1) => "no response on its one counter".to_owned(),
            Some(counters) => format!("no response on any of {counters} counters"),
        };
        let doubt =
            if self.brief.may_be_filtered() { "; the hypervisor may filter it" } else { "" };
        EventStatus::new(Status::Silent, detail + doubt)
    }

    pub(crate) fn set_statuses(&mut self, statuses: Statuses) {
        for (config, status) in statuses {
            self.recording.set_status(EventId::from(config), status);
        }
    }
}

fn out_of_turn() -> Error {
    Error::failed("the worker answered another request than it was asked")
}
