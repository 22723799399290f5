//! What this machine lets pmuscope count, and what would let it count more.

mod advice;
mod permissions;
mod problem;
mod trial;

use pmuscope_dataset::Machine;
use serde::Serialize;

pub use permissions::Permissions;
pub use problem::{Problem, Severity};
pub use trial::PmuReport;

use crate::machine::Platform;
use crate::{Family, Kernel, Pmu, identify};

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
    found: Vec<Pmu>,
}

impl Diagnosis {
    /// Tries the PMUs that are swept by default, core and software, with a few dozen small groups.
    /// It changes no setting.
    pub fn of(kernel: &dyn Kernel) -> Self {
        let mut pmus = Pmu::all(kernel);
        pmus.retain(|pmu| pmu.is_core() || pmu.family() == Family::Software);
        Self::of_pmus(kernel, pmus)
    }

    /// Also opens an event of every other PMU, of which a server has a hundred.
    pub fn of_every_pmu(kernel: &dyn Kernel) -> Self {
        Self::of_pmus(kernel, Pmu::all(kernel))
    }

    fn of_pmus(kernel: &dyn Kernel, found: Vec<Pmu>) -> Self {
        let platform = Platform::detect(kernel);
        let permissions = Permissions::read(kernel);
        let is_on = |path| kernel.number(path).map(|value: u32| value != 0);
        let huge_pages = kernel.value("/sys/kernel/mm/transparent_hugepage/enabled");
        let chosen = |modes: String| Some(modes.split_once('[')?.1.split_once(']')?.0.to_owned());
        let mut diagnosis = Self {
            machine: identify(kernel, kernel.allowed_cpus().last().copied().unwrap_or(0)),
            emulated: platform.is_emulated(),
            nmi_watchdog: is_on("/proc/sys/kernel/nmi_watchdog"),
            smt: is_on("/sys/devices/system/cpu/smt/active"),
            huge_pages: huge_pages.and_then(chosen),
            pmus: found.iter().map(|pmu| PmuReport::of(kernel, pmu, &permissions)).collect(),
            problems: Vec::new(),
            permissions,
            found,
        };
        diagnosis.problems = advice::problems(kernel, &diagnosis, &platform);
        diagnosis
    }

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
