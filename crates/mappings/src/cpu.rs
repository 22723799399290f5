//! A CPU model, read from the identifier that perf's `mapfile.csv` matches.

use pmuscope_dataset::{Metadata, Source};
use pmuscope_pmu::syntax::Layout;

/// Apple's implementer code in a MIDR.
const APPLE: u32 = 0x61;

/// The core types of a hybrid Intel CPU. A code means something else on each.
pub(crate) const HYBRID_PMUS: [&str; 3] = ["cpu_core", "cpu_atom", "cpu_lowpower"];

const INTEL_GENERIC: [(&str, u64); 6] = [
    ("cycles", 0x3c),
    ("instructions", 0xc0),
    ("branches", 0xc4),
    ("branch-misses", 0xc5),
    ("cache-references", 0x4f2e),
    ("cache-misses", 0x412e),
];
const AMD_GENERIC: [(&str, u64); 4] =
    [("cycles", 0x76), ("instructions", 0xc0), ("branches", 0xc2), ("branch-misses", 0xc3)];
const ARM_GENERIC: [(&str, u64); 4] =
    [("cycles", 0x11), ("instructions", 0x08), ("cache-references", 0x04), ("cache-misses", 0x03)];
const APPLE_GENERIC: [(&str, u64); 4] =
    [("cycles", 0x02), ("instructions", 0x8c), ("branches", 0x8d), ("branch-misses", 0xcb)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cpu {
    Intel { family: u32, model: u32, stepping: Option<u32> },
    Amd { family: u32, model: u32 },
    Arm { implementer: u32, part: u32 },
}

impl Cpu {
    /// Reads `GenuineIntel-6-9A-3` (decimal family, hex model and stepping) or a MIDR, in any case.
    pub(crate) fn parse(cpuid: &str) -> Option<Self> {
        let cpuid = cpuid.trim().to_ascii_lowercase();
        let hex = |digits: &str| u32::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
        if let Some(digits) = cpuid.strip_prefix("0x") {
            let midr = hex(digits)?;
            return Some(Self::Arm { implementer: midr >> 24, part: (midr >> 4) & 0xfff });
        }
        let mut parts = cpuid.split('-');
        let (vendor, family, model) =
            (parts.next()?, parts.next()?.parse().ok()?, hex(parts.next()?)?);
        let stepping = parts.next().and_then(hex);
        match vendor {
            "genuineintel" => Some(Self::Intel { family, model, stepping }),
            "authenticamd" => Some(Self::Amd { family, model }),
            _ => None,
        }
    }

    pub(crate) fn is_apple(self) -> bool {
        matches!(self, Self::Arm { implementer: APPLE, .. })
    }

    /// As perf would write it, with the stepping if that is known.
    pub(crate) fn identifier(self) -> String {
        match self {
            Self::Intel { family, model, stepping: Some(stepping) } => {
                format!("GenuineIntel-{family}-{model:X}-{stepping:X}")
            }
            _ => self.mapfile_key(),
        }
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

/// Whether two CPUs' identifiers differ at most in a revision that keeps the events.
pub fn is_same_model(one: &str, other: &str) -> bool {
    let key = |cpuid: &str| Cpu::parse(cpuid).map_or_else(|| cpuid.to_owned(), Cpu::mapfile_key);
    key(one) == key(other)
}

/// The two ways in which an event's code lies in a config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    X86,
    Arm,
}

impl Architecture {
    /// By the recorded CPU, or else by the name of its PMU.
    pub(crate) fn of(metadata: &Metadata) -> Option<Self> {
        let cpuid = metadata.machine.cpuid.trim().to_ascii_lowercase();
        let vendor = cpuid.split('-').next().unwrap_or_default();
        let arch = metadata.machine.arch.as_str();
        if matches!(Cpu::parse(&cpuid), Some(Cpu::Arm { .. }))
            || arch == "aarch64"
            || has_arms_driver(metadata)
            || has_apples_driver(metadata)
        {
            Some(Self::Arm)
        } else {
            let is_x86 = ["genuineintel", "authenticamd", "hygongenuine"].contains(&vendor)
                || arch == "x86_64"
                || HYBRID_PMUS.contains(&metadata.pmu.as_str());
            is_x86.then_some(Self::X86)
        }
    }

    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::X86 => Layout::x86().clone(),
            Self::Arm => Layout::code_only(),
        }
    }
}

/// Whether the kernel gives this name to a core's PMU.
pub(crate) fn is_core_name(pmu: &str) -> bool {
    ["cpu", "armv", "apple_"].iter().any(|prefix| pmu.starts_with(prefix))
}

/// Whether the events are a core's. An import's are, unless perf gave them to another PMU.
pub(crate) fn is_core(metadata: &Metadata) -> bool {
    match &metadata.perf {
        _ if is_kernels_own(metadata) => false,
        Some(perf) if metadata.source == Source::Import => {
            let is_other = ["uncore_", "amd_", "breakpoint", "msr", "power"];
            match &perf.name {
                Some(name) => is_core_name(name),
                None => !is_other.iter().any(|prefix| metadata.pmu.starts_with(prefix)),
            }
        }
        Some(perf) => perf.is_core,
        None => metadata.source == Source::Import,
    }
}

/// Whether raw configs came from another tool's run on an x86 core.
pub(crate) fn is_x86_import(metadata: &Metadata) -> bool {
    metadata.source == Source::Import
        && is_core(metadata)
        && Architecture::of(metadata) == Some(Architecture::X86)
}

/// Whether perf counted the events, but neither on a core nor in the kernel.
pub(crate) fn is_uncore(metadata: &Metadata) -> bool {
    metadata.perf.is_some() && !is_core(metadata) && !is_kernels_own(metadata)
}

/// A guest on an Apple CPU sees an Arm PMU instead.
pub(crate) fn has_apples_driver(metadata: &Metadata) -> bool {
    let is_apple = Cpu::parse(&metadata.machine.cpuid).is_some_and(Cpu::is_apple);
    metadata.pmu.starts_with("apple")
        || (is_apple || apple_table_by_name(metadata).is_some())
            && metadata.source == Source::Import
}

/// The table for the Apple chip that the dataset's name speaks of, which is all that an import may say.
pub(crate) fn apple_table_by_name(metadata: &Metadata) -> Option<&'static str> {
    let pmu = metadata.pmu.to_ascii_lowercase().replace('_', "-");
    let chips = [["apple-m1", "firestorm", "icestorm"], ["apple-m2", "avalanche", "blizzard"]];
    chips
        .into_iter()
        .find(|names| names.iter().any(|name| pmu.contains(name)))
        .map(|[chip, ..]| chip)
}

pub(crate) fn has_arms_driver(metadata: &Metadata) -> bool {
    ["armv8_", "armv9_"].iter().any(|prefix| metadata.pmu.starts_with(prefix))
}

/// Whether the kernel counts the PMU's events itself, with no hardware counter.
pub(crate) fn is_kernels_own(metadata: &Metadata) -> bool {
    ["software", "tracepoint"].contains(&metadata.pmu.as_str())
}

/// The config that the kernel's driver opens for one of perf's generic events, where all its
/// versions agree.
pub(crate) fn generic_config(metadata: &Metadata, name: &str) -> Option<u64> {
    let configs: &[(&str, u64)] = match Cpu::parse(&metadata.machine.cpuid) {
        _ if !is_core(metadata) => return None,
        _ if has_apples_driver(metadata) => &APPLE_GENERIC,
        Some(Cpu::Intel { .. }) => &INTEL_GENERIC,
        Some(Cpu::Amd { .. }) => &AMD_GENERIC,
        Some(Cpu::Arm { .. }) => &ARM_GENERIC,
        None if has_arms_driver(metadata) => &ARM_GENERIC,
        None if HYBRID_PMUS.contains(&metadata.pmu.as_str()) => &INTEL_GENERIC,
        None => return None,
    };
    configs.iter().find(|(known, _)| *known == name).map(|(_, config)| *config)
}
