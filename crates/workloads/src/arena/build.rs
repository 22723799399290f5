//! Writes one workload's code and data into an arena.

use std::marker::PhantomData;
use std::time::Duration;

use super::loaded::Function;
use super::{Arena, Loaded};
use crate::chain::Chain;
use crate::family::system;
use crate::program::{Program, hot};
use crate::recipe::Data;
use crate::set_up::{Phase, Routine, SetUp, link};
use crate::walk::Layout;
use crate::{Arch, Entry, Error, isa};

/// The bytes set aside for each function's saved registers, at the start of the hot lines.
const SAVED_BYTES: usize = 128;

impl Arena {
    /// Sets the nanoseconds of the `timespec` that sleeps read. Its seconds stay zero.
    pub(super) fn write_timeout(&mut self, length: Duration) -> Result<(), Error> {
        let timeout = &mut self.hot.bytes()?[hot::TIMEOUT as usize..];
        timeout[8..16].copy_from_slice(&u64::from(length.subsec_nanos()).to_ne_bytes());
        Ok(())
    }

    pub(super) fn generate(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        let mut text = Text::default();
        let mut phases = Vec::new();
        if let Some(program) = &entry.recipe.program {
            phases.push(self.write_loop(entry, program)?);
        }
        if let Some(chain) = &entry.recipe.chain {
            phases.push(self.write_chain(entry, chain)?);
        }
        let placed = |phase: Phase<_>| phase.placed(|routine| self.place(&mut text, &routine));
        let phases = phases.into_iter().map(placed).collect();
        self.text.bytes()?[..text.bytes.len()].copy_from_slice(&text.bytes);
        self.text.seal(text.bytes.len(), Some(0..text.bytes.len()))?;
        dynasmrt::cache_control::prepare_for_execution(&text.bytes);
        Ok(Loaded { phases, user: None, arena: PhantomData })
    }

    fn write_loop(&mut self, entry: &Entry, program: &Program) -> Result<Phase<Routine>, Error> {
        let recipe = &entry.recipe;
        let region = match recipe.data {
            Data::Spare => &mut self.spare,
            _ if recipe.is_on_huge_pages() => &mut self.huge,
            _ => &mut self.data,
        };
        let mut phase = SetUp::new(entry, self.hot.address()).looping(program, region.address());
        match &recipe.data {
            Data::Chase { walk, chains } => link(walk, *chains, region.bytes()?),
            Data::Spare => {
                // The last page stays in place, for the workloads that change its protection.
                let last = (system::SPARE_PAGES - 1) * self.target.page_size;
                region.bytes()?[last as usize] = 1;
                let registers = &mut phase.function.registers;
                registers[system::PROCESS.0] = std::process::id().into();
                registers[system::THREAD.0] = rustix::thread::gettid().as_raw_pid() as u64;
            }
            _ => {}
        }
        Ok(phase)
    }

    fn write_chain(&mut self, entry: &Entry, chain: &Chain) -> Result<Phase<Routine>, Error> {
        let (walk, set_up) = (&chain.walk, SetUp::new(entry, self.hot.address()));
        let phase = set_up.jumping(chain, self.code.address(), self.code.bytes()?);
        let (span, line) = (walk.span() as usize, self.target.line_size as usize);
        if matches!(walk.layout, Layout::Staggered(_)) {
            let offsets = (0..walk.lines).map(|step| walk.offset(step) as usize);
            self.code.seal(span, offsets.map(|at| at..at + line))?;
        } else {
            self.code.seal(span, Some(0..span))?;
        }
        Ok(phase)
    }

    fn place(&self, text: &mut Text, Routine { program, registers }: &Routine) -> Function {
        text.bytes.resize(text.bytes.len().next_multiple_of(256), 0);
        let code = self.text.start().wrapping_add(text.bytes.len());
        text.bytes.extend(isa::assemble(Arch::HOST, program).bytes);
        let saved = self.hot.start().wrapping_add(text.functions * SAVED_BYTES);
        text.functions += 1;
        assert!(text.functions * SAVED_BYTES <= hot::TIMEOUT as usize);
        // SAFETY: the function is first called through a `Loaded`, which is made once the text has
        // been copied in and sealed, and which borrows the arena. `saved` is an aligned slot in the
        // hot lines. `build` checked that the recipe is for the target that sized the regions.
        unsafe { Function::new(code, saved.cast(), *registers) }
    }
}

/// The functions of one workload, before they are copied into the arena.
#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    functions: usize,
}
