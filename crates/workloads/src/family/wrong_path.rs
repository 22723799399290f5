//! Loads, misses and branches that start on a mispredicted path and never retire.
//!
//! A slow return that is diverted is mispredicted every time, so the wrong path is known, and no
//! part of it is ever the right one. The fenced twin retires the very same instructions, but a
//! fence stops its wrong path at once. An event that tells the two apart is speculative.

use super::draft::Draft;
use crate::counts::Kind;
use crate::program::Program;
use crate::program::op::{Access, Alu, DATA, Op, T0, T1};
use crate::recipe::{Data, Recipe};
use crate::walk::Walk;

/// The multiplies that hold the return back, long enough for the whole wrong path to start.
const DELAY: u64 = 20;

const LENGTHS: [(u64, bool); 4] = [(2, false), (4, false), (8, false), (8, true)];

pub(super) fn add(draft: &mut Draft) {
    // Far beyond the L1 cache, so that what a wrong path fetched is gone before it is wanted again.
    let lines = (16 * draft.data.caches[0].high).min(draft.data.most_lines);
    let walk = Walk::packed(draft.target, 1 << lines.ilog2());
    for (length, is_fenced) in LENGTHS {
        let contrast = |family,
                        kinds: &[Kind],
                        before: &dyn Fn(&mut Program),
                        step: &dyn Fn(&mut Program, u64)| {
            let variant = if is_fenced { "fenced".to_owned() } else { length.to_string() };
            let recipe = Recipe::new(family, variant).looping(1, |p| {
                before(p);
                p.diverted_return(DELAY, |p| {
                    p.extend(is_fenced.then_some(Op::StopSpeculation));
                    p.repeat(length, step);
                });
                for &kind in kinds.iter().filter(|_| !is_fenced) {
                    p.declare(kind, length as f64);
                }
            });
            recipe.unbalanced().screening(length == 8 && !is_fenced)
        };
        let hit = |p: &mut Program, index| p.hit(Access::Load, index);
        draft.add(contrast("wrong-path-load", &[Kind::WrongPathLoads], &|_| {}, &hit));
        let jump = |p: &mut Program, _| p.jump();
        draft.add(contrast("wrong-path-branch", &[Kind::WrongPathBranches], &|_| {}, &jump));
        let miss = |p: &mut Program, index: u64| {
            // The same line of another eighth of the footprint, in another set of the L1 cache.
            let other = (index * (walk.span() / 8 + 5 * walk.stride())) % walk.span();
            p.push(Op::Alu(Alu::Xor, T1, T0, other.into()));
            p.alu(Alu::Add, T1, DATA);
            p.push(Op::Memory(Access::Load, T1, 0));
        };
        let kinds = [Kind::WrongPathLoads, Kind::WrongPathLoadMisses];
        let recipe = contrast("wrong-path-miss", &kinds, &|p| walk.next_offset(p, 0), &miss);
        draft.add(Recipe { data: Data::Speculated(walk), ..recipe });
    }
}
