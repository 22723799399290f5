//! Thresholds for finding knees, naming them, and predicting misses from them.

/// One workload can be an accident and two a coincidence. Three support a term, refute a formula
/// or split a cluster.
pub const DECISIVE_ROWS: usize = 3;
/// Replacement policies keep some lines of a footprint that is several times too large.
pub const CAPACITY_TOLERANCE: f32 = 0.15;
/// The share of accesses that may miss although the footprint fits: table walks, interrupts and
/// imperfect replacement evict lines. Ice Lake misses its L2 on 2% of loads at half its size.
pub const STRAY_MISSES: f32 = 0.04;

/// A footprint of this many lines fits any first-level cache, so it misses nowhere.
pub const TINY_LINES: f64 = 64.0;
/// Other kinds of access below this share leave a miss rate within its tolerance.
pub(crate) const IMPURITY: f64 = 0.1;
/// With at most this many lines to a page, every access is to another page.
pub(crate) const SPARSE_LINES_PER_PAGE: f64 = 1.5;
/// An event that counts more than this share of the mispredicts is no witness of a code knee.
pub(crate) const COUNTED_MISPREDICTS: f32 = 0.5;

/// A count of lines stays below this many for each line, even with wrong paths and next-line
/// prefetches. A count of jumps, four to a line, does not.
pub(crate) const EVERY_JUMP: f32 = 2.8;

/// A rate is at one of its two levels once it is this close to it.
pub(crate) const SETTLED: f32 = CAPACITY_TOLERANCE;
/// Misses have begun in earnest at this rate. Zen 2's caches reach 0.74 at twice their size.
pub(crate) const RISEN: f32 = 0.6;
/// Hits have ended at this rate, if the ladder ends there.
pub(crate) const FALLEN: f32 = 1.0 - RISEN;
/// Two events measure the same miss rate if they are this close.
pub(crate) const AGREEING_RATES: f64 = 0.08;
/// From this many capacities on, a miss rate changes slowly enough to repeat from run to run.
pub(crate) const PAST_THE_KNEE: f64 = 1.4;
/// A line with gaps around it may take this much room: twice its size in a cache with 128-byte
/// lines, and a little more with its share of the page tables.
pub(crate) const LONG_LINES: f64 = 2.3;
/// One TLB entry may map this many neighbouring pages, as Zen's do.
pub(crate) const MERGED_PAGES: f64 = 4.0;
/// The ramp ends where the rate has made this much of its step.
pub(crate) const RAMP_END: f32 = 0.92;
/// The capacity is the last footprint with less than this much of the step. Random replacement
/// passes it just above the capacity, and a few interfering lines do not reach it.
pub(crate) const RAMP_AT_CAPACITY: f32 = 0.3;
/// A cache that keeps all it can of a larger footprint still misses on 92% at twelve times its size.
pub(crate) const WIDEST_RAMP: f64 = 14.0;
/// The same for events that count something other than one for each miss, whose steps may be
/// those of several levels run together.
pub(crate) const WIDEST_SCALED_RAMP: f64 = 5.0;
/// Rungs further apart than this leave the capacity somewhere between them.
pub(crate) const FINE_LADDER: f64 = 1.3;
/// The share of a long ladder's rungs that may contradict a step.
pub(crate) const ODD_RUNGS: f32 = 0.02;
/// A ramp starts where the rate has made this much of its step. Counts near zero are steady, so
/// the first strays show it...
pub(crate) const RAMP_START: f32 = 0.75 * STRAY_MISSES;
/// ...but a plateau of many counts carries their noise.
pub(crate) const NOISY_RAMP_START: f32 = 0.1;
/// A step of fewer counts for each access than this is too close to the strays to be scaled up.
pub const SMALLEST_STEP: f32 = 0.3;
/// The share of one size's rungs that is ignored at either end, so that one odd layout moves no knee.
pub(crate) const ODD_LAYOUTS: f32 = 0.15;
/// A rung contradicts a step once it is this far towards the other level, which is well past half.
pub(crate) const WRONG_LEVEL: f32 = 0.6;
/// Packed pages miss on 1 - capacity/pages of their accesses: half at this many capacities,
/// if entries are merged.
pub(crate) const PACKED_SOFTNESS: f64 = 2.0 * MERGED_PAGES;

/// A step in the timings raises the latency by this factor...
pub(crate) const RISE: f32 = 1.5;
/// ...within this factor of footprint. The TLB misses that ride along a cache ladder rise more slowly.
pub(crate) const RUN: f64 = 2.2;
/// Every level is at least this much slower than the one before.
pub(crate) const WHOLE_RISE: f32 = 1.7;
/// A rise over a wider range of footprints than this may be two levels, so counting stops there.
pub(crate) const WIDEST_STEP: f64 = 20.0;
/// A ladder that starts above this size may have skipped the first cache.
pub(crate) const FIRST_BYTES: f64 = 8192.0;
/// The same for the first TLB.
pub(crate) const FIRST_PAGES: f64 = 16.0;
/// First-level TLBs have up to 256 entries, and the second levels of real cores 512 or more.
pub(crate) const LARGEST_FIRST_TLB: f64 = 320.0;

/// A knee takes a name from a reported size within this factor. Levels lie further apart.
pub(crate) const ANCHOR_FACTOR: f64 = 3.0;
/// Knees of one name that are further apart than this belong to separate structures.
pub(crate) const SAME_STRUCTURE: f64 = 1.6;
/// A ladder must miss a structure once its rungs are this many times the reported size.
pub(crate) const WELL_BEYOND: f64 = 2.0;

/// With this many lines to a page, the pages are visited as good as independently.
pub(crate) const DENSE_LINES_PER_PAGE: f64 = 8.0;
/// A footprint of this many pages fits any first-level TLB.
pub(crate) const TINY_PAGES: f64 = 8.0;
/// The other footprint is ignored in a shared level if it is below this share of the capacity.
pub(crate) const NEGLIGIBLE: f64 = 0.05;
/// A prefetcher runs past the end of a footprint, which then needs this much more room.
pub(crate) const PREFETCH_OVERRUN: f64 = 1.25;
/// A miss rate is unknown where more than this share of a dense walk finds its page still in the TLB...
pub(crate) const MOST_DENSE_HITS: f64 = 0.5;
/// ...or this share of a walk with few lines to a page, whose visits are far from independent.
pub(crate) const MOST_SPARSE_HITS: f64 = 0.1;
/// A measured capacity, and so the share of accesses that hit, may be off by this much.
pub(crate) const CAPACITY_UNCERTAINTY: f64 = 0.25;

/// Where loads and stores mix, which of them evicts a dirty line is unknown above this dirty share...
pub(crate) const MOST_DIRTY: f32 = 0.5;
/// ...and below it, their order moves this share of the write-backs from one to the other.
pub(crate) const ORDER_EFFECT: f32 = 0.2;
