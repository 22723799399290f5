use crate::{Behaviour, Knowledge};

/// The part of a processor that an event or a behaviour is about.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    /// Caches and their prefetchers.
    Cache,
    /// TLBs and table walks.
    Tlb,
    /// Branches and their predictors.
    Branch,
    /// Kinds of instruction.
    Instructions,
    /// Stalls, replays and work that is thrown away.
    Pipeline,
    /// The operating system.
    System,
    /// Clocks.
    Time,
}

impl Topic {
    /// Every topic, in the order in which reports list them.
    pub const ALL: [Self; 7] = [
        Self::Cache,
        Self::Tlb,
        Self::Branch,
        Self::Instructions,
        Self::Pipeline,
        Self::System,
        Self::Time,
    ];

    /// An imported behaviour goes by the words of its name.
    pub fn of(behaviour: &Behaviour) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| behaviour.name().contains(word));
        match behaviour.knowledge() {
            Knowledge::System => Self::System,
            Knowledge::Time => Self::Time,
            _ if has(&["branch", "mispredict", "call", "return", "btb"]) => Self::Branch,
            Knowledge::Capacity if has(&["tlb", "page_walks"]) => Self::Tlb,
            Knowledge::Capacity => Self::Cache,
            _ if has(&["hardware_prefetches"]) => Self::Cache,
            Knowledge::Nominal => Self::Pipeline,
            _ if has(&["store_forward"]) => Self::Pipeline,
            _ => Self::Instructions,
        }
    }

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
