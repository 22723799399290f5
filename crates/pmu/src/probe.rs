//! Whether a PMU opens at all.

use crate::{Group, GroupOptions, Kernel, Pmu, Privilege, ReadMode, Refusal};

/// An event that should open if any of the PMU's does.
pub(crate) fn known_event(pmu: &Pmu) -> Option<u64> {
    let control = pmu.instructions().or(pmu.cycles()).map(|control| control.config);
    control.or_else(|| pmu.named_events().values().next().copied())
}

/// Opens and closes one event. Without a known one, the software PMU tests the permission alone.
pub(crate) fn try_open(
    kernel: &dyn Kernel,
    pmu: &Pmu,
    privilege: Privilege,
) -> Result<(), Refusal> {
    let options = GroupOptions::new(privilege, ReadMode::Syscall);
    match known_event(pmu) {
        Some(config) => Group::open(kernel, pmu, &[config], &options).map(drop),
        None => {
            let mut software = Pmu::software();
            software.shared_on = pmu.shared_on;
            try_open(kernel, &software, privilege)
        }
    }
}
