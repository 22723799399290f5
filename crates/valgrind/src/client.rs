//! Valgrind's client requests: a sequence of instructions that does nothing on a real processor,
//! and that Valgrind takes as a call.
#![allow(unsafe_code)]

use std::arch::asm;

/// Callgrind's requests are numbered from its two letters.
const CALLGRIND: u64 = (b'C' as u64) << 24 | (b'T' as u64) << 16;

#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Request {
    /// Answers with a number above zero under Valgrind.
    RunningOnValgrind = 0x1001,
    /// Writes the counts to the next numbered file, then zeroes them.
    Dump = CALLGRIND,
    Zero = CALLGRIND + 1,
    /// Begins simulating, with empty caches.
    Start = CALLGRIND + 4,
    Stop = CALLGRIND + 5,
}

/// Returns Valgrind's answer, or 0 outside Valgrind.
#[inline(always)]
pub fn send(request: Request) -> u64 {
    let words = [request as u64, 0, 0, 0, 0, 0];
    let mut answer = 0;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: The rotations add up to two whole turns and the exchange is of a register with
    // itself, so only flags change. Valgrind reads the six words and writes `rdx`.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(),
            inout("rdx") answer,
            options(nostack),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: The rotations add up to two whole turns and the `orr` is of a register with itself,
    // so nothing changes. Valgrind reads the six words and writes `x3`.
    unsafe {
        asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") words.as_ptr(),
            inout("x3") answer,
            options(nostack),
        );
    }
    answer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_outside_valgrind_answers_zero() {
        assert_eq!(send(Request::RunningOnValgrind), 0);
    }
}
