//! Snapshots of a group, from its leader's ring buffer.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use perf_event_open_sys::bindings::{self, perf_event_mmap_page as Page};

use super::members::HEADER;
use crate::kernel::page_size;
use crate::{Descriptor, Errno, Kernel, Mapping};

const HEAD: usize = offset_of!(Page, data_head);
const TAIL: usize = offset_of!(Page, data_tail);
/// Small enough for a dozen groups within the 512 KiB that any user may lock.
const RING_BYTES: usize = 32 << 10;

/// The snapshots that one window produced.
#[derive(Clone, Debug)]
pub struct Samples {
    members: usize,
    counts: Vec<u64>,
    lost: u64,
}

impl Samples {
    /// For each sample in turn, every member's count since the window opened. The window's total
    /// is not among them: counting goes on after the last sample.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.counts.chunks_exact(self.members)
    }

    /// Samples that found the buffer full. The kernel reports them once it has room again, so they
    /// belong to an earlier window. No count depends on them.
    pub fn lost(&self) -> u64 {
        self.lost
    }
}

pub(super) struct Ring {
    mapping: Mapping,
    samples: Samples,
}

impl Ring {
    pub(super) fn map(
        kernel: &dyn Kernel,
        leader: Descriptor,
        members: usize,
    ) -> Result<Self, Errno> {
        let pages = RING_BYTES.div_ceil(page_size());
        Ok(Self::over(kernel.map(leader, pages)?, members))
    }

    fn over(mapping: Mapping, members: usize) -> Self {
        let counts = Vec::with_capacity(mapping.ring().len());
        Self { mapping, samples: Samples { members, counts, lost: 0 } }
    }

    pub(super) fn samples(&self) -> &Samples {
        &self.samples
    }

    /// Replaces the samples with the buffer's, less `base`. Returns whether the kernel throttled
    /// the leader, which stops its counter although its times run on.
    pub(super) fn drain(&mut self, base: &[u64]) -> bool {
        let ring = self.mapping.ring();
        // Records are whole words, so indexing each word on its own takes care of wrapping round.
        let word = |at: u64| ring[(at % ring.len() as u64) as usize].load(Ordering::Relaxed);
        let head = self.mapping.field64(HEAD).load(Ordering::Acquire);
        let mut at = self.mapping.field64(TAIL).load(Ordering::Relaxed) / 8;
        let mut was_throttled = false;
        self.samples.counts.clear();
        self.samples.lost = 0;
        while at < head / 8 {
            let (kind, words) = (word(at) as u32, (word(at) >> 48) / 8);
            let values = at + 1 + HEADER as u64;
            match kind {
                _ if words == 0 => break,
                bindings::PERF_RECORD_SAMPLE if word(at + 1) == base.len() as u64 => {
                    let counts = base.iter().zip(values..).map(|(&b, at)| word(at).wrapping_sub(b));
                    self.samples.counts.extend(counts);
                }
                bindings::PERF_RECORD_LOST => self.samples.lost += word(at + 2),
                bindings::PERF_RECORD_LOST_SAMPLES => self.samples.lost += word(at + 1),
                bindings::PERF_RECORD_THROTTLE => was_throttled = true,
                _ => {}
            }
            at += words;
        }
        self.mapping.field64(TAIL).store(head, Ordering::Release);
        was_throttled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(ring: &Ring, kind: u32, body: &[u64]) {
        let header = u64::from(kind) | (8 * (1 + body.len() as u64)) << 48;
        for &word in [header].iter().chain(body) {
            let at = ring.mapping.field64(HEAD).fetch_add(8, Ordering::Relaxed) as usize / 8;
            ring.mapping.ring()[at % 512].store(word, Ordering::Relaxed);
        }
    }

    #[test]
    fn throttling_is_reported_and_unknown_records_are_skipped() {
        let mut ring = Ring::over(Mapping::blank(1), 2);
        write(&ring, 99, &[1, 2, 3]);
        write(&ring, bindings::PERF_RECORD_SAMPLE, &[2, 50, 50, 17, 28]);
        assert!(!ring.drain(&[10, 20]));
        assert_eq!(ring.samples().iter().collect::<Vec<_>>(), [[7, 8]]);
        write(&ring, bindings::PERF_RECORD_THROTTLE, &[0, 0, 0]);
        assert!(ring.drain(&[10, 20]));
        assert_eq!(ring.samples().iter().len(), 0);
    }
}
