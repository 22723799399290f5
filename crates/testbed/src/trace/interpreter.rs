//! Executes listings, and shows each instruction to a processor.

use std::cmp::Ordering;

use pmuscope_workloads::program::Program;
use pmuscope_workloads::program::op::{
    COUNT, Condition, DATA, Op, Operand, SAVED_REGISTERS, Syscall,
};
use pmuscope_workloads::set_up::{Registers, Routine};
use pmuscope_workloads::{Arch, system};

use super::arithmetic::RegisterFile;
use super::decode::{Line, Listing};
use super::instruction::{
    Access, Branch, Effect, Instruction, Processor, SystemCall, Unit, WrongPath,
};

/// The made-up address space.
pub(super) mod map {
    pub(crate) const TEXT: u64 = 0x10_0023_0000;
    pub(crate) const HOT: u64 = 0x10_0045_0000;
    pub(crate) const STACK: u64 = 0x10_0067_0f00;
    pub(crate) const SPARE: u64 = 0x10_0089_0000;
    /// What `mmap` returns.
    pub(crate) const MAPPED: u64 = 0x10_00ab_0000;
    pub(crate) const DATA: u64 = 0x20_0000_0000;
    pub(crate) const CODE: u64 = 0x30_0000_0000;
}

/// A program in the text.
#[derive(Clone, Copy)]
pub(super) struct Function(usize);

struct Placed {
    listing: Listing,
    address: u64,
    initial: Registers,
    saved: Registers,
}

pub(super) struct Interpreter {
    arch: Arch,
    functions: Vec<Placed>,
    /// The blocks that the chain is made of.
    blocks: Vec<Listing>,
    pub code: Vec<u8>,
    /// The links of a chase. All other memory reads as zero.
    pub data: Vec<u8>,
}

/// The next line to run, in a listing that starts at `base`.
#[derive(Clone, Copy)]
struct Place<'a> {
    listing: &'a Listing,
    base: u64,
    line: usize,
}

#[derive(Clone)]
struct State {
    registers: RegisterFile,
    flags: Ordering,
    return_addresses: Vec<u64>,
}

impl Interpreter {
    pub(super) fn new(arch: Arch) -> Self {
        let (functions, blocks) = (Vec::new(), Vec::new());
        Self { arch, functions, blocks, code: Vec::new(), data: Vec::new() }
    }

    pub(super) fn place(&mut self, Routine { program, registers }: Routine) -> Function {
        let end = |last: &Placed| last.address + last.listing.bytes.len() as u64;
        let address = self.functions.last().map_or(map::TEXT, end).next_multiple_of(256);
        let listing = Listing::new(self.arch, &program);
        self.functions.push(Placed { listing, address, initial: registers, saved: registers });
        Function(self.functions.len() - 1)
    }

    pub(super) fn add_block(&mut self, block: &Program) {
        self.blocks.push(Listing::new(self.arch, block));
    }

    pub(super) fn rewind(&mut self, Function(index): Function) {
        self.functions[index].saved = self.functions[index].initial;
    }

    pub(super) fn call(
        &mut self,
        Function(index): Function,
        iterations: u64,
        processor: &mut impl Processor,
    ) {
        if iterations == 0 {
            return;
        }
        let function = &self.functions[index];
        let mut registers = RegisterFile::default();
        registers[COUNT.0] = iterations;
        registers[..SAVED_REGISTERS].copy_from_slice(&function.saved);
        let mut state = State { registers, flags: Ordering::Equal, return_addresses: Vec::new() };
        let mut place = Place { listing: &function.listing, base: function.address, line: 0 };
        loop {
            for line in &place.listing.lines[place.line..] {
                let Some(arithmetic) = line.arithmetic else { break };
                arithmetic.apply(&mut state.registers);
                let address = place.base + line.instruction.address;
                processor.retire(&Instruction {
                    address,
                    effect: Effect::None,
                    ..line.instruction
                });
                place.line += 1;
            }
            let line = &place.listing.lines[place.line];
            if let Some(access) = line.stack {
                processor.retire(&stack_access(access, &state, place, line));
            }
            let mut instruction = line.instruction;
            let next = self.step(&mut state, place, &line.op, &mut instruction);
            if let Some(wrong_path) = processor.retire(&instruction) {
                self.stray(wrong_path, state.clone(), processor);
            }
            match (&line.op, next) {
                (Op::Leave, _) => break,
                (Op::Syscall(system::TGKILL, arguments), Some(next)) => {
                    if state.value(arguments[2]) == system::HANDLED_SIGNAL as u64 {
                        self.handle_signal(&mut state, processor);
                    }
                    place = next;
                }
                (_, next) => place = next.expect("a workload runs into no trap"),
            }
        }
        self.functions[index].saved.copy_from_slice(&state.registers[..SAVED_REGISTERS]);
    }

    /// Follows a wrong path, which leaves the registers as they were.
    #[cold]
    fn stray(&self, path: WrongPath, mut state: State, processor: &mut impl Processor) {
        let (mut next, mut started) = (self.locate(path.address), 0);
        while let Some(place) = next.filter(|_| started < path.instructions) {
            let line = &place.listing.lines[place.line];
            if line.instruction.unit == Unit::Fence || matches!(line.op, Op::Leave | Op::Trap) {
                break;
            }
            line.arithmetic.iter().for_each(|arithmetic| arithmetic.apply(&mut state.registers));
            let mut instruction = line.instruction;
            next = self.step(&mut state, place, &line.op, &mut instruction);
            processor.speculate(&instruction);
            started += u64::from(instruction.count);
        }
    }

    #[cold]
    fn handle_signal(&self, state: &mut State, processor: &mut impl Processor) {
        let listing = Listing::new(self.arch, &system::signal_handler());
        let place = Place { listing: &listing, base: map::TEXT + (64 << 10), line: 0 };
        state.return_addresses.push(0);
        for line in &listing.lines {
            let mut instruction = line.instruction;
            self.step(state, place, &line.op, &mut instruction);
            processor.retire(&instruction);
        }
    }

    /// Executes one line, but for its arithmetic, and fills in its addresses. Returns where the program goes on if it can.
    #[inline(always)]
    fn step<'a>(
        &'a self,
        state: &mut State,
        place: Place<'a>,
        op: &Op,
        instruction: &mut Instruction,
    ) -> Option<Place<'a>> {
        instruction.address += place.base;
        let following = Place { line: place.line + 1, ..place };
        match *op {
            Op::Compare(reg, with) => state.flags = state.registers[reg.0].cmp(&state.value(with)),
            Op::Wrap(reg, limit) if state.registers[reg.0] >= state.value(limit) => {
                state.registers[reg.0] = 0;
            }
            Op::CountDown => {
                state.registers[COUNT.0] = state.registers[COUNT.0].wrapping_sub(1);
                state.flags = state.registers[COUNT.0].cmp(&0);
            }
            Op::Memory(_, base, _) => {
                if let Effect::Memory(_, address, _) = &mut instruction.effect {
                    *address = address.wrapping_add(state.registers[base.0]);
                }
            }
            Op::Chase(reg) => {
                let offset = state.registers[reg.0];
                let address = state.registers[DATA.0] + offset;
                instruction.effect = Effect::Memory(Access::Load, address, 4);
                let word = self.data.get(offset as usize..).and_then(<[u8]>::first_chunk);
                state.registers[reg.0] = word.map_or(0, |word| u32::from_ne_bytes(*word).into());
            }
            Op::AddressOf(to, label) => state.registers[to.0] = place.at(label.0).address(),
            Op::SetReturnAddress(reg) => {
                state.return_addresses.pop();
                state.return_addresses.push(state.registers[reg.0]);
            }
            Op::DropReturnAddress => _ = state.return_addresses.pop(),
            Op::Syscall(call, ref arguments) => {
                instruction.effect = Effect::System(state.system_call(call, arguments));
            }
            Op::SyscallResult(to) => state.registers[to.0] = map::MAPPED,
            Op::Trap => return None,
            _ if instruction.unit == Unit::Branch => {
                return self.branch(state, place, op, instruction);
            }
            _ => {}
        }
        Some(following)
    }

    #[inline]
    fn branch<'a>(
        &'a self,
        state: &mut State,
        place: Place<'a>,
        op: &Op,
        instruction: &mut Instruction,
    ) -> Option<Place<'a>> {
        let (kind, target) = match *op {
            Op::Branch(_, label, _) => (Branch::Conditional, place.at(label.0)),
            Op::Jump(label) => (Branch::Jump, place.at(label.0)),
            Op::Call(label) => (Branch::Call, place.at(label.0)),
            Op::JumpTo(reg) => (Branch::IndirectJump, self.locate(state.registers[reg.0])?),
            Op::CallTo(reg) => (Branch::IndirectCall, self.locate(state.registers[reg.0])?),
            Op::Return => (Branch::Return, self.locate(state.return_addresses.pop()?)?),
            _ => {
                let jump = &self.code[(instruction.address - map::CODE) as usize..];
                let distance = jump_distance(self.arch, jump);
                (Branch::Jump, self.locate(instruction.address.wrapping_add_signed(distance))?)
            }
        };
        if matches!(kind, Branch::Call | Branch::IndirectCall) {
            state.return_addresses.push(instruction.address + u64::from(instruction.bytes));
        }
        let is_taken =
            if let Op::Branch(condition, ..) = *op { state.holds(condition) } else { true };
        instruction.effect = Effect::Branch(kind, target.address(), is_taken);
        Some(if is_taken { target } else { Place { line: place.line + 1, ..place } })
    }

    /// The instruction at an address. In the chain, the bytes there tell which block it is in.
    #[inline]
    fn locate(&self, address: u64) -> Option<Place<'_>> {
        let (listing, base) = match address.checked_sub(map::CODE) {
            Some(offset) => {
                let start = offset & !(self.blocks.first()?.bytes.len() as u64 - 1);
                let written = self.code.get(start as usize..)?;
                let fits = |block: &&Listing| {
                    block
                        .jump_out
                        .is_some_and(|jump| block.bytes[..jump].iter().eq(&written[..jump]))
                };
                let block = self.blocks.iter().filter(fits).max_by_key(|block| block.jump_out)?;
                (block, map::CODE + start)
            }
            None => {
                let function = self.functions.iter().rfind(|placed| placed.address <= address)?;
                (&function.listing, function.address)
            }
        };
        Some(Place { listing, base, line: listing.line_at(address - base)? })
    }
}

impl Place<'_> {
    #[inline]
    fn at(self, label: usize) -> Self {
        Self { line: self.listing.labels[label], ..self }
    }

    #[inline]
    fn address(self) -> u64 {
        self.base + self.listing.lines[self.line].instruction.address
    }
}

impl State {
    #[inline]
    fn value(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Reg(reg) => self.registers[reg.0],
            Operand::Imm(value) => i64::from(value) as u64,
        }
    }

    #[inline]
    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Equal => self.flags.is_eq(),
            Condition::NotEqual => self.flags.is_ne(),
            Condition::AboveOrEqual => self.flags.is_ge(),
            Condition::NonZero(reg) => self.registers[reg.0] != 0,
            Condition::LowBitSet(reg) => self.registers[reg.0] & 1 == 1,
        }
    }

    fn system_call(&self, call: Syscall, arguments: &[Operand]) -> SystemCall {
        let argument = |index: usize| self.value(arguments[index]);
        match call {
            system::MADVISE | system::MUNMAP => SystemCall::Discard(argument(0), argument(1)),
            system::MPROTECT => SystemCall::Protect(argument(0), argument(1)),
            system::NANOSLEEP | system::CLOCK_NANOSLEEP | system::FUTEX => SystemCall::Sleep,
            _ => SystemCall::Plain,
        }
    }
}

#[inline]
fn stack_access(access: Access, state: &State, place: Place, line: &Line) -> Instruction {
    let is_call = matches!(line.op, Op::Call(_) | Op::CallTo(_));
    let depth = state.return_addresses.len() as u64 + u64::from(is_call);
    Instruction {
        address: place.address(),
        bytes: 0,
        count: 0,
        unit: if access == Access::Load { Unit::Load } else { Unit::Store },
        reads: 0,
        writes: 0,
        effect: Effect::Memory(access, map::STACK - 8 * depth, 8),
    }
}

/// The distance that a jump of a chain goes.
#[inline]
fn jump_distance(arch: Arch, code: &[u8]) -> i64 {
    let word = |at: usize| i32::from_le_bytes(*code[at..].first_chunk().expect("a whole jump"));
    match arch {
        Arch::X86_64 => i64::from(word(1)) + 5,
        Arch::Aarch64 => i64::from(word(0) << 6 >> 4),
    }
}
