//! Finds the steps in a curve of time against footprint.

/// Between neighbouring footprints, a smaller rise is noise or the slow creep of TLB misses.
const RISING: f64 = 1.12;
/// The next level of a cache or TLB is at least this much slower, on every core we know of.
const STEP: f64 = 1.5;
/// A rise that runs on into the next level is placed where it has tripled.
const STEEPEST: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rise {
    /// The largest footprint that is nearer to the lower level than to the upper.
    pub size: u64,
    pub below: f64,
    pub above: f64,
}

/// The rises of a curve of (footprint, time), in ascending order.
pub(super) fn rises(curve: &[(u64, f64)]) -> Vec<Rise> {
    // A larger footprint is never really faster, so a spike is interference.
    let mut floor = curve.to_vec();
    for index in (1..floor.len()).rev() {
        floor[index - 1].1 = floor[index - 1].1.min(floor[index].1);
    }
    let mut rises = Vec::new();
    let mut start = 0;
    while start + 1 < floor.len() {
        let is_rising =
            |from: usize| floor.get(from + 1).is_some_and(|to| to.1 > RISING * floor[from].1);
        let mut end = start;
        // One level footprint in the middle of a rise does not end it.
        while is_rising(end) || (end > start && is_rising(end + 1)) {
            end += 1;
        }
        let (below, above) = (floor[start].1, floor[end].1);
        if above >= STEP * below {
            let middle = (below * above).sqrt().min(STEEPEST * below);
            let lower = floor[start..=end].iter().rfind(|point| point.1 <= middle);
            rises.extend(lower.map(|point| Rise { size: point.0, below, above }));
        }
        start = end + 1 - usize::from(end > start);
    }
    rises
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scale::steps;

    fn sizes(time: impl Fn(u64) -> f64) -> Vec<u64> {
        let curve: Vec<_> = steps(8, 1 << 20).map(|size| (size, time(size))).collect();
        rises(&curve).iter().map(|rise| rise.size).collect()
    }

    #[test]
    fn sharp_and_soft_steps_are_found_and_spikes_are_not() {
        let time = |size| match size {
            96 | 3072 => 90.0,
            _ if size <= 768 => 1.0,
            _ if size <= 10240 => 3.0,
            _ if size <= 20480 => 3.0 * (size as f64 / 10240.0).powi(2),
            _ => 12.0,
        };
        assert_eq!(sizes(time), [768, 14336]);
    }

    #[test]
    fn a_flat_or_creeping_curve_has_no_step() {
        assert_eq!(sizes(|_| 2.0), [0_u64; 0]);
        assert_eq!(sizes(|size| (size as f64).powf(0.2)), [0_u64; 0]);
        assert_eq!(rises(&[]), []);
    }
}
