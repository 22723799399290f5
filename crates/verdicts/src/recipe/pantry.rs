//! Finds the signed sums of events whose formulas add up to a behaviour by definition.

use std::collections::{BTreeMap, HashMap};

use pmuscope_capacity::stats::scramble;
use pmuscope_dataset::Behaviour;

/// How many events with one formula are tried, the most faithful first.
const ALIASES: usize = 3;

/// Alternatives are kept so that one can be chosen whose events fit a group.
pub(super) const RECIPES_PER_BEHAVIOUR: usize = 6;

/// One event of a recipe, by its index into the signals.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ingredient {
    pub factor: f32,
    pub event: usize,
}

impl Ingredient {
    pub(super) fn plus(event: usize) -> Self {
        Self { factor: 1.0, event }
    }

    pub(super) fn minus(event: usize) -> Self {
        Self { factor: -1.0, event }
    }
}

/// A number that adds up as the behaviours do by definition, so that sums can be looked up.
pub(super) fn fingerprint(behaviour: &Behaviour) -> u64 {
    let print = |(element, factor): (Behaviour, f64)| {
        let hash = element.name().bytes().fold(0, |hash, byte| scramble(hash ^ u64::from(byte)));
        hash.wrapping_mul(factor as i64 as u64)
    };
    behaviour.elements().into_iter().map(print).fold(0, u64::wrapping_add)
}

/// Events, by the fingerprints of their formulas.
pub(super) struct Pantry {
    events: BTreeMap<u64, Vec<usize>>,
    /// Each formula with either sign, by the fingerprint that it then has.
    signed: HashMap<u64, Ingredient>,
}

impl Pantry {
    /// With more formulas than this, trying every three of them costs more than it is worth.
    const MOST_FOR_TRIPLES: usize = 400;

    /// Takes fingerprints with their events, the most faithful first.
    pub(super) fn new(prints: impl Iterator<Item = (u64, usize)>) -> Self {
        let mut events: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        prints.for_each(|(print, event)| events.entry(print).or_default().push(event));
        events.values_mut().for_each(|aliases| aliases.truncate(ALIASES));
        let signed = events.iter().flat_map(|(&print, aliases)| {
            [
                (print, Ingredient::plus(aliases[0])),
                (print.wrapping_neg(), Ingredient::minus(aliases[0])),
            ]
        });
        Self { signed: signed.collect(), events }
    }

    /// Signed sums of up to three events whose formulas add up to `wanted`.
    pub(super) fn sums(&self, wanted: u64) -> Vec<Vec<Ingredient>> {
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
