//! Thresholds of approximate recipes.

/// An approximate recipe is off by at most this much. More would mislead about a miss rate.
pub(crate) const APPROXIMATE_ERROR: f32 = 0.25;
/// It may count for no reason that it names in this many workloads for each one that it is for.
pub(crate) const STRANGE_SHARE: f32 = 0.15;
/// A term with a smaller coefficient rounds to nothing.
pub(crate) const MINOR_TERM: f32 = 0.5;
/// An event is scaled down only if it counts this many for each occurrence. One that counts too few
/// misses some by a rule that a program need not share, so it is never scaled up.
pub(crate) const OVERCOUNT: f32 = 1.2;
/// An event that is further off than this is not near at all.
pub(crate) const NEAREST_ERROR: f32 = 0.9;
/// A further event must lower an approximate recipe's error by this much. It takes a counter too.
pub(crate) const EVENT_PRICE: f32 = 0.03;
/// The share of the workloads at either end that a fitted factor need not suit.
pub(crate) const ODD_FACTORS: f32 = 0.1;
