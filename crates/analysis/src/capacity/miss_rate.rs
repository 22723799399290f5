//! What share of a workload's accesses miss a level, given its knee.

use pmuscope_dataset::{Behaviour, Workload, param};

use super::traffic::{self, Access, Axis, Traffic};
use super::{Effect, Geometry, Kind, Level};
use crate::threshold::CAPACITY_TOLERANCE;
use crate::threshold::capacity::{
    CAPACITY_UNCERTAINTY, DENSE_LINES_PER_PAGE, MOST_DENSE_HITS, MOST_SPARSE_HITS, NEGLIGIBLE,
    PREFETCH_OVERRUN, SPARSE_LINES_PER_PAGE, TINY_LINES, TINY_PAGES,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MissRate {
    /// The share of accesses that miss.
    pub rate: f64,
    /// How far the measured capacity may put it out.
    pub uncertainty: f64,
}

impl MissRate {
    pub(crate) const NEVER: Self = Self { rate: 0.0, uncertainty: 0.0 };
    const ALWAYS: Self = Self { rate: 1.0, uncertainty: 0.0 };
}

impl Geometry {
    /// The least that a behaviour can be where its count is unknown. A prefetcher can hide the misses
    /// of a sequential walk, but each line must still be brought in.
    pub(crate) fn lower_bound(&self, behaviour: &Behaviour, workload: &Workload) -> Option<f32> {
        let effect = Effect::of(behaviour).filter(|effect| effect.kind == Kind::Fill)?;
        let knee = self.level(Access::Load, effect.structure)?.knee;
        let outgrows = workload.footprint.data_lines? as f64 >= knee.full;
        let is_sequential = traffic::pattern(workload) == param::PATTERN_SEQUENTIAL;
        let visits = Traffic::of(workload).loads.filter(|_| outgrows && is_sequential)?;
        Some((1.0 - CAPACITY_TOLERANCE) * visits as f32)
    }

    /// `None` on the ramp of the knee, and where the access pattern decides.
    pub(super) fn miss_rate(
        &self,
        access: Access,
        level: &Level,
        workload: &Workload,
    ) -> Option<MissRate> {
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
            return Some(MissRate::NEVER);
        }
        if own < knee.full || !is_random {
            return None;
        }
        let lines_per_page = access.footprints(workload, Axis::Lines).0? / own;
        if axis == Axis::Lines || lines_per_page <= SPARSE_LINES_PER_PAGE {
            return Some(MissRate::ALWAYS);
        }
        // Some accesses find their page still there. Near the knee that share is too uncertain.
        let hits = knee.capacity / own;
        let limit =
            if lines_per_page >= DENSE_LINES_PER_PAGE { MOST_DENSE_HITS } else { MOST_SPARSE_HITS };
        (hits <= limit)
            .then_some(MissRate { rate: 1.0 - hits, uncertainty: CAPACITY_UNCERTAINTY * hits })
    }
}
