//! How much an event counts for each count of another in its cluster.

use pmuscope_dataset::EventFinding;

/// Below this share of its peak, an event's count may be mostly the harness's.
const CLEAR_SHARE: f64 = 0.1;

/// The median of `alias` over `event`, in the workloads where both are clearly active.
pub(crate) fn scale(alias: &EventFinding, event: &EventFinding) -> Option<f64> {
    let (theirs, ours) = (&alias.response.as_ref()?.measured, &event.response.as_ref()?.measured);
    let clear = |counts: &[f64]| CLEAR_SHARE * counts.iter().copied().fold(0.0, f64::max);
    let (their_least, our_least) = (clear(theirs), clear(ours));
    let both = theirs.iter().zip(ours).filter(|(a, b)| **a > their_least && **b > our_least);
    let mut ratios: Vec<_> = both.map(|(theirs, ours)| theirs / ours).collect();
    let middle = ratios.len().checked_sub(1)? / 2;
    Some(*ratios.select_nth_unstable_by(middle, f64::total_cmp).1)
}
