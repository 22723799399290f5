//! Rare instructions together, in ratios that differ from loop to loop.
//!
//! Each has three workloads to itself, which is the least that the analysis accepts. These two
//! more, for each group of them, let a formula survive a disturbed measurement.

use super::draft::Draft;
use super::splits;
use crate::Feature;
use crate::counts::Kind;
use crate::program::op::{
    Access, Alu, COUNT, Float, HOT, INT_VECTORS, Op, Precision, V0, Vector, Width,
};
use crate::program::{Program, hot};
use crate::recipe::Recipe;

type Part = Box<dyn Fn(&mut Program)>;

pub(super) fn add(draft: &mut Draft) {
    let op = |op: Op| -> Part { Box::new(move |p| p.push(op.clone())) };
    let mut vectors = vec![Vector::Add, Vector::FromInteger, Vector::ToInteger];
    vectors.extend(draft.has(Feature::Aes).then_some(Vector::Aes));
    let vectors = (INT_VECTORS..).zip(vectors).map(|(reg, vector)| op(Op::Vector(vector, reg)));
    let divides = [
        op(Op::Alu(Alu::Divide, V0, V0, COUNT.into())),
        op(Op::Float(Float::Divide, Precision::Double, Width::Scalar, 0)),
    ];
    let page_end = draft.target.page_size as i32;
    let stalls: Vec<Part> = vec![
        Box::new(|p| {
            let accesses = [Access::StoreByte, Access::Load];
            p.extend(accesses.map(|access| Op::Memory(access, HOT, hot::FORWARDED)));
            p.declare(Kind::StoreForwardFailures, 1.0);
        }),
        Box::new(|p| {
            let accesses = [Access::Store, Access::Load];
            p.extend(accesses.map(|access| Op::Memory(access, HOT, hot::FORWARDED + 256)));
            p.declare(Kind::StoreForwards, 1.0);
        }),
        Box::new(|p| splits::write(p, Access::Store, hot::LINE_END, 1)),
        Box::new(move |p| splits::write(p, Access::Load, page_end, 1)),
    ];
    let groups = [
        ("blend-arithmetic", vectors.chain(divides).collect()),
        ("blend-stalls", stalls),
        ("blend-barriers", vec![op(Op::Barrier), op(Op::Serialize)]),
    ];
    let needs = draft.has(Feature::Aes).then_some(Feature::Aes);
    for (family, parts) in groups {
        let count = parts.len() as u64;
        for (variant, is_rising) in [("rising", true), ("falling", false)] {
            let recipe = Recipe::new(family, variant).looping(2, |p| {
                for (index, part) in (0..).zip(&parts) {
                    let rank = if is_rising { index } else { count - 1 - index };
                    p.repeat(1 + 2 * rank, |p, _| part(p));
                }
            });
            draft.add(recipe.needs(needs.filter(|_| family == "blend-arithmetic")));
        }
    }
}
