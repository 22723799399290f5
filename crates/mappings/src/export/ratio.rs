//! Ratios that people ask for, built from the recipes of their two sides.

use pmuscope_dataset::{EventFinding, EventId, Findings};

use crate::group::Group;
use crate::measurement::{events, signed_sum};
use crate::metric::{Metric, drivers_cycles};

type Sum = Vec<(f64, EventId)>;

#[derive(Clone, Debug)]
pub(super) struct Ratio {
    pub metric: Metric,
    /// False if its events are known not to fit one group.
    pub may_be_grouped: bool,
    sides: [Sum; 2],
}

/// Every ratio of which this PMU can measure both sides.
pub(super) fn ratios(findings: &Findings) -> Vec<Ratio> {
    Metric::ALL.iter().filter_map(|&metric| Ratio::new(metric, findings)).collect()
}

impl Ratio {
    fn new(metric: Metric, findings: &Findings) -> Option<Self> {
        let metadata = &findings.metadata;
        let (above, below) = (sums(metric.above, findings), sums(metric.below, findings));
        let mut pairs =
            above.iter().flat_map(|above| below.iter().map(|below| [above.clone(), below.clone()]));
        let first = pairs.clone().next()?;
        let fitting = pairs.find(|sides| {
            Group::of(metadata, &events(sides.iter().flatten())) != Group::DoesNotFit
        });
        let may_be_grouped = fitting.is_some();
        Some(Self { metric, may_be_grouped, sides: fitting.unwrap_or(first) })
    }

    pub(super) fn events(&self) -> Vec<EventId> {
        events(self.sides.iter().flatten())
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
