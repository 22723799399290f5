//! The portable instructions in which every workload is written.

use crate::counts::Kind;

/// An integer register. All but [`COUNT`] keep their values from one window to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub usize);

/// The state of the walk over a footprint.
pub(crate) const WALK: Reg = Reg(0);
/// The state of the random-number generator.
pub(crate) const RANDOM: Reg = Reg(1);
/// How many random branch outcomes were drawn, negated.
pub(crate) const DRAWS: Reg = Reg(2);
/// How many of the remaining outcomes of this period are "not taken".
pub(crate) const LEFT: Reg = Reg(3);
pub(crate) const V0: Reg = Reg(4);
pub(crate) const V1: Reg = Reg(5);
pub(crate) const T0: Reg = Reg(6);
pub(crate) const T1: Reg = Reg(7);
pub const T2: Reg = Reg(8);
/// The start of the footprint.
pub const DATA: Reg = Reg(9);
/// The start of the few lines that always hit.
pub(crate) const HOT: Reg = Reg(10);
/// The iterations that are left.
pub const COUNT: Reg = Reg(11);
pub const SAVED_REGISTERS: usize = 11;

/// Vector registers 0 to 7 do floating-point arithmetic, always on zeros, so none is ever denormal.
pub(crate) const FLOAT_VECTORS: u8 = 8;
/// The first of four vector registers for integer operations.
pub(crate) const INT_VECTORS: u8 = 8;
pub(crate) const LOADED_VECTOR: u8 = 12;
pub(crate) const ZERO_VECTOR: u8 = 14;
pub(crate) const DIVISOR_VECTOR: u8 = 15;
/// A normal number, whether read as one double or as two singles.
pub(crate) const DIVISOR_BITS: i64 = 0x3fa1_2345_3fa1_2345;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Reg(Reg),
    Imm(i32),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Self {
        Self::Imm(value)
    }
}

impl From<u64> for Operand {
    fn from(value: u64) -> Self {
        Self::Imm(value.try_into().expect("footprints are capped below 2 GiB"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Scalar,
    V128,
    V256,
    V512,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Add,
    Multiply,
    Fma,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    Add,
    Aes,
    FromInteger,
    ToInteger,
}

/// One access to memory. Integer loads go to [`T2`], and stores write [`COUNT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    StoreByte,
    LoadVector(Width),
    StoreVector(Width),
    LoadNonTemporal,
    StoreNonTemporal,
    Prefetch,
    /// Writes the line back if it is dirty, and drops it from every cache.
    Flush,
    AtomicAdd,
    /// On memory that holds zero, and is left so.
    CompareAndSwap {
        succeeds: bool,
    },
    /// This and the rest are for AArch64 only.
    LoadPair,
    StorePair,
    LoadExclusive,
    StoreExclusive {
        succeeds: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Label(pub usize);

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Equal,
    NotEqual,
    AboveOrEqual,
    /// These two need no flags, and are for AArch64 only.
    NonZero(Reg),
    LowBitSet(Reg),
}

/// A system call's numbers on x86-64 and on AArch64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syscall(pub i32, pub i32);

#[derive(Clone, Debug)]
pub enum Op {
    /// Starts `extern "C" fn(saved: *mut [u64; SAVED_REGISTERS], iterations: u64)`.
    Enter,
    Leave,
    Label(Label),
    /// Pads with traps, which must not be reached.
    Align(usize),
    /// Declares what only the description knows, such as that an access is split. Emits nothing.
    Declare(Kind, f64),
    Nop,
    /// Destination and two sources. The destination must not be only the second source.
    Alu(Alu, Reg, Reg, Operand),
    ShiftLeft(Reg, Reg, u32),
    ShiftRight(Reg, Reg, u32),
    Move(Reg, Operand),
    Compare(Reg, Operand),
    /// Sets the register to zero if it has reached the limit, without a branch.
    Wrap(Reg, Operand),
    /// Subtracts 1 from [`COUNT`], and sets the flags.
    CountDown,
    Float(Float, Precision, Width, u8),
    Vector(Vector, u8),
    Memory(Access, Reg, i32),
    /// Replaces the register by the 32-bit offset that is stored at that offset from [`DATA`].
    Chase(Reg),
    Barrier,
    /// Waits for every earlier instruction.
    Serialize,
    /// Lets no later instruction start on a guess.
    StopSpeculation,
    Trap,
    /// The last field is the share of executions that are taken.
    Branch(Condition, Label, f64),
    Jump(Label),
    /// A jump whose target is filled in for each copy of the code.
    JumpOut,
    AddressOf(Reg, Label),
    JumpTo(Reg),
    Call(Label),
    CallTo(Reg),
    Return,
    /// These two go around the calls that a function makes.
    SaveReturnAddress,
    RestoreReturnAddress,
    SetReturnAddress(Reg),
    DropReturnAddress,
    /// Register arguments must be [`WALK`], [`RANDOM`], [`DRAWS`] or [`DATA`]. Only those survive.
    Syscall(Syscall, Vec<Operand>),
    /// Copies the result of the last system call.
    SyscallResult(Reg),
}

impl Op {
    /// The width of the vector registers that it uses, if it uses any.
    pub(crate) fn vector_width(&self) -> Option<Width> {
        match *self {
            Self::Float(_, _, width, _)
            | Self::Memory(Access::LoadVector(width) | Access::StoreVector(width), ..) => {
                Some(width)
            }
            Self::Vector(..) => Some(Width::V128),
            _ => None,
        }
    }
}
