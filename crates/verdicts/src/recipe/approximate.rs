//! Recipes that come close: from `related` events, or from events that count a little else too.

use pmuscope_capacity::stats::{mean, median, quantile_of, share};
use pmuscope_dataset::{Knowledge, Outcome, Qualifier, Structure};

use super::kitchen::{BlindRecipe, Kitchen};
use super::pantry::{Ingredient, Pantry};
use super::side_effect::{BRANCH_TARGETS, TABLE_WALKS, UNNAMED, WRONG_PATHS, side_effect};
use crate::column::{Addend, Column};
use crate::explanation::Explanation;
use crate::threshold::qualifier::CYCLES_PER_MISS;
use crate::threshold::recipe::{
    APPROXIMATE_ERROR, MINOR_TERM, ODD_FACTORS, OVERCOUNT, STRANGE_SHARE,
};
use crate::threshold::regression::TERM_SHARE;
use crate::threshold::{DECISIVE_ROWS, EXACT_TOLERANCE};

/// How many events that follow a behaviour are tried for it, the most faithful first.
const FOLLOWERS: usize = 16;
/// How many counts of table walks are tried as a correction to each.
const CORRECTIONS: usize = 6;

pub(super) struct Approximations<'a> {
    kitchen: &'a Kitchen<'a>,
    /// The events that count occurrences, the most faithful first.
    usable: Vec<usize>,
    /// By their formulas, rounded and without side effects.
    pantry: Pantry,
    /// Sums of events that count table walks of some kind.
    walks: Vec<Vec<Ingredient>>,
}

impl<'a> Approximations<'a> {
    pub(super) fn new(kitchen: &'a Kitchen<'a>) -> Self {
        let counts_occurrences = |&event: &usize| {
            let Explanation { is_main_term_sure, model, qualifiers, .. } =
                &kitchen.explanations[event];
            *is_main_term_sure
                && model.terms.first().is_some_and(|main| main.factor < CYCLES_PER_MISS)
                && !qualifiers
                    .iter()
                    .any(|it| matches!(it, Qualifier::Cycles | Qualifier::Occupancy))
        };
        let usable: Vec<_> =
            kitchen.by_faithfulness.iter().copied().filter(counts_occurrences).collect();
        let print = |&event: &usize| {
            let terms = &kitchen.explanations[event].model.terms;
            let main = &kitchen.design.columns[terms[0].column].behaviour;
            let mut core = terms.iter().filter(|term| {
                term.factor >= MINOR_TERM
                    && side_effect(&kitchen.design.columns[term.column].behaviour, main).is_none()
            });
            let print = core.try_fold(0_u64, |sum, term| {
                (term.factor < 2.0).then(|| sum.wrapping_add(kitchen.prints[term.column]))
            });
            Some((print?, event))
        };
        let pantry = Pantry::new(usable.iter().filter_map(print));
        let counts_walks = |&&event: &&usize| {
            let main = &kitchen.design.columns[kitchen.explanations[event].model.terms[0].column];
            main.effect
                .is_some_and(|it| (it.structure, it.outcome) == (Structure::Stlb, Outcome::Miss))
        };
        let singles =
            usable.iter().filter(counts_walks).map(|&event| vec![Ingredient::plus(event)]);
        let every_kind =
            kitchen.design.column("page_walks").map(|all| pantry.sums(kitchen.wanted(all)));
        let walks =
            singles.take(CORRECTIONS).chain(every_kind.into_iter().flatten().take(1)).collect();
        Self { kitchen, usable, pantry, walks }
    }

    pub(super) fn of(&self, column: &Column) -> Vec<BlindRecipe> {
        let followers: Vec<_> = (self.usable.iter().copied())
            .filter(|&event| self.follows(event, column))
            .take(FOLLOWERS)
            .collect();
        let mut sums = self.pantry.sums(self.kitchen.wanted(column));
        for single in followers.iter().map(|&event| vec![Ingredient::plus(event)]) {
            if !sums.contains(&single) {
                sums.push(single);
            }
        }
        let mut found: Vec<_> =
            sums.iter().filter_map(|sum| self.check(column, sum.clone())).collect();
        for sum in sums.iter().filter(|sum| self.counts_walks(column, sum)) {
            let corrected =
                self.walks.iter().filter_map(|walks| self.corrected(column, sum, walks));
            found.extend(corrected.min_by(|a, b| a.mean_error.total_cmp(&b.mean_error)));
        }
        if found.is_empty() && !column.is_exact() {
            found.extend(followers.into_iter().filter_map(|event| self.scaled(column, event)));
        }
        found
    }

    /// Whether an event's main term is the behaviour, a part of it or a total that holds it, and
    /// no other term is about another kind of access.
    fn follows(&self, event: usize, column: &Column) -> bool {
        let columns = &self.kitchen.design.columns;
        let terms = &self.kitchen.explanations[event].model.terms;
        let (wanted, main) = (&column.behaviour, &columns[terms[0].column].behaviour);
        let is_foreign = |term: &Addend| {
            let other = &columns[term.column].behaviour;
            term.factor >= MINOR_TERM
                && side_effect(other, wanted).is_none()
                && !other.is_within(wanted)
        };
        (main == wanted || (!column.is_exact() && wanted.parts().contains(main)))
            && !terms.iter().any(is_foreign)
    }

    /// An event that counts each occurrence more than once, scaled down.
    fn scaled(&self, column: &Column, event: usize) -> Option<BlindRecipe> {
        let count = |row| self.kitchen.count(&[Ingredient::plus(event)], row);
        let factor = fit(self.kitchen, column, |row| {
            Some(column.values[row] / count(row)).filter(|it| *it > 0.0)
        })?;
        (factor < 1.0 / OVERCOUNT)
            .then(|| self.check(column, vec![Ingredient { factor, event }]))?
    }

    /// A sum less the share of the table walks that it counts too.
    fn corrected(
        &self,
        column: &Column,
        sum: &[Ingredient],
        walks: &[Ingredient],
    ) -> Option<BlindRecipe> {
        let count = |terms, row| self.kitchen.count(terms, row);
        let typical = median(column.active.iter().map(|&row| column.values[row]))?;
        let share = fit(self.kitchen, column, |row| {
            let (all, walks) = (count(sum, row), count(walks, row));
            (walks > TERM_SHARE * all.max(typical)).then(|| (all - column.values[row]) / walks)
        })?;
        let taken_off =
            walks.iter().map(|term| Ingredient { factor: -share * term.factor, ..*term });
        let is_new = walks.iter().all(|term| sum.iter().all(|other| other.event != term.event));
        let terms =
            (is_new && share > 0.0).then(|| sum.iter().copied().chain(taken_off).collect())?;
        let mut recipe = self.check(column, terms)?;
        recipe.approximation.as_mut()?.push_str("; the walks are taken off at their usual rate");
        Some(recipe)
    }

    /// The terms of a sum's formulas that are only side effects, each with what to call it.
    fn side_effects(&self, column: &Column, terms: &[Ingredient]) -> Vec<(&Column, &'static str)> {
        let Kitchen { design, explanations, .. } = self.kitchen;
        let events = || terms.iter().map(|term| &explanations[term.event]);
        let named = events().flat_map(|event| &event.model.terms).filter_map(|term| {
            let other = &design.columns[term.column];
            Some((other, side_effect(&other.behaviour, &column.behaviour)?))
        });
        let unnamed = events().flat_map(|event| &event.unnamed);
        named.chain(unnamed.map(|term| (&design.columns[term.column], UNNAMED))).collect()
    }

    fn counts_walks(&self, column: &Column, terms: &[Ingredient]) -> bool {
        self.side_effects(column, terms).iter().any(|(_, label)| *label == TABLE_WALKS)
    }

    fn check(&self, column: &Column, terms: Vec<Ingredient>) -> Option<BlindRecipe> {
        let Kitchen { design, explanations, .. } = self.kitchen;
        let side_effects = self.side_effects(column, &terms);
        let is_fitted = terms.iter().any(|term| term.factor.abs() != 1.0);
        let mut readings = self.kitchen.readings(column, &terms)?;
        readings.retain(|reading| !(is_fitted && is_for_fitting(self.kitchen, reading.row)));
        // A jump that misses the branch-target buffer sends fetches down a wrong path, and the
        // misses there are as unknown as those of loads on one.
        let is_crooked = |row| {
            let mut others = side_effects.iter().map(|(other, _)| other);
            others.any(|other| other.structure() == Some(Structure::Btb) && other.may_happen(row))
        };
        readings.retain(|it| column.knowledge != Knowledge::Capacity || !is_crooked(it.row));
        // Some cores count a jump that overflows the branch-target buffer as a mispredict.
        let is_long_chain =
            |row| column.knowledge == Knowledge::Probability && design.is_long_chain(row);
        let has_side_effect = |row| side_effects.iter().any(|(other, _)| other.may_happen(row));
        let (active, idle): (Vec<_>, Vec<_>) =
            readings.into_iter().partition(|reading| reading.is_active);
        let (excused, strange): (Vec<_>, Vec<_>) = idle
            .into_iter()
            .partition(|reading| has_side_effect(reading.row) || is_long_chain(reading.row));
        let judged = || active.iter().chain(&strange);
        let error = self.kitchen.balanced_error(judged())?;
        let mixtures = active.iter().filter(|reading| !design.fitted[reading.row]);
        // The mixtures are the most like programs, so they have half the say in which recipe is best.
        let on_mixtures = mean(mixtures.map(|reading| reading.error)).unwrap_or(error);
        if active.len() < DECISIVE_ROWS
            || error > APPROXIMATE_ERROR
            || share(strange.len(), active.len()) > STRANGE_SHARE
        {
            return None;
        }

        let mut extras: Vec<&str> = side_effects.iter().map(|(_, label)| *label).collect();
        let long_chains = excused.iter().filter(|reading| is_long_chain(reading.row)).count();
        extras.extend((long_chains >= DECISIVE_ROWS).then_some(BRANCH_TARGETS));
        let is_speculative = |term: &Ingredient| {
            explanations[term.event].qualifiers.contains(&Qualifier::Speculative)
        };
        extras.extend(terms.iter().any(is_speculative).then_some(WRONG_PATHS));
        extras.sort_unstable();
        extras.dedup();
        let worst = judged().max_by(|a, b| a.error.total_cmp(&b.error))?;
        let mut clauses = Vec::new();
        clauses.extend((!extras.is_empty()).then(|| format!("also counts {}", extras.join(", "))));
        clauses.extend(self.omissions(column, &terms));
        if clauses.is_empty() || strange.len() >= DECISIVE_ROWS {
            clauses.push(match worst.error > EXACT_TOLERANCE && column.is_firm(worst.row) {
                true => format!("furthest off in {}", design.workloads[worst.row].name),
                false => "too few workloads confirm it count for count".to_owned(),
            });
        }
        Some(BlindRecipe {
            behaviour: column.behaviour.clone(),
            agreement: share(judged().filter(|reading| reading.agrees).count(), judged().count()),
            mean_error: error.midpoint(on_mixtures),
            approximation: Some(clauses.join("; ")),
            error,
            terms,
        })
    }

    /// What a single event leaves out, or was divided by.
    fn omissions(&self, column: &Column, terms: &[Ingredient]) -> Vec<String> {
        let &[Ingredient { factor, event }] = terms else { return Vec::new() };
        let model = &self.kitchen.explanations[event].model;
        let counted =
            || model.terms.iter().map(|term| &self.kitchen.design.columns[term.column].behaviour);
        let parts = column.behaviour.parts();
        let is_in_parts =
            parts.contains(&self.kitchen.design.columns[model.terms[0].column].behaviour);
        let missing =
            parts.iter().filter(|part| is_in_parts && counted().all(|other| other != *part));
        let missing = missing.map(|part| format!("leaves out {}", part.phrase()));
        let scale = (factor != 1.0).then(|| {
            format!(
                "the event counts about {:.1} for each, which may differ in other programs",
                1.0 / factor
            )
        });
        missing.chain(scale).collect()
    }
}

/// A factor is fitted on every other workload, so that its error can be measured on the rest.
fn is_for_fitting(kitchen: &Kitchen, row: usize) -> bool {
    kitchen.design.fitted[row] && row.is_multiple_of(2)
}

/// The middle of the range of the workloads' own factors, in hundredths. A program may be like any
/// of them, however many of each kind there are.
fn fit(kitchen: &Kitchen, column: &Column, factor: impl Fn(usize) -> Option<f32>) -> Option<f32> {
    let rows = (0..kitchen.design.rows())
        .filter(|&row| is_for_fitting(kitchen, row) && column.is_firm(row));
    let factors: Vec<_> = rows.filter_map(factor).collect();
    let end = |share| quantile_of(factors.iter().copied(), share);
    Some((100.0 * end(ODD_FACTORS)?.midpoint(end(1.0 - ODD_FACTORS)?)).round() / 100.0)
}
