//! Writes one workload's code and data into an arena.

use std::marker::PhantomData;

use super::loaded::{Function, Phase, Registers};
use super::{Arena, Loaded};
use crate::chain::{Chain, RESUME};
use crate::family::system;
use crate::program::op::{DATA, HOT, RANDOM, Reg, SAVED_REGISTERS, WALK};
use crate::program::{Program, hot};
use crate::recipe::{Data, Visit, write_visits};
use crate::scale::Hierarchy;
use crate::walk::{Layout, Walk};
use crate::{Arch, Entry, Error, Preset, isa};

/// The bytes set aside for each function's saved registers, at the start of the hot lines.
const SAVED_BYTES: usize = 128;

/// A footprint of up to this many lines is warmed twice over, for caches that are not strictly LRU.
const SHORT_LAP: u64 = 1 << 16;

impl Arena {
    pub(super) fn generate(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        let timeout = &mut self.hot.bytes()?[hot::TIMEOUT as usize..];
        timeout[8..16].copy_from_slice(&system::SLEEP_NANOSECONDS.to_ne_bytes());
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
        let mut registers = self.registers();
        let region = match recipe.data {
            Data::Spare => &mut self.spare,
            _ if recipe.is_on_huge_pages() => &mut self.huge,
            _ => &mut self.data,
        };
        registers[DATA.0] = region.address();
        let fresh = registers;
        let mut position = vec![WALK];
        match recipe.data {
            Data::Chase { walk, chains } => {
                link(&walk, chains, region.bytes()?);
                position = (0..chains as usize).map(Reg).collect();
                position.iter().zip(walk.offsets()).for_each(|(reg, at)| registers[reg.0] = at);
            }
            Data::Spare => {
                // The last page stays in place, for the workloads that change its protection.
                let last = (system::SPARE_PAGES - 1) * self.target.page_size;
                region.bytes()?[last as usize] = 1;
                registers[system::PROCESS.0] = std::process::id().into();
                registers[system::THREAD.0] = rustix::thread::gettid().as_raw_pid() as u64;
            }
            _ => {}
        }
        let function = self.place(text, program, registers);
        let warmer = match &recipe.data {
            Data::Chase { walk, .. } => Some(self.reader(text, walk, fresh)),
            Data::Visited { walk, visits } => {
                let plain: Vec<_> = visits.iter().map(|visit| visit.plain()).collect();
                let warmer = Program::looping(|p| write_visits(p, walk, &plain));
                let iterations = self.lines_to_warm(walk).div_ceil(plain.len() as u64);
                Some((self.place(text, &warmer, fresh), iterations))
            }
            _ => None,
        };
        // Without a warmer, the loop goes over the footprint itself.
        let unwarmed = recipe.data.walk().filter(|_| warmer.is_none());
        let lap = unwarmed.map_or(0.0, |walk| self.lines_to_warm(walk) as f64 / recipe.occurrences);
        let settling = (lap as u64).max(self.settling(entry)).next_multiple_of(recipe.period);
        let follows_warmer = matches!(recipe.data, Data::Visited { .. });
        Ok(Phase { function, warmer, position, follows_warmer, settling })
    }

    fn write_chain(
        &mut self,
        text: &mut Text,
        entry: &Entry,
        chain: &Chain,
    ) -> Result<Phase, Error> {
        let (walk, line) = (&chain.walk, self.target.line_size as usize);
        let start = chain.write(Arch::HOST, self.code.bytes()?);
        let span = walk.span() as usize;
        if matches!(walk.layout, Layout::Staggered(_)) {
            let offsets = walk.offsets().take(walk.lines as usize).map(|at| at as usize);
            self.code.seal(span, offsets.map(|at| at..at + line))?;
        } else {
            self.code.seal(span, Some(0..span))?;
        }
        let mut registers = self.registers();
        registers[DATA.0] = self.code.address();
        registers[RESUME.0] = self.code.address() + start as u64;
        let function = self.place(text, &Chain::driver(), registers);
        // A lap of jumps through memory is slow. Loads fill the shared caches many times faster.
        let is_long = walk.lines > SHORT_LAP && self.target.preset == Preset::Hardware;
        let warmer = is_long.then(|| self.reader(text, walk, registers));
        let lines = if is_long { SHORT_LAP / 8 } else { self.laps(walk) * walk.lines };
        let settling = (lines / chain.lines_per_iteration).max(self.settling(entry));
        Ok(Phase { function, warmer, position: vec![RESUME], follows_warmer: false, settling })
    }

    /// A function, and its iterations, that loads whole laps of a walk.
    fn reader(&self, text: &mut Text, walk: &Walk, registers: Registers) -> (Function, u64) {
        let visits = vec![Visit::LOAD; walk.regions() as usize];
        let reader = Program::looping(|p| write_visits(p, walk, &visits));
        (self.place(text, &reader, registers), self.laps(walk) * walk.lines / walk.regions())
    }

    fn laps(&self, walk: &Walk) -> u64 {
        if self.target.preset == Preset::Hardware && walk.lines <= SHORT_LAP { 2 } else { 1 }
    }

    /// Once every cache has been filled with the workload's own lines, more visits change nothing.
    fn lines_to_warm(&self, walk: &Walk) -> u64 {
        let data = Hierarchy::data(&self.target);
        let enough = (data.last_cache().high * 3 / 2).max(data.most_pages);
        (self.laps(walk) * walk.lines).min(enough)
    }

    fn settling(&self, entry: &Entry) -> u64 {
        (entry.iterations() / 4).max(1)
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
    let targets = walk.offsets().skip(chains as usize);
    for (here, next) in walk.offsets().zip(targets).take(walk.lines as usize) {
        memory[here as usize..][..4].copy_from_slice(&(next as u32).to_ne_bytes());
    }
}
