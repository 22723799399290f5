//! Counts every event over two pieces of the user's own code.

mod command;
mod patience;
mod perf;
mod plugin;
mod simulated;
mod subject;

use std::time::Instant;

use pmuscope_dataset::{Sides, Status};
use pmuscope_pmu::Host;

use crate::campaign::PmuChoice;
use crate::output::{counted, print};
use crate::progress::Progress;
use crate::spec::EventChoice;
use crate::{Error, Options, SourceKind, stop};

use patience::Patience;
#[cfg(not(target_feature = "crt-static"))]
pub(crate) use plugin::PluginWorker;
use subject::Subjects;

/// Enough pairs for a clear difference to stand out among tens of thousands of events.
const REPEATS: u32 = 10;
/// A second run shows whether the program does the same each time. The simulator does.
const SIMULATED_REPEATS: u32 = 2;
/// With fewer, a count that flips between two levels too often lands the same way every time.
const FEWEST_SAFE_REPEATS: u32 = 8;
/// Options of a sweep that have nothing to act on here.
const WITHOUT_EFFECT: [&str; 4] = ["workloads", "preset", "read", "determinism"];

/// The two sides as the user wrote them.
pub struct Request {
    /// A and B: two commands, or two shared objects.
    pub sides: [String; 2],
    /// The `n` of a shared object's `run(n)`; by default, enough for a millisecond.
    pub iterations: Option<u64>,
}

impl Request {
    /// The names of the two programs or shared objects, without their folders and arguments.
    pub fn program_names(&self) -> [String; 2] {
        self.sides.each_ref().map(|side| subject::program_name(side))
    }
}

/// What was counted.
#[derive(Default)]
pub struct Counted {
    /// Empty after `--dry-run`.
    pub pmus: Vec<Sides>,
    /// What each count covers, such as "run(65536)".
    pub unit: String,
    /// Set if a signal or the time limit left events uncounted.
    pub stopped_by: Option<&'static str>,
}

/// What the counting of every PMU shares.
struct Contrast<'a> {
    options: &'a Options,
    subjects: Subjects,
    progress: Progress,
    /// For one native run of one side.
    patience: Patience,
    deadline: Option<Instant>,
}

/// Counts both sides on each PMU that `options` choose.
pub fn count(request: &Request, options: &Options) -> Result<Counted, Error> {
    if options.source == Some(SourceKind::Gem5) {
        return Err(Error::Usage(
            "a contrast runs on this machine or under Valgrind, not in gem5".into(),
        ));
    }
    let subjects = Subjects::parse(request)?;
    let _signals = stop::catch_signals()?;
    let choice = PmuChoice::new(&Host, options)?;
    let events = EventChoice::on_each(options, &choice.namespaces(&Host))?;
    if options.repeats == Some(1) && !choice.perf.is_empty() {
        return Err(Error::Usage("one repeat shows no noise; give --repeats 2 or more".into()));
    }

    let mut contrast = Contrast {
        options,
        subjects,
        progress: Progress::new(),
        patience: Patience::of(options),
        deadline: options.time_limit.and_then(|limit| Instant::now().checked_add(limit)),
    };
    contrast.advise(&choice);
    if !options.dry_run {
        contrast.subjects.try_out(request.iterations, contrast.patience)?;
    }
    let mut counted = Counted { unit: contrast.subjects.unit(), ..Counted::default() };
    for (place, events) in events.into_iter().enumerate().filter(|(_, events)| !events.is_empty()) {
        let mut sides = Sides::default();
        let outcome = match choice.perf.get(place) {
            Some(pmu) => perf::count(&contrast, pmu, events, &mut sides),
            None => simulated::count(&contrast, &events, &mut sides),
        };
        let is_stand_in =
            place >= choice.perf.len() && options.source.is_none() && options.pmus.is_empty();
        let has_counts = !sides.pairs.is_empty() || !sides.uncounted.is_empty();
        match outcome {
            Ok(()) => counted.pmus.extend(has_counts.then_some(sides)),
            Err(Error::Stopped(cause)) if has_counts || !counted.pmus.is_empty() => {
                counted.pmus.extend(has_counts.then_some(sides));
                counted.stopped_by = Some(cause);
                break;
            }
            // Nobody asked for Valgrind, and it cannot run every program that the processor can.
            Err(error) if is_stand_in && !counted.pmus.is_empty() => {
                contrast.progress.warn(format_args!("Valgrind's counters are left out: {error}"));
            }
            Err(error) => return Err(error),
        }
    }
    check_something_ran(&counted.pmus).map(|()| counted)
}

/// Otherwise, counting nothing would read as finding no difference.
fn check_something_ran(pmus: &[Sides]) -> Result<(), Error> {
    let mut uncounted = pmus.iter().flat_map(|sides| &sides.uncounted);
    let has_run = pmus.iter().any(|sides| !sides.pairs.is_empty())
        || uncounted.clone().any(|(_, known)| known.status == Status::Silent);
    match uncounted.next().filter(|_| !has_run) {
        Some((event, known)) => {
            Err(Error::failed(format!("no event could be counted; for {event}: {}", known.detail)))
        }
        None => Ok(()),
    }
}

impl Contrast<'_> {
    fn advise(&self, choice: &PmuChoice) {
        choice.remarks.iter().for_each(|remark| self.progress.note(remark));
        for flag in WITHOUT_EFFECT.iter().filter(|flag| self.options.given.has(flag)) {
            self.progress.warn(format_args!("--{flag} has no effect on a contrast"));
        }
        if !choice.perf.is_empty() && self.options.repeats.is_some_and(|n| n < FEWEST_SAFE_REPEATS)
        {
            self.progress.warn(format_args!(
                "with fewer than {FEWEST_SAFE_REPEATS} repeats, noise can pass for a difference"
            ));
        }
    }

    fn checkpoint(&self) -> Result<(), Error> {
        stop::check().and(stop::check_deadline(self.deadline))
    }

    /// Gives a PMU's plan, and returns whether to carry it out: with `--dry-run` it is the result.
    fn announce(&self, pmu: &str, events: usize, repeats: u32, place: &str) -> bool {
        let (events, repeats) = (counted(events, "events"), counted(repeats as usize, "repeats"));
        let plan = format!("{pmu}: {events}, {repeats} of each side{place}");
        if self.options.dry_run {
            print(&plan);
        } else {
            self.progress.note(plan);
        }
        !self.options.dry_run
    }
}
