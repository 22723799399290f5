//! The way of a load, a store or a fetch through the TLBs, the prefetchers and the caches.

use super::caches::{CODE, DATA};
use super::pipeline::CYCLE;
use super::prefetchers::{LINE_BITS, Streams};
use super::{Model, Origin, Tally};
use crate::trace::{Access, SystemCall};

/// How many steps a stream runs ahead into the first level, and into the L2.
const STREAM_DISTANCES: [i64; 2] = [2, 8];
const FAILED_FORWARD_CYCLES: u64 = 11;
const ATOMIC_CYCLES: u64 = 14;
const FLUSH_CYCLES: u64 = 8;
const SYSTEM_CALL_CYCLES: u64 = 250;
const PAGE_FAULT_CYCLES: u64 = 1800;
const SLEEP_CYCLES: u64 = 9000;
/// The kernel's own code and data, and the lines of each that a system call and a sleep touch.
const KERNEL: u64 = 0x60_0000_0000;
const KERNEL_LINES: [u64; 2] = [12, 300];

impl Model {
    /// Fetches the line that holds `address`, unless the last fetch brought it.
    #[inline]
    pub(super) fn fetch(&mut self, address: u64) {
        if address >> LINE_BITS != self.recent.fetched_line {
            self.fetch_line(address);
        }
    }

    pub(super) fn fetch_line(&mut self, address: u64) {
        self.recent.fetched_line = address >> LINE_BITS;
        let (caches, tally) = (&mut self.caches, &mut self.tally);
        let translating = self.translation.translate(address, Origin::Fetch, caches, tally);
        let physical = self.translation.physical(address);
        let cycles = caches.access(CODE, physical, Origin::Fetch, false, tally);
        let missing = cycles - caches.latency(CODE);
        if missing > 0
            && self.design.prefetchers.next_code_line
            && let Some(next) = Streams::ahead(physical >> LINE_BITS, 1, 1)
        {
            caches.prefetch(CODE, next << LINE_BITS, tally);
        }
        tally.fetch_stall_cycles += missing;
        self.pipeline.front += (translating + missing) * CYCLE;
    }

    /// Makes an access that retires, and returns when it is done.
    #[inline]
    pub(super) fn access(&mut self, access: Access, address: u64, bytes: u32, start: u64) -> u64 {
        let tally = &mut self.tally;
        let (origin, counter) = match access {
            Access::Load => (Origin::Load, &mut tally.loads),
            Access::Atomic => (Origin::Load, &mut tally.atomics),
            Access::Store | Access::NonTemporalStore => (Origin::Store, &mut tally.stores),
            Access::Prefetch => (Origin::SoftwarePrefetch, &mut tally.software_prefetches),
            Access::Flush => return self.flush(address, start),
        };
        *counter += 1;
        let (is_store, last) = (origin == Origin::Store, address + u64::from(bytes) - 1);
        let writes = is_store || access == Access::Atomic;
        tally.unaligned[usize::from(is_store)] += u64::from(address & u64::from(bytes - 1) != 0);
        let mut done = self.reach(address, origin, writes, start);
        if last >> LINE_BITS != address >> LINE_BITS {
            self.tally.line_splits[usize::from(is_store)] += 1;
            self.pipeline.front += CYCLE;
            done = done.max(self.reach(last, origin, writes, start));
        }
        match access {
            Access::Store => self.recent.store = (address, bytes),
            Access::Load if self.recent.store.0 == address && self.recent.store.1 < bytes => {
                self.tally.failed_forwards += 1;
                self.pipeline.front += FAILED_FORWARD_CYCLES * CYCLE;
            }
            Access::Atomic => self.pipeline.front += ATOMIC_CYCLES * CYCLE,
            Access::NonTemporalStore => self.flush_line(address),
            _ => {}
        }
        done
    }

    /// Reaches one line. Only a load waits for it; the others just need a fill buffer.
    #[inline]
    pub(super) fn reach(&mut self, address: u64, origin: Origin, writes: bool, start: u64) -> u64 {
        let (caches, tally) = (&mut self.caches, &mut self.tally);
        let translating = self.translation.translate(address, origin, caches, tally);
        if translating > 0 && !self.recent.discarded.is_empty() {
            self.fault(address);
        }
        let start = start + translating * CYCLE;
        let physical = self.translation.physical(address);
        let line = physical >> LINE_BITS;
        let cycles = self.caches.access(DATA, physical, origin, writes, &mut self.tally);
        let mut done = start + cycles * CYCLE;
        let mut sent = start;
        if cycles > self.slowest_hit {
            sent = self.pipeline.miss(start, cycles);
            done = sent + cycles * CYCLE;
            self.recent.fill = (line, done);
            if origin == Origin::Load {
                self.tally.pending_miss_cycles += cycles;
                self.replay_order(address, line);
            }
        } else if origin == Origin::Load && self.recent.fill.0 == line && self.recent.fill.1 > done
        {
            self.tally.fill_buffer_hits += 1;
            done = self.recent.fill.1;
        }
        if let Some(stride) = self.streams.observe(line) {
            self.run_ahead(line, stride, start);
        }
        if origin == Origin::Load { done } else { sent + CYCLE }
    }

    fn run_ahead(&mut self, line: u64, stride: i64, start: u64) {
        for (level, steps) in [DATA, self.l2].into_iter().zip(STREAM_DISTANCES) {
            if let Some(line) = Streams::ahead(line, stride, steps)
                && let Some(cycles) =
                    self.caches.prefetch(level, line << LINE_BITS, &mut self.tally)
            {
                self.pipeline.miss(start, cycles);
            }
        }
    }

    fn replay_order(&mut self, address: u64, line: u64) {
        if let Some(temporal) = &mut self.temporal
            && let Some(next) = temporal.observe(address >> LINE_BITS, line)
        {
            self.caches.prefetch(self.l2, next << LINE_BITS, &mut self.tally);
        }
    }

    fn flush(&mut self, address: u64, start: u64) -> u64 {
        self.tally.flushes += 1;
        let (caches, tally) = (&mut self.caches, &mut self.tally);
        let translating = self.translation.translate(address, Origin::Flush, caches, tally);
        self.flush_line(address);
        start + translating * CYCLE
    }

    fn flush_line(&mut self, address: u64) {
        self.caches.flush(self.translation.physical(address), &mut self.tally);
        self.pipeline.front += FLUSH_CYCLES * CYCLE;
    }

    #[cold]
    fn fault(&mut self, address: u64) {
        if self.recent.discarded.remove(&self.translation.pages(address..address).start) {
            self.tally.page_faults += 1;
            self.enter_kernel(PAGE_FAULT_CYCLES, KERNEL_LINES[0]);
        }
    }

    #[cold]
    pub(super) fn system_call(&mut self, call: SystemCall) {
        self.tally.system_calls += 1;
        let pages = self.translation.pages(call.invalidated());
        pages.clone().for_each(|page| self.translation.invalidate(page));
        match call {
            SystemCall::Discard(..) => self.recent.discarded.extend(pages),
            SystemCall::Sleep => {
                self.translation.clear_first_levels();
                self.enter_kernel(SLEEP_CYCLES, KERNEL_LINES[1]);
            }
            SystemCall::Plain | SystemCall::Protect(..) => {}
        }
        self.enter_kernel(SYSTEM_CALL_CYCLES, KERNEL_LINES[0]);
    }

    /// The kernel takes time and room in the caches, but none of its work is counted.
    fn enter_kernel(&mut self, cycles: u64, lines: u64) {
        self.tally.kernel_cycles += cycles;
        let uncounted = &mut Tally::default();
        for line in 0..lines {
            for (level, origin) in [(CODE, Origin::Fetch), (DATA, Origin::Load)] {
                let address = KERNEL + ((level as u64) << 20) + (line << LINE_BITS);
                self.caches.access(
                    level,
                    self.translation.physical(address),
                    origin,
                    false,
                    uncounted,
                );
            }
        }
    }
}
