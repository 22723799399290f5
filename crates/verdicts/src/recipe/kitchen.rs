//! Holds a sum of events against a behaviour, workload by workload.

use pmuscope_capacity::Signal;
use pmuscope_capacity::stats::{mean, median, share};
use pmuscope_dataset::{Behaviour, EventId, Recipe};

use super::pantry::{Ingredient, fingerprint};
use crate::clock;
use crate::column::Column;
use crate::design::Design;
use crate::explanation::Explanation;
use crate::threshold::{
    CYCLE_TOLERANCE, DECISIVE_ROWS, ESTIMATED_AGREEMENT, EXACT_TOLERANCE, HARNESS_COUNTS,
    QUIET_SHARE,
};

/// A recipe that does not yet know its events' IDs.
pub struct BlindRecipe {
    pub(super) behaviour: Behaviour,
    pub(super) terms: Vec<Ingredient>,
    pub(super) agreement: f32,
    pub(super) error: f32,
    /// Unlike a median, it sees the few workloads in which two good recipes differ.
    pub(super) mean_error: f32,
    pub(super) approximation: Option<String>,
}

impl BlindRecipe {
    pub fn named(self, events: &[EventId]) -> Recipe {
        // Factors are whole hundredths, which the wider type must not give more digits.
        let factor = |term: &Ingredient| (100.0 * f64::from(term.factor)).round() / 100.0;
        let terms = self.terms.iter().map(|term| (factor(term), events[term.event].clone()));
        let (agreement, error) = (f64::from(self.agreement), f64::from(self.error));
        let Self { behaviour, approximation, .. } = self;
        Recipe { behaviour, terms: terms.collect(), agreement, error, approximation }
    }
}

/// All that recipes are made from.
pub(super) struct Kitchen<'a> {
    pub design: &'a Design,
    pub signals: &'a [Signal],
    pub explanations: &'a [Explanation],
    /// The active events. Ties are settled by their counts, since their order is that of their names.
    pub by_faithfulness: Vec<usize>,
    /// The fingerprint of each column.
    pub prints: Vec<u64>,
}

/// What a sum of events reads in a workload where it or the behaviour is active.
pub(super) struct Reading {
    pub row: usize,
    /// Whether the behaviour is.
    pub is_active: bool,
    pub agrees: bool,
    /// Relative to the larger of the two.
    pub error: f32,
}

impl<'a> Kitchen<'a> {
    pub(super) fn new(
        design: &'a Design,
        signals: &'a [Signal],
        explanations: &'a [Explanation],
    ) -> Self {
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
    pub(super) fn wanted(&self, column: &Column) -> u64 {
        match self.design.column(column.behaviour.name()) {
            Some(_) => fingerprint(&column.behaviour),
            None => (self.design.parts_of(&column.behaviour).into_iter())
                .map(|part| self.prints[part])
                .fold(0, u64::wrapping_add),
        }
    }

    /// What a sum of events counts in a workload, less what the harness adds.
    pub(super) fn count(&self, terms: &[Ingredient], row: usize) -> f32 {
        let count = |&Ingredient { factor, event }: &Ingredient| {
            factor * (self.signals[event].counts[row] - self.explanations[event].model.intercept)
        };
        terms.iter().map(count).sum()
    }

    pub(super) fn readings(&self, column: &Column, terms: &[Ingredient]) -> Option<Vec<Reading>> {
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
    pub(super) fn balanced_error<'r>(
        &self,
        readings: impl Iterator<Item = &'r Reading>,
    ) -> Option<f32> {
        let mut families = vec![Vec::new(); self.design.families];
        readings.for_each(|reading| families[self.design.family[reading.row]].push(reading.error));
        mean(families.into_iter().filter_map(mean))
    }

    /// Holds a sum against the counts. A small difference of large, noisy counts fails here.
    pub(super) fn check(&self, column: &Column, terms: Vec<Ingredient>) -> Option<BlindRecipe> {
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

    pub(super) fn core_cycles(&self) -> Vec<BlindRecipe> {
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
