//! Runs workloads of either architecture in an interpreter, for a model of a processor to watch.

mod arithmetic;
mod build;
mod decode;
mod instruction;
mod interpreter;

pub use instruction::{
    Access, Branch, Effect, Instruction, Processor, SystemCall, Unit, WrongPath,
};
use interpreter::{Function, Interpreter};

use crate::Entry;

/// Addresses from here on are on huge pages.
pub const HUGE_PAGES: u64 = 0x70_0000_0000;

/// A workload that is built as an [`Arena`](crate::Arena) builds it, but at made-up addresses.
pub struct Traced {
    interpreter: Interpreter,
    phases: Vec<Phase>,
}

struct Phase {
    function: Function,
    warmer: Option<(Function, u64)>,
    settling: u64,
}

impl Traced {
    /// Generates the workload's code and data.
    pub fn new(entry: &Entry) -> Self {
        build::build(entry)
    }

    /// Shows `processor` what [`Loaded::warm`](crate::Loaded::warm) would run.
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

    /// Shows `processor` what [`Loaded::run`](crate::Loaded::run) would run.
    pub fn run(&mut self, iterations: u64, processor: &mut impl Processor) {
        for phase in &self.phases {
            self.interpreter.call(phase.function, iterations, processor);
        }
    }
}
