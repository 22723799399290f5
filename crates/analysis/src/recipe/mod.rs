//! Turns the table around: for each behaviour, the events or signed sums of events that measure it.
//!
//! An exact recipe must follow from the formulas of identified events by the behaviours'
//! definitions, and then hold in the measured counts. Nothing is fitted, so every workload is a
//! held-out one. Failing that there may be an approximate recipe, and failing that a nearest event.

mod approximate;
mod nearest;
mod pantry;
mod side_effect;

use std::cmp::Ordering;

use pmuscope_dataset::{Behaviour, EventId, Knowledge, Recipe, Verdict};
use rayon::prelude::*;

use self::approximate::Approximations;
use self::pantry::{Pantry, fingerprint};
use crate::clock;
use crate::column::Column;
use crate::design::Design;
use crate::signal::Signal;
use crate::stats::{mean, median, share};
use crate::threshold::recipe::EVENT_PRICE;
use crate::threshold::{
    CYCLE_TOLERANCE, DECISIVE_ROWS, ESTIMATED_AGREEMENT, EXACT_TOLERANCE, HARNESS_COUNTS,
    QUIET_SHARE,
};
use crate::verdict::Explanation;

/// Alternatives are kept so that one can be chosen whose events fit a group.
const RECIPES_PER_BEHAVIOUR: usize = 6;

/// One event of a recipe, by its index into the signals.
#[derive(Clone, Copy, PartialEq)]
struct Ingredient {
    factor: f32,
    event: usize,
}

impl Ingredient {
    fn plus(event: usize) -> Self {
        Self { factor: 1.0, event }
    }

    fn minus(event: usize) -> Self {
        Self { factor: -1.0, event }
    }
}

/// A recipe that does not yet know its events' IDs.
pub(crate) struct BlindRecipe {
    behaviour: Behaviour,
    terms: Vec<Ingredient>,
    agreement: f32,
    error: f32,
    /// Unlike a median, it sees the few workloads in which two good recipes differ.
    mean_error: f32,
    approximation: Option<String>,
}

impl BlindRecipe {
    pub(crate) fn named(self, events: &[EventId]) -> Recipe {
        // Factors are whole hundredths, which the wider type must not give more digits.
        let factor = |term: &Ingredient| (100.0 * f64::from(term.factor)).round() / 100.0;
        let terms = self.terms.iter().map(|term| (factor(term), events[term.event].clone()));
        let (agreement, error) = (f64::from(self.agreement), f64::from(self.error));
        let mut recipe = Recipe::new(self.behaviour, terms.collect(), agreement, error);
        recipe.approximation = self.approximation;
        recipe
    }
}

#[derive(Default)]
pub(crate) struct Cookbook {
    pub recipes: Vec<BlindRecipe>,
    /// For behaviours without a recipe, the closest event and its error.
    pub nearest: Vec<(Behaviour, usize, f32)>,
}

pub(crate) fn find(design: &Design, signals: &[Signal], explanations: &[Explanation]) -> Cookbook {
    let kitchen = Kitchen::new(design, signals, explanations);
    let identified = kitchen.by_faithfulness.iter().filter_map(|&event| {
        let Explanation { verdict, model, .. } = &explanations[event];
        let terms = model
            .terms
            .iter()
            .map(|term| kitchen.prints[term.column].wrapping_mul(term.factor as u64));
        (*verdict == Verdict::Identified).then(|| (terms.fold(0, u64::wrapping_add), event))
    });
    let (pantry, approximations) = (Pantry::new(identified), Approximations::new(&kitchen));
    let columns: Vec<_> = (design.columns.iter().chain(&design.partial_totals))
        .filter(|column| column.doubt.is_none() && column.knowledge != Knowledge::Nominal)
        .collect();
    let recipes_for = |column: &&Column| {
        let sums = pantry.sums(kitchen.wanted(column));
        let exact: Vec<_> = sums.into_iter().filter_map(|sum| kitchen.check(column, sum)).collect();
        let recipes = best_first(
            if exact.is_empty() { approximations.of(column) } else { exact },
            explanations,
        );
        let nearest = recipes.is_empty().then(|| nearest::nearest(&kitchen, column)).flatten();
        (recipes, nearest.map(|(event, error)| (column.behaviour.clone(), event, error)))
    };
    let mut cookbook = Cookbook::default();
    for (recipes, nearest) in columns.par_iter().map(recipes_for).collect::<Vec<_>>() {
        cookbook.recipes.extend(recipes);
        cookbook.nearest.extend(nearest);
    }
    cookbook.recipes.extend(best_first(kitchen.core_cycles(), explanations));
    cookbook
}

/// Recipes that tie keep the order of their events' faithfulness, which no name decides.
fn best_first(mut recipes: Vec<BlindRecipe>, explanations: &[Explanation]) -> Vec<BlindRecipe> {
    let blemishes = |recipe: &BlindRecipe| -> usize {
        recipe.terms.iter().map(|term| explanations[term.event].blemishes).sum()
    };
    let cost = |recipe: &BlindRecipe| match recipe.approximation {
        Some(_) => (0, recipe.mean_error + EVENT_PRICE * recipe.terms.len() as f32, 0),
        None => (recipe.terms.len(), -recipe.agreement, blemishes(recipe)),
    };
    recipes.sort_by(|a, b| {
        let by_cost = cost(a).partial_cmp(&cost(b)).unwrap_or(Ordering::Equal);
        by_cost.then(a.mean_error.total_cmp(&b.mean_error))
    });
    recipes.truncate(RECIPES_PER_BEHAVIOUR);
    recipes
}

/// All that recipes are made from.
struct Kitchen<'a> {
    design: &'a Design,
    signals: &'a [Signal],
    explanations: &'a [Explanation],
    /// The active events. Ties are settled by their counts, since their order is that of their names.
    by_faithfulness: Vec<usize>,
    /// The fingerprint of each column.
    prints: Vec<u64>,
}

/// What a sum of events reads in a workload where it or the behaviour is active.
struct Reading {
    row: usize,
    /// Whether the behaviour is.
    is_active: bool,
    agrees: bool,
    /// Relative to the larger of the two.
    error: f32,
}

impl<'a> Kitchen<'a> {
    fn new(design: &'a Design, signals: &'a [Signal], explanations: &'a [Explanation]) -> Self {
        let rank = |event: usize| {
            let Explanation { verdict, agreement, confirmation_error, .. } = &explanations[event];
            let faithfulness = agreement.unwrap_or(0.0) - confirmation_error.unwrap_or(0.0);
            verdict.is_active().then(|| (faithfulness, signals[event].digest(), event))
        };
        let mut ranked: Vec<_> = (0..signals.len()).filter_map(rank).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        Self {
            by_faithfulness: ranked.into_iter().map(|(.., event)| event).collect(),
            prints: design.columns.iter().map(|column| fingerprint(&column.behaviour)).collect(),
            design,
            signals,
            explanations,
        }
    }

    /// The fingerprint of as much of a behaviour as the workloads show.
    fn wanted(&self, column: &Column) -> u64 {
        match self.design.column(column.behaviour.name()) {
            Some(_) => fingerprint(&column.behaviour),
            None => (self.design.parts_of(&column.behaviour).into_iter())
                .map(|part| self.prints[part])
                .fold(0, u64::wrapping_add),
        }
    }

    /// What a sum of events counts in a workload, less what the harness adds.
    fn count(&self, terms: &[Ingredient], row: usize) -> f32 {
        let count = |&Ingredient { factor, event }: &Ingredient| {
            factor * (self.signals[event].counts[row] - self.explanations[event].model.intercept)
        };
        terms.iter().map(count).sum()
    }

    fn readings(&self, column: &Column, terms: &[Ingredient]) -> Option<Vec<Reading>> {
        let typical = median(column.active.iter().map(|&row| column.values[row]))?;
        let floor = HARNESS_COUNTS * self.design.unit * terms.len() as f32 + QUIET_SHARE * typical;
        let reading = |(row, &expected): (usize, &f32)| {
            let measured = self.count(terms, row);
            let leeway = floor + EXACT_TOLERANCE * expected;
            let agrees =
                (column.least[row] - leeway..=column.most[row] + leeway).contains(&measured);
            // A range that starts at nothing cannot show that a recipe counts the right thing.
            let is_active = expected > floor && (column.is_firm(row) || measured > floor);
            let error = ((measured - expected).abs() / measured.abs().max(expected)).min(1.0);
            ((measured + expected).is_finite() && (is_active || !agrees)).then_some(Reading {
                row,
                is_active,
                agrees,
                error,
            })
        };
        Some(column.values.iter().enumerate().filter_map(reading).collect())
    }

    /// The mean error in which each family weighs the same. A ladder has many rungs only so that
    /// it can place a knee.
    fn balanced_error<'r>(&self, readings: impl Iterator<Item = &'r Reading>) -> Option<f32> {
        let mut families = vec![Vec::new(); self.design.families];
        readings.for_each(|reading| families[self.design.family[reading.row]].push(reading.error));
        mean(families.into_iter().filter_map(mean))
    }

    /// Holds a sum against the counts. A small difference of large, noisy counts fails here.
    fn check(&self, column: &Column, terms: Vec<Ingredient>) -> Option<BlindRecipe> {
        let readings = self.readings(column, &terms)?;
        let agreeing = readings.iter().filter(|reading| reading.agrees).count();
        let agreement = share(agreeing, readings.len());
        let errors = || readings.iter().map(|reading| reading.error);
        let (error, mean_error) = (median(errors())?, mean(errors())?);
        (agreeing >= DECISIVE_ROWS && agreement >= ESTIMATED_AGREEMENT).then(|| BlindRecipe {
            behaviour: column.behaviour.clone(),
            approximation: None,
            terms,
            agreement,
            error,
            mean_error,
        })
    }

    fn core_cycles(&self) -> Vec<BlindRecipe> {
        let recipe = |&event: &usize| {
            let explanation = &self.explanations[event];
            let behaviour = explanation.behaviour.clone().filter(|main| main.name() == "cycles")?;
            let error = clock::core_cycle_error(self.design, &self.signals[event].counts)?;
            let agreement = explanation.agreement? as f32;
            (error <= CYCLE_TOLERANCE).then(|| BlindRecipe {
                behaviour,
                terms: vec![Ingredient::plus(event)],
                approximation: None,
                agreement,
                error,
                mean_error: error,
            })
        };
        self.by_faithfulness.iter().filter_map(recipe).collect()
    }
}
