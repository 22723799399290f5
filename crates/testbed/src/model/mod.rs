//! A core that is shown instructions, and tallies what they do to it.

mod caches;
pub(crate) mod design;
mod memory;
mod pipeline;
mod predictors;
mod prefetchers;
mod recent;
mod sets;
mod tally;
mod translation;

use crate::trace::{Access, Branch, Effect, Instruction, Processor, Unit, WrongPath};

use crate::Part;
use caches::Caches;
use design::Design;
use pipeline::{CYCLE, Pipeline};
use predictors::Predictors;
use prefetchers::{Streams, Temporal};
pub(crate) use sets::Policy;
pub(crate) use tally::Origin;
pub use tally::Tally;
use translation::Translation;

/// The cycles until the decoder finds a taken branch that the fetch unit did not know of.
const DECODER_REDIRECT_CYCLES: u64 = 9;
const FENCE_CYCLES: u64 = 20;
/// The cycles from the front end's delivery to the earliest moment that a branch is checked.
const DISPATCH_CYCLES: u64 = 2;
const LONGEST_WRONG_PATH: u64 = 64;

pub(crate) struct Model {
    design: Design,
    pipeline: Pipeline,
    predictors: Predictors,
    translation: Translation,
    caches: Caches,
    streams: Streams,
    temporal: Option<Temporal>,
    recent: recent::Recent,
    /// The index of the L2 among the caches.
    l2: usize,
    /// The latency of the L1D. Whatever takes longer needs a fill buffer.
    slowest_hit: u64,
    tally: Tally,
}

impl Model {
    pub(crate) fn new(design: &Design) -> Self {
        let caches = Caches::new(design);
        Self {
            design: design.clone(),
            pipeline: Pipeline::new(design),
            predictors: Predictors::new(design),
            translation: Translation::new(design, &caches),
            streams: Streams::default(),
            temporal: design.prefetchers.temporal.map(Temporal::new),
            recent: recent::Recent::default(),
            l2: caches.index_of(Part::L2),
            slowest_hit: caches.latency(caches.index_of(Part::L1d)),
            caches,
            tally: Tally::default(),
        }
    }

    /// What happens while `work` shows the model its instructions.
    pub(crate) fn window(&mut self, work: impl FnOnce(&mut Self)) -> Tally {
        let start = self.pipeline.drain(0);
        (self.tally, self.pipeline.stalled) = (Tally::default(), 0);
        work(self);
        self.tally.cycles = (self.pipeline.drain(0) - start) / CYCLE;
        self.tally.backend_stall_cycles = self.pipeline.stalled / CYCLE;
        self.tally.clone()
    }

    /// Lets the other cores take more or less of a shared cache.
    pub(crate) fn reshare(&mut self, random: &mut fastrand::Rng) {
        self.caches.reshare(random);
    }

    #[inline]
    fn branch(
        &mut self,
        instruction: &Instruction,
        (kind, target, is_taken): (Branch, u64, bool),
        done: u64,
    ) -> Option<WrongPath> {
        let end = instruction.address + u64::from(instruction.bytes);
        let guess = self.predictors.predict(kind, instruction.address, end, target, is_taken);
        self.tally.branches[kind as usize][usize::from(is_taken)] += 1;
        if is_taken {
            // A cycle's fetch ends at a taken branch.
            self.pipeline.front = self.pipeline.front.next_multiple_of(CYCLE);
            if !self.predictors.knows(instruction.address) {
                self.tally.btb_misses += 1;
                self.pipeline.front += DECODER_REDIRECT_CYCLES * CYCLE;
            }
        }
        let mut wrong_path = None;
        if guess != if is_taken { target } else { end } {
            self.tally.mispredicts[kind as usize][usize::from(is_taken)] += 1;
            self.tally.resteer_cycles += self.design.mispredict_penalty;
            let unnoticed = done.saturating_sub(self.pipeline.front) + DISPATCH_CYCLES * CYCLE;
            let most = LONGEST_WRONG_PATH.min(self.design.window as u64 / 2);
            let instructions = (unnoticed / self.pipeline.slot).min(most);
            wrong_path = Some(WrongPath { address: guess, instructions });
            self.pipeline.front =
                self.pipeline.front.max(done) + self.design.mispredict_penalty * CYCLE;
        }
        if is_taken {
            self.fetch_line(target);
        }
        wrong_path
    }
}

impl Processor for Model {
    #[inline(always)]
    fn retire(&mut self, instruction: &Instruction) -> Option<WrongPath> {
        self.fetch(instruction.address + u64::from(instruction.bytes.saturating_sub(1)));
        self.tally.instructions += u64::from(instruction.count);
        if instruction.count > 0 {
            // Those that prepare its operands are plain integer instructions.
            self.tally.by_unit[instruction.unit as usize] += 1;
            self.tally.by_unit[Unit::Integer as usize] += u64::from(instruction.count - 1);
        }
        let start = self.pipeline.start(instruction);
        let mut done = start + pipeline::latency(instruction.unit) * CYCLE;
        let mut wrong_path = None;
        match instruction.effect {
            Effect::None => {}
            Effect::Memory(access, address, bytes) => {
                done = self.access(access, address, bytes, start);
            }
            Effect::Branch(kind, target, is_taken) => {
                wrong_path = self.branch(instruction, (kind, target, is_taken), done);
            }
            Effect::System(call) => self.system_call(call),
        }
        if instruction.unit == Unit::Fence {
            done = self.pipeline.drain(FENCE_CYCLES);
        }
        self.pipeline.finish(instruction, done);
        wrong_path
    }

    fn speculate(&mut self, instruction: &Instruction) {
        self.tally.wrong_path_instructions += u64::from(instruction.count);
        match instruction.effect {
            Effect::Memory(Access::Load, address, _) => {
                self.tally.wrong_path_loads += 1;
                self.reach(address, Origin::WrongPathLoad, false, self.pipeline.front);
            }
            Effect::Branch(..) => self.tally.wrong_path_branches += 1,
            _ => {}
        }
    }
}

/// Shows a model only the accesses and branches. That leaves the same traces in it, but no true time.
pub(crate) struct Untimed<'m>(pub &'m mut Model);

impl Processor for Untimed<'_> {
    #[inline(always)]
    fn retire(&mut self, instruction: &Instruction) -> Option<WrongPath> {
        if matches!(instruction.effect, Effect::None) { None } else { self.0.retire(instruction) }
    }

    fn speculate(&mut self, instruction: &Instruction) {
        self.0.speculate(instruction);
    }
}
