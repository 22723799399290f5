//! What this machine lets pmuscope count, and what would let it count more.

mod advice;
mod facts;
mod permissions;
mod problem;
mod trial;

pub use facts::Diagnosis;
pub use permissions::Permissions;
pub use problem::{Problem, Severity};
pub use trial::PmuReport;

use crate::machine::Platform;
use crate::{Family, Kernel, Pmu, identify};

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
}
