//! The counters of PMUv3, and Apple's own.

use std::arch::asm;

use super::Candidate;

const GENERAL_COUNTERS: u32 = 31;
const CYCLES: u32 = 31;
const INSTRUCTIONS: u32 = 32;
const APPLE_COUNTERS: u32 = 10;

macro_rules! read {
    ($($register:tt)+) => {{
        let value: u64;
        // SAFETY: reading a counter touches no memory; where it is forbidden, it raises a signal.
        // The barriers keep the measured code on its own side of the read.
        unsafe {
            asm!("isb", concat!("mrs {}, ", $($register),+), "isb", out(reg) value, options(nostack));
        }
        Some(value)
    }};
}

/// A register's name is part of the instruction, so each counter needs its own.
macro_rules! read_general {
    ($counter:expr, $($n:literal)+) => {
        match $counter {
            $($n => read!("pmevcntr" $n "_el0"),)+
            _ => None,
        }
    };
}

/// Reads the counter that an event's control page names.
#[inline]
pub(crate) fn read_counter(counter: u32) -> Option<u64> {
    match counter {
        CYCLES => read!("pmccntr_el0"),
        // PMICNTR_EL0, which older assemblers do not know by name.
        INSTRUCTIONS => read!("s3_3_c9_c4_0"),
        _ => read_general!(
            counter, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
        ),
    }
}

fn read_apple_counter(counter: u32) -> Option<u64> {
    match counter {
        0 => read!("s3_2_c15_c0_0"),
        1 => read!("s3_2_c15_c1_0"),
        2 => read!("s3_2_c15_c2_0"),
        3 => read!("s3_2_c15_c3_0"),
        4 => read!("s3_2_c15_c4_0"),
        5 => read!("s3_2_c15_c5_0"),
        6 => read!("s3_2_c15_c6_0"),
        7 => read!("s3_2_c15_c7_0"),
        8 => read!("s3_2_c15_c9_0"),
        9 => read!("s3_2_c15_c10_0"),
        _ => None,
    }
}

pub(crate) fn candidates() -> Vec<Candidate> {
    let standard = |name, index| Candidate { name, index, read: read_counter };
    let apple =
        |index| Candidate { name: format!("Apple PMC{index}"), index, read: read_apple_counter };
    (0..GENERAL_COUNTERS)
        .map(|n| standard(format!("PMEVCNTR{n}_EL0"), n))
        .chain([standard("PMCCNTR_EL0".to_owned(), CYCLES)])
        .chain([standard("PMICNTR_EL0".to_owned(), INSTRUCTIONS)])
        .chain((0..APPLE_COUNTERS).map(apple))
        .collect()
}

/// Makes a thread that faulted on `mrs` resume after it.
pub(super) fn skip_read(context: &mut libc::ucontext_t) {
    context.uc_mcontext.pc += 4;
}
