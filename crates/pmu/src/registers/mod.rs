//! The instructions that read a counter, one file per architecture.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod fault;

pub(crate) use arch::{candidates, read_counter};
pub(crate) use fault::FaultGuard;

/// A register that might be a readable counter.
pub(crate) struct Candidate {
    pub(crate) name: String,
    /// What `read` takes; on x86 the operand of `rdpmc`.
    pub(crate) index: u32,
    pub(crate) read: fn(u32) -> Option<u64>,
}
