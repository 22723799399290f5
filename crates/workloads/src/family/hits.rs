//! Loads and stores of every kind that hit the L1 cache and the TLB.
//!
//! They tell loads from stores, integer from SIMD, and instructions from the micro-operations of
//! wide and paired accesses.

use super::draft::{COPIES, Draft};
use crate::Feature;
use crate::program::hot;
use crate::program::op::{Access, Alu, HOT, Op, T0, Width};
use crate::recipe::Recipe;

pub(super) fn add(draft: &mut Draft) {
    let plain = [
        ("hit-load", Access::Load),
        ("hit-store", Access::Store),
        ("hit-prefetch", Access::Prefetch),
    ];
    for (family, access) in plain {
        draft
            .add_copies(family, |recipe, copies| recipe.repeating(copies, |p, i| p.hit(access, i)));
    }
    let has_256 = !draft.is_arm() && draft.has(Feature::Avx2);
    let widest = if has_256 { Width::V256 } else { Width::V128 };
    for (width, copies) in [Width::Scalar, widest, Width::V128].into_iter().zip(COPIES) {
        let accesses = [
            ("hit-simd-load", Access::LoadVector(width)),
            ("hit-simd-store", Access::StoreVector(width)),
        ];
        for (family, access) in accesses {
            let recipe = Recipe::new(family, copies).repeating(copies, |p, i| p.hit(access, i));
            let recipe = recipe.needs((width == Width::V256).then_some(Feature::Avx2));
            draft.add(recipe.screening(copies == COPIES[2]));
        }
    }
    if draft.is_arm() {
        for (family, access) in
            [("hit-load-pair", Access::LoadPair), ("hit-store-pair", Access::StorePair)]
        {
            draft.add_copies(family, |recipe, copies| {
                recipe.looping(copies, |p| {
                    p.push(Op::Alu(Alu::Add, T0, HOT, hot::STORES.into()));
                    p.repeat(copies, |p, _| p.push(Op::Memory(access, T0, 0)));
                })
            });
        }
    }
}
