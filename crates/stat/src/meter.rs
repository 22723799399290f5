//! Whether a dataset's events can be counted on this machine, and by what.

use pmuscope_dataset::{EventId, Metadata, Source};
use pmuscope_mappings::is_same_model;
use pmuscope_pmu::{Family, Kernel, Pmu, identify};

use crate::perf::Perf;
use crate::valgrind::Valgrind;
use crate::{Counted, Error, Program, Runs};

const SWEEP_HERE: &str = "Sweep this machine with `pmuscope run`";

/// Counts one dataset's events over a program.
pub struct Meter<'k>(Kind<'k>);

enum Kind<'k> {
    Perf(Box<Perf<'k>>),
    Valgrind(Valgrind),
}

impl<'k> Meter<'k> {
    /// Fails, with the reason, unless the dataset's events mean here what they meant there.
    pub fn new(kernel: &'k dyn Kernel, metadata: &Metadata) -> Result<Self, Error> {
        let foreign = |reason: String| Error::Foreign { pmu: metadata.pmu.clone(), reason };
        Ok(Self(match metadata.source {
            Source::Perf => {
                let (pmu, cpus) = find_core(kernel, metadata).map_err(foreign)?;
                Kind::Perf(Box::new(Perf::new(kernel, pmu, cpus, metadata)?))
            }
            Source::Valgrind => Kind::Valgrind(Valgrind::new(metadata)?),
            Source::Gem5 => {
                return Err(foreign(format!(
                    "its events are those of a machine that gem5 simulated. {SWEEP_HERE}"
                )));
            }
            Source::Import => {
                return Err(foreign(format!(
                    "its counts were imported, so how to open its events as they were counted is \
                     not known. {SWEEP_HERE}"
                )));
            }
        }))
    }

    /// Whether counting more events costs nothing, because they need no counters.
    pub fn is_unlimited(&self) -> bool {
        match &self.0 {
            Kind::Perf(perf) => !perf.competes(),
            Kind::Valgrind(_) => true,
        }
    }

    /// Runs the program. The events of one set count together, if they can.
    pub fn count(
        &self,
        sets: &[Vec<EventId>],
        program: &mut Program,
        runs: Runs,
    ) -> Result<Counted, Error> {
        match &self.0 {
            Kind::Perf(perf) => perf.count(sets, program, runs),
            Kind::Valgrind(valgrind) => valgrind.count(sets, program, runs),
        }
    }
}

/// The PMU that was swept, and those of its CPUs that are of the swept model and may be used.
fn find_core(kernel: &dyn Kernel, metadata: &Metadata) -> Result<(Pmu, Vec<usize>), String> {
    let pmu = Pmu::named(kernel, &metadata.pmu);
    let mut cpus = kernel.allowed_cpus();
    if let Ok(pmu) = &pmu {
        pmu.choose_cpu(kernel, None).map_err(|cause| cause.to_string())?;
        cpus.retain(|cpu| pmu.choose_cpu(kernel, Some(*cpu)).is_ok());
    }
    let (swept, here) = (&metadata.machine, identify(kernel, cpus.last().copied().unwrap_or(0)));
    // On x86 every CPU has the same identifier, and reading it for each is slow.
    let is_uniform = here.arch == "x86_64";
    let cpuid = |cpu| if is_uniform { here.cpuid.clone() } else { identify(kernel, cpu).cpuid };
    let usable = cpus.clone();
    cpus.retain(|&cpu| is_same_model(&swept.cpuid, &cpuid(cpu)));
    if cpus.is_empty() {
        return Err(format!(
            "they were found on {} ({}), and this CPU is {} ({}). An event ID may count something \
             else on another model. {SWEEP_HERE}",
            swept.cpu_model, swept.cpuid, here.cpu_model, here.cpuid
        ));
    }
    let pmu = pmu.map_err(|cause| format!("{cause}; `pmuscope doctor` says why"))?;
    if pmu.is_shared() {
        Err("cores share that unit, so it cannot count one program".to_owned())
    } else if pmu.family() == Family::Tracepoint && swept.kernel != here.kernel {
        Err(format!(
            "they were found under Linux {}, and tracepoints have other IDs under {}. {SWEEP_HERE}",
            swept.kernel, here.kernel
        ))
    } else {
        let cpus = if pmu.is_core() { cpus } else { usable };
        Ok((pmu, cpus))
    }
}
