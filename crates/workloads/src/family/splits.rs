//! Accesses that cross a cache line, and accesses that cross a page and so a line too.
//!
//! Both halves hit the L1 cache and the TLB, so the split is all that differs from a plain hit. An
//! event for line splits follows both families, and one for page splits only the second.

use super::draft::Draft;
use crate::counts::Kind;
use crate::program::op::{Access, Alu, HOT, Op, T0};
use crate::program::{Program, hot};
use crate::recipe::Recipe;

pub(super) fn add(draft: &mut Draft) {
    let page_end = draft.target.page_size as i32;
    for (family, boundary) in [("split-line", hot::LINE_END), ("split-page", page_end)] {
        for (name, access) in [("load", Access::Load), ("store", Access::Store)] {
            for copies in [4, 20] {
                let recipe = Recipe::new(family, format!("{name}-{copies}"));
                let recipe = recipe.looping(copies, |p| write(p, access, boundary, copies));
                draft.add(recipe.screening(copies == 20 && boundary == page_end));
            }
        }
    }
}

/// Accesses of eight bytes that straddle `boundary`.
pub(super) fn write(p: &mut Program, access: Access, boundary: i32, copies: u64) {
    let is_load = access == Access::Load;
    p.push(Op::Alu(Alu::Add, T0, HOT, (boundary - 4).into()));
    p.repeat(copies, |p, _| {
        p.push(Op::Memory(access, T0, 0));
        p.declare(if is_load { Kind::LineSplitLoads } else { Kind::LineSplitStores }, 1.0);
        p.declare(if is_load { Kind::UnalignedLoads } else { Kind::UnalignedStores }, 1.0);
        p.declare(Kind::Latency, 1.0);
        if boundary != hot::LINE_END {
            p.declare(Kind::PageSplits, 1.0);
            p.declare(Kind::Latency, if is_load { 2.0 } else { 20.0 });
        }
    });
}
