//! What a diagnosis found.

use pmuscope_dataset::Machine;
use serde::Serialize;

use super::{Permissions, PmuReport, Problem, Severity};
use crate::Pmu;

/// The findings of `doctor`, on which `run` also acts.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// As seen from the last CPU that the process may use.
    pub machine: Machine,
    /// Whether an emulator or a simulator makes up the core counters.
    pub emulated: bool,
    /// What the process may count.
    pub permissions: Permissions,
    /// Whether the NMI watchdog is on; `None` if the kernel has none.
    pub nmi_watchdog: Option<bool>,
    /// Whether cores run more than one thread; `None` if the kernel does not say.
    pub smt: Option<bool>,
    /// The mode of transparent huge pages: `always`, `madvise` or `never`.
    pub huge_pages: Option<String>,
    /// The PMUs that were tried, core PMUs first.
    pub pmus: Vec<PmuReport>,
    /// The most serious first.
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub(super) found: Vec<Pmu>,
}

impl Diagnosis {
    /// The core PMUs whose events were seen to count.
    pub fn usable_core_pmus(&self) -> Vec<Pmu> {
        let tried = self.found.iter().zip(&self.pmus);
        let usable = tried.filter(|(pmu, report)| pmu.is_core() && report.usable == Some(true));
        usable.map(|(pmu, _)| pmu.clone()).collect()
    }

    /// Causes and fixes, unless some core PMU is usable. It starts in lower case.
    pub fn why_no_core_pmu(&self) -> Option<String> {
        self.usable_core_pmus().is_empty().then(|| self.sentences(Severity::Error).join(" Also, "))
    }

    /// What a sweep should say before it starts, apart from [`Self::why_no_core_pmu`].
    pub fn warnings(&self) -> Vec<String> {
        let left_out = self.why_no_core_pmu().is_none().then(|| self.sentences(Severity::Error));
        [left_out.unwrap_or_default(), self.sentences(Severity::Warning)].concat()
    }

    fn sentences(&self, severity: Severity) -> Vec<String> {
        let problems = self.problems.iter().filter(|problem| problem.severity == severity);
        problems.map(Problem::to_string).collect()
    }
}
