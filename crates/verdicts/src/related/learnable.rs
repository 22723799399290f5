//! Mispredicts in recordings whose "random" branches repeat, so that a predictor learns some.
//!
//! The stated count is then a ceiling: an event meets it where the pattern is too long to learn,
//! stays below it elsewhere, and never rises without it.

use pmuscope_capacity::stats::share;
use pmuscope_dataset::Behaviour;

use super::Relation;
use crate::column::Addend;
use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::regression::UNLEARNED_SHARE;
use crate::threshold::{DECISIVE_ROWS, EXACT_AGREEMENT};

pub(crate) fn under_a_ceiling(design: &Design, target: &Target) -> Option<Relation> {
    let meets = |terms: &[Addend], row: usize| {
        let (least, most) = design.bounds(terms, row);
        target.is_telling(least) && (least..=most).contains(&target.counts[row])
    };
    let kinds = Behaviour::new("mispredicts").parts();
    let is_met = |term: &Addend| {
        let column = &design.columns[term.column];
        let met = || column.active.iter().filter(|&&row| meets(&[*term], row)).count();
        let telling =
            || column.active.iter().filter(|&&row| target.is_telling(column.least[row])).count();
        kinds.contains(&column.behaviour)
            && met() >= DECISIVE_ROWS
            && share(met(), telling()) >= UNLEARNED_SHARE
    };
    let all = (0..design.columns.len()).map(|column| Addend { column, factor: 1.0 });
    let terms: Vec<_> = all.filter(is_met).collect();
    let model = Model { terms: design.by_contribution(&terms), intercept: 0.0 };
    let predicted: Vec<_> = (0..design.rows()).map(|row| model.predict(design, row)).collect();
    let (active, quiet): (Vec<_>, Vec<_>) = (0..design.rows())
        .filter(|&row| (target.counts[row] + predicted[row]).is_finite())
        .partition(|&row| predicted[row] > 0.0);
    let stays_below = |rows: &[usize]| {
        let is_below = |&&row: &&usize| {
            target.counts[row] <= design.bounds(&terms, row).1 + target.floors[row]
        };
        rows.len() >= DECISIVE_ROWS
            && share(rows.iter().filter(is_below).count(), rows.len()) >= EXACT_AGREEMENT
    };
    let agreement = share(active.iter().filter(|&&row| meets(&terms, row)).count(), active.len());
    (stays_below(&active) && stays_below(&quiet)).then_some(Relation {
        model,
        predicted,
        agreement,
    })
}
