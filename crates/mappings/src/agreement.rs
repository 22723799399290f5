//! Whether two formulas say the same thing, as far as one dataset can tell.

use std::collections::BTreeSet;

use pmuscope_dataset::{Behaviour, Findings, Formula, Term, Workload};

/// Predictions this close are the same count: it is the tolerance of an exact behaviour.
pub(crate) const TOLERANCE: f64 = 0.02;

/// Fewer workloads than this settle nothing, here as in the analysis.
pub(crate) const DECISIVE: usize = 3;

/// The terms of a formula that the dataset exercised, and the behaviours that it did not.
pub(crate) fn exercised_part(formula: &Formula, findings: &Findings) -> (Formula, Vec<Behaviour>) {
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    for term in formula.terms() {
        let parts = exercised_within(&term.behaviour, findings);
        if parts.is_empty() {
            dropped.push(term.behaviour.clone());
        }
        kept.extend(parts.into_iter().map(|behaviour| Term { behaviour, ..*term }));
    }
    (Formula::new(kept), dropped)
}

fn exercised_within(behaviour: &Behaviour, findings: &Findings) -> Vec<Behaviour> {
    if findings.exercised.contains(behaviour) {
        return vec![behaviour.clone()];
    }
    behaviour.parts().iter().flat_map(|part| exercised_within(part, findings)).collect()
}

/// Counts that a window's own set-up and its entries into the kernel may add.
pub(crate) fn slack(workload: &Workload) -> f64 {
    2.0 + 1e-3 * workload.count("instructions").unwrap_or(0.0)
}

/// The workloads on which two formulas predict different counts; `None` if too few show either.
pub(crate) fn differences(
    one: &Formula,
    other: &Formula,
    findings: &Findings,
) -> Option<Vec<usize>> {
    differences_beyond(TOLERANCE, one, other, findings)
}

/// Like [`differences`], where predictions may be this share of the larger one apart.
pub(crate) fn differences_beyond(
    tolerance: f64,
    one: &Formula,
    other: &Formula,
    findings: &Findings,
) -> Option<Vec<usize>> {
    if one.equals_by_definition(other) {
        return Some(Vec::new());
    }
    let mut agreeing = 0;
    let mut differing = Vec::new();
    for (row, workload) in findings.workloads.iter().enumerate() {
        let (Some(one), Some(other)) = (one.predict(workload), other.predict(workload)) else {
            continue;
        };
        if (one - other).abs() > tolerance * one.max(other) + slack(workload) {
            differing.push(row);
        } else if one.min(other) > slack(workload) {
            agreeing += 1;
        }
    }
    (agreeing + differing.len() >= DECISIVE).then_some(differing)
}

pub(crate) fn agree(one: &Formula, other: &Formula, findings: &Findings) -> bool {
    differences(one, other, findings).is_some_and(|rows| rows.is_empty())
}

/// Whether two behaviours are the same, or by definition have a part in common.
pub(crate) fn overlap(one: &Behaviour, other: &Behaviour) -> bool {
    !leaves(one).is_disjoint(&leaves(other))
}

fn leaves(behaviour: &Behaviour) -> BTreeSet<Behaviour> {
    let parts = behaviour.parts();
    if parts.is_empty() {
        [behaviour.clone()].into()
    } else {
        parts.iter().flat_map(leaves).collect()
    }
}

pub(crate) fn list(behaviours: &[Behaviour]) -> String {
    behaviours.iter().map(Behaviour::name).collect::<Vec<_>>().join(", ")
}
