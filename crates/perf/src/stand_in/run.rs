//! Runs a whole sweep through a stand-in, and checks its folder against the stand-in's truth.

use std::collections::BTreeMap;
use std::time::Duration;

use pmuscope_campaign::worker::Failure;
use pmuscope_campaign::{Effort, Error, EventChoice, Progress, Recording, WorkloadChoice};
use pmuscope_dataset::{EventStatus, Metadata, RunFolder, Status};
use pmuscope_measure::Wishes;
use pmuscope_pmu::Pmu;
use pmuscope_testbed::machines::BEHAVIOURS;
use pmuscope_testbed::{Meaning, StandIn, State, Unit};
use pmuscope_workloads::{Entry, Preset};
use tempfile::TempDir;

use crate::brief::{Brief, Settings};
use crate::link::{Link, Outcome};
use crate::pace::Pace;
use crate::protocol::{Request, Task};
use crate::sweep::Sweep;
use crate::{Rig, course};

/// Sees each request first, and may change the machine or kill the worker.
pub(super) type Meddler<'a> = Box<dyn FnMut(&Request, &mut State) -> Option<Failure> + 'a>;

pub(super) struct Run<'a> {
    pub kernel: &'a StandIn,
    pub source: Brief<'a>,
    pub meddler: Meddler<'a>,
    /// Stops the sweep, as a signal would, after this many requests.
    pub stop_after: Option<usize>,
    folder: TempDir,
}

pub(super) struct Swept {
    pub metadata: Metadata,
    pub statuses: BTreeMap<u64, EventStatus>,
    /// The repeats of each event in each workload.
    pub counts: BTreeMap<u64, BTreeMap<String, Vec<f64>>>,
    /// The same for events with a second register, by ID.
    pub second_counts: BTreeMap<String, BTreeMap<String, Vec<f64>>>,
    /// The groups of the first screening pass, and of profiling.
    pub passes: [Vec<Vec<u64>>; 2],
    /// The events of each batch that was profiled.
    pub batches: Vec<Vec<u64>>,
    /// The groups of the screening pass over every counter.
    pub groups_of_copies: usize,
}

impl Swept {
    /// The configs that are only an x86 event code and its mask.
    pub(crate) fn plain_masks(&self) -> Vec<u64> {
        self.statuses.keys().copied().filter(|config| config & !0xf_0000_ffff == 0).collect()
    }
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        kernel: &'a StandIn,
        pmu: &str,
        events: Option<Vec<u64>>,
        flags: &[&str],
    ) -> Self {
        let mut choice = EventChoice {
            asked: events.map(|configs| configs.into_iter().map(Into::into).collect()),
            ..EventChoice::default()
        };
        let mut settings = Settings {
            wishes: Wishes::default(),
            effort: Effort { seed: 1, ..Effort::default() },
            workloads: WorkloadChoice { seed: 1, ..WorkloadChoice::default() },
            preset: Preset::Hardware,
            exhaustive: false,
            determinism: false,
        };
        for flag in flags {
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("--no-screen", _) => settings.effort.no_screen = true,
                ("--repeats", value) => settings.effort.repeats = value.parse().ok(),
                ("--group-size", value) => settings.wishes.group_size = value.parse().ok(),
                ("--shard", value) => choice.shard = value.parse().ok(),
                _ => panic!("{flag}"),
            }
        }
        let pmu = Pmu::named(kernel, pmu).unwrap();
        let mut source = Brief::new(kernel, None, pmu, choice, settings).unwrap();
        source.session.pause = Duration::from_micros(100);
        // Three workloads are enough to show each made-up meaning, and keep the tests quick.
        let showing = |behaviour| {
            let shows = |entry: &&Entry| entry.workload().count(behaviour) >= Some(1000.0);
            source.screening.iter().rfind(shows).expect("a screening workload").clone()
        };
        let mut few: Vec<Entry> = BEHAVIOURS[1..].iter().copied().map(showing).collect();
        few.sort_by(|a, b| a.name().cmp(b.name()));
        few.dedup_by(|a, b| a.name() == b.name());
        source.fingerprinting = (0..few.len()).collect();
        (source.workloads, source.screening) = (few.clone(), few);
        Self {
            kernel,
            source,
            meddler: Box::new(|_, _| None),
            stop_after: None,
            folder: TempDir::new().unwrap(),
        }
    }

    /// Starts the sweep, or carries it on.
    pub(crate) fn sweep(&mut self) -> Result<Swept, Error> {
        let kernel = self.kernel;
        let rig = Rig::new(kernel, &self.source.setup, || Ok(Box::new(kernel)))?;
        let name = self.source.workloads[0].name().to_owned();
        let mut spy = Spy {
            rig,
            kernel,
            meddler: &mut self.meddler,
            name,
            passes: Default::default(),
            left: self.stop_after.unwrap_or(usize::MAX),
        };
        let folder = RunFolder::create(self.folder.path())?;
        let progress = Progress::default();
        let mut recordings = [Recording::open(
            &folder,
            &crate::source::plan(&self.source, Pace::default()),
            &progress,
        )?];
        let outcome = course::run(Sweep::new(
            &self.source,
            &mut spy,
            &mut recordings[0],
            &progress,
            Pace::default(),
        ));
        Recording::conclude(&mut recordings, outcome)?;
        let [first, copies, profile] = spy.passes;

        let dataset = folder.dataset(self.source.pmu.name())?;
        let (mut counts, mut second_counts) = (BTreeMap::new(), BTreeMap::new());
        let mut files = Vec::new();
        for file in dataset.batches()? {
            let batch = file.read()?;
            files.push(batch.events.iter().map(|event| event.encoding().unwrap().config).collect());
            for (column, event) in batch.events.iter().enumerate() {
                let mut repeats: BTreeMap<String, Vec<f64>> = BTreeMap::new();
                for row in &batch.rows {
                    repeats.entry(row.workload.clone()).or_default().extend(row.counts[column]);
                }
                let twice = match event.config() {
                    Some(config) => counts.insert(config, repeats),
                    None => second_counts.insert(event.to_string(), repeats),
                };
                assert!(twice.is_none(), "{event} twice");
            }
        }
        let statuses = dataset.statuses.iter().filter(|(event, _)| event.config().is_some());
        Ok(Swept {
            statuses: statuses
                .map(|(event, status)| (event.config().unwrap(), status.clone()))
                .collect(),
            metadata: dataset.metadata.clone(),
            counts,
            second_counts,
            batches: files,
            passes: [first, profile],
            groups_of_copies: copies.len(),
        })
    }

    pub(crate) fn unit(&self) -> Unit {
        *self.kernel.units.iter().find(|unit| unit.name == self.source.pmu.name()).unwrap()
    }

    /// What an event truly counts, and the free counters on which it does.
    pub(crate) fn truth(&self, config: u64) -> (Meaning, u32) {
        let unit = self.unit();
        let free = (unit.allowed)(config) & !self.kernel.state.borrow().taken;
        let counters = || (0..32).filter(move |counter| free >> counter & 1 == 1);
        let meaning = |counter| (unit.meaning)(config, counter);
        let on = |wanted| counters().filter(|&at| meaning(at) == wanted).map(|at| 1 << at).sum();
        let meanings = counters().map(meaning).filter(|&meaning| meaning != Meaning::Nothing);
        let most = meanings.max_by_key(|&meaning| u32::count_ones(on(meaning)));
        most.map_or((Meaning::Nothing, free), |meaning| (meaning, on(meaning)))
    }

    /// Every event has the status that it deserves, and every stored count is the true one.
    pub(crate) fn assert_truthful(&self, swept: &Swept) {
        for (&config, status) in &swept.statuses {
            if let Some(basis) = &status.basis {
                for entry in &self.source.workloads {
                    let truth =
                        |config| self.truth(config).0.count(entry, entry.iterations()) as f64;
                    let sum: f64 = basis
                        .terms()
                        .map(|(term, times)| f64::from(times) * truth(term.config))
                        .sum();
                    assert!(
                        (sum - truth(config)).abs() <= 0.02 * sum,
                        "{config:#x} is not {basis}"
                    );
                }
                assert!(basis.terms().all(|(term, _)| swept.counts.contains_key(&term.config)));
                continue;
            }
            let mut request = pmuscope_pmu::Request::default();
            (request.config, request.exclude_guest) = (config, true);
            let (meaning, counters) = self.truth(config);
            let expected = match meaning {
                _ if (self.unit().refuses)(&request).is_some() => Status::Refused,
                _ if counters == 0 => Status::Unscheduled,
                Meaning::Nothing | Meaning::Echo if !self.source.settings.effort.no_screen => {
                    Status::Silent
                }
                _ => Status::Measured,
            };
            assert_eq!(status.status, expected, "{config:#x}: {}", status.detail);
            assert_eq!(swept.counts.contains_key(&config), expected == Status::Measured);
            if expected != Status::Measured || matches!(meaning, Meaning::Noisy | Meaning::Echo) {
                continue;
            }
            let failed = &swept.metadata.quality.failed_workloads;
            for entry in self.source.workloads.iter().filter(|e| !failed.contains_key(e.name())) {
                let truth = meaning.count(entry, entry.iterations()) as f64;
                let repeats = &swept.counts[&config][entry.name()];
                let is_true = repeats.iter().all(|count| (count - truth).abs() <= 1.0);
                assert!(is_true && !repeats.is_empty(), "{config:#x}: {repeats:?} for {truth}");
            }
        }
    }
}

struct Spy<'a, 'm> {
    rig: Rig<'a>,
    kernel: &'a StandIn,
    meddler: &'m mut Meddler<'a>,
    /// Every pass runs this workload once.
    name: String,
    passes: [Vec<Vec<u64>>; 3],
    left: usize,
}

impl Link for Spy<'_, '_> {
    fn call(&mut self, request: &Request, patience: Duration) -> Outcome {
        self.left = self.left.checked_sub(1).ok_or(Error::Stopped("a test"))?;
        if let Some(failure) = (self.meddler)(request, &mut self.kernel.state.borrow_mut()) {
            return Ok(Err(failure));
        }
        if let Request::Run { workload, lineups, task } = request
            && *workload == self.name
        {
            let pass = match task {
                Task::Screen { shorten_by } => Some((usize::from(*shorten_by > 4), lineups)),
                Task::Profile { .. } if is_profiling(request) => Some((2, lineups)),
                _ => None,
            };
            if let Some((pass, lineups)) = pass {
                self.passes[pass].extend(
                    lineups.iter().map(|lineup| {
                        Vec::from_iter(lineup.events.iter().map(|event| event.config))
                    }),
                );
            }
        }
        self.rig.call(request, patience)
    }
}

/// Whether a request counts a batch, and not the controls or an audit.
pub(super) fn is_profiling(request: &Request) -> bool {
    matches!(request, Request::Run { task: Task::Profile { seed: 1.., .. }, .. })
}
