//! Accesses that are not aligned to their size, but cross no line.
//!
//! An event for unaligned accesses follows both these and the splits. One for splits stays quiet.

use super::draft::{COPIES, Draft};
use crate::counts::Kind;
use crate::program::op::{Access, Alu, HOT, Op, T0};
use crate::program::{Program, hot};
use crate::recipe::Recipe;

/// Eight bytes from here cross no 16-byte boundary, at which some cores already split an access.
const SKEW: i32 = 3;

pub(super) fn add(draft: &mut Draft) {
    for (name, access) in [("load", Access::Load), ("store", Access::Store)] {
        for copies in COPIES {
            let recipe = Recipe::new("unaligned", format!("{name}-{copies}"));
            draft.add(recipe.looping(copies, |p| write(p, access, copies)));
        }
    }
}

/// Accesses of eight bytes, to the lines that aligned hits use.
pub(super) fn write(p: &mut Program, access: Access, copies: u64) {
    let (area, kind) = match access {
        Access::Load => (hot::LOADS, Kind::UnalignedLoads),
        _ => (hot::STORES, Kind::UnalignedStores),
    };
    p.push(Op::Alu(Alu::Add, T0, HOT, (area + SKEW).into()));
    p.repeat(copies, |p, index| {
        p.push(Op::Memory(access, T0, (index % 8) as i32 * 64));
        p.declare(kind, 1.0);
    });
}
