//! Both passes over the catalogue, as a source of a campaign.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use pmuscope_campaign::{
    ChosenWorkloads, Effort, Error, EventChoice, Namespace, Plan, Progress, Recording, Source, stop,
};
use pmuscope_dataset::{Batch, EventId, Machine, Metadata, Row, Structure};
use pmuscope_pmu::Host;
use pmuscope_workloads::{Entry, Target};

use crate::journal::{Journal, Outcome};
use crate::simulation::{self, Simulation};
use crate::{Pass, Program};

pub const PMU: &str = "valgrind";
/// The slowest workload takes a few seconds; the rest is room for a slow or busy machine.
const PATIENCE: Duration = Duration::from_secs(300);
/// The mean for one workload and repeat, on a fast core and on a slow one.
const SECONDS_PER_WORKLOAD: (f64, f64) = (0.05, 0.2);

/// Every event of both passes.
pub fn events() -> Vec<EventId> {
    Pass::ALL
        .into_iter()
        .flat_map(|pass| pass.counters().map(move |name| pass.event(name)))
        .collect()
}

/// Those that `--events`, `--exclude` and `--shard` leave.
pub fn chosen_events(choice: &EventChoice) -> Vec<EventId> {
    let is_chosen = |place: u64| {
        choice.asked.as_ref().is_none_or(|asked| asked.contains(&place.into()))
            && choice.owns(place)
    };
    (0..).zip(events()).filter(|(place, _)| is_chosen(*place)).map(|(_, event)| event).collect()
}

pub fn namespace() -> Namespace<'static> {
    Namespace::Listed { pmu: PMU, events: events() }
}

/// The simulated machine.
pub fn target(capacities: BTreeMap<Structure, u64>) -> Target {
    Target { reported: capacities, ..Target::host(pmuscope_workloads::Preset::Valgrind, 0) }
}

pub struct Valgrind {
    program: Program,
    machine: Machine,
    workloads: ChosenWorkloads,
    events: Vec<EventId>,
    choice: EventChoice,
    /// The simulation is deterministic, so one repeat is enough by default.
    repeats: u32,
    patience: Duration,
}

impl Valgrind {
    pub fn open(
        workloads: ChosenWorkloads,
        choice: EventChoice,
        effort: Effort,
    ) -> Result<Self, Error> {
        Ok(Self {
            program: Program::find()?,
            machine: pmuscope_pmu::identify(&Host, 0),
            workloads,
            events: chosen_events(&choice),
            choice,
            repeats: effort.repeats.unwrap_or(1),
            patience: effort.workload_timeout.unwrap_or(PATIENCE),
        })
    }

    /// The chosen events of a pass, each with its place among the pass's counters.
    fn columns(&self, pass: Pass) -> Vec<(usize, EventId)> {
        let all = pass.counters().map(|counter| pass.event(counter)).enumerate();
        all.filter(|(_, event)| self.events.contains(event)).collect()
    }

    /// The workloads that a pass has yet to run.
    fn pending(&self, journal: &Journal) -> Vec<&Entry> {
        let entries = self.workloads.entries.iter();
        entries.filter(|entry| !journal.outcomes().contains_key(entry.name())).collect()
    }

    /// Fills the journal, unless the time runs out or the other pass fails first.
    fn simulate(
        &self,
        pass: Pass,
        journal: &mut Journal,
        deadline: Option<Instant>,
        abandoned: &AtomicBool,
        progress: &Progress,
    ) -> Result<(), Error> {
        let mut simulation = Simulation::new(&self.program.path, pass, &self.workloads.target)?;
        let mut pending = self.pending(journal);
        simulation::sort_for_speed(&mut pending, &self.workloads.target);
        for (done, entry) in pending.into_iter().enumerate() {
            if abandoned.load(Ordering::Relaxed) {
                break;
            }
            stop::check_deadline(deadline.filter(|_| done > 0))?;
            journal.add(entry.name(), simulation.measure(entry, self.repeats, self.patience)?)?;
            progress.advance(1);
        }
        Ok(())
    }

    fn store(
        &self,
        pass: Pass,
        journal: &Journal,
        recording: &mut Recording,
        progress: &Progress,
    ) -> Result<(), Error> {
        let mut columns = self.columns(pass);
        columns.retain(|(_, event)| recording.status(event).is_none());
        let mut rows = Vec::new();
        for workload in self.workloads.entries.iter().map(|entry| entry.name()) {
            match &journal.outcomes()[workload] {
                Outcome::Failed(cause) => recording.fail_workload(workload, cause, progress),
                Outcome::Counted(repeats) => {
                    rows.extend((0..).zip(repeats).map(|(repeat, all)| {
                        let counts =
                            columns.iter().map(|(column, _)| Some(*all.get(*column)? as f64));
                        Row {
                            workload: workload.to_owned(),
                            repeat,
                            counts: counts.collect(),
                            ..Row::default()
                        }
                    }))
                }
            }
        }
        if rows.is_empty() {
            // Whatever stopped them all may be mended by the next run.
            let _ = fs::remove_file(journal_path(recording, pass));
            recording.metadata_mut().quality.failed_workloads.clear();
            return Err(Error::failed("no workload could be run under Valgrind"));
        }
        recording.metadata_mut().quality.windows += 2 * rows.len() as u64;
        let events = columns.into_iter().map(|(_, event)| event).collect();
        recording.write_batch(&Batch { events, rows })
    }
}

impl Source for Valgrind {
    fn plans(&mut self, _: &Progress) -> Result<Vec<Plan>, Error> {
        let mut metadata = Metadata::new(PMU, pmuscope_dataset::Source::Valgrind);
        metadata.machine = self.machine.clone();
        self.workloads.record_geometry(&mut metadata);
        metadata.settings.insert("valgrind".to_owned(), self.program.version.clone().into());
        self.choice.record(&mut metadata);
        let sizes = self.workloads.describe_capacities();
        for (structure, capacity) in &self.workloads.target.reported {
            metadata.settings.insert(format!("valgrind-{structure}"), (*capacity).into());
        }
        let passes = Pass::ALL.iter().filter(|pass| !self.columns(**pass).is_empty()).count();
        let rounds = passes.div_ceil(thread::available_parallelism().map_or(1, usize::from));
        let runs = (rounds * self.workloads.entries.len()) as f64 * f64::from(self.repeats);
        let (fast, slow) = SECONDS_PER_WORKLOAD;
        Ok(vec![Plan {
            metadata,
            workloads: self.workloads.rows(),
            events: self.events.len(),
            details: vec![format!("simulated by {}: {sizes}", self.program.version)],
            estimate: (Duration::from_secs_f64(runs * fast), Duration::from_secs_f64(runs * slow)),
        }])
    }

    fn measure(&mut self, recordings: &mut [Recording], progress: &Progress) -> Result<(), Error> {
        let recording = &mut recordings[0];
        let settings =
            serde_json::to_string(&recording.metadata().settings).map_err(Error::failed)?;
        let mut passes = Vec::new();
        for pass in Pass::ALL {
            if self.columns(pass).iter().any(|(_, event)| recording.status(event).is_none()) {
                passes
                    .push((pass, Journal::open(journal_path(recording, pass), settings.clone())?));
            }
        }
        let total: usize = passes.iter().map(|(_, journal)| self.pending(journal).len()).sum();
        progress.start(format_args!("{PMU}: simulating"), total as u64, "workload runs");

        let (started, deadline, abandoned) =
            (Instant::now(), recording.deadline(), AtomicBool::new(false));
        let simulate = |(pass, journal): &mut (Pass, Journal)| {
            self.simulate(*pass, journal, deadline, &abandoned, progress).inspect_err(|error| {
                abandoned.fetch_or(!matches!(error, Error::Stopped(_)), Ordering::Relaxed);
            })
        };
        let mut endings: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> =
                passes.iter_mut().map(|pass| scope.spawn(|| simulate(pass))).collect();
            let join = |thread: thread::ScopedJoinHandle<'_, _>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect()
        });
        recording.metadata_mut().timing.profiling_seconds += started.elapsed().as_secs_f64();

        for (pass, journal) in passes.iter().filter(|(_, journal)| self.pending(journal).is_empty())
        {
            self.store(*pass, journal, recording, progress)?;
        }
        // A real failure matters more than a stop.
        endings.sort_by_key(|ending| matches!(ending, Err(Error::Stopped(_))));
        endings.into_iter().collect::<Result<(), _>>()?;
        for pass in Pass::ALL {
            let _ = fs::remove_file(journal_path(recording, pass));
        }
        Ok(())
    }
}

fn journal_path(recording: &Recording, pass: Pass) -> PathBuf {
    recording.path().join(format!(".{}.journal", pass.name()))
}
