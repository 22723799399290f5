//! Turns the table around: for each behaviour, the events or signed sums of events that measure it.
//!
//! A recipe must follow from the formulas of identified events by the behaviours' definitions, and
//! then hold in the measured counts. Nothing is fitted, so every workload is a held-out one.

use std::collections::{BTreeMap, HashMap};

use pmuscope_dataset::{Behaviour, EventId, Recipe, Verdict};

use crate::clock;
use crate::design::Design;
use crate::signal::Signal;
use crate::stats::{median, scramble, share};
use crate::threshold::{
    CYCLE_TOLERANCE, DECISIVE_ROWS, ESTIMATED_AGREEMENT, EXACT_TOLERANCE, HARNESS_COUNTS,
    QUIET_SHARE,
};
use crate::verdict::Explanation;

/// Alternatives are kept so that one can be chosen whose events fit a group.
const RECIPES_PER_BEHAVIOUR: usize = 6;
/// How many events with one formula are tried, the most faithful first.
const ALIASES: usize = 3;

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
}

impl BlindRecipe {
    pub(crate) fn named(self, events: &[EventId]) -> Recipe {
        let term = |term: &Ingredient| (f64::from(term.factor), events[term.event].clone());
        let terms = self.terms.iter().map(term).collect();
        Recipe::new(self.behaviour, terms, f64::from(self.agreement), f64::from(self.error))
    }
}

pub(crate) fn find(
    design: &Design,
    signals: &[Signal],
    explanations: &[Explanation],
) -> Vec<BlindRecipe> {
    let pantry = Pantry::new(design, explanations);
    let mut recipes = Vec::new();
    for (index, column) in
        design.columns.iter().enumerate().filter(|(_, column)| column.doubt.is_none())
    {
        let check = |terms| check(design, index, terms, signals, explanations);
        let sums = pantry.sums(fingerprint(&column.behaviour));
        recipes.extend(best_first(sums.into_iter().filter_map(check).collect()));
    }
    recipes.extend(best_first(core_cycles(design, signals, explanations)));
    recipes
}

fn best_first(mut recipes: Vec<BlindRecipe>) -> Vec<BlindRecipe> {
    recipes.sort_by(|a, b| {
        let by_fit = b.agreement.total_cmp(&a.agreement).then(a.error.total_cmp(&b.error));
        a.terms.len().cmp(&b.terms.len()).then(by_fit)
    });
    recipes.truncate(RECIPES_PER_BEHAVIOUR);
    recipes
}

/// A number that adds up as the behaviours do by definition, so that sums can be looked up.
fn fingerprint(behaviour: &Behaviour) -> u64 {
    let of = |name| fingerprint(&Behaviour::new(name));
    match behaviour.parts() {
        _ if behaviour.name() == "l1d_load_hits" => of("loads").wrapping_sub(of("l1d_load_misses")),
        parts if parts.is_empty() => {
            behaviour.name().bytes().fold(0, |hash, byte| scramble(hash ^ u64::from(byte)))
        }
        parts => parts.iter().map(fingerprint).fold(0, u64::wrapping_add),
    }
}

/// The identified events, by the fingerprints of their formulas.
struct Pantry {
    events: BTreeMap<u64, Vec<usize>>,
    /// Each formula with either sign, by the fingerprint that it then has.
    signed: HashMap<u64, Ingredient>,
}

impl Pantry {
    /// With more formulas than this, trying every three of them costs more than it is worth.
    const MOST_FOR_TRIPLES: usize = 400;

    fn new(design: &Design, explanations: &[Explanation]) -> Self {
        let prints: Vec<_> =
            design.columns.iter().map(|column| fingerprint(&column.behaviour)).collect();
        let mut events: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (index, explanation) in explanations.iter().enumerate() {
            if explanation.verdict == Verdict::Identified {
                let terms = explanation.model.terms.iter();
                let print = terms.map(|term| prints[term.column].wrapping_mul(term.factor as u64));
                events.entry(print.fold(0, u64::wrapping_add)).or_default().push(index);
            }
        }
        let faithfulness = |index: usize| {
            let explanation = &explanations[index];
            explanation.agreement.unwrap_or(0.0) - explanation.confirmation_error.unwrap_or(0.0)
        };
        for aliases in events.values_mut() {
            aliases.sort_by(|&a, &b| faithfulness(b).total_cmp(&faithfulness(a)));
            aliases.truncate(ALIASES);
        }
        let signed = events.iter().flat_map(|(&print, aliases)| {
            [
                (print, Ingredient::plus(aliases[0])),
                (print.wrapping_neg(), Ingredient::minus(aliases[0])),
            ]
        });
        Self { signed: signed.collect(), events }
    }

    /// Signed sums of up to three events whose formulas add up to `wanted`.
    fn sums(&self, wanted: u64) -> Vec<Vec<Ingredient>> {
        let singles = |print: u64, factor: f32| {
            self.events
                .get(&print)
                .into_iter()
                .flatten()
                .map(move |&event| vec![Ingredient { factor, event }])
        };
        let mut sums: Vec<_> =
            singles(wanted, 1.0).chain(singles(wanted.wrapping_mul(2), 0.5)).collect();
        let complete = |sums: &mut Vec<_>, start: &[Ingredient], rest: u64| {
            let Some(&last) = self.signed.get(&rest) else { return };
            let mut sum = [start, &[last]].concat();
            sum.sort_by(|a, b| b.factor.total_cmp(&a.factor).then(a.event.cmp(&b.event)));
            let repeats_an_event = (1..sum.len())
                .any(|end| sum[..end].iter().any(|term| term.event == sum[end].event));
            if !repeats_an_event && !sums.contains(&sum) && sums.len() < 4 * RECIPES_PER_BEHAVIOUR {
                sums.push(sum);
            }
        };
        for (&print, aliases) in &self.events {
            complete(&mut sums, &[Ingredient::plus(aliases[0])], wanted.wrapping_sub(print));
        }
        if sums.is_empty() && self.events.len() <= Self::MOST_FOR_TRIPLES {
            for ((&first, added), (&second, taken)) in self
                .events
                .iter()
                .flat_map(|first| self.events.iter().map(move |second| (first, second)))
            {
                let rest = wanted.wrapping_sub(first);
                complete(
                    &mut sums,
                    &[Ingredient::plus(added[0]), Ingredient::plus(taken[0])],
                    rest.wrapping_sub(second),
                );
                complete(
                    &mut sums,
                    &[Ingredient::plus(added[0]), Ingredient::minus(taken[0])],
                    rest.wrapping_add(second),
                );
            }
        }
        sums
    }
}

/// Holds a sum against the counts. A small difference of large, noisy counts fails here.
fn check(
    design: &Design,
    column: usize,
    terms: Vec<Ingredient>,
    signals: &[Signal],
    explanations: &[Explanation],
) -> Option<BlindRecipe> {
    let column = &design.columns[column];
    let typical = median(column.active.iter().map(|&row| column.values[row]))?;
    let floor = HARNESS_COUNTS * design.unit * terms.len() as f32 + QUIET_SHARE * typical;
    let (mut telling, mut agreeing, mut errors) = (0, 0, Vec::new());
    for (row, &expected) in column.values.iter().enumerate() {
        let count = |&Ingredient { factor, event }: &Ingredient| {
            factor * (signals[event].counts[row] - explanations[event].model.intercept)
        };
        let measured: f32 = terms.iter().map(count).sum();
        let leeway = floor + EXACT_TOLERANCE * expected;
        let agrees = (column.least[row] - leeway..=column.most[row] + leeway).contains(&measured);
        if (measured + expected).is_finite() && (expected > floor || !agrees) {
            telling += 1;
            agreeing += usize::from(agrees);
            errors.push((measured - expected).abs() / measured.abs().max(expected));
        }
    }
    let agreement = share(agreeing, telling);
    let error = median(errors)?;
    (agreeing >= DECISIVE_ROWS && agreement >= ESTIMATED_AGREEMENT).then(|| BlindRecipe {
        behaviour: column.behaviour.clone(),
        terms,
        agreement,
        error,
    })
}

fn core_cycles(
    design: &Design,
    signals: &[Signal],
    explanations: &[Explanation],
) -> Vec<BlindRecipe> {
    let recipe = |(index, explanation): (usize, &Explanation)| {
        let behaviour = explanation.behaviour.clone().filter(|main| main.name() == "cycles")?;
        let error = clock::core_cycle_error(design, &signals[index].counts)?;
        let agreement = explanation.agreement? as f32;
        (error <= CYCLE_TOLERANCE).then(|| BlindRecipe {
            behaviour,
            terms: vec![Ingredient::plus(index)],
            agreement,
            error,
        })
    };
    explanations.iter().enumerate().filter_map(recipe).collect()
}
