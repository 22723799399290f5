//! Shows, by timing alone, that each contrast has its effect on this processor.

mod contrasts;
mod ladders;
mod steps;
mod stopwatch;

use std::{fmt, io, thread};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::Serialize;

use self::contrasts::Contrast;
use self::ladders::Step;
use self::stopwatch::Times;
use crate::{Catalogue, Error, Preset, Target};

/// What timing showed on one CPU.
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// The CPU that was timed.
    pub cpu: usize,
    /// The length of a core cycle, from a chain of dependent additions.
    pub cycle_ns: f64,
    /// The caches' steps, then the TLBs'.
    pub steps: Vec<Step>,
    /// Each pair of twins that could run.
    pub contrasts: Vec<Contrast>,
    /// Sentences on the workloads that do not work here, and what that means for a sweep.
    pub warnings: Vec<String>,
}

/// Times the hardware catalogue on `cpu`, or on the first CPU that this process may use.
///
/// It takes a few seconds, and needs no performance counters.
pub fn verify(cpu: Option<usize>, seed: u64) -> Result<Verification, Error> {
    // On a thread of its own, so that the caller's affinity stays as it is.
    let measuring = thread::spawn(move || {
        let cpu = pin(cpu)?;
        let target = Target { seed, ..Target::host(Preset::Hardware, cpu) };
        let catalogue = Catalogue::new(&target)?;
        let pairs = contrasts::pairs(&catalogue);
        let is_needed = |name: &str, family: &str| {
            ladders::FAMILIES.contains(&family)
                || name == stopwatch::CLOCK
                || pairs.iter().any(|pair| pair.uses(name))
        };
        let times = Times::measure(&catalogue, is_needed)?;
        let mut warnings = times.failures.clone();
        let steps = ladders::steps(&catalogue, &times, &mut warnings);
        let mut contrasts = ladders::against_shuffled(&catalogue, &times, &mut warnings);
        contrasts.extend(pairs.iter().filter_map(|pair| pair.judge(&times, &mut warnings)));
        Ok(Verification { cpu, cycle_ns: times.cycle(), steps, contrasts, warnings })
    });
    measuring.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn pin(wanted: Option<usize>) -> Result<usize, Error> {
    let failed = |cause| Error::System { action: "pin the thread", cause: io::Error::from(cause) };
    let allowed = sched_getaffinity(None).map_err(failed)?;
    let allowed: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
    let Some(&cpu) = allowed.iter().find(|&&cpu| wanted.is_none_or(|wanted| wanted == cpu)) else {
        let wanted = wanted.unwrap_or_default();
        let problem = format!("CPU {wanted} is not one of those allowed, which are {allowed:?}");
        return Err(Error::WrongMachine(problem));
    };
    let mut only = CpuSet::new();
    only.set(cpu);
    sched_setaffinity(None, &only).map_err(failed)?;
    Ok(cpu)
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "CPU {}, running at about {:.1} GHz\n", self.cpu, 1.0 / self.cycle_ns)?;
        writeln!(f, "{:<6}{:>14}{:>14}{:>22}", "step", "found at", "reported", "ns a load")?;
        for step in &self.steps {
            let size = |capacity| step.structure.describe(capacity);
            let (found, reported) = (size(step.capacity), step.reported.map_or("-".into(), size));
            let rise = format!("{:.1} to {:.1}", step.below_ns, step.above_ns);
            writeln!(f, "{:<6}{found:>14}{reported:>14}{rise:>22}", step.structure)?;
        }
        writeln!(f, "\n{:<42}{:>7}{:>10}{:>8}", "contrast", "ratio", "extra ns", "cycles")?;
        for Contrast { effect, ratio, cost_ns, is_shown, .. } in &self.contrasts {
            let (cycles, verdict) =
                (cost_ns / self.cycle_ns, if *is_shown { "ok" } else { "no effect" });
            writeln!(f, "{effect:<42}{ratio:>7.1}{cost_ns:>10.1}{cycles:>8.0}  {verdict}")?;
        }
        if self.warnings.is_empty() {
            return writeln!(
                f,
                "\nEvery contrast that the analysis relies on has its effect here."
            );
        }
        writeln!(f)?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}
