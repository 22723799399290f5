//! The ratios that people ask for, which `export` writes for perf and `stat` works out.

use pmuscope_dataset::{Behaviour, EventFinding, Findings, Recipe};

use crate::cpu::generic_config;
use crate::{Decoder, Measurement};

/// One behaviour's count over another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric {
    /// Such as `l1d_load_miss_rate`.
    pub name: &'static str,
    /// The behaviour that is the numerator.
    pub above: &'static str,
    /// The behaviour that is the denominator.
    pub below: &'static str,
    /// A phrase for perf's list.
    pub description: &'static str,
}

impl Metric {
    /// Every metric, in the order of output.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self::new("instructions_per_cycle", "instructions", "cycles", "Instructions per core cycle"),
        Self::new("l1d_load_miss_rate", "l1d_load_misses", "loads", "Share of loads that miss the L1 data cache"),
        Self::new("l1d_store_miss_rate", "l1d_store_misses", "stores", "Share of stores that miss the L1 data cache"),
        Self::new("l2_load_miss_rate", "l2_load_misses", "l1d_load_misses", "Share of loads reaching the L2 cache that miss it"),
        Self::new("l3_load_miss_rate", "l3_load_misses", "l2_load_misses", "Share of loads reaching the L3 cache that miss it"),
        Self::new("dtlb_load_miss_rate", "dtlb_load_misses", "loads", "Share of loads that miss the data TLB"),
        Self::new("stlb_load_miss_rate", "stlb_load_misses", "dtlb_load_misses", "Share of loads reaching the second-level TLB that miss it"),
        Self::new("branch_mispredict_rate", "mispredicts", "branches", "Share of branches that are mispredicted"),
        Self::new("conditional_mispredict_rate", "mispredicts_conditional", "branches_conditional", "Share of conditional branches that are mispredicted"),
        Self::new("indirect_mispredict_rate", "mispredicts_indirect", "branches_indirect", "Share of indirect jumps and calls that are mispredicted"),
        Self::new("l1i_misses_per_instruction", "l1i_misses", "instructions", "L1 instruction cache misses per instruction"),
        Self::new("itlb_misses_per_instruction", "itlb_misses", "instructions", "Instruction TLB misses per instruction"),
    ];

    const fn new(
        name: &'static str,
        above: &'static str,
        below: &'static str,
        description: &'static str,
    ) -> Self {
        Self { name, above, below, description }
    }

    /// Whether it lies between 0 and 1, and is shown as a percentage.
    pub fn is_share(&self) -> bool {
        self.name.ends_with("_rate")
    }

    /// The best recipes for its two sides, approximate or not, if both have one.
    pub fn recipes(&self, findings: &Findings) -> Option<[Recipe; 2]> {
        let best = |side: &str| {
            let behaviour = Behaviour::new(side);
            let Some(clock) = drivers_cycles(findings).filter(|_| side == "cycles") else {
                return Some(Measurement::best(findings, &behaviour)?.recipe);
            };
            let terms = vec![(1.0, clock.event.clone())];
            Some(Recipe { behaviour, terms, agreement: 1.0, error: 0.0, approximation: None })
        };
        Some([best(self.above)?, best(self.below)?])
    }
}

/// Reference clocks and issue slots follow time too, at other rates. So without a recipe for
/// cycles, only the event that the kernel's driver uses will do, and only if it did follow time.
pub(crate) fn drivers_cycles(findings: &Findings) -> Option<&EventFinding> {
    let config = generic_config(&findings.metadata, "cycles")?;
    let decoder = Decoder::new(&findings.metadata);
    findings.events.iter().find(|found| {
        found.behaviour.as_ref().is_some_and(|behaviour| behaviour.name() == "cycles")
            && decoder.encoding(&decoder.identify(&found.event)) == Some(config.into())
    })
}
