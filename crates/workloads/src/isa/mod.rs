//! Turns a [`Program`] into machine code, and tallies each instruction as it is emitted.
//!
//! Code and counts come from the same pass, so they cannot drift apart.

// `dynasm!` calls `into` on every register number.
#![allow(clippy::useless_conversion)]

mod aarch64;
mod x86_64;

use dynasmrt::relocations::Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use crate::Arch;
use crate::counts::{Counts, Kind};
use crate::program::Program;
use crate::program::op::{Float, Label, Op, Precision, Width};

/// Position-independent machine code, and what one iteration of it does.
pub(crate) struct Assembled {
    pub bytes: Vec<u8>,
    pub counts: Counts,
    /// The offset of its [`Op::JumpOut`], if it has one.
    pub jump_out: Option<usize>,
}

pub(crate) fn assemble(arch: Arch, program: &Program) -> Assembled {
    match arch {
        Arch::X86_64 => Code::assemble(program, x86_64::TRAP_BYTE, x86_64::lower),
        Arch::Aarch64 => Code::assemble(program, aarch64::TRAP_BYTE, aarch64::lower),
    }
}

/// Aims the [`Op::JumpOut`] at the start of `code` at a target `distance` bytes from that start.
#[inline]
pub(crate) fn aim_jump(arch: Arch, code: &mut [u8], distance: i64) {
    match arch {
        Arch::X86_64 => code[1..5].copy_from_slice(&(distance as i32 - 5).to_le_bytes()),
        Arch::Aarch64 => {
            let branch = 0x1400_0000 | ((distance / 4) as u32 & 0x03ff_ffff);
            code[..4].copy_from_slice(&branch.to_le_bytes());
        }
    }
}

/// How far a direct jump can go.
pub(crate) fn jump_range(arch: Arch) -> u64 {
    match arch {
        Arch::X86_64 => 1 << 31,
        Arch::Aarch64 => 1 << 27,
    }
}

struct Code<R: Relocation> {
    ops: VecAssembler<R>,
    labels: Vec<DynamicLabel>,
    counts: Counts,
    rate: f64,
    /// Whether any vector register is used, and the widest use.
    vectors: Option<Width>,
}

impl<R: Relocation> Code<R> {
    fn assemble(program: &Program, trap_byte: u8, lower: fn(&mut Self, &Op)) -> Assembled {
        let mut ops = VecAssembler::new(0);
        let labels = (0..program.labels()).map(|_| ops.new_dynamic_label()).collect();
        let vectors = program.steps().filter_map(|step| step.op.vector_width()).max();
        let mut code = Self { ops, labels, counts: Counts::default(), rate: 0.0, vectors };
        let mut jump_out = None;
        for step in program.steps() {
            code.rate = step.rate;
            match step.op {
                Op::Label(label) => code.ops.dynamic_label(code.labels[label.0]),
                Op::Align(bytes) => code.ops.align(bytes, trap_byte),
                Op::Declare(kind, count) => code.add(kind, count),
                ref op => {
                    if matches!(op, Op::JumpOut) {
                        jump_out = Some(code.ops.offset().0);
                    }
                    lower(&mut code, op);
                }
            }
        }
        let bytes = code.ops.finalize().expect("a program places every label that it uses");
        Assembled { bytes, counts: code.counts, jump_out }
    }

    fn label(&self, label: Label) -> DynamicLabel {
        self.labels[label.0]
    }

    fn add(&mut self, kind: Kind, count: f64) {
        if self.rate > 0.0 {
            self.counts.add(kind, count * self.rate);
        }
    }

    /// Tallies one machine instruction.
    fn count(&mut self, kinds: &[Kind]) {
        self.add(Kind::Instructions, 1.0);
        kinds.iter().for_each(|&kind| self.add(kind, 1.0));
    }

    /// Tallies the arithmetic of one floating-point instruction.
    fn count_flops(&mut self, float: Float, precision: Precision, width: Width) {
        use Kind::*;
        let (classes, doubles) = match width {
            Width::Scalar => ([FpScalarSingle, FpScalarDouble], 1.0),
            Width::V128 => ([Fp128Single, Fp128Double], 2.0),
            Width::V256 => ([Fp256Single, Fp256Double], 4.0),
            Width::V512 => ([Fp512Single, Fp512Double], 8.0),
        };
        let (class, flops, lanes) = match precision {
            Precision::Single if width == Width::Scalar => (classes[0], FlopsSingle, 1.0),
            Precision::Single => (classes[0], FlopsSingle, 2.0 * doubles),
            Precision::Double => (classes[1], FlopsDouble, doubles),
        };
        let (by_operation, operations) = match float {
            Float::Add => (FlopsAdd, 1.0),
            Float::Multiply => (FlopsMultiply, 1.0),
            Float::Fma => (FlopsFma, 2.0),
            Float::Divide => (FlopsDivide, 1.0),
        };
        self.add(if width == Width::Scalar { FpScalarOps } else { FpVectorOps }, 1.0);
        self.add(class, operations);
        self.add(flops, operations * lanes);
        self.add(by_operation, operations * lanes);
    }
}
