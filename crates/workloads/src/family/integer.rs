//! Loops of NOPs and integer operations.
//!
//! They tell instructions from the loop's branch. The same operations, in one dependent chain or
//! in several, then tell instructions from cycles.

use super::draft::Draft;
use crate::counts::Kind;
use crate::program::op::{Alu, COUNT, Op, Reg, V0};
use crate::recipe::Recipe;

pub(super) fn add(draft: &mut Draft) {
    draft.add(Recipe::new("nop", 0).looping(1, |_| {}));
    draft.add_copies("nop", |recipe, nops| recipe.repeating(nops, |p, _| p.push(Op::Nop)));
    // Register operands: some cores fold a chain of immediates while renaming.
    draft.add_copies("add", |recipe, adds| {
        recipe.repeating(adds, |p, index| p.alu(Alu::Add, independent(index), COUNT))
    });
    for length in [32, 64, 128] {
        let recipe = Recipe::new("add-chain", length).repeating(length, |p, index| {
            p.alu([Alu::Add, Alu::Xor][index as usize % 2], V0, COUNT);
            p.declare(Kind::DependentOps, 1.0);
        });
        draft.add(recipe);
    }
    for (family, alu, latency) in [("multiply", Alu::Multiply, 3.0), ("divide", Alu::Divide, 6.0)] {
        for (variant, copies) in [("independent", 6), ("independent", 24), ("dependent", 24)] {
            let recipe = Recipe::new(family, format!("{variant}-{copies}"));
            let is_dependent = variant == "dependent";
            let recipe = recipe.repeating(copies, |p, index| {
                let reg = if is_dependent { V0 } else { independent(index) };
                if alu == Alu::Divide {
                    // A small dividend would take a short cut.
                    p.alu(Alu::Or, reg, i32::MIN);
                }
                p.alu(alu, reg, COUNT);
                p.declare(Kind::Latency, if is_dependent { latency } else { 0.0 });
            });
            let chains = if is_dependent { 1 } else { copies.min(8) };
            draft.add(recipe.param("dependency_chains", chains).screening(is_dependent));
        }
    }
}

fn independent(index: u64) -> Reg {
    Reg(index as usize % 8)
}
