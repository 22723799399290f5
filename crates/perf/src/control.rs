//! Measurements whose result is known, repeated through the run.

use pmuscope_campaign::Error;
use pmuscope_dataset::{EventId, Quality, Status};
use pmuscope_measure::{Lineup, Sample};
use pmuscope_workloads::Entry;

use crate::batch::ALWAYS_ZERO;
use crate::protocol::{Answer, Task};
use crate::sweep::Sweep;

/// Some cores leave out NOPs or count fused pairs once, so the instruction control is loose.
const INSTRUCTION_TOLERANCE: f64 = 0.1;
/// Beyond this, the report warns that times from different batches are not comparable.
const NOTABLE_DRIFT: f64 = 0.1;
/// How often work is done, and how often a failed control is tried, before the run ends.
const ATTEMPTS: usize = 3;
/// A failed control waits for this many of the session's pauses.
const PAUSES: u32 = 10;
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

const DOES_NOT_RUN: &str = "does not run, so it cannot guard the sweep.";
const COUNTS_NOTHING: &str =
    "runs but counts nothing, so `silent` may only mean that an event is filtered.";
const MISCOUNTS: &str =
    "should count instructions, but is more than 10% off. Treat this PMU's counts with care.";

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

impl Controls {
    /// Does `work`, and does it again if the controls then show that the PMU had stopped counting:
    /// its zeros would otherwise pass for results.
    pub(super) fn guard<T>(
        &mut self,
        sweep: &mut Sweep,
        mut work: impl FnMut(&mut Sweep) -> Result<T, Error>,
    ) -> Result<T, Error> {
        sweep.accept_failed_workloads();
        let mut failing = None;
        if self.reference.is_none() {
            failing = self.failing_control(sweep)?;
        }
        for _ in 0..ATTEMPTS {
            if failing.is_some() {
                std::thread::sleep(sweep.brief.session.pause * PAUSES);
                failing = self.failing_control(sweep)?;
            }
            if failing.is_none() {
                let result = work(sweep)?;
                failing = self.failing_control(sweep)?;
                if failing.is_none() {
                    return Ok(result);
                }
                let rejected = &mut sweep.recording.metadata_mut().quality.rejected_windows;
                *rejected.entry("failed_control".to_owned()).or_default() += 1;
            }
        }
        Err(Error::failed(format!(
            "the control event {} of `{}` has stopped counting properly, so nothing more was \
             stored. Something else may have taken the PMU; repeat the command to carry on",
            EventId::raw(failing.unwrap_or_default()),
            sweep.brief.pmu.name()
        )))
    }

    /// A control event that worked at the start and does not now.
    fn failing_control(&mut self, sweep: &mut Sweep) -> Result<Option<u64>, Error> {
        for entry in &sweep.brief.references {
            let time = sweep.run(entry, Vec::new(), Task::Time)?;
            let Some(Answer::Nanoseconds(time)) = time else { continue };
            let Some(readings) = read_controls(sweep, entry)? else { continue };
            if self.reference.as_deref() != Some(entry.name()) {
                // Otherwise a PMU that is still dead when a run resumes would set the standard.
                let Quality { drift, idle_controls, .. } = &sweep.recording.metadata().quality;
                // Every reading of the controls records the drift.
                let has_worked =
                    |config| drift.is_some() && !idle_controls.contains(&EventId::raw(config));
                let has_died = |now: &&Reading| !now.has_counted() && has_worked(now.config);
                if let Some(dead) = readings.iter().find(has_died) {
                    return Ok(Some(dead.config));
                }
                self.set_expectations(sweep, entry, &readings);
            }
            self.track_drift(sweep, time);
            let has_changed = |now: &&Reading| {
                let mut expected = self.expected.iter();
                expected.any(|first| first.config == now.config && !now.repeats(first))
            };
            return Ok(readings.iter().find(has_changed).map(|now| now.config));
        }
        Ok(None)
    }

    fn set_expectations(&mut self, sweep: &mut Sweep, entry: &Entry, readings: &[Reading]) {
        *self = Self {
            reference: Some(entry.name().to_owned()),
            expected: readings.iter().copied().filter(Reading::has_counted).collect(),
            times: None,
        };
        let idle = readings.iter().filter(|reading| !reading.has_counted());
        let idle = idle.map(|reading| EventId::raw(reading.config));
        sweep.recording.metadata_mut().quality.idle_controls.extend(idle);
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
            let (event, pmu) = (EventId::raw(reading.config), sweep.brief.pmu.name());
            sweep.warn(&format!("The control event {event} of `{pmu}` {flaw}"));
        }
    }

    fn track_drift(&mut self, sweep: &mut Sweep, time: f64) {
        let (shortest, longest) = self.times.unwrap_or((time, time));
        let (shortest, longest) = (shortest.min(time), longest.max(time));
        self.times = Some((shortest, longest));
        let drift = if shortest > 0.0 { longest / shortest - 1.0 } else { 0.0 };
        let recorded = &mut sweep.recording.metadata_mut().quality.drift;
        *recorded = Some(recorded.unwrap_or(0.0).max(drift));
        if drift > NOTABLE_DRIFT {
            sweep.warn(
                "The CPU's speed changed by more than 10% during the run. Counts of cycles and \
                 stalls from different batches may not be comparable.",
            );
        }
    }
}

/// `None` if the workload cannot run.
fn read_controls(sweep: &mut Sweep, entry: &Entry) -> Result<Option<Vec<Reading>>, Error> {
    let instructions = sweep.brief.pmu.instructions().map(|control| control.config);
    let cycles = sweep.brief.pmu.cycles().map(|control| control.config);
    let configs: Vec<u64> = instructions.into_iter().chain(cycles).collect();
    if configs.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let lineups = configs.iter().map(|&config| Lineup::in_order(vec![config.into()])).collect();
    let repeats = Some(CONTROL_REPEATS);
    let task = Task::Profile { repeats, seed: 0 };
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
    let Some(Answer::Samples(results)) = sweep.run(entry, lineups, task)? else { return Ok(None) };
    Ok(Some(configs.into_iter().zip(results).map(reading).collect()))
}

/// A hypervisor's filter lets an event open and run, and leaves it at zero.
pub(super) fn look_for_filter(sweep: &mut Sweep) {
    let brief = sweep.brief;
    let provoked = if brief.settings.workloads.patterns.is_empty() { &PROVOKED[..] } else { &[] };
    let is_silent = |name: &&str| {
        let config = brief.pmu.named_events().get(*name);
        let status = config.and_then(|&config| sweep.recording.status(&EventId::raw(config)));
        status.is_some_and(|status| status.status == Status::Silent || status.detail == ALWAYS_ZERO)
    };
    let silent: Vec<&str> =
        ALWAYS_COUNTING.iter().chain(provoked).copied().filter(is_silent).collect();
    if brief.may_be_filtered() && !silent.is_empty() {
        sweep.warn(&format!(
            "The hypervisor ({}) seems to filter events: {} must count and did not. Here \
                 `silent` means no response, and not that the CPU lacks the event.",
            brief.metadata.machine.hypervisor,
            silent.join(", ")
        ));
    }
}

fn is_close(count: f64, expected: f64) -> bool {
    (count - expected).abs() <= INSTRUCTION_TOLERANCE * expected
}
