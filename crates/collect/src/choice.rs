//! Which PMUs a run sweeps.

use pmuscope_campaign::{Error, EventChoice, EventSpecs, Namespace};
use pmuscope_pmu::{Diagnosis, Kernel, Pmu};
use pmuscope_valgrind as valgrind;

use crate::options::{Options, SourceKind};

/// The PMUs of one run, and what to tell the user about the choice.
#[derive(Debug, Default)]
pub(crate) struct PmuChoice {
    pub perf: Vec<Pmu>,
    pub valgrind: bool,
    pub remarks: Vec<String>,
    /// Present if others were chosen for lack of one.
    pub why_no_core_pmu: Option<String>,
}

impl PmuChoice {
    pub(crate) fn new(kernel: &dyn Kernel, options: &Options) -> Result<Self, Error> {
        let mut choice = if options.pmus.is_empty() && options.source != Some(SourceKind::Valgrind)
        {
            Self::by_default(kernel, options)?
        } else {
            Self::by_name(kernel, options)?
        };
        if options.require_hardware && !choice.perf.iter().any(Pmu::is_core) {
            return Err(Error::failed(match Diagnosis::of(kernel).why_no_core_pmu() {
                Some(why) => format!("--require-hardware is set, but {why}"),
                None => {
                    "--require-hardware is set, but no core PMU is among those chosen".to_owned()
                }
            }));
        }
        if options.pmus.is_empty() {
            choice.keep_reachable(kernel, options.cpu);
        }
        Ok(choice)
    }

    /// Each PMU that has events to count, with those events. `None` is Valgrind.
    pub(crate) fn with_events(
        &self,
        kernel: &dyn Kernel,
        specs: &EventSpecs,
        cpu: Option<usize>,
    ) -> Result<Vec<(Option<Pmu>, EventChoice)>, Error> {
        let perf = self.perf.iter().map(|pmu| Namespace::perf(kernel, pmu, cpu));
        let namespaces: Vec<_> = perf.chain(self.valgrind.then(valgrind::namespace)).collect();
        let pmus = self.perf.iter().cloned().map(Some).chain([None]);
        let chosen = pmus.zip(EventChoice::on_each(specs, &namespaces)?);
        Ok(chosen.filter(|(_, events)| !events.is_empty()).collect())
    }

    fn by_name(kernel: &dyn Kernel, options: &Options) -> Result<Self, Error> {
        let mut choice =
            Self { valgrind: options.source == Some(SourceKind::Valgrind), ..Self::default() };
        for name in &options.pmus {
            let source =
                if name == valgrind::PMU { SourceKind::Valgrind } else { SourceKind::Perf };
            if options.source.is_some_and(|asked| asked != source) {
                return Err(Error::Usage(format!(
                    "--pmu {name} is not of that --source; give only one of them"
                )));
            } else if source == SourceKind::Valgrind {
                choice.valgrind = true;
            } else if choice.perf.iter().all(|pmu| pmu.name() != name) {
                let pmu =
                    Pmu::named(kernel, name).map_err(|cause| Error::Usage(cause.to_string()))?;
                choice.perf.push(pmu);
            }
        }
        Ok(choice)
    }

    fn by_default(kernel: &dyn Kernel, options: &Options) -> Result<Self, Error> {
        let diagnosis = Diagnosis::of(kernel);
        let Some(why) = diagnosis.why_no_core_pmu() else {
            let (perf, remarks) = (diagnosis.usable_core_pmus(), diagnosis.warnings());
            let remarks = remarks.iter().map(|warning| format!("warning: {warning}")).collect();
            return Ok(Self { perf, remarks, ..Self::default() });
        };
        let may_count =
            diagnosis.pmus.iter().any(|pmu| pmu.name == "software" && pmu.usable == Some(true));
        let may_simulate = options.source.is_none();
        let valgrind = may_simulate && valgrind::Program::locate().is_some();
        // Real counters that only a setting keeps out of reach are worth more than simulated ones.
        let has_core_pmu = diagnosis.pmus.iter().any(|pmu| pmu.is_core);
        if !may_count && (has_core_pmu || !valgrind) {
            return Err(Error::failed(format!("cannot count events: {why}")));
        }
        let instead = match (may_count, valgrind) {
            (true, true) => {
                "Sweeping the kernel's `software` PMU and Valgrind's simulated counters instead."
            }
            (false, _) => "Sweeping only Valgrind's simulated counters instead.",
            (true, false) if may_simulate => {
                "Sweeping the kernel's `software` PMU instead. With `valgrind` on PATH, its \
                 simulated caches, TLBs and branch predictor would be swept too."
            }
            (true, false) => "Sweeping the kernel's `software` PMU instead.",
        };
        let software = may_count.then(|| Pmu::named(kernel, "software")).transpose();
        Ok(Self {
            perf: software.map_err(Error::failed)?.into_iter().collect(),
            valgrind,
            remarks: vec![format!("No core PMU can be swept: {why}"), instead.to_owned()],
            why_no_core_pmu: Some(why),
        })
    }

    /// Leaves out the core types that `--cpu` or a cpuset rules out, as long as one remains.
    fn keep_reachable(&mut self, kernel: &dyn Kernel, cpu: Option<usize>) {
        let is_reachable = |pmu: &Pmu| pmu.choose_cpu(kernel, cpu).is_ok();
        if self.perf.iter().any(is_reachable) {
            for pmu in self.perf.extract_if(.., |pmu| !is_reachable(pmu)) {
                let name = pmu.name();
                self.remarks
                    .push(format!("`{name}` is left out: this run may use none of its CPUs."));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pmuscope_pmu::Errno;
    use pmuscope_testbed::{StandIn, machines};

    use super::*;

    fn choose(kernel: &StandIn, flags: &[&str]) -> Result<PmuChoice, String> {
        PmuChoice::new(kernel, &Options::from_arguments(flags).unwrap())
            .map_err(|error| error.to_string())
    }

    fn without_core_pmu() -> StandIn {
        machines::x86("AuthenticAMD", 25, 1)
    }

    fn names(choice: &PmuChoice) -> Vec<&str> {
        choice.perf.iter().map(Pmu::name).collect()
    }

    #[test]
    fn every_core_pmu_is_swept_by_default_and_nothing_else() {
        let choice = choose(&machines::m1(), &["--require-hardware"]).unwrap();
        assert_eq!(names(&choice), ["apple_firestorm_pmu", "apple_icestorm_pmu"]);
        assert!(!choice.valgrind);
    }

    #[test]
    fn a_cpuset_or_a_chosen_cpu_leaves_out_the_other_core_type() {
        let choice = choose(&machines::m1(), &["--cpu=0"]).unwrap();
        assert_eq!(names(&choice), ["apple_icestorm_pmu"]);
        assert!(choice.remarks.concat().contains("apple_firestorm_pmu"));

        let confined = machines::m1();
        confined.set_allowed_cpus(&[3]).unwrap();
        let choice = choose(&confined, &[]).unwrap();
        assert_eq!(names(&choice), ["apple_firestorm_pmu"]);
        assert!(choice.remarks.concat().contains("apple_icestorm_pmu"));
    }

    #[test]
    fn without_a_core_pmu_the_software_pmu_stands_in_unless_hardware_is_required() {
        let choice = choose(&without_core_pmu(), &["--source=perf"]).unwrap();
        assert_eq!((names(&choice), choice.valgrind), (vec!["software"], false));
        assert!(choice.remarks[0].starts_with("No core PMU"));
        let message = choose(&without_core_pmu(), &["--require-hardware"]).unwrap_err();
        assert!(message.contains("--require-hardware"), "{message}");
    }

    #[test]
    fn a_core_pmu_that_only_lacks_permission_is_an_error_with_its_fix() {
        let debian = machines::zen3().file("/proc/sys/kernel/perf_event_paranoid", "3");
        let message = choose(&debian.refusing(|_| Some(Errno::ACCESS)), &[]).unwrap_err();
        assert!(message.contains("perf_event_paranoid"), "{message}");
    }

    #[test]
    fn valgrind_may_be_named_as_a_pmu_but_not_as_a_perf_one() {
        let flags = ["--pmu=valgrind", "--pmu=cpu", "--pmu=cpu"];
        let choice = choose(&machines::zen3(), &flags).unwrap();
        assert_eq!((names(&choice), choice.valgrind), (vec!["cpu"], true));
        assert!(choose(&machines::zen3(), &["--source=perf", "--pmu=valgrind"]).is_err());
        assert!(choose(&machines::zen3(), &["--source=valgrind", "--pmu=cpu"]).is_err());
    }
}
