//! Turns the table around: for each behaviour, the events or signed sums of events that measure it.
//!
//! An exact recipe must follow from the formulas of identified events by the behaviours'
//! definitions, and then hold in the measured counts. Nothing is fitted, so every workload is a
//! held-out one. Failing that there may be an approximate recipe, and failing that a nearest event.

mod approximate;
mod kitchen;
mod nearest;
mod pantry;
mod side_effect;

use std::cmp::Ordering;

use pmuscope_capacity::Signal;
use pmuscope_dataset::{Behaviour, Knowledge, Verdict};
use rayon::prelude::*;

use self::approximate::Approximations;
use self::kitchen::{BlindRecipe, Kitchen};
use self::pantry::{Pantry, RECIPES_PER_BEHAVIOUR};
use crate::column::Column;
use crate::design::Design;
use crate::explanation::Explanation;
use crate::threshold::recipe::EVENT_PRICE;

#[derive(Default)]
pub struct Cookbook {
    pub recipes: Vec<BlindRecipe>,
    /// For behaviours without a recipe, the closest event and its error.
    pub nearest: Vec<(Behaviour, usize, f32)>,
}

pub fn find_recipes(design: &Design, signals: &[Signal], explanations: &[Explanation]) -> Cookbook {
    let kitchen = Kitchen::new(design, signals, explanations);
    let mut cookbook = cook(&kitchen, design.columns.iter().chain(&design.partial_totals));
    cookbook.recipes.extend(best_first(kitchen.core_cycles(), explanations));
    cookbook
}

/// For the columns that `design` has gained over `catalogue`.
pub fn find_users_recipes(
    catalogue: &Design,
    design: &Design,
    signals: &[Signal],
    explanations: &[Explanation],
) -> Cookbook {
    let gained = design.columns.iter().skip(catalogue.columns.len());
    cook(&Kitchen::new(design, signals, explanations), gained)
}

fn cook<'a>(kitchen: &Kitchen, columns: impl Iterator<Item = &'a Column>) -> Cookbook {
    let explanations = kitchen.explanations;
    let identified = kitchen.by_faithfulness.iter().filter_map(|&event| {
        let Explanation { verdict, model, .. } = &explanations[event];
        let terms = model
            .terms
            .iter()
            .map(|term| kitchen.prints[term.column].wrapping_mul(term.factor as u64));
        (*verdict == Verdict::Identified).then(|| (terms.fold(0, u64::wrapping_add), event))
    });
    let (pantry, approximations) = (Pantry::new(identified), Approximations::new(kitchen));
    let columns: Vec<_> = columns
        .filter(|column| column.doubt.is_none() && column.knowledge != Knowledge::Nominal)
        .collect();
    let recipes_for = |column: &&Column| {
        let sums = pantry.sums(kitchen.wanted(column));
        let exact: Vec<_> = sums.into_iter().filter_map(|sum| kitchen.check(column, sum)).collect();
        let recipes = best_first(
            if exact.is_empty() { approximations.of(column) } else { exact },
            explanations,
        );
        let nearest = recipes.is_empty().then(|| nearest::nearest(kitchen, column)).flatten();
        (recipes, nearest.map(|(event, error)| (column.behaviour.clone(), event, error)))
    };
    let mut cookbook = Cookbook::default();
    for (recipes, nearest) in columns.par_iter().map(recipes_for).collect::<Vec<_>>() {
        cookbook.recipes.extend(recipes);
        cookbook.nearest.extend(nearest);
    }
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
