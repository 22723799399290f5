//! `rdpmc`.

use std::arch::asm;

use super::Candidate;

const FIXED: u32 = 1 << 30;
const METRICS: u32 = 1 << 29;
const INDICES: u32 = 4096;

/// Reads the counter that an event's control page names.
#[inline]
pub(crate) fn read_counter(counter: u32) -> Option<u64> {
    let (low, high): (u32, u32);
    // SAFETY: `rdpmc` touches no memory; where it is forbidden, it raises a signal. The fences keep
    // the measured code on its own side of the read.
    unsafe {
        asm!(
            "lfence", "rdpmc", "lfence",
            in("ecx") counter, out("eax") low, out("edx") high, options(nostack),
        );
    }
    Some(u64::from(high) << 32 | u64::from(low))
}

pub(crate) fn candidates() -> Vec<Candidate> {
    let candidate = |name, index| Candidate { name, index, read: read_counter };
    let general = (0..INDICES).map(|n| candidate(format!("general {n}"), n));
    let fixed = (0..INDICES).map(|n| candidate(format!("fixed {n}"), FIXED | n));
    general.chain(fixed).chain([candidate("topdown metrics".to_owned(), METRICS)]).collect()
}

/// Makes a thread that faulted on `rdpmc` resume after it.
pub(super) fn skip_read(context: &mut libc::ucontext_t) {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] += 2;
}
