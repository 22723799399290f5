//! The functions that run a workload and warm it, and the registers that they start with.

use crate::chain::{Chain, RESUME};
use crate::program::Program;
use crate::program::op::{Access, DATA, HOT, RANDOM, SAVED_REGISTERS, WALK};
use crate::recipe::Data;
use crate::scale::Hierarchy;
use crate::visit::{Visit, write_visits};
use crate::walk::Walk;
use crate::{Entry, Preset, Target};

/// The lines beyond which a chain is warmed by loads.
const LONG_CHAIN: u64 = 1 << 16;

pub type Registers = [u64; SAVED_REGISTERS];

/// A function that has yet to be given its place.
pub struct Routine {
    pub program: Program,
    pub registers: Registers,
}

/// One of the two halves of a window: the loop, or the chain of jumps.
pub struct Phase<F> {
    pub function: F,
    /// Walks the footprint with independent accesses, for so many iterations, up to the place at
    /// which the function starts.
    pub warmer: Option<(F, u64)>,
    /// The iterations that then train the predictors and fill the instruction cache.
    pub settling: u64,
}

impl Phase<Routine> {
    pub fn placed<F>(self, mut place: impl FnMut(Routine) -> F) -> Phase<F> {
        let warmer = self.warmer.map(|(routine, iterations)| (place(routine), iterations));
        Phase { function: place(self.function), warmer, settling: self.settling }
    }
}

/// A workload whose hot lines are at a known address.
pub struct SetUp<'a> {
    entry: &'a Entry,
    target: &'a Target,
    hot: u64,
}

impl<'a> SetUp<'a> {
    pub fn new(entry: &'a Entry, hot: u64) -> Self {
        Self { entry, target: &entry.target, hot }
    }

    /// The loop, for a footprint at the address `data`. A chase must also be [`link`]ed.
    pub fn looping(&self, program: &Program, data: u64) -> Phase<Routine> {
        let recipe = &self.entry.recipe;
        let warm_lines = recipe.data.walk().map_or(0, |walk| self.lines_to_warm(walk));
        let mut registers = self.registers(data);
        let fresh = registers;
        let mut settling = self.settling();
        let warmer = match &recipe.data {
            Data::Chase { walk, chains } => {
                let (warmer, steps) = warmer(walk, &[Visit::LOAD], warm_lines, fresh);
                (0..*chains)
                    .for_each(|chain| registers[chain as usize] = walk.offset(steps + chain));
                Some(warmer)
            }
            Data::Visited { walk, visits } => {
                let (warmer, steps) = warmer(walk, visits, warm_lines, fresh);
                registers[WALK.0] = walk.state_after(steps);
                Some(warmer)
            }
            Data::Reordered { order, visit } => {
                let (visit, lines) = self.reordered_warming(&order.walk, *visit);
                let program = Program::looping(|p| order.write_visits(p, visit));
                let iterations = order.skip(lines, &mut registers);
                Some((Routine { program, registers: fresh }, iterations))
            }
            Data::Streamed(_) | Data::Speculated(_) => {
                settling = settling.max((warm_lines as f64 / recipe.occurrences) as u64);
                None
            }
            Data::Spare | Data::None => None,
        };
        let function = Routine { program: program.clone(), registers };
        Phase { function, warmer, settling: settling.next_multiple_of(recipe.period) }
    }

    /// Writes the chain into `memory`, which is at the address `code`.
    pub fn jumping(&self, chain: &Chain, code: u64, memory: &mut [u8]) -> Phase<Routine> {
        let walk = &chain.walk;
        let mut registers = self.registers(code);
        let mut lines = self.lines_to_warm(walk);
        let (mut loads, mut steps) = (None, 0);
        if walk.lines > LONG_CHAIN && self.target.preset == Preset::Hardware {
            // Jumps through memory are slow. Loads fill the shared caches many times faster.
            let whole = lines.next_multiple_of(chain.lines_per_iteration * walk.regions());
            let (warmer, taken) = warmer(walk, &[Visit::LOAD], whole, registers);
            (loads, steps, lines) = (Some(warmer), taken, LONG_CHAIN / 8);
        }
        registers[RESUME.0] = code + chain.write(self.target.arch, memory, steps);
        let settling = (lines / chain.lines_per_iteration).max(self.settling());
        Phase { function: Routine { program: Chain::driver(), registers }, warmer: loads, settling }
    }

    /// Two laps, since real caches are not strictly LRU, but no more than it takes to refill them.
    fn lines_to_warm(&self, walk: &Walk) -> u64 {
        let laps = if self.target.preset == Preset::Valgrind { 1 } else { 2 };
        let data = Hierarchy::data(self.target);
        let largest = data.last_cache().high;
        let refill = if self.target.preset == Preset::Tiny { 2 * largest } else { largest * 3 / 2 };
        (laps * walk.lines).min(refill.max(data.most_pages))
    }

    /// The visit that warms a walk whose order changes, and how many lines it goes to.
    fn reordered_warming(&self, walk: &Walk, visit: Visit) -> (Visit, u64) {
        let (data, lines) = (Hierarchy::data(self.target), self.lines_to_warm(walk));
        if self.target.preset == Preset::Tiny {
            // Each line takes twice the instructions of a plain walk's.
            (visit.plain(), lines * 3 / 4)
        } else if data.is_vast(walk.lines) {
            // The cache may be as large as stated. Prefetches fill it several times sooner than loads.
            let visit = if visit == Visit::LOAD { Visit::Once(Access::Prefetch) } else { visit };
            (visit, lines.max(walk.lines.min(data.outermost * 5 / 4)))
        } else {
            (visit.plain(), lines)
        }
    }

    fn registers(&self, footprint: u64) -> Registers {
        let mut registers = [0; SAVED_REGISTERS];
        (registers[HOT.0], registers[DATA.0]) = (self.hot, footprint);
        registers[RANDOM.0] = fastrand::Rng::with_seed(self.target.seed).u64(..);
        registers
    }

    fn settling(&self) -> u64 {
        (self.entry.iterations() / 4).max(1)
    }
}

/// A function, with its iterations, that leaves at least `lines` of a walk as `visits` would.
/// Also returns the steps that it takes.
fn warmer(
    walk: &Walk,
    visits: &[Visit],
    lines: u64,
    registers: Registers,
) -> ((Routine, u64), u64) {
    let length = (visits.len() as u64).next_multiple_of(walk.regions());
    let plain: Vec<_> =
        visits.iter().cycle().take(length as usize).map(|visit| visit.plain()).collect();
    let program = Program::looping(|p| write_visits(p, walk, &plain));
    let iterations = lines.div_ceil(length);
    ((Routine { program, registers }, iterations), iterations * length)
}

/// Makes each line point `chains` steps on, so that the chases take turns in the order of the walk.
///
/// They are offsets, because Apple's cores prefetch through values that look like pointers.
pub fn link(walk: &Walk, chains: u64, memory: &mut [u8]) {
    walk.for_each_link(chains, |link| {
        memory[link.from as usize..][..4].copy_from_slice(&(link.to as u32).to_ne_bytes());
    });
}
