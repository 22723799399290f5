//! Chooses a few terms greedily: add, drop or swap one, as long as that pays.

use std::collections::HashSet;

use pmuscope_capacity::stats::{quantile, quantile_of};
use pmuscope_dataset::Knowledge;

use super::refute::steps_elsewhere;
use crate::column::{Addend, Column};
use crate::design::Design;
use crate::fit::{Expectation, refit, total_loss};
use crate::model::Model;
use crate::target::Target;
use crate::threshold::regression::{TERM_PENALTY, TERM_PRICE, TERM_SHARE};
use crate::threshold::{DECISIVE_ROWS, LOWEST_QUANTILE, MAX_TERMS};

/// How many of the most promising additions are fitted in full.
const SHORTLIST: usize = 3;
/// Enough rows to estimate a coefficient's starting point from.
const SAMPLE: usize = 24;
/// A second starting point is worth trying if it is below this share of the first.
const DISTINCT_GUESS: f32 = 0.8;
/// A bound on the number of moves; each one lowers the cost, so few are ever made.
const MAX_MOVES: usize = 3 * MAX_TERMS;

pub(crate) fn select(design: &Design, target: &Target) -> Model {
    let first = select_without(design, target, None);
    let model = Model { terms: design.by_contribution(&first.terms), ..first };
    // A total costs one term where its parts cost several, so it can win although a whole ladder
    // shows that the event lacks one of them.
    let is_total = |main: &&Addend| !design.columns[main.column].behaviour.parts().is_empty();
    match model.terms.first().filter(is_total) {
        Some(total) if steps_elsewhere(design, target, &model) => {
            select_without(design, target, Some(total.column))
        }
        _ => first,
    }
}

fn select_without(design: &Design, target: &Target, barred: Option<usize>) -> Model {
    let mut search = Search { design, target, barred, tried: HashSet::new() };
    // Counts that all lie close to their lowest are mostly intercept, such as a process's start-up.
    let level = |share| quantile_of(target.counts.iter().copied(), share).unwrap_or(0.0);
    let lowest = level(LOWEST_QUANTILE);
    let intercept = if 2.0 * lowest > level(0.5) { lowest } else { target.offset };
    let constant = Model { terms: Vec::new(), intercept };
    let mut best = (search.price(&constant), constant);
    for _ in 0..MAX_MOVES {
        let improves = |found: &(f64, Model)| found.0 < best.0;
        let grown = search.best_of(search.additions(&best.1, SHORTLIST)).filter(improves);
        let Some(better) =
            grown.or_else(|| search.best_of(search.exchanges(&best.1)).filter(improves))
        else {
            break;
        };
        best = better;
    }
    best.1
}

struct Search<'a> {
    design: &'a Design,
    target: &'a Target<'a>,
    barred: Option<usize>,
    tried: HashSet<Vec<usize>>,
}

impl Search<'_> {
    fn best_of(&mut self, starts: Vec<Model>) -> Option<(f64, Model)> {
        let mut fitted = Vec::new();
        for start in starts {
            let mut columns: Vec<_> = start.terms.iter().map(|term| term.column).collect();
            columns.sort_unstable();
            if self.tried.insert(columns) {
                let model = self.fit(&start);
                fitted.push((self.price(&model), model));
            }
        }
        fitted.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Fits the terms, and drops those that then matter in too few workloads.
    fn fit(&self, start: &Model) -> Model {
        let mut model = refit(self.design, &self.target.counts, self.target.floor, start);
        let expected = Expectation::of_every_workload(self.design, &model);
        let terms = model.terms.len();
        model.terms.retain(|&Addend { column, factor }| {
            let column = &self.design.columns[column];
            let matters = |&&row: &&usize| {
                let part = factor * column.values[row];
                let whole = (expected[row].known_part - model.intercept)
                    .max(self.target.counts[row] - model.intercept);
                !expected[row].has_unknown
                    && !self.target.counts[row].is_nan()
                    && self.target.is_telling(part)
                    && part >= TERM_SHARE * whole
            };
            column.active.iter().filter(matters).nth(DECISIVE_ROWS - 1).is_some()
        });
        if model.terms.len() < terms { self.fit(&model) } else { model }
    }

    fn costs(&self, expected: &[Expectation]) -> impl Iterator<Item = f32> {
        let rows = expected.iter().zip(&self.target.counts);
        rows.map(|(expected, &count)| expected.cost(count, self.target.floor))
    }

    fn price(&self, model: &Model) -> f64 {
        let loss = total_loss(self.costs(&Expectation::of_every_workload(self.design, model)));
        let terms = model.terms.len();
        loss * TERM_PENALTY.powi(terms as i32) + TERM_PRICE * terms as f64
    }

    /// The model with one term dropped, and with one term swapped for the best other.
    fn exchanges(&self, model: &Model) -> Vec<Model> {
        let without = |index: usize| {
            let mut smaller = model.clone();
            smaller.terms.remove(index);
            // The best addition is usually the dropped term itself, so take the runner-up as well.
            let mut moves = self.additions(&smaller, 2);
            moves.push(smaller);
            moves
        };
        let mut moves: Vec<_> = (0..model.terms.len()).flat_map(without).collect();
        // A total is the best first term even for an event that lacks one of its parts.
        for (index, whole) in model.terms.iter().enumerate() {
            let parts = self.design.parts_of(&self.design.columns[whole.column].behaviour);
            let is_new = |part: &usize| model.terms.iter().all(|term| term.column != *part);
            let mut split = model.clone();
            split.terms.remove(index);
            split
                .terms
                .extend(parts.into_iter().filter(is_new).map(|column| Addend { column, ..*whole }));
            if (model.terms.len()..=MAX_TERMS).contains(&split.terms.len()) {
                moves.push(split);
            }
        }
        // An intercept can swallow a term that is present in every workload.
        if self.target.is_telling(model.intercept) {
            let residual =
                |(row, count): (usize, &f32)| count - self.design.predict(&model.terms, row);
            let lowest =
                quantile_of(self.target.counts.iter().enumerate().map(residual), LOWEST_QUANTILE);
            let intercept = lowest.unwrap_or(0.0).max(0.0);
            moves.extend(self.additions(&Model { intercept, ..model.clone() }, SHORTLIST));
        }
        moves
    }

    /// The model with one more term, for the terms that help most before anything is refitted.
    fn additions(&self, model: &Model, wanted: usize) -> Vec<Model> {
        if model.terms.len() == MAX_TERMS {
            return Vec::new();
        }
        let expected = Expectation::of_every_workload(self.design, model);
        let inverse_costs: Vec<f32> = self.costs(&expected).map(f32::recip).collect();
        let mut gains: Vec<_> = (self.design.columns.iter().enumerate())
            .filter(|(index, column)| {
                // A knee without a name may be what an event is about, but not a correction to it.
                let is_a_doubtful_extra = column.doubt.is_some() && !model.terms.is_empty();
                let is_new = model.terms.iter().all(|term| term.column != *index);
                let is_allowed = column.knowledge != Knowledge::Time && self.barred != Some(*index);
                is_new && is_allowed && !is_a_doubtful_extra
            })
            .filter_map(|(index, column)| {
                let (change, factor) = self.try_column(column, &expected, &inverse_costs)?;
                Some((change, Addend { column: index, factor }))
            })
            .collect();
        gains.sort_by(|a, b| a.0.total_cmp(&b.0));
        let add = |(_, term)| Model { terms: [&model.terms[..], &[term]].concat(), ..*model };
        gains.into_iter().take(wanted).map(add).collect()
    }

    /// The change of loss from adding a column at a guessed coefficient, and that coefficient.
    fn try_column(
        &self,
        column: &Column,
        expected: &[Expectation],
        inverse_costs: &[f32],
    ) -> Option<(f64, f32)> {
        let (counts, floor) = (&self.target.counts, self.target.floor);
        let mut sample = [0.0; SAMPLE];
        let rows = column.active.iter().step_by(column.active.len().div_ceil(SAMPLE));
        let ratios = rows
            .filter(|&&row| !expected[row].has_unknown && !counts[row].is_nan())
            .map(|&row| (counts[row] - expected[row].known_part) / column.values[row]);
        let filled = sample.iter_mut().zip(ratios).map(|(slot, ratio)| *slot = ratio).count();
        let change = |row: usize, changed: Expectation| {
            changed.cost(counts[row], floor) * inverse_costs[row]
        };

        // The median suits a term that is all of what is left; the lower quartile, a part of it.
        let guesses = [0.5, 0.25].map(|share| quantile(&mut sample[..filled], share));
        let distinct = if guesses[1] < DISTINCT_GUESS * guesses[0] { 2 } else { 1 };
        let (direct, factor) = (guesses.into_iter().take(distinct))
            .filter(|factor| *factor > 0.0)
            .map(|factor| {
                let changes = column.active.iter().map(|&row| {
                    let known_part = expected[row].known_part + factor * column.values[row];
                    change(row, Expectation { known_part, ..expected[row] })
                });
                (total_loss(changes), factor)
            })
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|best| best.0 < -TERM_PRICE / 4.0)?;
        let hidden = column
            .unknown
            .iter()
            .map(|&row| change(row, Expectation { has_unknown: true, ..expected[row] }));
        let strays = column.yielding.iter().map(|give| {
            let (before, count) = (expected[give.row], counts[give.row]);
            let known_part = before.known_part + factor * column.values[give.row];
            let added = Expectation { known_part, ..before };
            added.yielding(factor, give).cost(count, floor) / added.cost(count, floor)
        });
        Some((direct + total_loss(hidden) + total_loss(strays), factor))
    }
}
