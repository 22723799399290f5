//! Branches and calls whose outcomes are known.
//!
//! Random outcomes are computed in registers and never repeat: a table would pollute the caches,
//! and a predictor learns any short period.

use super::Program;
use super::op::{Alu, Condition, DRAWS, LEFT, Op, RANDOM, T0, T1, T2};
use crate::counts::Kind;

/// A full-period multiplier (5 modulo 8) that fits an x86-64 immediate, from Steele and Vigna's tables.
const MULTIPLIER: i32 = 0xf9b2_5d65_u32 as i32;

/// The bytes between the targets of an indirect branch.
const TARGET_SPACING: u32 = 16;

impl Program {
    /// Advances [`RANDOM`], whose high bits are the good ones.
    pub(crate) fn draw(&mut self) {
        self.alu(Alu::Multiply, RANDOM, MULTIPLIER);
        self.alu(Alu::Add, RANDOM, 1);
    }

    /// A branch over a NOP that always goes the same way. The condition must agree with `taken`.
    pub(crate) fn fixed_branch(&mut self, condition: Condition, taken: bool) {
        self.skip(condition, f64::from(taken), |p| p.push(Op::Nop));
    }

    pub(crate) fn jump(&mut self) {
        let next = self.label();
        self.push(Op::Jump(next));
        self.at_rate(0.0, |p| p.push(Op::Trap));
        self.push(Op::Label(next));
    }

    /// A branch that is taken at random, but exactly `taken` times in every `period` executions.
    ///
    /// Outcomes are drawn without replacement, so counts are exact and not just expected. The
    /// random branches of one workload share the draw, and must all have the same odds.
    pub(crate) fn random_branch(&mut self, taken: u64, period: u64) {
        let share = taken as f64 / period as f64;
        self.draw_ticket(period - taken, period);
        self.push(Op::Compare(T0, LEFT.into()));
        self.skip(Condition::AboveOrEqual, share, |p| p.alu(Alu::Sub, LEFT, 1));
        // Of a two-bit counter's mistakes, the share that are taken branches is `1 − share`.
        let mispredicts = share.min(1.0 - share);
        self.declare(Kind::TakenMispredicts, mispredicts * (1.0 - share));
        self.declare(Kind::NotTakenMispredicts, mispredicts * share);
    }

    /// The instructions of [`Self::random_branch`] with an outcome that never changes.
    pub(crate) fn predictable_branch(&mut self, taken: bool, period: u64) {
        self.draw_ticket(1, period);
        self.push(Op::Compare(T0, if taken { 0 } else { period }.into()));
        self.skip(Condition::AboveOrEqual, f64::from(taken), |p| p.alu(Alu::Sub, LEFT, 1));
    }

    /// Sets [`T0`] to a random number below the draws that remain in this period.
    fn draw_ticket(&mut self, refill: u64, period: u64) {
        self.alu(Alu::Sub, DRAWS, 1);
        self.push(Op::Alu(Alu::And, T1, DRAWS, (period - 1).into()));
        self.alu(Alu::Add, T1, 1);
        self.push(Op::ShiftRight(T2, T1, period.ilog2()));
        self.alu(Alu::Multiply, T2, refill);
        self.alu(Alu::Add, LEFT, T2);
        self.draw();
        self.push(Op::ShiftRight(T0, RANDOM, 32));
        self.alu(Alu::Multiply, T0, T1);
        self.push(Op::ShiftRight(T0, T0, 32));
    }

    fn skip(&mut self, condition: Condition, taken: f64, skipped: impl FnOnce(&mut Self)) {
        let next = self.label();
        self.push(Op::Branch(condition, next, taken));
        self.at_rate(1.0 - taken, skipped);
        self.push(Op::Label(next));
    }

    /// An indirect jump or call to one of `targets` equal blocks, a power of two, chosen at random.
    pub(crate) fn indirect(&mut self, is_call: bool, targets: u64) {
        let next = self.label();
        let table = self.aside(|p| {
            p.at_rate(1.0 / targets as f64, |p| {
                p.repeat(targets, |p, _| {
                    p.push(if is_call { Op::Return } else { Op::Jump(next) });
                    p.push(Op::Align(TARGET_SPACING as usize));
                });
            });
        });
        self.draw();
        self.push(Op::ShiftRight(T0, RANDOM, 56));
        self.alu(Alu::And, T0, targets - 1);
        self.extend([Op::ShiftLeft(T0, T0, TARGET_SPACING.ilog2()), Op::AddressOf(T1, table)]);
        self.alu(Alu::Add, T0, T1);
        self.extend([if is_call { Op::CallTo(T0) } else { Op::JumpTo(T0) }, Op::Label(next)]);
        let kind = if is_call { Kind::IndirectCallMispredicts } else { Kind::IndirectMispredicts };
        self.declare(kind, 1.0 - 1.0 / targets as f64);
    }

    /// Calls nested `depth` deep, each to a function of its own.
    pub(crate) fn calls(&mut self, depth: u64) {
        let function = self.aside(|p| {
            if depth > 1 {
                p.push(Op::SaveReturnAddress);
                p.calls(depth - 1);
                p.push(Op::RestoreReturnAddress);
            }
            p.push(Op::Return);
        });
        self.push(Op::Call(function));
    }

    /// Sets [`T1`] to zero, by `multiplies` that the processor has to wait for.
    pub(crate) fn slow_zero(&mut self, multiplies: u64) {
        self.push(Op::Alu(Alu::Or, T1, RANDOM, 1.into()));
        self.repeat(multiplies, |p, _| p.alu(Alu::Multiply, T1, T1));
        self.extend([Op::ShiftRight(T1, T1, 32), Op::ShiftRight(T1, T1, 32)]);
        self.declare(Kind::Latency, 3.0 * multiplies as f64);
    }

    /// A call that returns somewhere else, `delay` multiplies later.
    ///
    /// The return stack sends the processor down `wrong_path` every time, and none of it retires.
    pub(crate) fn diverted_return(&mut self, delay: u64, wrong_path: impl FnOnce(&mut Self)) {
        let next = self.label();
        let function = self.aside(|p| {
            p.push(Op::AddressOf(T2, next));
            if delay > 0 {
                p.slow_zero(delay);
                p.alu(Alu::Add, T2, T1);
            }
            p.extend([Op::SetReturnAddress(T2), Op::Return]);
        });
        self.push(Op::Call(function));
        self.at_rate(0.0, |p| {
            wrong_path(p);
            p.extend([Op::StopSpeculation, Op::Trap]);
        });
        self.push(Op::Label(next));
        self.declare(Kind::ReturnMispredicts, 1.0);
    }
}
