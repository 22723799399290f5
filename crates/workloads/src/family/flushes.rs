//! Loads and stores to a line that has just been flushed, which miss every cache.
//!
//! That holds whatever the caches' sizes and policies. Lines are flushed one at a time, between
//! fences, so nothing can bring one back before its visit, and the others stay in the caches and
//! leave a prefetcher nothing to fetch. The twin flushes as often, but lines that it never visits:
//! what an event counts there is the flush itself.

use pmuscope_dataset::param;

use super::draft::Draft;
use crate::Preset;
use crate::program::Program;
use crate::program::op::{Access, Alu, Op, T0, T1};
use crate::recipe::{Data, Recipe};
use crate::visit::Visit;
use crate::walk::{Layout, Walk};

/// The lines of a footprint, which lie in two pages at most, and the visits of an iteration.
const SHAPES: [(u64, u64); 3] = [(8, 1), (12, 3), (16, 8)];

pub(super) fn add(draft: &mut Draft) {
    let target = draft.target;
    // Valgrind's caches ignore flushes.
    if target.preset == Preset::Valgrind {
        return;
    }
    // No two lines, visited or only flushed, are halves of one 128-byte pair.
    let apart = target.line_size.max(128);
    let is_arm = draft.is_arm();
    let fence = |p: &mut Program| {
        p.extend((!is_arm).then_some(Op::Barrier));
        p.push(Op::StopSpeculation);
    };
    for (family, name, visit) in
        [("load-flushed", "load", Visit::LOAD), ("store-flushed", "store", Visit::STORE)]
    {
        for (lines, visits) in SHAPES {
            let walk = Walk::new(target, Layout::Strided(2 * apart), lines);
            let flushing = |recipe: Recipe, distance: u64| {
                let data = Data::Visited { walk, visits: vec![visit; visits as usize] };
                Recipe { data, ..recipe }.repeating(visits, |p, step| {
                    walk.next_address(p, step);
                    p.push(Op::Alu(Alu::Add, T1, T0, distance.into()));
                    p.push(Op::Memory(Access::Flush, T1, 0));
                    fence(p);
                    visit.write(p);
                    // A prefetch that the visit sets off must not overtake the next flush.
                    fence(p);
                })
            };
            let flushed = flushing(Recipe::new(family, lines), 0)
                .param(param::PATTERN, param::PATTERN_FLUSHED);
            draft.add(flushed.screening(visit == Visit::LOAD && lines == SHAPES[2].0));
            draft.add(flushing(Recipe::new("flush-twin", format!("{name}-{lines}")), apart));
        }
    }
}
