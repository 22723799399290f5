//! Which driver serves a PMU.

use serde::Serialize;

use crate::machine::Cpu;

/// A kind of PMU with its own event space and habits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// One core type of an M1 or M2.
    Apple,
    /// An Intel core, or one core type of a hybrid processor.
    Intel,
    /// An AMD or Hygon core.
    Amd,
    /// One core type with Arm's PMUv3.
    ArmV3,
    /// A core PMU of which nothing is known but its `format/`.
    OtherCore,
    /// The kernel's own counts, such as page faults.
    Software,
    /// The kernel's tracepoints.
    Tracepoint,
    /// Hardware breakpoints and watchpoints.
    Breakpoint,
    /// Anything else, such as an uncore unit or a probe.
    Other,
}

impl Family {
    pub(crate) fn of(name: &str, lists_cpus: bool, cpu: &Cpu) -> Self {
        let is_x86_core = ["cpu", "cpu_core", "cpu_atom", "cpu_lowpower"].contains(&name);
        match cpu.get("vendor_id") {
            "GenuineIntel" if is_x86_core => Self::Intel,
            "AuthenticAMD" | "HygonGenuine" if is_x86_core => Self::Amd,
            _ if is_x86_core => Self::OtherCore,
            _ if lists_cpus && name.starts_with("apple_") => Self::Apple,
            _ if name.starts_with("armv8") || name.starts_with("armv9") => Self::ArmV3,
            _ if lists_cpus => Self::OtherCore,
            _ => Self::of_kernel_pmu(name),
        }
    }

    pub(crate) fn of_kernel_pmu(name: &str) -> Self {
        match name {
            "software" => Self::Software,
            "tracepoint" => Self::Tracepoint,
            "breakpoint" => Self::Breakpoint,
            _ => Self::Other,
        }
    }

    pub(crate) fn is_core(self) -> bool {
        matches!(self, Self::Apple | Self::Intel | Self::Amd | Self::ArmV3 | Self::OtherCore)
    }
}
