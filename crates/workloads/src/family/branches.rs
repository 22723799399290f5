//! Branches that are always taken, never taken, or random, and indirect ones.
//!
//! A random branch that is taken with probability p is mispredicted min(p, 1 − p) of the time, so
//! p = 0.1 and p = 0.9 tell taken from mispredicted. Its twin runs the same instructions, and takes
//! as many branches, but each always goes one way.

use pmuscope_dataset::param;

use super::draft::Draft;
use crate::program::Program;
use crate::program::op::{COUNT, Condition, Op, V0};
use crate::recipe::Recipe;

/// Few enough that no two branches of a loop share an entry in a simple predictor.
const FIXED_BRANCHES: [u64; 3] = [2, 5, 14];

pub(super) fn add(draft: &mut Draft) {
    for copies in FIXED_BRANCHES {
        let recipe = |family| Recipe::new(family, copies).screening(copies == FIXED_BRANCHES[2]);
        draft.add(recipe("branch-taken").looping(copies, |p| write_fixed(p, true, copies)));
        draft.add(recipe("branch-not-taken").looping(copies, |p| write_fixed(p, false, copies)));
        draft.add(recipe("jump").repeating(copies, |p, _| p.jump()));
    }
    if draft.is_arm() {
        let forms =
            [("branch-cbz", Condition::NonZero(V0)), ("branch-tbz", Condition::LowBitSet(V0))];
        for (family, condition) in forms {
            for (copies, taken) in FIXED_BRANCHES.into_iter().zip([true, false, true]) {
                let recipe = Recipe::new(family, copies).looping(copies, |p| {
                    p.push(Op::Move(V0, i32::from(taken).into()));
                    p.repeat(copies, |p, _| p.fixed_branch(condition, taken));
                });
                draft.add(recipe.screening(copies == FIXED_BRANCHES[2]));
            }
        }
    }
    add_random(draft);
    for (family, is_call) in [("indirect-jump", false), ("indirect-call", true)] {
        for (targets, sites) in [(1, 1), (1, 4), (2, 1), (4, 3), (16, 1)] {
            let recipe = Recipe::new(family, format!("{targets}-targets-{sites}-sites"))
                .repeating(sites, |p, _| p.indirect(is_call, targets))
                .param(param::TARGETS, targets);
            draft.add(recipe.screening(targets == 16));
        }
    }
}

/// Odds between these would not do: a two-bit counter mispredicts p = 0.3 a fifth more than ideal.
fn add_random(draft: &mut Draft) {
    let period = draft.branch_period();
    for (tenths, sites) in [(1, 1), (1, 2), (5, 1), (5, 2), (5, 4), (9, 1), (9, 2)] {
        let taken = (period * tenths + 5) / 10;
        let mut recipe = Recipe::new("branch-random", format!("p{tenths}0-{sites}-sites"))
            .repeating(sites, |p, _| p.random_branch(taken, period))
            .param(param::PROBABILITY, taken as f64 / period as f64)
            .screening((tenths, sites) == (5, 1));
        recipe.period = period / sites;
        // A rare outcome needs a longer window for as steady a count.
        recipe.occurrences *= 2.0 * taken.min(period - taken) as f64 / period as f64;
        draft.add(recipe);
    }
    for (tenths, taken, sites) in [(1, 1, 10), (5, 1, 2), (9, 9, 10)] {
        let recipe = Recipe::new("branch-predictable", format!("p{tenths}0"))
            .repeating(sites, |p, site| p.predictable_branch(site < taken, period));
        draft.add(recipe);
    }
}

/// Conditional branches on the flags, all of which go one way.
pub(super) fn write_fixed(p: &mut Program, taken: bool, copies: u64) {
    // The count is never zero inside the loop.
    p.push(Op::Compare(COUNT, 0.into()));
    let condition = if taken { Condition::NotEqual } else { Condition::Equal };
    p.repeat(copies, |p, _| p.fixed_branch(condition, taken));
}
