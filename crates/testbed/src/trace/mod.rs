//! Runs workloads of either architecture in an interpreter, for a model of a processor to watch.

mod arithmetic;
mod decode;
mod instruction;
mod interpreter;

pub use instruction::{
    Access, Branch, Effect, Instruction, Processor, SystemCall, Unit, WrongPath,
};
use interpreter::{Function, Interpreter, map};

use pmuscope_workloads::Entry;
use pmuscope_workloads::recipe::Data;
use pmuscope_workloads::set_up::{Phase, SetUp, link};

/// Addresses from here on are on huge pages.
pub const HUGE_PAGES: u64 = 0x70_0000_0000;

/// A workload that is built as an [`Arena`](pmuscope_workloads::Arena) builds it, but at made-up addresses.
pub struct Traced {
    interpreter: Interpreter,
    phases: Vec<Phase<Function>>,
}

impl Traced {
    /// Generates the workload's code and data.
    pub fn new(entry: &Entry) -> Self {
        let (recipe, set_up) = (&entry.recipe, SetUp::new(entry, map::HOT));
        let (mut interpreter, mut phases) = (Interpreter::new(entry.target.arch), Vec::new());
        if let Data::Chase { walk, chains } = &recipe.data {
            interpreter.data = vec![0; walk.span() as usize];
            link(walk, *chains, &mut interpreter.data);
        }
        if let Some(program) = &recipe.program {
            let data = match recipe.data {
                Data::Spare => map::SPARE,
                _ if recipe.is_on_huge_pages() => HUGE_PAGES,
                _ => map::DATA,
            };
            phases.push(set_up.looping(program, data).placed(|routine| interpreter.place(routine)));
        }
        if let Some(chain) = &recipe.chain {
            interpreter.code = vec![0; chain.walk.span() as usize];
            for is_checkpoint in [false, true] {
                interpreter.add_block(&chain.program(is_checkpoint));
            }
            let phase = set_up.jumping(chain, map::CODE, &mut interpreter.code);
            phases.push(phase.placed(|routine| interpreter.place(routine)));
        }
        Self { interpreter, phases }
    }

    /// Shows `processor` what [`Loaded::warm`](pmuscope_workloads::Loaded::warm) would run.
    pub fn warm(&mut self, processor: &mut impl Processor) {
        for Phase { function, warmer, settling } in &self.phases {
            if let Some((warmer, iterations)) = warmer {
                self.interpreter.rewind(*warmer);
                self.interpreter.call(*warmer, *iterations, processor);
                self.interpreter.rewind(*function);
            }
            self.interpreter.call(*function, *settling, processor);
        }
    }

    /// Shows `processor` what [`Loaded::run`](pmuscope_workloads::Loaded::run) would run.
    pub fn run(&mut self, iterations: u64, processor: &mut impl Processor) {
        for phase in &self.phases {
            self.interpreter.call(phase.function, iterations, processor);
        }
    }
}
