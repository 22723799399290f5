//! The AArch64 code for each portable operation. X0 to X8 are this file's own.

use dynasmrt::aarch64::{Aarch64Relocation, encode_logical_immediate_64bit};
use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

use crate::counts::Counts;
use crate::counts::Kind::*;
use crate::program::op::*;

type Code = super::code::Code<Aarch64Relocation>;

pub(super) const TRAP_BYTE: u8 = 0;

/// In the order of [`Reg`].
const REGISTERS: [u8; 12] = [9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 20, 21];
/// Holds an immediate or an address that an instruction has no room for.
const SPARE: u8 = 7;
const SYSCALL_NUMBER: u8 = 8;

/// Emits one instruction, and tallies it under the listed kinds.
macro_rules! emit {
    ($code:ident, [$($kind:expr),*]; $($instruction:tt)*) => {{
        dynasm!($code.ops; .arch aarch64; $($instruction)*);
        $code.count(&[$($kind),*]);
    }};
}

pub(super) fn number(reg: Reg) -> u8 {
    REGISTERS[reg.0]
}

/// V16 to V31, which a function need not preserve.
fn vector(reg: u8) -> u8 {
    16 + reg
}

pub(super) fn lower(c: &mut Code, op: &Op) {
    let (zero, addend) = (vector(ZERO_VECTOR), vector(DIVISOR_VECTOR));
    match *op {
        Op::Enter => enter(c),
        Op::Leave => leave(c),
        Op::Nop => emit!(c, [Nops]; nop),
        Op::Alu(alu, to, from, operand) => arithmetic(c, alu, number(to), number(from), operand),
        Op::ShiftLeft(to, from, bits) => {
            emit!(c, [IntAlu]; lsl X(number(to)), X(number(from)), bits);
        }
        Op::ShiftRight(to, from, bits) => {
            emit!(c, [IntAlu]; lsr X(number(to)), X(number(from)), bits);
        }
        Op::Move(to, operand) => set(c, number(to), operand),
        Op::Compare(a, b) => {
            let b = in_register(c, b);
            emit!(c, [IntAlu]; cmp X(number(a)), X(b));
        }
        Op::Wrap(reg, limit) => {
            lower(c, &Op::Compare(reg, limit));
            emit!(c, [IntAlu]; csel X(number(reg)), X(number(reg)), xzr, lo);
        }
        Op::CountDown => emit!(c, [IntAlu]; subs x21, x21, 1),
        Op::Float(operation, precision, width, reg) => float(c, operation, precision, width, reg),
        Op::Vector(operation, reg) => {
            let v = vector(reg);
            match operation {
                Vector::Add => emit!(c, [SimdIntOps]; add V(v).S4, V(v).S4, V(addend).S4),
                Vector::Aes => emit!(c, [CryptoOps]; aese V(v).B16, V(zero).B16),
                Vector::FromInteger => emit!(c, [GprToSimd]; fmov D(v), x21),
                Vector::ToInteger => emit!(c, [SimdToGpr]; fmov x0, D(v)),
            }
        }
        Op::Memory(access, base, offset) => memory(c, access, number(base), offset),
        Op::Chase(reg) => emit!(c, [IntLoads]; ldr W(number(reg)), [x19, X(number(reg))]),
        Op::Barrier => emit!(c, [Barriers]; dmb ish),
        Op::Serialize => emit!(c, [Isb]; isb),
        Op::StopSpeculation => {
            // Loads may run past an ISB alone.
            emit!(c, [Barriers]; dsb sy);
            emit!(c, [Isb]; isb);
        }
        Op::Trap => emit!(c, []; .u32 0),
        Op::SaveReturnAddress => emit!(c, [IntStores]; str x30, [sp, -16]!),
        Op::RestoreReturnAddress => {
            emit!(c, [IntLoads]; ldr x30, [sp], 16);
            c.add(StoreForwards, Counts::UNKNOWN);
        }
        Op::SetReturnAddress(reg) => set(c, 30, reg.into()),
        Op::DropReturnAddress => {}
        Op::Syscall(Syscall(_, call), ref arguments) => {
            (0..).zip(arguments).for_each(|(to, &argument)| set(c, to, argument));
            set(c, SYSCALL_NUMBER, call.into());
            emit!(c, [Syscalls]; svc 0);
        }
        Op::SyscallResult(to) => emit!(c, [IntAlu]; mov X(number(to)), x0),
        Op::Branch(condition, target, taken) => {
            let to = c.labels[target.0];
            match condition {
                Condition::Equal => emit!(c, [Branches, BCond]; b.eq =>to),
                Condition::NotEqual => emit!(c, [Branches, BCond]; b.ne =>to),
                Condition::AboveOrEqual => emit!(c, [Branches, BCond]; b.hs =>to),
                Condition::NonZero(r) => emit!(c, [Branches, CbzTbz]; cbnz X(number(r)), =>to),
                Condition::LowBitSet(r) => emit!(c, [Branches, CbzTbz]; tbnz X(number(r)), 0, =>to),
            }
            c.count_direction(taken);
        }
        Op::Jump(target) => emit!(c, [Branches, Taken]; b =>c.labels[target.0]),
        Op::JumpOut => emit!(c, [Branches, Taken]; .u32 0x1400_0000),
        Op::AddressOf(to, target) => emit!(c, [IntAlu]; adr X(number(to)), =>c.labels[target.0]),
        Op::JumpTo(reg) => emit!(c, [Branches, Taken, Indirect]; br X(number(reg))),
        Op::Call(target) => emit!(c, [Branches, Taken, Calls]; bl =>c.labels[target.0]),
        Op::CallTo(reg) => {
            emit!(c, [Branches, Taken, Calls, Indirect, IndirectCalls]; blr X(number(reg)));
        }
        Op::Return => emit!(c, [Branches, Taken, Returns]; ret),
        Op::Label(_) | Op::Align(_) | Op::Declare(..) => unreachable!("{op:?} emits nothing"),
    }
}

fn enter(c: &mut Code) {
    dynasm!(c.ops; .arch aarch64
        ; stp x0, x30, [sp, -48]!
        ; stp x19, x20, [sp, 16]
        ; str x21, [sp, 32]
        ; mov x21, x1
    );
    for (slot, &reg) in (0..).zip(&REGISTERS[..SAVED_REGISTERS]) {
        emit!(c, []; ldr X(reg), [x0, 8 * slot]);
    }
    if c.vectors.is_some() {
        for v in (0..DIVISOR_VECTOR).map(vector) {
            emit!(c, []; eor V(v).B16, V(v).B16, V(v).B16);
        }
        set(c, SPARE, (DIVISOR_BITS as i32).into());
        emit!(c, []; dup V(vector(DIVISOR_VECTOR)).S4, W(SPARE));
    }
}

fn leave(c: &mut Code) {
    emit!(c, []; ldr x0, [sp]);
    for (slot, &reg) in (0..).zip(&REGISTERS[..SAVED_REGISTERS]) {
        emit!(c, []; str X(reg), [x0, 8 * slot]);
    }
    dynasm!(c.ops; .arch aarch64
        ; ldr x21, [sp, 32]
        ; ldp x19, x20, [sp, 16]
        ; ldp x0, x30, [sp], 48
        ; ret
    );
}

fn set(c: &mut Code, to: u8, operand: Operand) {
    match operand {
        Operand::Reg(from) => emit!(c, [IntAlu]; mov X(to), X(number(from))),
        Operand::Imm(value) => {
            let (low, high) = (value as u32 & 0xffff, value as u32 >> 16);
            if value < 0 {
                emit!(c, [IntAlu]; movn X(to), low ^ 0xffff);
            } else {
                emit!(c, [IntAlu]; movz X(to), low);
            }
            if high != if value < 0 { 0xffff } else { 0 } {
                emit!(c, [IntAlu]; movk X(to), high, lsl 16);
            }
        }
    }
}

fn in_register(c: &mut Code, operand: Operand) -> u8 {
    match operand {
        Operand::Reg(reg) => number(reg),
        Operand::Imm(_) => {
            set(c, SPARE, operand);
            SPARE
        }
    }
}

fn arithmetic(c: &mut Code, alu: Alu, to: u8, from: u8, operand: Operand) {
    use Operand::Imm;
    match (alu, operand) {
        (Alu::Add, Imm(value @ 0..4096)) => {
            emit!(c, [IntAlu]; add XSP(to), XSP(from), value as u32);
        }
        (Alu::Sub, Imm(value @ 0..4096)) => {
            emit!(c, [IntAlu]; sub XSP(to), XSP(from), value as u32);
        }
        (Alu::And, Imm(mask)) if encode_logical_immediate_64bit(mask as u64).is_some() => {
            emit!(c, [IntAlu]; and XSP(to), X(from), mask as u64);
        }
        _ => {
            let other = in_register(c, operand);
            match alu {
                Alu::Add => emit!(c, [IntAlu]; add X(to), X(from), X(other)),
                Alu::Sub => emit!(c, [IntAlu]; sub X(to), X(from), X(other)),
                Alu::And => emit!(c, [IntAlu]; and X(to), X(from), X(other)),
                Alu::Or => emit!(c, [IntAlu]; orr X(to), X(from), X(other)),
                Alu::Xor => emit!(c, [IntAlu]; eor X(to), X(from), X(other)),
                Alu::Multiply => emit!(c, [IntMultiplies]; mul X(to), X(from), X(other)),
                Alu::Divide => emit!(c, [IntDivides]; udiv X(to), X(from), X(other)),
            }
        }
    }
}

/// Single and double precision differ in one bit, so the forms are encoded directly.
fn float(c: &mut Code, operation: Float, precision: Precision, width: Width, reg: u8) {
    let reg = u32::from(vector(reg));
    let source = vector(if operation == Float::Divide { DIVISOR_VECTOR } else { ZERO_VECTOR });
    let (scalar, packed) = match operation {
        Float::Add => (0x1e20_2800, 0x4e20_d400),
        Float::Multiply => (0x1e20_0800, 0x6e20_dc00),
        Float::Divide => (0x1e20_1800, 0x6e20_fc00),
        Float::Fma => (0x1f00_0000 | reg << 10, 0x4e20_cc00),
    };
    let form = if width == Width::Scalar { scalar } else { packed };
    let is_double = u32::from(precision == Precision::Double);
    c.ops.push_u32(form | is_double << 22 | u32::from(source) << 16 | reg << 5 | reg);
    c.count(&[]);
    c.count_flops(operation, precision, width);
}

fn memory(c: &mut Code, access: Access, mut base: u8, offset: i32) {
    use Access::*;
    let fits = match access {
        Load | Store | Prefetch => offset % 8 == 0,
        LoadVector(_) | StoreVector(_) => offset % 16 == 0,
        StoreByte => offset < 4096,
        _ => offset == 0,
    };
    let mut at = offset as u32;
    if !fits || at >= 1 << 15 {
        arithmetic(c, Alu::Add, SPARE, base, offset.into());
        (base, at) = (SPARE, 0);
    }
    let (loaded, zero) = (vector(LOADED_VECTOR), vector(ZERO_VECTOR));
    match access {
        Load => emit!(c, [IntLoads]; ldr X(number(T2)), [XSP(base), at]),
        Store => emit!(c, [IntStores]; str x21, [XSP(base), at]),
        StoreByte => emit!(c, [IntStores]; strb w21, [XSP(base), at]),
        LoadVector(Width::Scalar) => emit!(c, [SimdLoads]; ldr D(loaded), [XSP(base), at]),
        LoadVector(_) => emit!(c, [SimdLoads]; ldr Q(loaded), [XSP(base), at]),
        StoreVector(Width::Scalar) => emit!(c, [SimdStores]; str D(zero), [XSP(base), at]),
        StoreVector(_) => emit!(c, [SimdStores]; str Q(zero), [XSP(base), at]),
        LoadPair => emit!(c, [IntLoads, LoadPairs]; ldp x0, x1, [XSP(base)]),
        StorePair => emit!(c, [IntStores, StorePairs]; stp x21, x21, [XSP(base)]),
        LoadNonTemporal => emit!(c, [IntLoads, LoadPairs, NtLoads]; ldnp x0, x1, [XSP(base)]),
        StoreNonTemporal => emit!(c, [IntStores, StorePairs, NtStores]; stnp x21, x21, [XSP(base)]),
        // PRFM PLDL1KEEP, with a scaled offset.
        Prefetch => {
            emit!(c, [Prefetches]; .u32 0xf980_0000 | (at / 8) << 10 | u32::from(base) << 5)
        }
        // DC CIVAC, which Linux allows in user code. A core may count it as a store.
        Flush => {
            emit!(c, [CacheFlushes]; .u32 0xd50b_7e20 | u32::from(base));
            c.add(IntStores, Counts::UNKNOWN);
        }
        AtomicAdd => emit!(c, [Atomics]; ldadd x21, x0, [XSP(base)]),
        CompareAndSwap { succeeds } => {
            set(c, 0, i32::from(!succeeds).into());
            let outcome = if succeeds { CasSuccesses } else { CasFailures };
            emit!(c, [outcome]; cas x0, xzr, [XSP(base)]);
        }
        LoadExclusive => emit!(c, [LoadExclusives]; ldxr x0, [XSP(base)]),
        StoreExclusive { succeeds } => {
            let outcome = if succeeds { ExclusiveSuccesses } else { ExclusiveFailures };
            emit!(c, [outcome]; stxr w1, x21, [XSP(base)]);
        }
    }
}
