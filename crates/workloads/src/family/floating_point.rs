//! Floating-point and vector arithmetic, by width, precision and operation.
//!
//! An event may count instructions, operations (where a fused multiply-add is two) or the
//! operations of every lane. Each class appears with each operation, so the three come apart.

use super::draft::{COPIES, Draft};
use crate::counts::Kind;
use crate::program::op::{FLOAT_VECTORS, Float, INT_VECTORS, Op, Precision, Vector, Width};
use crate::recipe::Recipe;
use crate::{Arch, Feature};

pub(super) fn add(draft: &mut Draft) {
    let mut widths = vec![("fp-scalar", Width::Scalar, None), ("fp-128", Width::V128, None)];
    if !draft.is_arm() {
        widths.push(("fp-256", Width::V256, Some(Feature::Avx2)));
        widths.push(("fp-512", Width::V512, Some(Feature::Avx512)));
    }
    let fma = draft.on(Arch::X86_64, Feature::Fma);
    let mut copies = COPIES.into_iter().cycle();
    for (family, width, feature) in widths {
        for (name, precision) in [("single", Precision::Single), ("double", Precision::Double)] {
            let mut operations = vec![("add", Float::Add), ("multiply", Float::Multiply)];
            operations.push(("fma", Float::Fma));
            operations.extend(feature.is_none().then_some(("divide", Float::Divide)));
            for (operation, float) in operations {
                let copies = copies.next().unwrap_or(1);
                let recipe = Recipe::new(family, format!("{name}-{operation}"));
                let recipe = recipe.repeating(copies, |p, index| {
                    p.push(Op::Float(float, precision, width, index as u8 % FLOAT_VECTORS));
                    p.declare(Kind::Latency, if float == Float::Divide { 4.0 } else { 0.5 });
                });
                let needs_fma = float == Float::Fma && feature.is_none_or(|f| draft.has(f));
                let screening =
                    float == Float::Add || (width, precision) == (Width::V128, Precision::Double);
                draft.add(recipe.needs(if needs_fma { fma } else { feature }).screening(screening));
            }
        }
    }
    let vectors = [
        ("vector-integer", Vector::Add, None),
        ("vector-aes", Vector::Aes, Some(Feature::Aes)),
        ("move-to-vector", Vector::FromInteger, None),
        ("move-from-vector", Vector::ToInteger, None),
    ];
    for (family, vector, feature) in vectors {
        draft.add_copies(family, |recipe, copies| {
            let op = |index| Op::Vector(vector, INT_VECTORS + index as u8 % 4);
            recipe.needs(feature).repeating(copies, |p, index| p.push(op(index)))
        });
    }
}
