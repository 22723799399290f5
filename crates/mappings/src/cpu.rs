//! A CPU model, read from the identifier that perf's `mapfile.csv` matches.

use pmuscope_dataset::{EventId, Metadata, Source};

/// Apple's implementer code in a MIDR.
const APPLE: u32 = 0x61;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cpu {
    Intel { family: u32, model: u32, stepping: Option<u32> },
    Amd { family: u32, model: u32 },
    Arm { implementer: u32, part: u32 },
}

impl Cpu {
    /// Reads `GenuineIntel-6-9A-3` (decimal family, hex model and stepping) or a MIDR.
    pub(crate) fn parse(cpuid: &str) -> Option<Self> {
        let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
        if let Some(digits) = cpuid.strip_prefix("0x") {
            let midr = hex(digits)?;
            return Some(Self::Arm { implementer: midr >> 24, part: (midr >> 4) & 0xfff });
        }
        let mut parts = cpuid.split('-');
        let (vendor, family, model) =
            (parts.next()?, parts.next()?.parse().ok()?, hex(parts.next()?)?);
        let stepping = parts.next().and_then(hex);
        match vendor {
            "GenuineIntel" => Some(Self::Intel { family, model, stepping }),
            "AuthenticAMD" => Some(Self::Amd { family, model }),
            _ => None,
        }
    }

    pub(crate) fn is_apple(self) -> bool {
        matches!(self, Self::Arm { implementer: APPLE, .. })
    }

    /// The first column of a `mapfile.csv` line for every revision of this model.
    pub(crate) fn mapfile_key(self) -> String {
        match self {
            // Skylake-SP and Cascade Lake share a model and differ in their events.
            Self::Intel { family: 6, model: 0x55, stepping: Some(stepping) } => {
                format!("GenuineIntel-6-55-{stepping:X}")
            }
            Self::Intel { family, model, .. } => format!("GenuineIntel-{family}-{model:X}"),
            Self::Amd { family, model } => format!("AuthenticAMD-{family}-{model:X}"),
            Self::Arm { implementer, part } => {
                format!("{:#018x}", implementer << 24 | 0xf << 16 | part << 4)
            }
        }
    }
}

/// Whether raw configs came from another tool's run on an x86 core.
pub(crate) fn is_x86_import(metadata: &Metadata) -> bool {
    let is_x86 =
        matches!(Cpu::parse(&metadata.machine.cpuid), Some(Cpu::Intel { .. } | Cpu::Amd { .. }));
    metadata.source == Source::Import && (is_x86 || metadata.machine.arch == "x86_64")
}

/// A guest on an Apple CPU sees an Arm PMU instead.
pub(crate) fn has_apples_driver(metadata: &Metadata) -> bool {
    let is_apple = Cpu::parse(&metadata.machine.cpuid).is_some_and(Cpu::is_apple);
    metadata.pmu.starts_with("apple")
        || (is_apple || is_named_after_m1(metadata)) && metadata.source == Source::Import
}

/// Whether the dataset's name says that it is from an Apple M1, which is all that an import may say.
pub(crate) fn is_named_after_m1(metadata: &Metadata) -> bool {
    let pmu = metadata.pmu.to_ascii_lowercase();
    ["firestorm", "icestorm", "apple-m1", "apple_m1"].iter().any(|core| pmu.contains(core))
}

pub(crate) fn has_arms_driver(metadata: &Metadata) -> bool {
    ["armv8_", "armv9_"].iter().any(|prefix| metadata.pmu.starts_with(prefix))
}

/// Whether the kernel counts the PMU's events itself, with no hardware counter.
pub(crate) fn is_kernels_own(metadata: &Metadata) -> bool {
    ["software", "tracepoint"].contains(&metadata.pmu.as_str())
}

/// The event that the kernel's driver opens for perf's `cycles`.
pub(crate) fn core_cycles_event(metadata: &Metadata) -> Option<EventId> {
    let is_core = metadata.perf.as_ref().is_some_and(|perf| perf.is_core);
    let config = match Cpu::parse(&metadata.machine.cpuid)? {
        _ if !is_core && metadata.source != Source::Import => return None,
        Cpu::Intel { .. } => 0x3c,
        Cpu::Amd { .. } => 0x76,
        Cpu::Arm { .. } if has_apples_driver(metadata) => 0x02,
        Cpu::Arm { .. } => 0x11,
    };
    Some(EventId::raw(config))
}
