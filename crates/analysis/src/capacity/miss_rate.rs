//! What share of a workload's accesses miss a level, given its knee.

use pmuscope_dataset::{Workload, param};

use super::ladder::{SPARSE_LINES_PER_PAGE, TINY_LINES};
use super::traffic::{self, Access, Axis};
use super::{Geometry, Level};

/// With this many lines to a page, the pages are visited as good as independently.
const DENSE_LINES_PER_PAGE: f64 = 8.0;
/// A footprint of this many pages fits any first-level TLB.
const TINY_PAGES: f64 = 8.0;
/// The other footprint is ignored in a shared level if it is below this share of the capacity.
const NEGLIGIBLE: f64 = 0.05;
/// A prefetcher runs past the end of a footprint, which then needs this much more room.
const PREFETCH_OVERRUN: f64 = 1.25;

impl Geometry {
    /// The share of accesses that miss a level, and how uncertain the capacity makes that.
    pub(super) fn miss_rate(
        &self,
        access: Access,
        level: &Level,
        workload: &Workload,
    ) -> Option<(f64, f64)> {
        let (axis, knee) = (level.axis, level.knee);
        let pattern = if access == Access::Fetch {
            param::PATTERN_RANDOM
        } else {
            traffic::pattern(workload)
        };
        let hides_the_footprint = match axis {
            Axis::Lines => {
                pattern == param::PATTERN_CACHE_CONFLICT
                    || (pattern == param::PATTERN_NON_TEMPORAL && access == Access::Store)
            }
            Axis::Pages => pattern == param::PATTERN_TLB_CONFLICT,
        };
        let (own, other) = access.footprints(workload, axis);
        let own = own.filter(|_| !hides_the_footprint)?;

        let first = access.path(axis)[0];
        let tiny = if axis == Axis::Lines { TINY_LINES } else { TINY_PAGES };
        let fits_first_level =
            own <= self.level(access, first).map_or(tiny, |first| first.knee.fits);
        let competing = other.filter(|other| *other > NEGLIGIBLE * knee.fits).unwrap_or(0.0);
        let is_private = level.name == Some(first) || fits_first_level;
        let is_random =
            [param::PATTERN_RANDOM, param::PATTERN_CACHE_CONFLICT, param::PATTERN_TLB_CONFLICT]
                .contains(&pattern);
        let occupied = own * if is_random { 1.0 } else { PREFETCH_OVERRUN };
        if occupied + if is_private { 0.0 } else { competing } <= knee.fits {
            return Some((0.0, 0.0));
        }
        if own < knee.full || !is_random {
            return None;
        }
        let lines_per_page = access.footprints(workload, Axis::Lines).0? / own;
        if axis == Axis::Lines || lines_per_page <= SPARSE_LINES_PER_PAGE {
            return Some((1.0, 0.0));
        }
        // Some accesses find their page still there. Near the knee that share is too uncertain.
        let hits = knee.capacity / own;
        let limit = if lines_per_page >= DENSE_LINES_PER_PAGE { 0.5 } else { 0.1 };
        (hits <= limit).then_some((1.0 - hits, 0.25 * hits))
    }
}
