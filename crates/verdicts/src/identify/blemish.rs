//! What an accepted formula still gets wrong, inside its tolerances or in too few workloads to fail.

use pmuscope_capacity::stats::{median, share};
use pmuscope_dataset::Knowledge;

use super::judge::{Outcome, outcome};
use crate::column::Column;
use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::regression::{RELATED_AGREEMENT, RELATED_TOLERANCE};
use crate::threshold::{
    COUNTS_PER_KERNEL_ENTRY, DECISIVE_ROWS, GROSS_FACTOR, NOTED_FACTOR, SIGNAL_DEVIATIONS,
};

pub(crate) struct Blemishes {
    pub notes: Vec<String>,
    /// Whether the formula is far out both in a fitted workload and in a confirmation mixture.
    pub is_disproved: bool,
}

pub(crate) fn blemishes(design: &Design, target: &Target, model: &Model) -> Blemishes {
    let counts = &target.signal.counts;
    let outcomes: Vec<_> =
        (0..design.rows()).map(|row| outcome(design, target, model, row, counts[row])).collect();
    let rows = |wanted| {
        (0..design.rows()).filter({
            let outcomes = &outcomes;
            move |&row| outcomes[row] == wanted
        })
    };
    let ratio = |row: usize| (counts[row] - model.intercept) / design.predict(&model.terms, row);
    let factor = median(rows(Outcome::Agrees).map(ratio))
        .filter(|factor| (factor - 1.0).abs() > NOTED_FACTOR)
        .map(|factor| format!("it counts about {factor:.2} for each"));

    let gap = |row: usize| {
        let (count, predicted) = (counts[row], model.predict(design, row));
        count.max(predicted) / (count.min(predicted) + target.floors[row])
    };
    let failures: Vec<_> =
        rows(Outcome::Refuted).filter(|&row| model.predict(design, row).is_finite()).collect();
    let exceptions = failures.iter().max_by(|&&a, &&b| gap(a).total_cmp(&gap(b))).map(|&row| {
        let others = if failures.len() > 1 {
            format!(" and {} more", failures.len() - 1)
        } else {
            String::new()
        };
        format!(
            "it fails in {} ({} for {:.0}){others}",
            design.workloads[row].name,
            target.signal.exact[row].round(),
            model.predict(design, row),
        )
    });
    let is_far_out = |is_fitted| {
        let is_short = |row: usize| counts[row] < model.predict(design, row);
        failures
            .iter()
            .any(|&row| design.fitted[row] == is_fitted && is_short(row) && gap(row) > GROSS_FACTOR)
    };
    Blemishes {
        notes: [factor, exceptions, hidden_term(design, target, model)]
            .into_iter()
            .flatten()
            .collect(),
        is_disproved: is_far_out(true) && is_far_out(false),
    }
}

/// A behaviour that what is left over follows. An estimated formula leaves too much over for that,
/// except in the workloads that enter the kernel, where it predicts nothing.
fn hidden_term(design: &Design, target: &Target, model: &Model) -> Option<String> {
    let is_exact = model.terms.iter().all(|term| design.columns[term.column].is_exact());
    let left_over =
        |row: usize| target.counts[row] - model.intercept - design.known_part(&model.terms, row);
    let is_clear = |row: usize| {
        left_over(row).abs() > target.floors[row] + SIGNAL_DEVIATIONS * target.noise[row]
            && (!is_exact || design.predict(&model.terms, row).is_finite())
    };
    // Every entry into the kernel costs some misses. Just one for each is something else.
    let most = if is_exact { COUNTS_PER_KERNEL_ENTRY } else { 1.0 + RELATED_TOLERANCE };
    let clear: Vec<_> = (0..design.rows()).map(is_clear).collect();
    let rate = |column: &Column| {
        let rows = || column.active.iter().filter(|&&row| clear[row]);
        let are_most = |rows: usize| {
            rows >= DECISIVE_ROWS && share(rows, column.active.len()) >= RELATED_AGREEMENT
        };
        let rates = || rows().map(|&row| left_over(row) / column.values[row]);
        let rate = are_most(rows().count()).then(|| median(rates()))??;
        let alike = rates().filter(|other| (other / rate - 1.0).abs() <= RELATED_TOLERANCE).count();
        (are_most(alike) && (RELATED_TOLERANCE..=most).contains(&rate.abs()))
            .then_some((alike, rate))
    };
    let candidates = design.columns.iter().enumerate().filter(|(index, column)| {
        (is_exact || column.knowledge == Knowledge::System)
            && column.doubt.is_none()
            && model.terms.iter().all(|term| term.column != *index)
    });
    let (column, (_, rate)) = candidates
        .filter_map(|(_, column)| Some((column, rate(column)?)))
        .max_by_key(|(_, (alike, _))| *alike)?;
    let side = if rate > 0.0 { "more" } else { "fewer" };
    Some(format!(
        "it counts about {:.1} {side} for each of the {}",
        rate.abs(),
        column.behaviour.phrase()
    ))
}
