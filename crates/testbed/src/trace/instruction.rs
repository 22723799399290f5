//! What a processor sees of a running workload.

use std::ops::Range;

/// A model that is shown each instruction in turn.
pub trait Processor {
    /// Takes an instruction that retires, and says where it went instead if it guessed wrong.
    fn retire(&mut self, instruction: &Instruction) -> Option<WrongPath>;

    /// Takes an instruction of a wrong path.
    fn speculate(&mut self, instruction: &Instruction);
}

/// Where a processor goes after a wrong guess.
#[derive(Clone, Copy, Debug)]
pub struct WrongPath {
    /// The first instruction.
    pub address: u64,
    /// How many start before the processor notices. A fence or a trap ends the path sooner.
    pub instructions: u64,
}

/// One machine instruction, with the few before it that prepare its operands.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Where it starts.
    pub address: u64,
    /// Its length.
    pub bytes: u32,
    /// The machine instructions in it. The stack access of an x86-64 call or return has none.
    pub count: u32,
    /// What executes it.
    pub unit: Unit,
    /// One bit for each register that it waits for.
    pub reads: u32,
    /// One bit for each register that it sets.
    pub writes: u32,
    /// What it does besides.
    pub effect: Effect,
}

/// The kind of circuit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// None: it does nothing.
    Nop,
    /// Simple integer operations.
    Integer,
    /// Integer multiplication.
    Multiply,
    /// Division, of integers or not.
    Divide,
    /// Other vector and floating-point operations.
    Vector,
    /// Loads, software prefetches and atomics.
    Load,
    /// Stores and cache flushes.
    Store,
    /// Branches of every kind.
    Branch,
    /// Barriers and system calls, which wait for all that came before.
    Fence,
}

/// What an instruction does outside its registers.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// Nothing.
    None,
    /// Reaches so many bytes at an address.
    Memory(Access, u64, u32),
    /// A branch, its target, and whether it is taken.
    Branch(Branch, u64, bool),
    /// Enters the kernel.
    System(SystemCall),
}

/// A kind of access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads.
    Load,
    /// Writes.
    Store,
    /// Reads and writes at once.
    Atomic,
    /// Writes, with a hint to keep the line out of the caches.
    NonTemporalStore,
    /// A software prefetch.
    Prefetch,
    /// Drops the line from every cache.
    Flush,
}

/// A kind of branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// The only kind that may fall through.
    Conditional,
    /// A jump to a fixed place.
    Jump,
    /// A call to a fixed place.
    Call,
    /// A jump to the address in a register.
    IndirectJump,
    /// A call to the address in a register.
    IndirectCall,
    /// A return.
    Return,
}

/// What a system call means for the processor.
#[derive(Clone, Copy, Debug)]
pub enum SystemCall {
    /// It only comes back.
    Plain,
    /// Another task runs for a while.
    Sleep,
    /// So many bytes at an address will fault when they are next touched.
    Discard(u64, u64),
    /// So many bytes at an address leave the TLBs.
    Protect(u64, u64),
}

impl SystemCall {
    /// The addresses whose translations no longer hold.
    pub fn invalidated(self) -> Range<u64> {
        match self {
            Self::Discard(start, bytes) | Self::Protect(start, bytes) => start..start + bytes,
            Self::Plain | Self::Sleep => 0..0,
        }
    }
}
