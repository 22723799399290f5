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

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
