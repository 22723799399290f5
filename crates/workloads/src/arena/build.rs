//! Writes one workload's code and data into an arena.

use std::marker::PhantomData;
use std::time::Duration;

use super::loaded::{Function, Phase, Registers};
use super::{Arena, Loaded};
use crate::chain::{Chain, RESUME};
use crate::family::system;
use crate::program::op::{Access, DATA, HOT, RANDOM, SAVED_REGISTERS, WALK};
use crate::program::{Program, hot};
use crate::recipe::{Data, Visit, write_visits};
use crate::scale::Hierarchy;
use crate::walk::{Layout, Walk};
use crate::{Arch, Entry, Error, Preset, isa};

/// The bytes set aside for each function's saved registers, at the start of the hot lines.
const SAVED_BYTES: usize = 128;

/// The lines beyond which a chain is warmed by loads.
const LONG_CHAIN: u64 = 1 << 16;

impl Arena {
    /// Sets the nanoseconds of the `timespec` that sleeps read. Its seconds stay zero.
    pub(super) fn write_timeout(&mut self, length: Duration) -> Result<(), Error> {
        let timeout = &mut self.hot.bytes()?[hot::TIMEOUT as usize..];
        timeout[8..16].copy_from_slice(&u64::from(length.subsec_nanos()).to_ne_bytes());
        Ok(())
    }

    pub(super) fn generate(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        let mut text = Text::default();
        let mut phases = Vec::new();
        if let Some(program) = &entry.recipe.program {
            phases.push(self.write_loop(&mut text, entry, program)?);
        }
        if let Some(chain) = &entry.recipe.chain {
            phases.push(self.write_chain(&mut text, entry, chain)?);
        }
        self.text.bytes()?[..text.bytes.len()].copy_from_slice(&text.bytes);
        self.text.seal(text.bytes.len(), Some(0..text.bytes.len()))?;
        dynasmrt::cache_control::prepare_for_execution(&text.bytes);
        Ok(Loaded { phases, arena: PhantomData })
    }

    fn write_loop(
        &mut self,
        text: &mut Text,
        entry: &Entry,
        program: &Program,
    ) -> Result<Phase, Error> {
        let recipe = &entry.recipe;
        let warm_lines = recipe.data.walk().map_or(0, |walk| self.lines_to_warm(walk));
        let mut registers = self.registers();
        let region = match recipe.data {
            Data::Spare => &mut self.spare,
            _ if recipe.is_on_huge_pages() => &mut self.huge,
            _ => &mut self.data,
        };
        registers[DATA.0] = region.address();
        let fresh = registers;
        let mut settling = settling(entry);
        let warmer = match &recipe.data {
            Data::Chase { walk, chains } => {
                link(walk, *chains, region.bytes()?);
                let (warmer, steps) = self.warmer(text, walk, &[Visit::LOAD], warm_lines, fresh);
                (0..*chains)
                    .for_each(|chain| registers[chain as usize] = walk.offset(steps + chain));
                Some(warmer)
            }
            Data::Visited { walk, visits } => {
                let (warmer, steps) = self.warmer(text, walk, visits, warm_lines, fresh);
                registers[WALK.0] = walk.state_after(steps);
                Some(warmer)
            }
            Data::Reordered { order, visit } => {
                let (visit, lines) = self.reordered_warming(&order.walk, *visit);
                let program = Program::looping(|p| order.write_visits(p, visit));
                let iterations = order.skip(lines, &mut registers);
                Some((self.place(text, &program, fresh), iterations))
            }
            Data::Streamed(_) | Data::Speculated(_) => {
                settling = settling.max((warm_lines as f64 / recipe.occurrences) as u64);
                None
            }
            Data::Spare => {
                // The last page stays in place, for the workloads that change its protection.
                let last = (system::SPARE_PAGES - 1) * self.target.page_size;
                region.bytes()?[last as usize] = 1;
                registers[system::PROCESS.0] = std::process::id().into();
                registers[system::THREAD.0] = rustix::thread::gettid().as_raw_pid() as u64;
                None
            }
            Data::None => None,
        };
        let function = self.place(text, program, registers);
        Ok(Phase { function, warmer, settling: settling.next_multiple_of(recipe.period) })
    }

    fn write_chain(
        &mut self,
        text: &mut Text,
        entry: &Entry,
        chain: &Chain,
    ) -> Result<Phase, Error> {
        let walk = &chain.walk;
        let mut registers = self.registers();
        registers[DATA.0] = self.code.address();
        let mut lines = self.lines_to_warm(walk);
        let (mut warmer, mut steps) = (None, 0);
        if walk.lines > LONG_CHAIN && self.target.preset == Preset::Hardware {
            // Jumps through memory are slow. Loads fill the shared caches many times faster.
            let whole = lines.next_multiple_of(chain.lines_per_iteration * walk.regions());
            let (loads, taken) = self.warmer(text, walk, &[Visit::LOAD], whole, registers);
            (warmer, steps, lines) = (Some(loads), taken, LONG_CHAIN / 8);
        }
        registers[RESUME.0] =
            self.code.address() + chain.write(Arch::HOST, self.code.bytes()?, steps);
        let (span, line) = (walk.span() as usize, self.target.line_size as usize);
        if matches!(walk.layout, Layout::Staggered(_)) {
            let offsets = (0..walk.lines).map(|step| walk.offset(step) as usize);
            self.code.seal(span, offsets.map(|at| at..at + line))?;
        } else {
            self.code.seal(span, Some(0..span))?;
        }
        let function = self.place(text, &Chain::driver(), registers);
        let settling = (lines / chain.lines_per_iteration).max(settling(entry));
        Ok(Phase { function, warmer, settling })
    }

    /// A function, with its iterations, that leaves at least `lines` of a walk as `visits` would.
    /// Also returns the steps that it takes.
    fn warmer(
        &self,
        text: &mut Text,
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
        ((self.place(text, &program, registers), iterations), iterations * length)
    }

    /// Two laps, since real caches are not strictly LRU, but no more than it takes to refill them.
    fn lines_to_warm(&self, walk: &Walk) -> u64 {
        let laps = if self.target.preset == Preset::Valgrind { 1 } else { 2 };
        let data = Hierarchy::data(&self.target);
        let largest = data.last_cache().high;
        let refill = if self.target.preset == Preset::Tiny { 2 * largest } else { largest * 3 / 2 };
        (laps * walk.lines).min(refill.max(data.most_pages))
    }

    /// The visit that warms a walk whose order changes, and how many lines it goes to.
    fn reordered_warming(&self, walk: &Walk, visit: Visit) -> (Visit, u64) {
        let (data, lines) = (Hierarchy::data(&self.target), self.lines_to_warm(walk));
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

    fn registers(&self) -> Registers {
        let mut registers = [0; SAVED_REGISTERS];
        registers[HOT.0] = self.hot.address();
        registers[RANDOM.0] = fastrand::Rng::with_seed(self.target.seed).u64(..);
        registers
    }

    fn place(&self, text: &mut Text, program: &Program, registers: Registers) -> Function {
        text.bytes.resize(text.bytes.len().next_multiple_of(256), 0);
        let code = self.text.start().wrapping_add(text.bytes.len());
        text.bytes.extend(isa::assemble(Arch::HOST, program).bytes);
        let saved = self.hot.start().wrapping_add(text.functions * SAVED_BYTES);
        text.functions += 1;
        assert!(text.functions * SAVED_BYTES <= hot::TIMEOUT as usize);
        // SAFETY: the function is first called through a `Loaded`, which is made once the text has
        // been copied in and sealed, and which borrows the arena. `saved` is an aligned slot in the
        // hot lines. `build` checked that the recipe is for the target that sized the regions.
        unsafe { Function::new(code, saved.cast(), registers) }
    }
}

/// The functions of one workload, before they are copied into the arena.
#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    functions: usize,
}

/// Makes each line point `chains` steps on, so that the chases take turns in the order of the walk.
///
/// They are offsets, because Apple's cores prefetch through values that look like pointers.
fn link(walk: &Walk, chains: u64, memory: &mut [u8]) {
    walk.for_each_link(chains, |link| {
        memory[link.from as usize..][..4].copy_from_slice(&(link.to as u32).to_ne_bytes());
    });
}

fn settling(entry: &Entry) -> u64 {
    (entry.iterations() / 4).max(1)
}
