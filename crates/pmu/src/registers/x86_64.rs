//! `rdpmc`.

use std::arch::asm;

/// Reads the counter that an event's control page names.
#[inline]
pub(crate) fn read_counter(counter: u32) -> Option<u64> {
    let (low, high): (u32, u32);
    // SAFETY: `rdpmc` touches no memory; where it is forbidden, it raises a signal. The fences keep
    // the measured code on its own side of the read.
    unsafe {
        asm!("lfence", "rdpmc", "lfence", in("ecx") counter, out("eax") low, out("edx") high, options(nostack));
    }
    Some(u64::from(high) << 32 | u64::from(low))
}
