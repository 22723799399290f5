//! Holds an event's own counts against a formula, for when the analysis found none or another.

use pmuscope_dataset::{EventFinding, Findings, Formula};

use crate::agreement::{DECISIVE, slack};
use crate::responses::median;

/// An event is near a formula if it is within this factor of it...
const NEAR: f64 = 2.0;
/// ...on this share of the workloads that show the behaviour.
const MOST: f64 = 0.75;
/// It stands out if its usual rate there is this many times its usual rate elsewhere.
const CONTRAST: f64 = 4.0;
/// Below this share of its highest rate a behaviour is only overhead, which anything outweighs.
const SHOWN: f64 = 0.1;

pub(super) struct Trend {
    /// The event rises where the formula does, and much less elsewhere.
    pub follows: bool,
    /// The event counts about as much as the formula, or more.
    pub covers: bool,
}

/// One workload's counts for each instruction.
struct Rates {
    predicted: f64,
    measured: f64,
}

impl Trend {
    /// `None` if the event was measured on too few workloads that show the formula.
    pub(super) fn of(
        found: &EventFinding,
        formula: &Formula,
        count_for_count: bool,
        findings: &Findings,
    ) -> Option<Self> {
        let rates = rates(found, formula, findings)?;
        let peak = rates.iter().map(|row| row.predicted).fold(0.0, f64::max);
        let (shown, elsewhere): (Vec<_>, Vec<_>) =
            rates.into_iter().partition(|row| row.predicted > SHOWN * peak);
        if shown.len() < DECISIVE {
            return None;
        }
        let ratios = || shown.iter().map(|row| row.measured / row.predicted);
        let mostly_within = |low: f64, high: f64| {
            let within = ratios().filter(|ratio| (low..=high).contains(ratio));
            within.count() as f64 >= MOST * shown.len() as f64
        };
        let (scale, usual) = (median(ratios())?, median(shown.iter().map(|row| row.measured))?);
        let background = median(elsewhere.iter().map(|row| row.measured));
        let is_sized = match background {
            _ if count_for_count => mostly_within(1.0 / NEAR, NEAR),
            // A stall lasts longer in one workload than in another, so the contrast must do.
            Some(_) => scale >= 1.0 / CONTRAST,
            None => scale > 0.0 && mostly_within(scale / NEAR, scale * NEAR),
        };
        Some(Self {
            follows: is_sized && background.is_none_or(|rate| usual > CONTRAST * rate),
            covers: mostly_within(1.0 / NEAR, f64::INFINITY),
        })
    }
}

fn rates(found: &EventFinding, formula: &Formula, findings: &Findings) -> Option<Vec<Rates>> {
    let mut rates = Vec::new();
    for (workload, count) in findings.workloads.iter().zip(&found.response.as_ref()?.measured) {
        if let Some(predicted) = formula.predict(workload).filter(|_| count.is_finite()) {
            let length = workload.count("instructions").unwrap_or(1.0).max(1.0);
            let predicted = if predicted > slack(workload) { predicted } else { 0.0 };
            rates.push(Rates { predicted: predicted / length, measured: count / length });
        }
    }
    Some(rates)
}
