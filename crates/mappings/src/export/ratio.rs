//! Ratios that people ask for, built from the recipes of their two sides.

use pmuscope_dataset::{EventFinding, EventId, Findings};

use crate::Decoder;
use crate::cpu::generic_config;
use crate::group::Group;
use crate::measurement::{events, signed_sum};

type Sum = Vec<(f64, EventId)>;

#[derive(Clone, Debug)]
pub(super) struct Ratio {
    /// The name of the exported metric, such as `l1d_load_miss_rate`.
    pub name: &'static str,
    pub description: &'static str,
    /// False if its events are known not to fit one group.
    pub may_be_grouped: bool,
    sides: [Sum; 2],
}

/// Name, numerator, denominator, description. A name that ends in `_rate` is a percentage.
#[rustfmt::skip]
const DEFINITIONS: &[[&str; 4]] = &[
    ["instructions_per_cycle", "instructions", "cycles", "Instructions per core cycle"],
    ["l1d_load_miss_rate", "l1d_load_misses", "loads", "Share of loads that miss the L1 data cache"],
    ["l1d_store_miss_rate", "l1d_store_misses", "stores", "Share of stores that miss the L1 data cache"],
    ["l2_load_miss_rate", "l2_load_misses", "l1d_load_misses", "Share of loads reaching the L2 cache that miss it"],
    ["l3_load_miss_rate", "l3_load_misses", "l2_load_misses", "Share of loads reaching the L3 cache that miss it"],
    ["dtlb_load_miss_rate", "dtlb_load_misses", "loads", "Share of loads that miss the data TLB"],
    ["stlb_load_miss_rate", "stlb_load_misses", "dtlb_load_misses", "Share of loads reaching the second-level TLB that miss it"],
    ["branch_mispredict_rate", "mispredicts", "branches", "Share of branches that are mispredicted"],
    ["conditional_mispredict_rate", "mispredicts_conditional", "branches_conditional", "Share of conditional branches that are mispredicted"],
    ["indirect_mispredict_rate", "mispredicts_indirect", "branches_indirect", "Share of indirect jumps and calls that are mispredicted"],
    ["l1i_misses_per_instruction", "l1i_misses", "instructions", "L1 instruction cache misses per instruction"],
    ["itlb_misses_per_instruction", "itlb_misses", "instructions", "Instruction TLB misses per instruction"],
];

/// Every ratio of which this PMU can measure both sides.
pub(super) fn ratios(findings: &Findings) -> Vec<Ratio> {
    DEFINITIONS.iter().filter_map(|definition| Ratio::new(definition, findings)).collect()
}

impl Ratio {
    fn new(
        [name, above, below, description]: &[&'static str; 4],
        findings: &Findings,
    ) -> Option<Self> {
        let metadata = &findings.metadata;
        let (above, below) = (sums(above, findings), sums(below, findings));
        let mut pairs =
            above.iter().flat_map(|above| below.iter().map(|below| [above.clone(), below.clone()]));
        let first = pairs.clone().next()?;
        let fitting = pairs.find(|sides| {
            Group::of(metadata, &events(sides.iter().flatten())) != Group::DoesNotFit
        });
        let may_be_grouped = fitting.is_some();
        Some(Self { name, description, may_be_grouped, sides: fitting.unwrap_or(first) })
    }

    pub(super) fn events(&self) -> Vec<EventId> {
        events(self.sides.iter().flatten())
    }

    pub(super) fn is_share(&self) -> bool {
        self.name.ends_with("_rate")
    }

    pub(super) fn expression(&self, label: impl Fn(&EventId) -> String) -> String {
        let side = |sum: &Sum| match &sum[..] {
            [(1.0, event)] => label(event),
            _ => format!("({})", signed_sum(sum, &label)),
        };
        format!("{} / {}", side(&self.sides[0]), side(&self.sides[1]))
    }
}

/// The ways to measure one side, best first.
fn sums(side: &str, findings: &Findings) -> Vec<Sum> {
    let single = |found: &EventFinding| vec![(1.0, found.event.clone())];
    let recipes = |name: &str| {
        let recipes = findings.recipes.iter().filter(|recipe| recipe.behaviour.name() == name);
        // A metric has no place for an error, so only exact recipes go into one.
        let exact = recipes.filter(|recipe| recipe.approximation.is_none());
        exact.map(|recipe| recipe.terms.clone()).collect::<Vec<_>>()
    };
    if side == "cycles" {
        return drivers_cycles(findings).map(single).into_iter().chain(recipes(side)).collect();
    }
    recipes(side)
}

/// Reference clocks and issue slots follow time too, at other rates. So without a recipe for
/// cycles, only the event that the kernel's driver uses will do, and only if it did follow time.
fn drivers_cycles(findings: &Findings) -> Option<&EventFinding> {
    let config = generic_config(&findings.metadata, "cycles")?;
    let decoder = Decoder::new(&findings.metadata);
    findings.events.iter().find(|found| {
        found.behaviour.as_ref().is_some_and(|behaviour| behaviour.name() == "cycles")
            && decoder.encoding(&decoder.identify(&found.event)) == Some(config.into())
    })
}
