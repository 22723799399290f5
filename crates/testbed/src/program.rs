//! Programs that are not in the catalogue, on which a recipe can be held against the truth.

use fastrand::Rng;

use crate::model::Model;
use crate::model::design::Design;
use crate::trace::{Access, Branch, Effect, Instruction, Processor, Unit};
use crate::{Core, Tally};

const CODE: u64 = 0x11_0000_0000;
const STACK: u64 = 0x12_0000_0000;
const INPUT: u64 = 0x13_0000_0000;
const TABLE: u64 = 0x14_0000_0000;
const STAMPS: u64 = 0x15_0000_0000;
const INSTRUCTION_BYTES: u32 = 4;
/// Each handler has its own place within so many bytes of code.
const HANDLER_ROOM: u64 = 1024;
const REQUESTS: u64 = 30_000;

/// The registers that carry a request's key and the entry that was found for it.
const KEY: u32 = 1;
const ENTRY: u32 = 2;

/// A server that takes requests from a buffer, and calls one of many handlers for each.
///
/// A handler hashes the key, probes a table until the key matches, and may update the entry and
/// its time stamp. Some handlers and keys are far more popular than others, so every cache and TLB
/// both hits and misses.
struct Server<'m> {
    model: &'m mut Model,
    random: Rng,
    handlers: u64,
    table_bytes: u64,
    /// The address of the next instruction.
    at: u64,
}

impl Core {
    /// What the core does while it serves requests from a hash table, once it is warm.
    pub fn run_unseen_program(&self) -> Tally {
        let mut model = Model::new(&self.design);
        model.reshare(&mut Rng::with_seed(1));
        let mut serve = |seed| model.window(|model| Server::new(&self.design, model, seed).run());
        (1..4).for_each(|seed| _ = serve(seed));
        serve(4)
    }
}

impl<'m> Server<'m> {
    fn new(design: &Design, model: &'m mut Model, seed: u64) -> Self {
        let last_cache = design.caches.iter().map(|cache| cache.bytes).max().unwrap_or(0);
        Self {
            model,
            random: Rng::with_seed(seed),
            handlers: 8 * design.tlbs.code.0.max(128) * design.page_size / HANDLER_ROOM,
            table_bytes: 8 * last_cache.max(design.tlbs.second.0 * design.page_size),
            at: CODE,
        }
    }

    fn run(&mut self) {
        for request in 0..REQUESTS {
            self.access(Access::Load, INPUT + 16 * request, 0, KEY);
            self.compute(3, KEY);
            let handler = 1 + self.popular(self.handlers);
            let back = self.at + u64::from(INSTRUCTION_BYTES);
            // One request in two is of the usual kind, which needs no table of functions.
            let (kind, handler) = match self.random.bool() {
                true => (Branch::Call, 1),
                false => (Branch::IndirectCall, handler),
            };
            self.branch(kind, CODE + handler * HANDLER_ROOM + handler * 7 % 11 * 64, true);
            self.handle(handler);
            self.branch(Branch::Return, back, true);
            self.branch(Branch::Conditional, CODE, true);
        }
    }

    fn handle(&mut self, handler: u64) {
        self.access(Access::Store, STACK, 0, 0);
        self.compute(8 + handler % 24, KEY);
        let probe = self.at;
        let entry = loop {
            let entry = TABLE + 32 * self.popular(self.table_bytes / 32);
            self.access(Access::Load, entry, KEY, ENTRY);
            self.compute(2, ENTRY);
            let collides = self.random.u8(..4) == 0;
            self.branch(Branch::Conditional, probe, collides);
            if !collides {
                break entry;
            }
        };
        let only_reads = self.random.u8(..3) > 0;
        self.branch(Branch::Conditional, self.at + 6 * u64::from(INSTRUCTION_BYTES), only_reads);
        if !only_reads {
            self.compute(3, ENTRY);
            self.access(Access::Store, entry + 8, ENTRY, 0);
            let stamp = STAMPS + 8 * self.popular(self.table_bytes / 32);
            self.access(Access::Store, stamp, ENTRY, 0);
        }
        self.compute(4 + handler % 13, ENTRY);
        self.access(Access::Load, STACK, 0, 0);
    }

    /// A number below `end`, by Zipf's law: every octave is drawn equally often.
    fn popular(&mut self, end: u64) -> u64 {
        (end as f64).powf(self.random.f64()) as u64 - 1
    }

    fn compute(&mut self, instructions: u64, register: u32) {
        (0..instructions)
            .for_each(|_| self.retire(Unit::Integer, register, register, Effect::None));
    }

    fn access(&mut self, access: Access, address: u64, reads: u32, writes: u32) {
        let unit = if access == Access::Load { Unit::Load } else { Unit::Store };
        self.retire(unit, reads, writes, Effect::Memory(access, address, 8));
    }

    fn branch(&mut self, kind: Branch, target: u64, is_taken: bool) {
        self.retire(Unit::Branch, ENTRY, 0, Effect::Branch(kind, target, is_taken));
        if is_taken {
            self.at = target;
        }
    }

    fn retire(&mut self, unit: Unit, reads: u32, writes: u32, effect: Effect) {
        let (address, bytes) = (self.at, INSTRUCTION_BYTES);
        self.model.retire(&Instruction { address, bytes, count: 1, unit, reads, writes, effect });
        self.at += u64::from(bytes);
    }
}
