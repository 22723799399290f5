//! The x86-64 code for each portable operation. RAX, RCX and RDX are this file's own.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

use crate::counts::Counts;
use crate::counts::Kind::*;
use crate::program::op::*;

type Code = super::code::Code<X64Relocation>;

pub(super) const TRAP_BYTE: u8 = 0xcc;

/// R12, RBX, RBP, R8, R9, R11, R10, RSI, RDI, R13, R14 and R15, in the order of [`Reg`].
const REGISTERS: [u8; 12] = [12, 3, 5, 8, 9, 11, 10, 6, 7, 13, 14, 15];
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];
const SYSCALL_ARGUMENTS: [u8; 6] = [7, 6, 2, 10, 8, 9];
const RAX: u8 = 0;
const RCX: u8 = 1;

/// Emits one instruction, and tallies it under the listed kinds.
macro_rules! emit {
    ($code:ident, [$($kind:expr),*]; $($instruction:tt)*) => {{
        dynasm!($code.ops; .arch x64; $($instruction)*);
        $code.count(&[$($kind),*]);
    }};
}

pub(super) fn number(reg: Reg) -> u8 {
    REGISTERS[reg.0]
}

pub(super) fn lower(c: &mut Code, op: &Op) {
    match *op {
        Op::Enter => enter(c),
        Op::Leave => leave(c),
        Op::Nop => emit!(c, [Nops]; nop),
        Op::Alu(alu, to, from, operand) => arithmetic(c, alu, to, from, operand),
        Op::ShiftLeft(to, from, bits) => {
            copy(c, to, from);
            emit!(c, [IntAlu]; shl Rq(number(to)), bits as i8);
        }
        Op::ShiftRight(to, from, bits) => {
            copy(c, to, from);
            emit!(c, [IntAlu]; shr Rq(number(to)), bits as i8);
        }
        Op::Move(to, operand) => set(c, number(to), operand),
        Op::Compare(a, Operand::Reg(b)) => emit!(c, [IntAlu]; cmp Rq(number(a)), Rq(number(b))),
        Op::Compare(a, Operand::Imm(value)) => emit!(c, [IntAlu]; cmp Rq(number(a)), value),
        Op::Wrap(reg, limit) => {
            set(c, RAX, 0.into());
            lower(c, &Op::Compare(reg, limit));
            emit!(c, [IntAlu]; cmovae Rq(number(reg)), rax);
        }
        Op::CountDown => emit!(c, [IntAlu]; sub r15, 1),
        Op::Float(operation, precision, width, reg) => float(c, operation, precision, width, reg),
        Op::Vector(Vector::Add, v) => emit!(c, [SimdIntOps]; paddd Rx(v), Rx(DIVISOR_VECTOR)),
        Op::Vector(Vector::Aes, v) => emit!(c, [CryptoOps]; aesenc Rx(v), Rx(ZERO_VECTOR)),
        Op::Vector(Vector::FromInteger, v) => emit!(c, [GprToSimd]; movq Rx(v), r15),
        Op::Vector(Vector::ToInteger, v) => emit!(c, [SimdToGpr]; movq rax, Rx(v)),
        Op::Memory(access, base, offset) => memory(c, access, number(base), offset),
        Op::Chase(reg) => emit!(c, [IntLoads]; mov Rd(number(reg)), [r13 + Rq(number(reg))]),
        Op::Barrier => emit!(c, [Barriers]; mfence),
        Op::Serialize | Op::StopSpeculation => emit!(c, [SpeculationBarriers]; lfence),
        Op::Trap => emit!(c, []; ud2),
        Op::SaveReturnAddress | Op::RestoreReturnAddress => {}
        Op::SetReturnAddress(reg) => emit!(c, [IntStores]; mov [rsp], Rq(number(reg))),
        Op::DropReturnAddress => emit!(c, [IntAlu]; add rsp, 8),
        Op::Syscall(Syscall(call, _), ref arguments) => {
            for (&argument, to) in arguments.iter().zip(SYSCALL_ARGUMENTS) {
                set(c, to, argument);
            }
            set(c, RAX, call.into());
            emit!(c, [Syscalls]; syscall);
        }
        Op::SyscallResult(to) => emit!(c, [IntAlu]; mov Rq(number(to)), rax),
        Op::Branch(condition, target, taken) => {
            let target = c.labels[target.0];
            match condition {
                Condition::Equal => emit!(c, [Branches, Conditional]; je =>target),
                Condition::NotEqual => emit!(c, [Branches, Conditional]; jne =>target),
                Condition::AboveOrEqual => emit!(c, [Branches, Conditional]; jae =>target),
                _ => unreachable!("no x86-64 workload uses {condition:?}"),
            }
            c.count_direction(taken);
        }
        Op::Jump(target) => emit!(c, [Branches, Taken]; jmp =>c.labels[target.0]),
        Op::JumpOut => emit!(c, [Branches, Taken]; .bytes [0xe9_u8, 0, 0, 0, 0]),
        Op::AddressOf(to, target) => emit!(c, [IntAlu]; lea Rq(number(to)), [=>c.labels[target.0]]),
        Op::JumpTo(reg) => emit!(c, [Branches, Taken, Indirect]; jmp Rq(number(reg))),
        Op::Call(target) => {
            emit!(c, [Branches, Taken, Calls, IntStores]; call =>c.labels[target.0])
        }
        Op::CallTo(reg) => {
            let reg = number(reg);
            emit!(c, [Branches, Taken, Calls, Indirect, IndirectCalls, IntStores]; call Rq(reg));
        }
        Op::Return => {
            emit!(c, [Branches, Taken, Returns, IntLoads]; ret);
            c.add(StoreForwards, Counts::UNKNOWN);
        }
        Op::Label(_) | Op::Align(_) | Op::Declare(..) => unreachable!("{op:?} emits nothing"),
    }
}

fn enter(c: &mut Code) {
    CALLEE_SAVED.into_iter().for_each(|reg| emit!(c, []; push Rq(reg)));
    dynasm!(c.ops; .arch x64; push rdi; mov rax, rdi; mov r15, rsi);
    for (slot, &reg) in (0..).zip(&REGISTERS[..SAVED_REGISTERS]) {
        emit!(c, []; mov Rq(reg), [rax + 8 * slot]);
    }
    if c.vectors.is_some() {
        // The SSE forms would leave the upper halves as the caller had them.
        if c.vectors > Some(Width::V128) {
            emit!(c, []; vzeroupper);
        }
        (0..DIVISOR_VECTOR).for_each(|v| emit!(c, []; xorps Rx(v), Rx(v)));
        dynasm!(c.ops; .arch x64
            ; mov rax, QWORD DIVISOR_BITS
            ; movq Rx(DIVISOR_VECTOR), rax
            ; punpcklqdq Rx(DIVISOR_VECTOR), Rx(DIVISOR_VECTOR)
        );
    }
}

fn leave(c: &mut Code) {
    if c.vectors > Some(Width::V128) {
        emit!(c, []; vzeroupper);
    }
    emit!(c, []; pop rax);
    for (slot, &reg) in (0..).zip(&REGISTERS[..SAVED_REGISTERS]) {
        emit!(c, []; mov [rax + 8 * slot], Rq(reg));
    }
    CALLEE_SAVED.into_iter().rev().for_each(|reg| emit!(c, []; pop Rq(reg)));
    emit!(c, []; ret);
}

fn set(c: &mut Code, to: u8, operand: Operand) {
    match operand {
        Operand::Reg(from) => emit!(c, [IntAlu]; mov Rq(to), Rq(number(from))),
        Operand::Imm(value) => emit!(c, [IntAlu]; mov Rq(to), value),
    }
}

fn copy(c: &mut Code, to: Reg, from: Reg) {
    if to != from {
        set(c, number(to), from.into());
    }
}

fn arithmetic(c: &mut Code, alu: Alu, to: Reg, from: Reg, operand: Operand) {
    use Operand::{Imm, Reg};
    copy(c, to, from);
    let to = number(to);
    match (alu, operand) {
        (Alu::Add, Reg(b)) => emit!(c, [IntAlu]; add Rq(to), Rq(number(b))),
        (Alu::Add, Imm(value)) => emit!(c, [IntAlu]; add Rq(to), value),
        (Alu::Sub, Reg(b)) => emit!(c, [IntAlu]; sub Rq(to), Rq(number(b))),
        (Alu::Sub, Imm(value)) => emit!(c, [IntAlu]; sub Rq(to), value),
        (Alu::And, Reg(b)) => emit!(c, [IntAlu]; and Rq(to), Rq(number(b))),
        (Alu::And, Imm(value)) => emit!(c, [IntAlu]; and Rq(to), value),
        (Alu::Or, Reg(b)) => emit!(c, [IntAlu]; or Rq(to), Rq(number(b))),
        (Alu::Or, Imm(value)) => emit!(c, [IntAlu]; or Rq(to), value),
        (Alu::Xor, Reg(b)) => emit!(c, [IntAlu]; xor Rq(to), Rq(number(b))),
        (Alu::Xor, Imm(value)) => emit!(c, [IntAlu]; xor Rq(to), value),
        (Alu::Multiply, Reg(b)) => emit!(c, [IntMultiplies]; imul Rq(to), Rq(number(b))),
        (Alu::Multiply, Imm(value)) => emit!(c, [IntMultiplies]; imul Rq(to), Rq(to), value),
        (Alu::Divide, _) => {
            set(c, RCX, operand);
            emit!(c, [IntAlu]; mov rax, Rq(to));
            emit!(c, [IntAlu]; xor edx, edx);
            emit!(c, [IntDivides]; div rcx);
            emit!(c, [IntAlu]; mov Rq(to), rax);
        }
    }
}

/// The sixteen forms of each operation differ only in their prefix, so they are encoded directly.
fn float(c: &mut Code, operation: Float, precision: Precision, width: Width, reg: u8) {
    let is_double = u8::from(precision == Precision::Double);
    let is_scalar = u8::from(width == Width::Scalar);
    let source = if operation == Float::Divide { DIVISOR_VECTOR } else { ZERO_VECTOR };
    let opcode = match operation {
        Float::Add => 0x58,
        Float::Multiply => 0x59,
        Float::Divide => 0x5e,
        Float::Fma => 0xb8 | is_scalar,
    };
    // The opcode map, the implied prefix (none, 66, F3 or F2), and the W bit.
    let (map, prefix, wide) = match operation {
        Float::Fma => (2, 1, is_double),
        _ => (1, 2 * is_scalar + is_double, is_double & u8::from(width == Width::V512)),
    };
    let selector = wide << 7 | (!reg & 15) << 3 | prefix;
    match width {
        Width::V512 => c.ops.extend([0x62, 0xd0 | map, selector | 4, 0x48]),
        Width::V256 => c.ops.extend([0xc4, 0xc0 | map, selector | 4]),
        _ if operation == Float::Fma => c.ops.extend([0xc4, 0xc0 | map, selector]),
        _ => {
            c.ops.extend([None, Some(0x66_u8), Some(0xf3), Some(0xf2)][usize::from(prefix)]);
            c.ops.extend([0x41_u8, 0x0f]);
        }
    }
    c.ops.extend([opcode, 0xc0 | reg << 3 | (source & 7)]);
    c.count(&[]);
    c.count_flops(operation, precision, width);
}

fn memory(c: &mut Code, access: Access, base: u8, at: i32) {
    let (loaded, zero) = (LOADED_VECTOR, ZERO_VECTOR);
    match access {
        Access::Load => emit!(c, [IntLoads]; mov Rq(number(T2)), [Rq(base) + at]),
        Access::Store => emit!(c, [IntStores]; mov [Rq(base) + at], r15),
        Access::StoreByte => emit!(c, [IntStores]; mov [Rq(base) + at], r15b),
        Access::LoadVector(width) => match width {
            Width::Scalar => emit!(c, [SimdLoads]; movsd Rx(loaded), QWORD [Rq(base) + at]),
            Width::V128 => emit!(c, [SimdLoads]; movups Rx(loaded), [Rq(base) + at]),
            _ => emit!(c, [SimdLoads]; vmovups Ry(loaded), [Rq(base) + at]),
        },
        Access::StoreVector(width) => match width {
            Width::Scalar => emit!(c, [SimdStores]; movsd QWORD [Rq(base) + at], Rx(zero)),
            Width::V128 => emit!(c, [SimdStores]; movups [Rq(base) + at], Rx(zero)),
            _ => emit!(c, [SimdStores]; vmovups [Rq(base) + at], Ry(zero)),
        },
        Access::LoadNonTemporal => {
            emit!(c, [SimdLoads, NtLoads]; vmovntdqa Rx(loaded), [Rq(base) + at]);
        }
        Access::StoreNonTemporal => emit!(c, [IntStores, NtStores]; movnti [Rq(base) + at], r15),
        Access::Prefetch => emit!(c, [Prefetches]; prefetcht0 [Rq(base) + at]),
        Access::Flush => {
            emit!(c, [CacheFlushes]; clflush BYTE [Rq(base) + at]);
            // It is checked as a load and ordered as a store, and a core may count it as either.
            c.add(IntLoads, Counts::UNKNOWN);
            c.add(IntStores, Counts::UNKNOWN);
        }
        Access::AtomicAdd => emit!(c, [Atomics]; lock add [Rq(base) + at], r15),
        Access::CompareAndSwap { succeeds } => {
            set(c, RAX, i32::from(!succeeds).into());
            let outcome = if succeeds { CasSuccesses } else { CasFailures };
            emit!(c, [outcome]; lock cmpxchg [Rq(base) + at], rax);
        }
        _ => unreachable!("no x86-64 workload uses {access:?}"),
    }
}
