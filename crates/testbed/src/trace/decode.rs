//! Pairs each operation of a program with the machine instructions that it becomes.

use pmuscope_workloads::counts::{Counts, Kind};
use pmuscope_workloads::program::Program;
use pmuscope_workloads::program::op::{
    self, Alu, COUNT, Condition, Float, Op, Operand, Reg, Width,
};
use pmuscope_workloads::{Arch, isa};

use super::arithmetic::Arithmetic;
use super::instruction::{Access, Effect, Instruction, Unit};

/// These follow the integer registers in an instruction's masks.
const FLAGS: u32 = 1 << 14;
const RETURN_ADDRESS: u32 = 1 << 15;
const FIRST_VECTOR: u32 = 1 << 16;

/// A program, ready to be interpreted.
pub(super) struct Listing {
    pub lines: Vec<Line>,
    /// The line that each label stands before.
    pub labels: Vec<usize>,
    /// The line that starts at each byte, if one does.
    starts: Vec<Option<usize>>,
    pub bytes: Vec<u8>,
    pub jump_out: Option<usize>,
}

pub(super) struct Line {
    pub op: Op,
    /// Most lines are this, and need none of the interpreter's other cases.
    pub arithmetic: Option<Arithmetic>,
    /// Its address counts from the start of the program, and so does that of an access from its base.
    pub instruction: Instruction,
    /// What a call, a return or a function's first or last instruction does to the stack.
    pub stack: Option<Access>,
}

impl Listing {
    pub(super) fn new(arch: Arch, program: &Program) -> Self {
        let assembled = isa::assemble(arch, program);
        let (mut lines, mut labels) = (Vec::new(), vec![0; program.labels()]);
        for (step, span) in program.steps().zip(&assembled.spans) {
            match step.op {
                Op::Label(label) => labels[label.0] = lines.len(),
                Op::Align(_) | Op::Declare(..) => {}
                ref op => lines.push(Line::new(arch, op, span.start as u64, span.len() as u32)),
            }
        }
        let mut starts = vec![None; assembled.bytes.len()];
        for (index, line) in lines.iter().enumerate() {
            starts[line.instruction.address as usize].get_or_insert(index);
        }
        Self { lines, labels, starts, bytes: assembled.bytes, jump_out: assembled.jump_out }
    }

    /// The line that starts at this offset.
    #[inline]
    pub(super) fn line_at(&self, offset: u64) -> Option<usize> {
        *self.starts.get(offset as usize)?
    }
}

impl Line {
    fn new(arch: Arch, op: &Op, address: u64, bytes: u32) -> Self {
        let counts = counts_of(arch, op);
        let (unit, reads, writes) = dataflow(op);
        let effect = match *op {
            Op::Memory(access, _, offset) => {
                let (access, bytes) = kind_and_bytes(access);
                Effect::Memory(access, offset as u64, bytes)
            }
            _ => Effect::None,
        };
        let stack = match op {
            Op::Memory(..) | Op::Chase(_) => None,
            Op::Enter => Some(Access::Store),
            Op::Leave => Some(Access::Load),
            _ if counts[Kind::Stores] > 0.0 => Some(Access::Store),
            _ => (counts[Kind::Loads] > 0.0).then_some(Access::Load),
        };
        let count = counts[Kind::Instructions] as u32;
        let instruction = Instruction { address, bytes, count, unit, reads, writes, effect };
        Self { op: op.clone(), arithmetic: Arithmetic::of(op), instruction, stack }
    }
}

/// The machine instructions of one operation.
fn counts_of(arch: Arch, op: &Op) -> Counts {
    let alone = Program::fragment(|p| {
        let (here, mut op) = (p.label(), op.clone());
        if let Op::Branch(_, to, _) | Op::Jump(to) | Op::AddressOf(_, to) | Op::Call(to) = &mut op {
            *to = here;
        }
        p.extend([Op::Label(here), op]);
    });
    isa::assemble(arch, &alone).counts
}

fn kind_and_bytes(access: op::Access) -> (Access, u32) {
    use op::Access::*;
    let vector = |width: Width| 8 << width as u32;
    match access {
        Load | LoadExclusive => (Access::Load, 8),
        Store | StoreExclusive { .. } => (Access::Store, 8),
        StoreByte => (Access::Store, 1),
        LoadVector(width) => (Access::Load, vector(width)),
        StoreVector(width) => (Access::Store, vector(width)),
        LoadPair | LoadNonTemporal => (Access::Load, 16),
        StorePair => (Access::Store, 16),
        StoreNonTemporal => (Access::NonTemporalStore, 8),
        Prefetch => (Access::Prefetch, 1),
        Flush => (Access::Flush, 1),
        AtomicAdd | CompareAndSwap { .. } => (Access::Atomic, 8),
    }
}

/// What executes an operation, and the registers that it reads and writes.
fn dataflow(op: &Op) -> (Unit, u32, u32) {
    let bit = |reg: Reg| 1 << reg.0;
    let maybe = |operand| if let Operand::Reg(reg) = operand { bit(reg) } else { 0 };
    match *op {
        Op::Alu(alu, to, from, operand) => {
            let unit = match alu {
                Alu::Multiply => Unit::Multiply,
                Alu::Divide => Unit::Divide,
                _ => Unit::Integer,
            };
            (unit, bit(from) | maybe(operand), bit(to))
        }
        Op::ShiftLeft(to, from, _) | Op::ShiftRight(to, from, _) => {
            (Unit::Integer, bit(from), bit(to))
        }
        Op::Move(to, operand) => (Unit::Integer, maybe(operand), bit(to)),
        Op::Compare(reg, operand) => (Unit::Integer, bit(reg) | maybe(operand), FLAGS),
        Op::Wrap(reg, limit) => (Unit::Integer, bit(reg) | maybe(limit), bit(reg)),
        Op::CountDown => (Unit::Integer, bit(COUNT), bit(COUNT) | FLAGS),
        Op::AddressOf(to, _) | Op::SyscallResult(to) => (Unit::Integer, 0, bit(to)),
        Op::SetReturnAddress(reg) => (Unit::Integer, bit(reg), RETURN_ADDRESS),
        Op::Float(Float::Divide, .., v) => (Unit::Divide, FIRST_VECTOR << v, FIRST_VECTOR << v),
        Op::Float(.., v) | Op::Vector(_, v) => (Unit::Vector, FIRST_VECTOR << v, FIRST_VECTOR << v),
        Op::Memory(access, base, _) => match kind_and_bytes(access).0 {
            Access::Load => (Unit::Load, bit(base), bit(op::T2)),
            Access::Atomic | Access::Prefetch => (Unit::Load, bit(base), 0),
            _ => (Unit::Store, bit(base), 0),
        },
        Op::Chase(reg) => (Unit::Load, bit(reg), bit(reg)),
        Op::Barrier | Op::Serialize | Op::StopSpeculation | Op::Syscall(..) => (Unit::Fence, 0, 0),
        Op::Branch(Condition::NonZero(reg) | Condition::LowBitSet(reg), ..)
        | Op::JumpTo(reg)
        | Op::CallTo(reg) => (Unit::Branch, bit(reg), 0),
        Op::Branch(..) => (Unit::Branch, FLAGS, 0),
        Op::Jump(_) | Op::JumpOut | Op::Call(_) => (Unit::Branch, 0, 0),
        Op::Return => (Unit::Branch, RETURN_ADDRESS, 0),
        Op::Enter | Op::Leave | Op::DropReturnAddress => (Unit::Integer, 0, 0),
        Op::Nop | Op::Trap | Op::SaveReturnAddress | Op::RestoreReturnAddress => (Unit::Nop, 0, 0),
        Op::Label(_) | Op::Align(_) | Op::Declare(..) => unreachable!("{op:?} emits nothing"),
    }
}
