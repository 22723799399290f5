//! Groups behaviours under the headings that people look for.

use pmuscope_dataset::{Behaviour, Knowledge};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Cache,
    Tlb,
    Branch,
    Instruction,
    System,
}

/// The behaviours that most readers come for. They lead their topics.
const HEADLINES: &[&str] = &[
    "l1d_load_misses",
    "l1i_misses",
    "l2_load_misses",
    "l3_load_misses",
    "l1d_misses",
    "l2_misses",
    "dtlb_load_misses",
    "itlb_misses",
    "stlb_load_misses",
    "dtlb_misses",
    "page_walks",
    "mispredicts",
    "branches",
    "branches_conditional",
    "mispredicts_conditional",
    "mispredicts_indirect",
    "instructions",
    "loads",
    "stores",
    "page_faults",
];

impl Topic {
    pub(crate) const ALL: [Self; 5] =
        [Self::Cache, Self::Tlb, Self::Branch, Self::Instruction, Self::System];

    pub(crate) fn of(behaviour: &Behaviour) -> Self {
        let name = behaviour.name();
        let is_branch = ["branch", "mispredict", "call", "return", "wrong_path", "btb"]
            .iter()
            .any(|word| name.contains(word));
        match behaviour.knowledge() {
            Knowledge::System => Self::System,
            Knowledge::Capacity if name.contains("tlb") || name == "page_walks" => Self::Tlb,
            _ if is_branch => Self::Branch,
            Knowledge::Capacity => Self::Cache,
            _ if name == "hardware_prefetches" => Self::Cache,
            _ => Self::Instruction,
        }
    }

    /// The topic that a loose word such as `caches` names.
    pub(crate) fn named(word: &str) -> Option<Self> {
        match word {
            "cache" | "caches" | "memory" => Some(Self::Cache),
            "tlb" | "tlbs" | "translation" | "walk" | "walks" => Some(Self::Tlb),
            "branch" | "branching" => Some(Self::Branch),
            "instruction" | "mix" => Some(Self::Instruction),
            "os" | "system" | "kernel" => Some(Self::System),
            _ => None,
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Cache => "Caches",
            Self::Tlb => "TLBs",
            Self::Branch => "Branches",
            Self::Instruction => "Instructions",
            Self::System => "Operating system",
        }
    }
}

pub(crate) fn headline_rank(behaviour: &Behaviour) -> Option<usize> {
    HEADLINES.iter().position(|name| *name == behaviour.name())
}
