//! Counts both sides on one PMU after another.

use pmuscope_campaign::{Error, EventChoice, stop};
use pmuscope_dataset::{Sides, Status};
use pmuscope_pmu::{Host, Pmu};
use pmuscope_workloads::Target;

use crate::{Contrast, perf, simulated};

/// With fewer, a count that flips between two levels too often lands the same way every time.
const FEWEST_SAFE_REPEATS: u32 = 8;

pub enum Counters {
    Perf(Pmu),
    /// It only stands in if nobody asked for it.
    Valgrind {
        target: Target,
        stands_in: bool,
    },
}

/// What was counted.
#[derive(Default)]
pub struct Counted {
    /// Empty after `--dry-run`.
    pub pmus: Vec<Sides>,
    /// The `n` of the one call of `run(n)` that each count covers; `None` for commands.
    pub iterations: Option<u64>,
    /// Set if a signal or the time limit left events uncounted.
    pub stopped_by: Option<&'static str>,
}

impl Contrast {
    pub fn count(mut self, chosen: Vec<(Counters, EventChoice)>) -> Result<Counted, Error> {
        let _signals = stop::catch_signals()?;
        let is_noisy = chosen.iter().any(|(counters, _)| matches!(counters, Counters::Perf(_)));
        match self.settings.effort.repeats.filter(|_| is_noisy) {
            Some(1) => {
                return Err(Error::Usage(
                    "one repeat shows no noise; give --repeats 2 or more".into(),
                ));
            }
            Some(..FEWEST_SAFE_REPEATS) => self.progress.warn(format_args!(
                "with fewer than {FEWEST_SAFE_REPEATS} repeats, noise can pass for a difference"
            )),
            _ => {}
        }
        if !self.settings.dry_run {
            self.subjects.try_out(self.iterations, self.patience)?;
        }
        let mut counted = Counted { iterations: self.subjects.iterations(), ..Counted::default() };
        for (counters, events) in chosen {
            let mut sides = Sides::default();
            let is_stand_in = matches!(counters, Counters::Valgrind { stands_in: true, .. });
            let outcome = match counters {
                Counters::Perf(pmu) => {
                    let run = |side, setup: &_, groups: &_| {
                        perf::run_side(&self, &pmu, side, setup, groups)
                    };
                    perf::count(&self, &Host, &pmu, events, &run, &mut sides)
                }
                Counters::Valgrind { target, .. } => {
                    simulated::count(&self, &target, &events, &mut sides)
                }
            };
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
                    self.progress.warn(format_args!("Valgrind's counters are left out: {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        check_something_ran(&counted.pmus).map(|()| counted)
    }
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
