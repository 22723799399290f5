//! The counters that Valgrind's callgrind simulates, in a cache pass and a TLB pass.

pub mod client;
mod dump;
mod geometry;
mod journal;
mod pass;
mod program;
mod simulated;
mod simulation;
mod source;
mod whole_program;

pub use dump::{DumpFolder, Totals};
pub use pass::Pass;
pub use program::Program;
pub use simulated::SimulatedWorker;
pub use source::{PMU, Valgrind, chosen_events, events, namespace, target};
pub use whole_program::{WholeProgram, arguments_for_program};
