//! Measurements whose result is known, repeated through the run.

use std::time::Duration;

use pmuscope_dataset::{EventId, Status};
use pmuscope_workloads::{Catalogue, Entry};

use super::planner::Lineup;
use super::protocol::{Reads, Sample, Task};
use super::sweep::Sweep;
use crate::Error;

/// Some cores leave out NOPs or count fused pairs once, so the instruction control is loose.
const INSTRUCTION_TOLERANCE: f64 = 0.1;
/// Beyond this, the report warns that times from different batches are not comparable.
const NOTABLE_DRIFT: f64 = 0.1;
/// How often work is done, and how often a failed control is tried, before the run ends.
const ATTEMPTS: usize = 3;
const PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 2000 });
/// One nearly always has far more or fewer cycles than instructions, as the echo test needs.
const REFERENCES: usize = 8;
/// The most lines or pages in a reference: they fit the smallest L1 cache.
const SMALL_FOOTPRINT: u64 = 64;
/// Their median survives two interrupts.
const CONTROL_REPEATS: u32 = 5;
/// What sysfs calls the events that count in any loop, on x86 and on Arm.
const ALWAYS_COUNTING: [&str; 6] = [
    "instructions",
    "cpu-cycles",
    "branch-instructions",
    "inst_retired",
    "cpu_cycles",
    "br_retired",
];
/// And those that the whole screening set is sure to trigger.
const PROVOKED: [&str; 5] =
    ["branch-misses", "cache-references", "br_mis_pred", "l1d_cache", "l1d_cache_refill"];

/// A resumed run looks for these two among the notes, so they must keep their wording.
const DOES_NOT_RUN: &str = "does not run, so it cannot guard the sweep.";
const COUNTS_NOTHING: &str =
    "runs but counts nothing, so `silent` may only mean that an event is filtered.";
const MISCOUNTS: &str =
    "should count instructions, but is more than 10% off. Treat this PMU's counts with care.";

/// Small workloads that do the same in every window, one from each family.
pub(super) fn references(catalogue: &Catalogue) -> Vec<Entry> {
    let is_steady = |entry: &&Entry| {
        let workload = entry.workload();
        let mispredicts =
            workload.known.iter().filter(|(name, _)| name.name().starts_with("mispredicts"));
        workload.kernel_entries() == 0.0
            && workload.count("instructions").is_some()
            && workload.footprint.values().into_iter().flatten().all(|size| size <= SMALL_FOOTPRINT)
            && mispredicts.map(|(_, count)| count).sum::<f64>() == 0.0
    };
    let mut steady: Vec<Entry> = catalogue.entries().iter().filter(is_steady).cloned().collect();
    steady.dedup_by(|a, b| a.workload().family == b.workload().family);
    steady.truncate(REFERENCES);
    steady
}

#[derive(Default)]
pub(super) struct Controls {
    /// The workload, once the first reading has been taken.
    reference: Option<String>,
    /// The control events that worked then.
    expected: Vec<Reading>,
    /// The shortest and the longest time that the reference has taken.
    times: Option<(f64, f64)>,
}

/// What a control event counted in the reference workload.
#[derive(Clone, Copy)]
struct Reading {
    config: u64,
    /// Whether it counts instructions, and so must count the same every time.
    is_exact: bool,
    /// The median; `None` if it did not run.
    count: Option<f64>,
}

impl Reading {
    fn has_counted(&self) -> bool {
        self.count.is_some_and(|count| count > 0.0)
    }

    fn repeats(&self, first: &Self) -> bool {
        match self.count.zip(first.count) {
            Some((count, first)) if self.is_exact => is_close(count, first),
            _ => self.has_counted(),
        }
    }
}

impl Sweep<'_> {
    /// Does `work`, and does it again if the controls then show that the PMU had stopped counting:
    /// its zeros would otherwise pass for results.
    pub(super) fn under_control<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.accept_failed_workloads();
        let mut failing = None;
        if self.controls.reference.is_none() {
            failing = self.failing_control()?;
        }
        for _ in 0..ATTEMPTS {
            if failing.is_some() {
                std::thread::sleep(PAUSE);
                failing = self.failing_control()?;
            }
            if failing.is_none() {
                let result = work(self)?;
                failing = self.failing_control()?;
                if failing.is_none() {
                    return Ok(result);
                }
                let rejected = &mut self.recording.metadata_mut().quality.rejected_windows;
                *rejected.entry("failed_control".to_owned()).or_default() += 1;
            }
        }
        Err(Error::failed(format!(
            "the control event {} of `{}` has stopped counting properly, so nothing more was \
             stored. Something else may have taken the PMU; repeat the command to carry on",
            EventId::raw(failing.unwrap_or_default()),
            self.source.pmu.name()
        )))
    }

    /// A control event that worked at the start and does not now.
    fn failing_control(&mut self) -> Result<Option<u64>, Error> {
        for entry in &self.source.references {
            let Some(time) = self.count::<f64>(entry, Task::Time)? else { continue };
            let Some(readings) = self.read_controls(entry)? else { continue };
            if self.controls.reference.as_deref() != Some(entry.name()) {
                // Otherwise a PMU that is still dead when a run resumes would set the standard.
                let has_died =
                    |now: &&Reading| !now.has_counted() && self.has_worked_before(now.config);
                if let Some(dead) = readings.iter().find(has_died) {
                    return Ok(Some(dead.config));
                }
                self.set_expectations(entry, &readings);
            }
            self.track_drift(time);
            let has_changed = |now: &&Reading| {
                let mut expected = self.controls.expected.iter();
                expected.any(|first| first.config == now.config && !now.repeats(first))
            };
            return Ok(readings.iter().find(has_changed).map(|now| now.config));
        }
        Ok(None)
    }

    /// `None` if the workload cannot run.
    fn read_controls(&mut self, entry: &Entry) -> Result<Option<Vec<Reading>>, Error> {
        let instructions = self.source.pmu.instructions().map(|control| control.config);
        let cycles = self.source.pmu.cycles().map(|control| control.config);
        let configs: Vec<u64> = instructions.into_iter().chain(cycles).collect();
        if configs.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let lineups = configs.iter().map(|&config| Lineup::in_order(vec![config])).collect();
        let repeats = Some(CONTROL_REPEATS);
        let task = Task::Profile { lineups, reads: Reads::Chosen, repeats, seed: 0 };
        let reading = |(config, samples): (u64, Option<Vec<Sample>>)| {
            let is_exact = instructions == Some(config);
            // Noise can cancel a difference of two times, but not a time.
            let count = |sample: &Sample| {
                if is_exact { sample.counts[0] as f64 } else { sample.gross[0] as f64 }
            };
            let mut counts: Vec<f64> = samples.iter().flatten().map(count).collect();
            counts.sort_unstable_by(f64::total_cmp);
            Reading { config, is_exact, count: counts.get(counts.len() / 2).copied() }
        };
        let results: Option<Vec<Option<Vec<Sample>>>> = self.count(entry, task)?;
        Ok(results.map(|results| configs.into_iter().zip(results).map(reading).collect()))
    }

    fn set_expectations(&mut self, entry: &Entry, readings: &[Reading]) {
        self.controls = Controls {
            reference: Some(entry.name().to_owned()),
            expected: readings.iter().copied().filter(Reading::has_counted).collect(),
            times: None,
        };
        for reading in readings {
            let declared = entry.workload().count("instructions").filter(|_| reading.is_exact);
            let flaw = match reading.count {
                None => DOES_NOT_RUN,
                Some(_) if !reading.has_counted() => COUNTS_NOTHING,
                Some(count) if declared.is_some_and(|declared| !is_close(count, declared)) => {
                    MISCOUNTS
                }
                Some(_) => continue,
            };
            self.warn(&self.warning_about(reading.config, flaw));
        }
    }

    /// Whether the dataset's controls have been read, in any part of the run, and this one counted.
    fn has_worked_before(&self, config: u64) -> bool {
        let metadata = self.recording.metadata();
        let is_noted = |flaw| metadata.notes.contains(&self.warning_about(config, flaw));
        // Every reading of the controls records the drift.
        metadata.quality.drift.is_some() && !is_noted(DOES_NOT_RUN) && !is_noted(COUNTS_NOTHING)
    }

    fn warning_about(&self, config: u64, flaw: &str) -> String {
        format!("The control event {} of `{}` {flaw}", EventId::raw(config), self.source.pmu.name())
    }

    fn track_drift(&mut self, time: f64) {
        let (shortest, longest) = self.controls.times.unwrap_or((time, time));
        let (shortest, longest) = (shortest.min(time), longest.max(time));
        self.controls.times = Some((shortest, longest));
        let drift = if shortest > 0.0 { longest / shortest - 1.0 } else { 0.0 };
        let recorded = &mut self.recording.metadata_mut().quality.drift;
        *recorded = Some(recorded.unwrap_or(0.0).max(drift));
        if drift > NOTABLE_DRIFT {
            self.warn(
                "The CPU's speed changed by more than 10% during the run. Counts of cycles and \
                 stalls from different batches may not be comparable.",
            );
        }
    }

    /// A hypervisor's filter lets an event open and run, and leaves it at zero.
    pub(super) fn look_for_filter(&mut self) {
        let source = self.source;
        let provoked = if source.options.workloads.is_empty() { &PROVOKED[..] } else { &[] };
        let is_silent = |name: &&str| {
            let config = source.pmu.named_events().get(*name);
            let status = config.and_then(|&config| self.recording.status(&EventId::raw(config)));
            status.is_some_and(|status| {
                status.status == Status::Silent || status.detail == super::batch::ALWAYS_ZERO
            })
        };
        let silent: Vec<&str> =
            ALWAYS_COUNTING.iter().chain(provoked).copied().filter(is_silent).collect();
        if self.may_be_filtered() && !silent.is_empty() {
            self.warn(&format!(
                "The hypervisor ({}) seems to filter events: {} must count and did not. Here \
                 `silent` means no response, and not that the CPU lacks the event.",
                source.metadata.machine.hypervisor,
                silent.join(", ")
            ));
        }
    }
}

fn is_close(count: f64, expected: f64) -> bool {
    (count - expected).abs() <= INSTRUCTION_TOLERANCE * expected
}
