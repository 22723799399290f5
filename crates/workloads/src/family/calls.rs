//! Calls and returns: paired, unpaired, diverted, and nested beyond the return stack.
//!
//! In ordinary code calls equal returns, so only a call that never returns tells them apart. The
//! return stack predicts the instruction after the call, so a return that is sent elsewhere is
//! mispredicted every time, while a paired one never is until the stack overflows.

use super::draft::{COPIES, Draft};
use crate::Preset;
use crate::counts::{Counts, Kind};
use crate::program::op::Op;
use crate::recipe::Recipe;

pub(super) fn add(draft: &mut Draft) {
    for (sites, depth) in [(1, 1), (8, 1), (2, 4)] {
        let recipe = Recipe::new("call", format!("{sites}-sites-{depth}-deep"));
        let recipe = recipe.looping(sites * depth, |p| p.repeat(sites, |p, _| p.calls(depth)));
        draft.add(recipe.screening(sites == 8));
    }
    for copies in COPIES {
        draft.add(Recipe::new("call-no-return", copies).unbalanced().repeating(copies, |p, _| {
            // Not to the very next instruction, which processors do not treat as a call.
            let next = p.label();
            p.push(Op::Call(next));
            p.at_rate(0.0, |p| p.push(Op::Trap));
            p.extend([Op::Label(next), Op::DropReturnAddress]);
        }));
    }
    for copies in [1, 3, 8] {
        let recipe = Recipe::new("return-diverted", copies).unbalanced().screening(copies == 8);
        draft.add(recipe.repeating(copies, |p, _| p.diverted_return(0, |_| {})));
    }
    let depths = if draft.target.preset == Preset::Tiny { [24, 48] } else { [80, 160] };
    for depth in depths {
        draft.add(Recipe::new("call-deep", depth).looping(depth, |p| {
            p.calls(depth);
            // How many returns are lost depends on the size of the stack, and on what backs it up.
            for kind in [Kind::ReturnMispredicts, Kind::WrongPathLoads, Kind::WrongPathBranches] {
                p.declare(kind, Counts::UNKNOWN);
            }
            p.declare(Kind::Latency, 8.0 * depth as f64);
        }));
    }
}
