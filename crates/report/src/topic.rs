//! The headings that people look for, and the behaviours that lead them.

use pmuscope_dataset::{Behaviour, Topic};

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

/// The topic that a loose word such as `caches` names.
pub(crate) fn named(word: &str) -> Option<Topic> {
    match word {
        "caches" | "memory" => Some(Topic::Cache),
        "tlbs" | "translation" | "walk" | "walks" => Some(Topic::Tlb),
        "branching" => Some(Topic::Branch),
        "instruction" | "mix" => Some(Topic::Instructions),
        "os" | "kernel" => Some(Topic::System),
        _ => Topic::ALL.into_iter().find(|topic| topic.name() == word),
    }
}

pub(crate) fn title(topic: Topic) -> &'static str {
    match topic {
        Topic::Cache => "Caches",
        Topic::Tlb => "TLBs",
        Topic::Branch => "Branches",
        Topic::Instructions => "Instructions",
        Topic::Pipeline => "Pipeline",
        Topic::System => "Operating system",
        Topic::Time => "Time",
    }
}

pub(crate) fn headline_rank(behaviour: &Behaviour) -> Option<usize> {
    HEADLINES.iter().position(|name| *name == behaviour.name())
}
