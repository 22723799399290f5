//! Operations that only set one integer register, in a form that is quick to interpret.

use pmuscope_workloads::program::op::{Alu, Op, Operand};

/// The integer registers, and a last one that stays zero.
pub(super) type RegisterFile = [u64; 16];
const ZERO: usize = 15;

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Multiply,
    Divide,
    ShiftRight,
}

/// Its second operand is the register `with`, plus `constant`.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    operation: Operation,
    to: u8,
    from: u8,
    with: u8,
    constant: u64,
}

impl Arithmetic {
    pub(super) fn of(op: &Op) -> Option<Self> {
        let split = |operand| match operand {
            Operand::Reg(reg) => (reg.0, 0),
            Operand::Imm(value) => (ZERO, i64::from(value) as u64),
        };
        let (operation, to, from, (with, constant)) = match *op {
            Op::Alu(alu, to, from, operand) => (alu.into(), to, from.0, split(operand)),
            Op::Move(to, operand) => (Operation::Add, to, ZERO, split(operand)),
            Op::ShiftLeft(to, from, bits) => (Operation::Multiply, to, from.0, (ZERO, 1 << bits)),
            Op::ShiftRight(to, from, bits) => {
                (Operation::ShiftRight, to, from.0, (ZERO, bits.into()))
            }
            _ => return None,
        };
        Some(Self { operation, to: to.0 as u8, from: from as u8, with: with as u8, constant })
    }

    #[inline(always)]
    pub(super) fn apply(self, registers: &mut RegisterFile) {
        let index = |register: u8| usize::from(register) & ZERO;
        let (a, b) = (registers[index(self.from)], registers[index(self.with)] | self.constant);
        registers[index(self.to)] = match self.operation {
            Operation::Add => a.wrapping_add(b),
            Operation::Sub => a.wrapping_sub(b),
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Xor => a ^ b,
            Operation::Multiply => a.wrapping_mul(b),
            // Only a wrong path divides by zero.
            Operation::Divide => a.checked_div(b).unwrap_or(0),
            Operation::ShiftRight => a >> b,
        };
    }
}

impl From<Alu> for Operation {
    fn from(alu: Alu) -> Self {
        match alu {
            Alu::Add => Self::Add,
            Alu::Sub => Self::Sub,
            Alu::And => Self::And,
            Alu::Or => Self::Or,
            Alu::Xor => Self::Xor,
            Alu::Multiply => Self::Multiply,
            Alu::Divide => Self::Divide,
        }
    }
}
