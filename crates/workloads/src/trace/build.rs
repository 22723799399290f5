//! Builds a workload for the interpreter.

use super::interpreter::{Function, Interpreter, Registers, map};
use super::{HUGE_PAGES, Phase, Traced};
use crate::chain::{Chain, RESUME};
use crate::program::Program;
use crate::program::op::{DATA, HOT, RANDOM, SAVED_REGISTERS, WALK};
use crate::recipe::{Data, Visit, write_visits};
use crate::scale::Hierarchy;
use crate::walk::Walk;
use crate::{Entry, Preset, Target};

const LONG_CHAIN: u64 = 1 << 16;

pub(super) fn build(entry: &Entry) -> Traced {
    let (target, recipe) = (&*entry.target, &entry.recipe);
    let mut interpreter = Interpreter::new(target.arch);
    let mut phases = Vec::new();
    let mut base = [0; SAVED_REGISTERS];
    base[HOT.0] = map::HOT;
    base[RANDOM.0] = fastrand::Rng::with_seed(target.seed).u64(..);
    let least = (entry.iterations() / 4).max(1);
    if let Some(program) = &recipe.program {
        let warm_lines = recipe.data.walk().map_or(0, |walk| lines_to_warm(target, walk));
        let mut registers = base;
        registers[DATA.0] = match recipe.data {
            Data::Spare => map::SPARE,
            _ if recipe.is_on_huge_pages() => HUGE_PAGES,
            _ => map::DATA,
        };
        let fresh = registers;
        let mut settling = least;
        let warmer = match &recipe.data {
            Data::Chase { walk, chains } => {
                interpreter.data = vec![0; walk.span() as usize];
                walk.for_each_link(*chains, |link| {
                    interpreter.data[link.from as usize..][..4]
                        .copy_from_slice(&(link.to as u32).to_ne_bytes());
                });
                let (warmer, steps) =
                    warmer(&mut interpreter, walk, &[Visit::LOAD], warm_lines, fresh);
                (0..*chains)
                    .for_each(|chain| registers[chain as usize] = walk.offset(steps + chain));
                Some(warmer)
            }
            Data::Visited { walk, visits } => {
                let (warmer, steps) = warmer(&mut interpreter, walk, visits, warm_lines, fresh);
                registers[WALK.0] = walk.state_after(steps);
                Some(warmer)
            }
            Data::Reordered { order, visit } => {
                let program = Program::looping(|p| order.write_visits(p, visit.plain()));
                let iterations = order.skip(warm_lines, &mut registers);
                Some((interpreter.place(&program, fresh), iterations))
            }
            Data::Streamed(_) | Data::Speculated(_) => {
                settling = settling.max((warm_lines as f64 / recipe.occurrences) as u64);
                None
            }
            Data::Spare | Data::None => None,
        };
        let function = interpreter.place(program, registers);
        phases.push(Phase { function, warmer, settling: settling.next_multiple_of(recipe.period) });
    }
    if let Some(chain) = &recipe.chain {
        let walk = &chain.walk;
        let mut registers = base;
        registers[DATA.0] = map::CODE;
        let mut lines = lines_to_warm(target, walk);
        let (mut loads, mut steps) = (None, 0);
        if walk.lines > LONG_CHAIN && target.preset == Preset::Hardware {
            let whole = lines.next_multiple_of(chain.lines_per_iteration * walk.regions());
            let (function, taken) =
                warmer(&mut interpreter, walk, &[Visit::LOAD], whole, registers);
            (loads, steps, lines) = (Some(function), taken, LONG_CHAIN / 8);
        }
        interpreter.code = vec![0; walk.span() as usize];
        registers[RESUME.0] = map::CODE + chain.write(target.arch, &mut interpreter.code, steps);
        [false, true].into_iter().for_each(|last| interpreter.add_block(&chain.program(last)));
        let function = interpreter.place(&Chain::driver(), registers);
        let settling = (lines / chain.lines_per_iteration).max(least);
        phases.push(Phase { function, warmer: loads, settling });
    }
    Traced { interpreter, phases }
}

fn warmer(
    interpreter: &mut Interpreter,
    walk: &Walk,
    visits: &[Visit],
    lines: u64,
    registers: Registers,
) -> ((Function, u64), u64) {
    let length = (visits.len() as u64).next_multiple_of(walk.regions());
    let plain: Vec<_> =
        visits.iter().cycle().take(length as usize).map(|visit| visit.plain()).collect();
    let program = Program::looping(|p| write_visits(p, walk, &plain));
    let iterations = lines.div_ceil(length);
    ((interpreter.place(&program, registers), iterations), iterations * length)
}

fn lines_to_warm(target: &Target, walk: &Walk) -> u64 {
    let data = Hierarchy::data(target);
    (2 * walk.lines)
        .min((data.last_cache().high * 3 / 2).max(data.most_pages))
        .max(walk.lines.min(data.outermost * 5 / 4))
}
