//! The two data prefetchers that learn. Both work in the numbers of 64-byte physical lines.

pub(super) const LINE_BITS: u32 = 6;
/// A stream stays within 4 KiB, beyond which its physical address is not known.
const REGION_BITS: u32 = 6;
const STREAMS: usize = 16;
const LONGEST_STRIDE: u64 = 8;
/// The times that a stride must repeat before it is believed.
const REPEATS: u32 = 2;

#[derive(Clone, Copy, Default)]
struct Stream {
    line: u64,
    stride: i64,
    repeats: u32,
}

/// Finds accesses that go through a region in equal steps.
#[derive(Default)]
pub(super) struct Streams([Stream; STREAMS]);

impl Streams {
    /// Takes an access, and returns its stream's stride if that is worth following.
    #[inline]
    pub(super) fn observe(&mut self, line: u64) -> Option<i64> {
        let stream = &mut self.0[(line >> REGION_BITS) as usize % STREAMS];
        let stride = line.wrapping_sub(stream.line) as i64;
        if stride == 0 {
            return None;
        }
        let goes_on = stride == stream.stride && stride.unsigned_abs() <= LONGEST_STRIDE;
        let repeats = if goes_on { stream.repeats.saturating_add(1) } else { 0 };
        *stream = Stream { line, stride, repeats };
        (repeats >= REPEATS).then_some(stride)
    }

    /// The line so many steps on, unless it lies in another region.
    pub(super) fn ahead(line: u64, stride: i64, steps: i64) -> Option<u64> {
        let wanted = line.wrapping_add_signed(stride * steps);
        (wanted >> REGION_BITS == line >> REGION_BITS).then_some(wanted)
    }
}

/// Remembers which miss followed which, and so learns any order that repeats.
pub(super) struct Temporal {
    /// A line and its successor, in the slot that the line's virtual address gives.
    successors: Vec<(u32, u32)>,
    last: (usize, u32),
    /// Rises while the successors come true.
    confidence: u32,
}

impl Temporal {
    const MOST_CONFIDENCE: u32 = 15;

    pub(super) fn new(lines: usize) -> Self {
        Self { successors: vec![(0, 0); lines], last: (0, 0), confidence: 0 }
    }

    /// Takes a miss by its virtual and its physical line, and returns the line expected next.
    pub(super) fn observe(&mut self, virtual_line: u64, line: u64) -> Option<u64> {
        let (slot, line) = (virtual_line as usize % self.successors.len(), line as u32);
        let (last_slot, last_line) = std::mem::replace(&mut self.last, (slot, line));
        let pair = (last_line, line);
        self.confidence = match std::mem::replace(&mut self.successors[last_slot], pair) == pair {
            true => (self.confidence + 1).min(Self::MOST_CONFIDENCE),
            false => self.confidence.saturating_sub(2),
        };
        let (known, successor) = self.successors[slot];
        (known == line && 2 * self.confidence > Self::MOST_CONFIDENCE).then_some(successor.into())
    }
}
