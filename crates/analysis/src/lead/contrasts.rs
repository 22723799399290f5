//! For each behaviour, pairs of workloads in which it changes and as little else as possible.
//!
//! The pairs follow from the workloads alone, so no event can choose those that suit it.

use std::collections::BTreeSet;

use pmuscope_verdicts::Design;
use rayon::prelude::*;

use super::activity::Work;
use crate::threshold::{CONTRAST_FACTOR, OTHER_FAMILY, UNKNOWN_DIFFERENCE};

/// More pairs than this add nothing to a test.
const PAIRS: usize = 24;
/// Every two of at most about this many workloads are compared.
const MOST_ROWS: usize = 1000;

pub(super) struct Contrasts {
    /// For each column, its rates. NaN is unknown.
    pub rates: Vec<Vec<f32>>,
    /// For each column, workloads with less of it and with more. No workload is in two of its pairs.
    pub pairs: Vec<Vec<[usize; 2]>>,
}

impl Contrasts {
    pub(super) fn new(design: &Design, work: &Work) -> Self {
        let rates: Vec<Vec<f32>> = (design.columns.iter())
            .map(|column| {
                column
                    .values
                    .iter()
                    .enumerate()
                    .map(|(row, &count)| work.rate(row, count))
                    .collect()
            })
            .collect();
        let rows = sample(design);
        // Square roots keep the commonest operations from ruling the distance.
        let shapes: Vec<Vec<f32>> =
            rows.iter().map(|&row| rates.iter().map(|rates| rates[row].sqrt()).collect()).collect();
        let distance = |first: usize, second: usize| {
            let gap = |(a, b): (&f32, &f32)| match (a - b).abs() {
                unknown if unknown.is_nan() => {
                    UNKNOWN_DIFFERENCE * f32::from(a.is_nan() != b.is_nan())
                }
                gap => gap,
            };
            let is_kin = design.family[rows[first]] == design.family[rows[second]];
            shapes[first].iter().zip(&shapes[second]).map(gap).sum::<f32>()
                + if is_kin { 0.0 } else { OTHER_FAMILY }
        };
        let by_distance = |first: usize| {
            let mut others: Vec<_> =
                (0..rows.len()).map(|second| (distance(first, second), rows[second])).collect();
            others.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            others
        };
        let neighbours: Vec<_> = (0..rows.len()).into_par_iter().map(by_distance).collect();
        let pairs = (rates.par_iter().zip(&design.columns))
            .map(|(rates, column)| {
                // A user's few workloads would use each other up, so each is set against one with none.
                let factor = if column.is_users { f32::MAX } else { CONTRAST_FACTOR };
                pairs(rates, factor, &rows, &neighbours)
            })
            .collect();
        Self { rates, pairs }
    }
}

/// The fitted workloads, or of a large table a share of them that holds every behaviour.
fn sample(design: &Design) -> Vec<usize> {
    let fitted = (0..design.rows()).filter(|&row| design.fitted[row]);
    let mut rows: BTreeSet<_> = fitted.step_by(design.rows().div_ceil(MOST_ROWS).max(1)).collect();
    if design.rows() > MOST_ROWS {
        let each = (MOST_ROWS / design.columns.len().max(1)).clamp(1, PAIRS);
        for column in design.columns.iter().take(MOST_ROWS) {
            rows.extend(column.active.iter().step_by(column.active.len().div_ceil(each)));
        }
    }
    rows.into_iter().collect()
}

/// Takes the workloads that have a close partner first, and those with the most of the behaviour.
fn pairs(
    rates: &[f32],
    factor: f32,
    rows: &[usize],
    neighbours: &[Vec<(f32, usize)>],
) -> Vec<[usize; 2]> {
    let partners = |index: usize| {
        let rate = rates[rows[index]];
        neighbours[index].iter().filter(move |(_, other)| factor * rates[*other] <= rate)
    };
    let mut highs: Vec<_> = (0..rows.len())
        .filter(|&index| rates[rows[index]] > 0.0)
        .filter_map(|index| Some((partners(index).next()?.0 / rates[rows[index]].sqrt(), index)))
        .collect();
    highs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut used = BTreeSet::new();
    let pair = |(_, index): (f32, usize)| {
        let high = Some(rows[index]).filter(|high| !used.contains(high))?;
        let &(_, low) = partners(index).find(|(_, low)| !used.contains(low))?;
        used.extend([low, high]);
        Some([low, high])
    };
    highs.into_iter().filter_map(pair).take(PAIRS).collect()
}
