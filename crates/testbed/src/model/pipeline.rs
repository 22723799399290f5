//! When each instruction starts and ends, given how long its memory and its fetch take.
//!
//! An instruction waits for the front end, for room in the window, for its operands and for its
//! unit. Times are in ticks, of which a cycle has a whole number for every width.

use super::design::Design;
use super::tally::UNITS;
use crate::trace::{Instruction, Unit};

pub(super) const CYCLE: u64 = 24;

pub(super) struct Pipeline {
    /// When the front end delivers the next instruction.
    pub front: u64,
    /// When the latest instruction retires.
    pub retired: u64,
    /// The ticks for which the front end has waited for room.
    pub stalled: u64,
    pub slot: u64,
    registers: [u64; 32],
    /// When each unit is free, and the ticks for which an instruction occupies it.
    units: [(u64, u64); UNITS],
    window: Ring,
    fill_buffers: Ring,
}

/// Places that are taken in turn, and when each comes free.
struct Ring {
    free_at: Vec<u64>,
    next: usize,
}

impl Ring {
    fn new(places: usize) -> Self {
        Self { free_at: vec![0; places], next: 0 }
    }

    #[inline]
    fn first_free(&self) -> u64 {
        self.free_at[self.next]
    }

    #[inline]
    fn take_until(&mut self, time: u64) {
        self.free_at[self.next] = time;
        self.next = if self.next + 1 == self.free_at.len() { 0 } else { self.next + 1 };
    }
}

impl Pipeline {
    pub(super) fn new(design: &Design) -> Self {
        let slot = CYCLE / design.width;
        let mut units = [(0, 0); UNITS];
        let busy = [
            (Unit::Multiply, CYCLE),
            (Unit::Divide, 6 * CYCLE),
            (Unit::Vector, 2 * slot),
            (Unit::Load, 2 * slot),
            (Unit::Store, (3 * slot).min(CYCLE)),
            (Unit::Branch, CYCLE / 2),
        ];
        busy.into_iter().for_each(|(unit, ticks)| units[unit as usize].1 = ticks);
        let (window, fill_buffers) = (Ring::new(design.window), Ring::new(design.fill_buffers));
        let registers = [0; 32];
        Self { front: 0, retired: 0, stalled: 0, slot, registers, units, window, fill_buffers }
    }

    /// When an instruction can start.
    #[inline]
    pub(super) fn start(&mut self, instruction: &Instruction) -> u64 {
        let room = self.window.first_free().max(self.front);
        self.stalled += room - self.front;
        self.front = room + self.slot * u64::from(instruction.count);
        // Instructions overtake one another, so a unit limits only how many start, not their order.
        let (free, busy) = &mut self.units[instruction.unit as usize];
        let mut start = self.front.max(*free);
        *free = start + *busy;
        let mut reads = instruction.reads;
        while reads != 0 {
            start = start.max(self.registers[reads.trailing_zeros() as usize]);
            reads &= reads - 1;
        }
        start
    }

    /// Notes when an instruction's results are ready, and when it no longer holds up retirement.
    #[inline]
    pub(super) fn finish(&mut self, instruction: &Instruction, done: u64) {
        let mut writes = instruction.writes;
        while writes != 0 {
            self.registers[writes.trailing_zeros() as usize] = done;
            writes &= writes - 1;
        }
        self.retired = self.retired.max(done);
        self.window.take_until(self.retired);
    }

    /// Sends a miss on its way, and returns when it left.
    #[inline]
    pub(super) fn miss(&mut self, start: u64, cycles: u64) -> u64 {
        let sent = start.max(self.fill_buffers.first_free());
        self.fill_buffers.take_until(sent + cycles * CYCLE);
        sent
    }

    /// Waits for everything in flight and then for `cycles` more, and returns that time.
    pub(super) fn drain(&mut self, cycles: u64) -> u64 {
        self.front = self.front.max(self.retired) + cycles * CYCLE;
        self.retired = self.front;
        self.front
    }
}

/// The cycles from operands to result, where memory plays no part.
#[inline]
pub(super) fn latency(unit: Unit) -> u64 {
    match unit {
        Unit::Multiply | Unit::Vector => 3,
        Unit::Divide => 12,
        _ => 1,
    }
}
