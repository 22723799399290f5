//! Reading counters without a system call, through each event's control page.

use std::mem::offset_of;
use std::sync::atomic::{Ordering, compiler_fence};

use perf_event_open_sys::bindings::perf_event_mmap_page as Page;

use super::members::{ENABLED, HEADER, RUNNING};
use crate::{Descriptor, Errno, Kernel, Mapping, registers};

const LOCK: usize = offset_of!(Page, lock);
const INDEX: usize = offset_of!(Page, index);
const OFFSET: usize = offset_of!(Page, offset);
const TIME_ENABLED: usize = offset_of!(Page, time_enabled);
const TIME_RUNNING: usize = offset_of!(Page, time_running);
const WIDTH: usize = offset_of!(Page, pmc_width);
/// The bindings hide this word in a union.
const CAPABILITIES: usize = TIME_RUNNING + 8;
const CAP_USER_RDPMC: u64 = 1 << 2;

/// The control pages of a group's members.
pub(crate) struct UserPages(Vec<Mapping>);

#[derive(Debug, PartialEq, Eq)]
struct Snapshot {
    count: u64,
    enabled: u64,
    running: u64,
}

impl UserPages {
    pub(crate) fn map(kernel: &dyn Kernel, events: &[Descriptor]) -> Result<Self, Errno> {
        events.iter().map(|&event| kernel.map(event, 0)).collect::<Result<_, _>>().map(Self)
    }

    /// Fills `words` like a group read. Returns false if some member cannot be read directly.
    #[inline(never)] // Both ends of a window run the same instructions.
    pub(crate) fn read(&self, words: &mut [u64]) -> bool {
        for (member, page) in self.0.iter().enumerate() {
            let Some(snapshot) = snapshot(page, registers::read_counter) else { return false };
            words[HEADER + member] = snapshot.count;
            if member == 0 {
                (words[ENABLED], words[RUNNING]) = (snapshot.enabled, snapshot.running);
            }
        }
        true
    }
}

/// The kernel's sequence lock: it changes whenever the event moves, stops or overflows.
#[inline]
fn snapshot(page: &Mapping, mut read_counter: impl FnMut(u32) -> Option<u64>) -> Option<Snapshot> {
    let word = |offset| page.field64(offset).load(Ordering::Relaxed);
    let half = |offset| page.field32(offset).load(Ordering::Relaxed);
    loop {
        let sequence = half(LOCK);
        compiler_fence(Ordering::SeqCst);
        let (index, width) = (half(INDEX), half(WIDTH) & 0xffff);
        // Arm sets the capability even while access is off; only the index tells.
        if word(CAPABILITIES) & CAP_USER_RDPMC == 0 || index == 0 || !(1..=64).contains(&width) {
            return None;
        }
        let unused = 64 - width;
        let counter = ((read_counter(index - 1)? << unused) as i64 >> unused) as u64;
        let snapshot = Snapshot {
            count: word(OFFSET).wrapping_add(counter),
            enabled: word(TIME_ENABLED),
            running: word(TIME_RUNNING),
        };
        compiler_fence(Ordering::SeqCst);
        if half(LOCK) == sequence {
            return Some(snapshot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(index: u32, width: u32, offset: u64) -> Mapping {
        let page = Mapping::blank(0);
        page.field64(CAPABILITIES).store(CAP_USER_RDPMC, Ordering::Relaxed);
        page.field32(INDEX).store(index, Ordering::Relaxed);
        page.field32(WIDTH).store(width, Ordering::Relaxed);
        page.field64(OFFSET).store(offset, Ordering::Relaxed);
        page
    }

    #[test]
    fn a_counter_that_starts_below_zero_is_sign_extended() {
        for width in [32, 48, 64] {
            let minus_1000 = 1000u64.wrapping_neg() & u64::MAX >> (64 - width);
            let read =
                snapshot(&page(3, width, 1500), |counter| (counter == 2).then_some(minus_1000));
            assert_eq!(read.unwrap().count, 500, "{width} bits");
        }
    }

    #[test]
    fn the_counter_is_not_touched_without_an_index_or_the_capability() {
        let fault = |_| panic!("this read would fault");
        assert_eq!(snapshot(&page(0, 48, 7), fault), None);
        let without_capability = page(1, 48, 7);
        without_capability.field64(CAPABILITIES).store(0b1011, Ordering::Relaxed);
        assert_eq!(snapshot(&without_capability, fault), None);
    }

    #[test]
    fn a_read_that_the_kernel_interrupts_is_repeated() {
        let page = page(1, 48, 100);
        let read = snapshot(&page, |counter| {
            if counter == 0 {
                page.field32(INDEX).store(5, Ordering::Relaxed);
                page.field64(OFFSET).store(200, Ordering::Relaxed);
                page.field32(LOCK).store(2, Ordering::Relaxed);
            }
            Some(u64::from(counter))
        });
        assert_eq!(read.unwrap().count, 204);
    }
}
