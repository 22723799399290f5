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

/// Small workloads that do the same in every window, one from each family.
pub(super) fn references(catalogue: &Catalogue) -> Vec<Entry> {
    let is_steady = |entry: &&Entry| {
        let workload = entry.workload();
        let mispredicts =
            workload.known.iter().filter(|(name, _)| name.name().starts_with("mispredicts"));
        workload.kernel_entries() == 0.0
            && workload.count("instructions").is_some()
            && workload.footprint.values().into_iter().flatten().all(|size| size <= 64)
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
    /// The control events that worked then, with the count of the one that is exact.
    expected: Vec<(u64, Option<f64>)>,
    /// The shortest and the longest time that the reference has taken.
    times: Option<(f64, f64)>,
}

impl Sweep<'_> {
    /// Does `work`, and does it again if the controls then show that the PMU had stopped counting:
    /// its zeros would otherwise pass for results.
    pub(super) fn under_control<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.controls.reference.is_none() {
            self.failing_control()?;
        }
        let mut failing = None;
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
            "the control event {} of `{}` has stopped counting properly, so the last batch was \
             dropped. Something else may have taken the PMU; repeat the command to carry on",
            EventId::raw(failing.unwrap_or_default()),
            self.source.pmu.name()
        )))
    }

    /// A control event that worked at the start and does not now.
    fn failing_control(&mut self) -> Result<Option<u64>, Error> {
        let source = self.source;
        let instructions = source.pmu.instructions().map(|control| control.config);
        let cycles = source.pmu.cycles().map(|control| control.config);
        let configs: Vec<u64> = instructions.into_iter().chain(cycles).collect();
        for entry in &source.references {
            let Some(time) = self.count::<f64>(entry, Task::Time)? else { continue };
            let Some(counts) = self.control_counts(entry, &configs)? else { continue };
            let mut readings = configs.iter().copied().zip(counts);
            if self.controls.reference.as_deref() != Some(entry.name()) {
                self.set_expectations(entry, readings.collect());
                self.track_drift(time);
                return Ok(None);
            }
            self.track_drift(time);
            let expected = &self.controls.expected;
            let failing = readings.find(|&(config, count)| {
                let count = count.unwrap_or(0.0);
                expected.iter().any(|&(control, exact)| {
                    control == config && exact.map_or(count <= 0.0, |exact| !is_close(count, exact))
                })
            });
            return Ok(failing.map(|(config, _)| config));
        }
        Ok(None)
    }

    /// The median count of each control; `None` for one that does not run.
    fn control_counts(
        &mut self,
        entry: &Entry,
        configs: &[u64],
    ) -> Result<Option<Vec<Option<f64>>>, Error> {
        if configs.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let lineups = configs.iter().map(|&config| Lineup::in_order(vec![config])).collect();
        let task = Task::Profile { lineups, reads: Reads::Chosen, repeats: Some(5), seed: 0 };
        let is_exact = |config| self.source.pmu.instructions().is_some_and(|c| c.config == config);
        let exact: Vec<bool> = configs.iter().copied().map(is_exact).collect();
        let median = |(samples, is_exact): (Option<Vec<Sample>>, bool)| {
            // Noise can cancel a difference of two times, but not a time.
            let count = |sample: &Sample| {
                if is_exact { sample.counts[0] as f64 } else { sample.gross[0] as f64 }
            };
            let mut counts: Vec<f64> = samples?.iter().map(count).collect();
            counts.sort_unstable_by(f64::total_cmp);
            counts.get(counts.len() / 2).copied()
        };
        let results: Option<Vec<Option<Vec<Sample>>>> = self.count(entry, task)?;
        Ok(results.map(|results| results.into_iter().zip(exact).map(median).collect()))
    }

    fn set_expectations(&mut self, entry: &Entry, readings: Vec<(u64, Option<f64>)>) {
        self.controls =
            Controls { reference: Some(entry.name().to_owned()), ..Controls::default() };
        let pmu = &self.source.pmu;
        for (config, count) in readings {
            let is_exact = pmu.instructions().is_some_and(|control| control.config == config);
            let declared = entry.workload().count("instructions").filter(|_| is_exact);
            let control = format!("The control event {} of `{}`", EventId::raw(config), pmu.name());
            match count {
                Some(count) if count > 0.0 => {
                    if declared.is_some_and(|declared| !is_close(count, declared)) {
                        self.warn(&format!(
                            "{control} should count instructions, but is more than 10% off. \
                             Treat this PMU's counts with care."
                        ));
                    }
                    self.controls.expected.push((config, declared.map(|_| count)));
                }
                Some(_) => self.warn(&format!(
                    "{control} runs but counts nothing, so `silent` may only mean that an event is filtered."
                )),
                None => self.warn(&format!("{control} does not run, so it cannot guard the sweep.")),
            }
        }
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
