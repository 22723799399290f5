//! Atomic operations that succeed and that fail, exclusive pairs, and barriers.
//!
//! No other thread takes part, so the code alone decides each outcome: a compare-and-swap is given
//! the right or the wrong value, and a store-exclusive follows a load-exclusive or does not.

use super::draft::Draft;
use crate::program::op::{Access, Alu, HOT, Op, T0};
use crate::program::{Program, hot};
use crate::recipe::Recipe;
use crate::{Arch, Feature, Preset};

/// Successes and failures in one loop: each alone twice, and both together.
const OUTCOMES: [(u64, u64); 5] = [(3, 0), (16, 0), (0, 3), (0, 16), (4, 9)];

pub(super) fn add(draft: &mut Draft) {
    let lse = draft.on(Arch::Aarch64, Feature::Lse);
    draft.add_copies("atomic-add", |recipe, copies| {
        recipe.needs(lse).looping(copies, |p| write_adds(p, copies))
    });
    draft.add_copies("barrier", |recipe, copies| {
        recipe.repeating(copies, |p, _| p.push(Op::Barrier))
    });
    draft.add_copies("serialize", |recipe, copies| {
        recipe.repeating(copies, |p, _| p.push(Op::Serialize))
    });
    if draft.is_arm() {
        // DSB also ends wrong paths. If it never retired, its counter would pass for mispredicts.
        draft.add_copies("full-barrier", |recipe, copies| {
            recipe.repeating(copies, |p, _| p.push(Op::StopSpeculation))
        });
    }
    if draft.target.preset == Preset::Valgrind {
        let note = "Compare-and-swap and exclusive workloads were skipped: Valgrind counts their \
                    accesses in a way of its own.";
        return draft.notes.push(note.to_owned());
    }
    for (successes, failures) in OUTCOMES {
        let attempts = |family, area: i32, attempt: fn(&mut Program, bool)| {
            let recipe = Recipe::new(family, format!("{successes}-succeed-{failures}-fail"));
            let recipe = recipe.looping(successes + failures, |p| {
                p.push(Op::Alu(Alu::Add, T0, HOT, area.into()));
                p.repeat(successes + failures, |p, index| attempt(p, index < successes));
            });
            recipe.screening(successes > 0 && failures > 0)
        };
        let swap = attempts("compare-and-swap", hot::ZERO, |p, succeeds| {
            p.push(Op::Memory(Access::CompareAndSwap { succeeds }, T0, 0));
        });
        draft.add(swap.needs(lse));
        if draft.is_arm() {
            // A store-exclusive fails unless a load-exclusive came before it.
            draft.add(attempts("exclusive", hot::ATOMICS, |p, succeeds| {
                p.extend(succeeds.then_some(Op::Memory(Access::LoadExclusive, T0, 0)));
                p.push(Op::Memory(Access::StoreExclusive { succeeds }, T0, 0));
            }));
        }
    }
    if draft.is_arm() {
        draft.add_copies("exclusive-load", |recipe, copies| {
            recipe.screening(false).looping(copies, |p| {
                p.push(Op::Alu(Alu::Add, T0, HOT, hot::LOADS.into()));
                p.repeat(copies, |p, _| p.push(Op::Memory(Access::LoadExclusive, T0, 0)));
            })
        });
    }
}

pub(super) fn write_adds(p: &mut Program, copies: u64) {
    p.push(Op::Alu(Alu::Add, T0, HOT, hot::ATOMICS.into()));
    p.repeat(copies, |p, _| p.push(Op::Memory(Access::AtomicAdd, T0, 0)));
}
