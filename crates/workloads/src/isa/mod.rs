//! Turns a [`Program`] into machine code, and tallies each instruction as it is emitted.
//!
//! Code and counts come from the same pass, so they cannot drift apart.

// `dynasm!` calls `into` on every register number.
#![allow(clippy::useless_conversion)]

mod aarch64;
mod x86_64;

use std::ops::Range;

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
    /// The bytes of each step.
    pub spans: Vec<Range<usize>>,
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

/// The distance that [`aim_jump`] wrote.
#[inline]
pub(crate) fn jump_distance(arch: Arch, code: &[u8]) -> i64 {
    let word = |at: usize| i32::from_le_bytes(*code[at..].first_chunk().expect("a whole jump"));
    match arch {
        Arch::X86_64 => i64::from(word(1)) + 5,
        Arch::Aarch64 => i64::from(word(0) << 6 >> 4),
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
        let (mut jump_out, mut spans) = (None, Vec::new());
        for step in program.steps() {
            code.rate = step.rate;
            let start = code.ops.offset().0;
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
            spans.push(start..code.ops.offset().0);
        }
        let bytes = code.ops.finalize().expect("a program places every label that it uses");
        Assembled { bytes, counts: code.counts, jump_out, spans }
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

    /// Tallies which way a conditional branch goes.
    fn count_direction(&mut self, taken: f64) {
        self.add(Kind::Taken, taken);
        self.add(Kind::ConditionalTaken, taken);
        self.add(Kind::ConditionalNotTaken, 1.0 - taken);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arch::{Aarch64, X86_64};
    use crate::program::op::Float::*;
    use crate::program::op::Precision::*;
    use crate::program::op::Width::*;
    use crate::program::op::{Access, HOT};

    #[test]
    fn directly_encoded_instructions_match_the_gnu_assembler() {
        let float = |operation, precision, width| Op::Float(operation, precision, width, 3);
        #[rustfmt::skip]
        let cases = [
            (X86_64, float(Add, Single, Scalar), "f3410f58de", "addss xmm3, xmm14"),
            (X86_64, float(Divide, Double, Scalar), "f2410f5edf", "divsd xmm3, xmm15"),
            (X86_64, float(Multiply, Single, V128), "410f59de", "mulps xmm3, xmm14"),
            (X86_64, float(Add, Double, V128), "66410f58de", "addpd xmm3, xmm14"),
            (X86_64, float(Fma, Single, Scalar), "c4c261b9de", "vfmadd231ss xmm3, xmm3, xmm14"),
            (X86_64, float(Fma, Double, V128), "c4c2e1b8de", "vfmadd231pd xmm3, xmm3, xmm14"),
            (X86_64, float(Multiply, Double, V256), "c4c16559de", "vmulpd ymm3, ymm3, ymm14"),
            (X86_64, float(Fma, Single, V256), "c4c265b8de", "vfmadd231ps ymm3, ymm3, ymm14"),
            (X86_64, float(Add, Single, V512), "62d1644858de", "vaddps zmm3, zmm3, zmm14"),
            (X86_64, float(Multiply, Double, V512), "62d1e54859de", "vmulpd zmm3, zmm3, zmm14"),
            (X86_64, float(Fma, Double, V512), "62d2e548b8de", "vfmadd231pd zmm3, zmm3, zmm14"),
            (Aarch64, float(Add, Single, Scalar), "732a3e1e", "fadd s19, s19, s30"),
            (Aarch64, float(Multiply, Double, Scalar), "730a7e1e", "fmul d19, d19, d30"),
            (Aarch64, float(Divide, Single, Scalar), "731a3f1e", "fdiv s19, s19, s31"),
            (Aarch64, float(Fma, Double, Scalar), "734e5e1f", "fmadd d19, d19, d30, d19"),
            (Aarch64, float(Add, Double, V128), "73d67e4e", "fadd v19.2d, v19.2d, v30.2d"),
            (Aarch64, float(Multiply, Single, V128), "73de3e6e", "fmul v19.4s, v19.4s, v30.4s"),
            (Aarch64, float(Divide, Double, V128), "73fe7f6e", "fdiv v19.2d, v19.2d, v31.2d"),
            (Aarch64, float(Fma, Single, V128), "73ce3e4e", "fmla v19.4s, v19.4s, v30.4s"),
            (Aarch64, Op::Memory(Access::Prefetch, HOT, 1088), "802282f9", "prfm pldl1keep, [x20, 1088]"),
            (Aarch64, Op::Memory(Access::Flush, HOT, 0), "347e0bd5", "dc civac, x20"),
        ];
        for (arch, op, expected, instruction) in cases {
            let bytes = assemble(arch, &Program::fragment(|p| p.push(op))).bytes;
            let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(hex.concat(), expected, "{instruction}");
        }
    }
}
