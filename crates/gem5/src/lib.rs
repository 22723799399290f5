//! A sweep inside a simulated Arm machine.
//!
//! Linux is booted once in the user's gem5 and checkpointed. A run restores it, hands it an AArch64
//! `pmuscope-collect`, and asks that for one workload at a time. The same windows give two
//! datasets: the guest's PMU, through perf, and gem5's own statistics.

mod elf;
mod guest;
mod initramfs;
mod installation;
mod kernel;
mod m5op;
mod machine;
mod pass;
mod plan;
mod process;
mod protocol;
mod simulator;
mod source;
mod stats;
mod sweep;

pub use guest::serve_if_guest;
pub use machine::Machine;
pub use source::Gem5;
pub use sweep::Settings;
