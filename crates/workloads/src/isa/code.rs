//! The assembler that both architectures emit into, which tallies as it goes.

use std::ops::Range;

use dynasmrt::relocations::Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use crate::counts::{Counts, Kind};
use crate::program::Program;
use crate::program::op::{Float, Op, Precision, Width};

/// Position-independent machine code, and what one iteration of it does.
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub counts: Counts,
    /// The offset of its [`Op::JumpOut`], if it has one.
    pub jump_out: Option<usize>,
    /// The bytes of each step.
    pub spans: Vec<Range<usize>>,
}

pub(super) struct Code<R: Relocation> {
    pub ops: VecAssembler<R>,
    pub labels: Vec<DynamicLabel>,
    counts: Counts,
    rate: f64,
    /// Whether any vector register is used, and the widest use.
    pub vectors: Option<Width>,
}

impl<R: Relocation> Code<R> {
    pub(super) fn assemble(
        program: &Program,
        trap_byte: u8,
        lower: fn(&mut Self, &Op),
    ) -> Assembled {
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

    pub(super) fn add(&mut self, kind: Kind, count: f64) {
        if self.rate > 0.0 {
            self.counts.add(kind, count * self.rate);
        }
    }

    /// Tallies one machine instruction.
    pub(super) fn count(&mut self, kinds: &[Kind]) {
        self.add(Kind::Instructions, 1.0);
        kinds.iter().for_each(|&kind| self.add(kind, 1.0));
    }

    /// Tallies which way a conditional branch goes.
    pub(super) fn count_direction(&mut self, taken: f64) {
        self.add(Kind::Taken, taken);
        self.add(Kind::ConditionalTaken, taken);
        self.add(Kind::ConditionalNotTaken, 1.0 - taken);
    }

    /// Tallies the arithmetic of one floating-point instruction.
    pub(super) fn count_flops(&mut self, float: Float, precision: Precision, width: Width) {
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
