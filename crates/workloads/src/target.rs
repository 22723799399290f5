//! The description of a machine from which a catalogue follows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use pmuscope_dataset::Structure;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::user::UserWorkload;

/// The memory that the workloads share. Only those that outgrow a very large cache take more.
pub(crate) const USUAL_MEMORY: u64 = 512 << 20;

/// An instruction set that workloads are generated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arch {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

impl Arch {
    /// The architecture that this program was built for.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64 };
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
        })
    }
}

/// What will run the workloads, which sets how long ladders and windows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// A real processor: windows of 50 to 100 µs, and ladders beyond its last cache.
    Hardware,
    /// Valgrind: short windows, and only the instructions that it can run and count.
    Valgrind,
    /// A slow simulator or an emulator: the shortest windows and ladders that still show each knee.
    Tiny,
}

/// Something that not every machine has. Workloads that need a missing feature are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// 256-bit vectors on x86-64.
    Avx2,
    /// 512-bit vectors on x86-64.
    Avx512,
    /// Fused multiply-add, which every AArch64 processor has.
    Fma,
    /// AES instructions.
    Aes,
    /// Single-instruction atomics on AArch64.
    Lse,
    /// Transparent huge pages.
    HugePages,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
            Self::Fma => "FMA",
            Self::Aes => "AES instructions",
            Self::Lse => "LSE atomics",
            Self::HugePages => "transparent huge pages",
        })
    }
}

/// Everything that a [`Catalogue`](crate::Catalogue) depends on: equal targets give equal catalogues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The instruction set.
    pub arch: Arch,
    /// What will run the workloads.
    pub preset: Preset,
    /// The bytes of a page, from 4 to 64 KiB.
    pub page_size: u64,
    /// The line size of the L1 data cache.
    pub line_size: u64,
    /// The optional features that workloads may use.
    pub features: BTreeSet<Feature>,
    /// Stated capacities, in bytes or entries. They only place the ladders, and may be missing.
    pub reported: BTreeMap<Structure, u64>,
    /// The most bytes that a workload may touch.
    pub memory_limit: u64,
    /// Chooses the walks, the random branches and the mixtures.
    pub seed: u64,
    /// They come last in the catalogue.
    pub user_workloads: Vec<UserWorkload>,
}

impl Target {
    /// Fixed, so that two runs on one machine measure the same workloads.
    pub const DEFAULT_SEED: u64 = 1;

    /// A plain machine: 4 KiB pages, 64-byte lines, no optional features, no stated capacities.
    pub fn new(arch: Arch, preset: Preset) -> Self {
        Self {
            arch,
            preset,
            page_size: 4096,
            line_size: 64,
            features: BTreeSet::new(),
            reported: BTreeMap::new(),
            memory_limit: USUAL_MEMORY,
            seed: Self::DEFAULT_SEED,
            user_workloads: Vec::new(),
        }
    }

    /// What one entry of the last but one level of the page table maps.
    pub(crate) fn huge_page_size(&self) -> u64 {
        self.page_size * (self.page_size / 8)
    }

    /// Fails if no real machine could be like this.
    pub fn validate(&self) -> Result<(), Error> {
        let invalid = |problem: String| Err(Error::InvalidTarget(problem));
        if !self.page_size.is_power_of_two() || !(4096..=65536).contains(&self.page_size) {
            return invalid(format!("pages of {} bytes are not supported", self.page_size));
        }
        if !self.line_size.is_power_of_two() || !(32..=256).contains(&self.line_size) {
            return invalid(format!("cache lines of {} bytes are not supported", self.line_size));
        }
        if self.memory_limit < 1024 * self.page_size {
            return invalid(format!(
                "{} bytes of memory are too few; allow at least {}",
                self.memory_limit,
                1024 * self.page_size
            ));
        }
        match self.reported.iter().find(|(_, capacity)| !(1..1 << 40).contains(*capacity)) {
            Some((structure, capacity)) => invalid(format!("{structure} cannot hold {capacity}")),
            None => Ok(()),
        }
    }
}
