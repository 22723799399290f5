//! Thresholds of the fine distinctions. Between two of them lies a gap in which nothing is claimed.

/// A retired event counts at most this share of the wrong path, a little above its exact tolerance...
pub(crate) const RETIRED_WRONG_PATH: f32 = 0.03;
/// ...and a speculative one at least this share, because a core may recover before it has run it all.
pub(crate) const SPECULATIVE_WRONG_PATH: f32 = 0.1;
/// An exact formula that is off by more than this elsewhere cannot show so small an excess.
pub(crate) const LOOSE_FIT: f32 = 0.05;

/// An event includes software prefetches, or further loads to a missing line, if it counts most of them.
pub const COUNTED: f32 = 0.5;
/// It leaves out prefetches below this share, which their table walks and strays can reach.
pub(crate) const IGNORED_PREFETCHES: f32 = 0.1;
/// It leaves out further loads below this share, the tolerance of the misses that they are compared with.
pub(crate) const IGNORED_LOADS: f32 = super::CAPACITY_TOLERANCE;

/// Prefetching or overlap has hidden misses once they count less than this share of a plain chase's.
pub(crate) const HIDDEN: f32 = 0.6;
/// Overlap has changed nothing if they count the same within this share.
pub(crate) const UNCHANGED: f32 = 0.2;
/// No miss costs fewer cycles than this, and no event counts one miss this many times.
pub const CYCLES_PER_MISS: f32 = 3.5;
