//! Chooses a few terms greedily: add, drop or swap one, as long as that pays.

use std::collections::HashSet;

use pmuscope_dataset::Knowledge;

use super::Model;
use super::fit::{Predictions, cost, refit, total_loss};
use crate::design::Design;
use crate::signal::Target;
use crate::stats::quantile;
use crate::threshold::{DECISIVE_ROWS, MAX_TERMS, TERM_SHARE};

/// Each term must cut the loss by this factor, and by [`TERM_PRICE`].
const TERM_PENALTY: f64 = 1.04;
/// Less than mending three workloads gains, more than mending two does.
const TERM_PRICE: f64 = 12.5;
/// How many of the most promising additions are fitted in full.
const SHORTLIST: usize = 3;
/// Enough rows to estimate a coefficient's starting point from.
const SAMPLE: usize = 48;
/// A bound on the number of moves; each one lowers the cost, so few are ever made.
const MAX_MOVES: usize = 3 * MAX_TERMS;

pub fn select(design: &Design, target: &Target) -> Model {
    let mut search = Search { design, target, tried: HashSet::new() };
    let constant = Model { terms: Vec::new(), intercept: target.offset };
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
    tried: HashSet<Vec<usize>>,
}

impl Search<'_> {
    fn best_of(&mut self, starts: Vec<Model>) -> Option<(f64, Model)> {
        let mut fitted = Vec::new();
        for start in starts {
            let mut columns: Vec<_> = start.terms.iter().map(|term| term.0).collect();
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
        let predictions = Predictions::new(self.design, &model);
        let terms = model.terms.len();
        model.terms.retain(|&(column, factor)| {
            let column = &self.design.columns[column];
            let matters = |&&row: &&usize| {
                let part = factor * column.values[row];
                let whole = (predictions.known_part[row] - model.intercept)
                    .max(self.target.counts[row] - model.intercept);
                !predictions.has_unknown[row]
                    && !self.target.counts[row].is_nan()
                    && self.target.is_telling(part)
                    && part >= TERM_SHARE * whole
            };
            column.active.iter().filter(matters).nth(DECISIVE_ROWS - 1).is_some()
        });
        if model.terms.len() < terms { self.fit(&model) } else { model }
    }

    fn price(&self, model: &Model) -> f64 {
        let costs =
            Predictions::new(self.design, model).costs(&self.target.counts, self.target.floor);
        let terms = model.terms.len();
        total_loss(costs.into_iter()) * TERM_PENALTY.powi(terms as i32) + TERM_PRICE * terms as f64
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
        (0..model.terms.len()).flat_map(without).collect()
    }

    /// The model with one more term, for the terms that help most before anything is refitted.
    fn additions(&self, model: &Model, wanted: usize) -> Vec<Model> {
        if model.terms.len() == MAX_TERMS {
            return Vec::new();
        }
        let (counts, floor) = (&self.target.counts, self.target.floor);
        let Predictions { known_part, has_unknown } = &Predictions::new(self.design, model);
        let inverse_costs: Vec<f32> = (0..counts.len())
            .map(|row| 1.0 / cost(counts[row], known_part[row], has_unknown[row], floor))
            .collect();
        let mut ratios = Vec::new();
        let mut gains = Vec::new();
        for (index, column) in self.design.columns.iter().enumerate() {
            // A knee without a name may be what an event is about, but not a correction to it.
            let is_a_doubtful_extra = column.doubt.is_some() && !model.terms.is_empty();
            if column.knowledge == Knowledge::Time
                || is_a_doubtful_extra
                || model.terms.iter().any(|term| term.0 == index)
            {
                continue;
            }
            ratios.clear();
            let sample = column.active.iter().step_by(column.active.len().div_ceil(SAMPLE));
            let ratio = |&row: &usize| (counts[row] - known_part[row]) / column.values[row];
            ratios.extend(
                sample
                    .filter(|&&row| !has_unknown[row])
                    .map(ratio)
                    .filter(|ratio| ratio.is_finite()),
            );
            let hidden = || {
                let change = |&row: &usize| {
                    cost(counts[row], known_part[row], true, floor) * inverse_costs[row]
                };
                total_loss(column.unknown.iter().map(change))
            };
            // The median suits a term that is all of what is left; the lower quartile, a part of it.
            let guesses = [quantile(&mut ratios, 0.5), quantile(&mut ratios, 0.25)];
            let distinct = if guesses[1] < 0.9 * guesses[0] { 2 } else { 1 };
            let tried =
                guesses.into_iter().take(distinct).filter(|factor| *factor > 0.0).map(|factor| {
                    let change = |&row: &usize| {
                        let predicted = known_part[row] + factor * column.values[row];
                        cost(counts[row], predicted, has_unknown[row], floor) * inverse_costs[row]
                    };
                    (total_loss(column.active.iter().map(change)), (index, factor))
                });
            let best = tried.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < 0.0);
            gains.extend(best.map(|(change, term)| (change + hidden(), term)));
        }
        gains.sort_by(|a, b| a.0.total_cmp(&b.0));
        let add = |(_, term)| Model { terms: [&model.terms[..], &[term]].concat(), ..*model };
        gains.into_iter().take(wanted).map(add).collect()
    }
}
