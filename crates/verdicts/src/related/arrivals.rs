//! An event that follows both the hits and the misses of a level follows what arrives there.
//!
//! Two coefficients always fit a rate that changes with the footprint a little better than one. They
//! would link a count of the L2's misses or prefetches to the L3.

use pmuscope_dataset::Outcome;

use crate::column::Addend;
use crate::design::Design;
use crate::fit::refit;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::qualifier::CYCLES_PER_MISS;

/// The model with the inner level's misses in the place of such a pair, if it has one. A stall
/// really does take longer for a miss than for a hit, and is left alone.
pub(super) fn merged(design: &Design, target: &Target, model: &Model) -> Option<Model> {
    let is_hit = |term: &&Addend| {
        design.columns[term.column].effect.is_some_and(|effect| effect.outcome == Outcome::Hit)
    };
    let hits = model.terms.iter().find(is_hit)?;
    let (column, parts) = (0..design.columns.len())
        .filter(|&whole| design.columns[whole].effect.is_some())
        .filter(|&whole| {
            design.columns[whole].behaviour.parts().contains(&design.columns[hits.column].behaviour)
        })
        .map(|whole| (whole, design.parts_of(&design.columns[whole].behaviour)))
        .find(|(_, parts)| {
            let counts = |&part: &usize| {
                model.terms.iter().any(|term| term.column == part && term.factor < CYCLES_PER_MISS)
            };
            parts.len() == 2 && parts.iter().all(counts)
        })?;
    let (pair, mut terms): (Vec<Addend>, Vec<_>) =
        model.terms.iter().partition(|term| parts.contains(&term.column));
    terms.retain(|term| term.column != column);
    terms.push(Addend { column, factor: pair[0].factor.max(pair[1].factor) });
    Some(refit(design, &target.counts, target.floor, &Model { terms, ..*model }))
}
