//! Loads that meet an earlier store which has not reached the cache yet.
//!
//! The store's data is forwarded if it covers the load, and cannot be if it is narrower. A store
//! 4 KiB away only looks the same at first. A store whose address comes late may turn out to cover
//! a load that has already run; how often depends on a predictor, so that count is nominal.

use super::draft::Draft;
use crate::counts::{Counts, Kind};
use crate::program::hot::FORWARDED;
use crate::program::op::{Access, Alu, HOT, Op, RANDOM, T0, T1};
use crate::recipe::Recipe;

pub(super) fn add(draft: &mut Draft) {
    let contrasts = [
        ("forward", Access::Store, 0, Kind::StoreForwards),
        ("forward-narrow", Access::StoreByte, 0, Kind::StoreForwardFailures),
        ("alias-4k", Access::Store, 4096, Kind::AliasedLoads),
    ];
    for (family, store, distance, kind) in contrasts {
        draft.add_copies(family, |recipe, copies| {
            recipe.repeating(copies, |p, index| {
                let at = FORWARDED + (index % 8) as i32 * 64;
                p.extend([
                    Op::Memory(store, HOT, at),
                    Op::Memory(Access::Load, HOT, at + distance),
                ]);
                p.declare(kind, 1.0);
            })
        });
    }
    // Rare collisions keep the predictor guessing that there are none.
    for places in [4_u64, 16, 64] {
        let mut recipe = Recipe::new("late-store", places).looping(1, |p| {
            p.draw();
            p.slow_zero(6);
            p.push(Op::ShiftRight(T0, RANDOM, 64 - places.ilog2()));
            p.push(Op::ShiftLeft(T0, T0, 3));
            p.alu(Alu::Add, T0, HOT);
            p.alu(Alu::Add, T0, T1);
            p.push(Op::Memory(Access::Store, T0, FORWARDED));
            p.push(Op::Memory(Access::Load, HOT, FORWARDED));
            p.declare(Kind::OrderViolations, 1.0 / places as f64);
            p.declare(Kind::StoreForwards, Counts::UNKNOWN);
        });
        recipe.screening = places == 16;
        draft.add(recipe);
    }
}
