//! The instructions through which a guest talks to gem5. Any real processor faults on them.
#![allow(unsafe_code)]

use std::ffi::CStr;

/// The numbers are those of gem5's `include/gem5/asm/generic/m5ops.h`.
#[derive(Clone, Copy)]
pub(super) enum Op {
    Nanoseconds = 0x07,
    Exit = 0x21,
    ResetStats = 0x40,
    DumpStats = 0x41,
    Checkpoint = 0x43,
    WriteFile = 0x4f,
    ReadFile = 0x50,
    WorkBegin = 0x5a,
    WorkEnd = 0x5b,
}

pub(super) const fn encode(op: Op) -> u32 {
    0xff00_0110 | (op as u32) << 16
}

/// # Safety
///
/// Arguments that the operation takes as addresses must be valid for its accesses, and resident.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
unsafe fn execute<const WORD: u32>([mut x0, x1, x2, x3]: [u64; 4]) -> u64 {
    // SAFETY: gem5 changes only x0, x1 and the memory that the caller vouches for.
    unsafe {
        std::arch::asm!(
            ".inst {word}", word = const WORD,
            inout("x0") x0, inout("x1") x1 => _, in("x2") x2, in("x3") x3,
            options(nostack),
        );
    }
    x0
}

#[cfg(not(target_arch = "aarch64"))]
unsafe fn execute<const WORD: u32>(_arguments: [u64; 4]) -> u64 {
    unreachable!("the host refuses a guest program that is not built for AArch64")
}

macro_rules! without_arguments {
    ($op:expr) => {
        // SAFETY: these operations take delays and identifiers, and no address.
        unsafe { execute::<{ encode($op) }>([0; 4]) }
    };
}

/// The simulated time.
pub(super) fn nanoseconds() -> u64 {
    without_arguments!(Op::Nanoseconds)
}

pub(super) fn reset_statistics() {
    without_arguments!(Op::ResetStats);
}

pub(super) fn dump_statistics() {
    without_arguments!(Op::DumpStats);
}

/// Returns once the host has read our reply and has another request.
pub(super) fn pause() {
    without_arguments!(Op::Exit);
}

/// Runs `work` on the CPU model under test, which starts with empty caches and TLBs.
pub(super) fn on_cpu_under_test<T>(work: impl FnOnce() -> T) -> T {
    without_arguments!(Op::WorkBegin);
    let result = work();
    without_arguments!(Op::WorkEnd);
    result
}

/// The whole of gem5's `readfile`.
pub(super) fn read_file() -> Vec<u8> {
    let mut contents = Vec::new();
    // Filled, so that it is resident: gem5 cannot take a page fault for the guest.
    let mut buffer = [1u8; 1024];
    loop {
        let arguments = [buffer.as_mut_ptr() as u64, buffer.len() as u64, contents.len() as u64, 0];
        // SAFETY: gem5 writes at most `buffer.len()` bytes to `buffer`.
        match unsafe { execute::<{ encode(Op::ReadFile) }>(arguments) } as usize {
            0 => return contents,
            length => contents.extend(&buffer[..length]),
        }
    }
}

/// Replaces the file `name` in gem5's output folder.
pub(super) fn write_file(name: &CStr, contents: &[u8]) {
    // Copies are resident, while a constant's page may never have been touched.
    let (name, contents) = (name.to_owned(), contents.to_vec());
    let arguments = [contents.as_ptr() as u64, contents.len() as u64, 0, name.as_ptr() as u64];
    // SAFETY: gem5 only reads `contents` and `name`, which outlive the call.
    unsafe { execute::<{ encode(Op::WriteFile) }>(arguments) };
}
