//! What share of a workload's accesses miss a level, given its knee and its measured rates.

use pmuscope_dataset::{Access, Axis, Behaviour, Outcome, Structure, Traffic, Workload, param};

use crate::cell::Cell;
use crate::curve::Knee;
use crate::geometry::Geometry;
use crate::ladder::Layout;
use crate::level::Level;
use crate::threshold::{
    CAPACITY_TOLERANCE, CAPACITY_UNCERTAINTY, DENSE_LINES_PER_PAGE, MOST_DENSE_HITS,
    MOST_SPARSE_HITS, NEGLIGIBLE, PAST_THE_KNEE, PREFETCH_OVERRUN, RAMP_AT_CAPACITY, SETTLED,
    TINY_LINES, TINY_PAGES,
};
use crate::traffic;
use crate::witness::least_rate;

impl Geometry {
    /// The least that a behaviour can be where its count is unknown. A prefetcher can hide the misses
    /// of a sequential walk, but each line must still be brought in.
    pub fn lower_bound(&self, behaviour: &Behaviour, workload: &Workload) -> Option<f32> {
        let effect = behaviour.effect().filter(|effect| effect.outcome == Outcome::Fill)?;
        let knee = self.level(Access::Load, effect.structure)?.knee;
        let outgrows = workload.footprint.data_lines? as f64 >= knee.full;
        let is_sequential = traffic::pattern(workload) == param::PATTERN_SEQUENTIAL;
        let visits = Traffic::of(workload).loads.filter(|_| outgrows && is_sequential)?;
        Some((1.0 - CAPACITY_TOLERANCE) * visits as f32)
    }

    /// The misses of one access. `None` where the access pattern decides.
    pub(crate) fn miss_rate(
        &self,
        access: Access,
        level: &Level,
        workload: &Workload,
    ) -> Option<Cell> {
        let axis = level.axis;
        let pattern = match access {
            Access::Fetch => param::PATTERN_RANDOM,
            _ => traffic::pattern(workload),
        };
        let hides_the_footprint = match axis {
            Axis::Lines if pattern == param::PATTERN_FLUSHED => return Some(narrow(1.0, 1.0, 0.0)),
            Axis::Lines => {
                pattern == param::PATTERN_CACHE_CONFLICT
                    || (pattern == param::PATTERN_NON_TEMPORAL && access == Access::Store)
            }
            Axis::Pages => pattern == param::PATTERN_TLB_CONFLICT,
        };
        let (own, other) = access.footprints(workload, axis);
        let own = own.filter(|_| !hides_the_footprint)?;
        let layout = Layout::of(workload, access, self.line_size);
        let knee = level.knee_in(layout);

        let first = access.path(axis)[0];
        let tiny = if axis == Axis::Lines { TINY_LINES } else { TINY_PAGES };
        let fits_first_level =
            own <= self.level(access, first).map_or(tiny, |first| first.knee.fits);
        let competing = other.filter(|other| *other > NEGLIGIBLE * knee.fits).unwrap_or(0.0);
        let is_private =
            [Some(first), Some(Structure::L0d)].contains(&level.name) || fits_first_level;
        let is_random = traffic::defeats_prefetchers(pattern);
        let occupied = own * if is_random { 1.0 } else { PREFETCH_OVERRUN };
        if occupied + if is_private { 0.0 } else { competing } <= knee.fits {
            return Some(Cell::default());
        }
        let lines = access.footprints(workload, Axis::Lines).0.filter(|_| is_random)?;
        Some(level.rate_beyond(&knee, layout, own, lines))
    }
}

impl Level {
    fn knee_in(&self, layout: Layout) -> Knee {
        match (self.axis, layout) {
            (Axis::Lines, Layout::Spread | Layout::Sparse) => {
                self.rates.crowded(layout, &self.knee)
            }
            _ => self.knee,
        }
    }

    /// The rate of a random walk that does not fit: as two events measured it, or as an ideal
    /// level would have it if no event says otherwise, or else whatever any policy allows.
    fn rate_beyond(&self, knee: &Knee, layout: Layout, size: f64, lines: f64) -> Cell {
        // With several lines to a page, some accesses find their page still there.
        let (hits, most_hits) = match (self.axis, layout) {
            (Axis::Lines, _) | (_, Layout::Sparse) => (0.0, 0.0),
            _ if lines / size >= DENSE_LINES_PER_PAGE => (knee.capacity / size, MOST_DENSE_HITS),
            _ => (knee.capacity / size, MOST_SPARSE_HITS),
        };
        let (ideal, uncertainty) = ((1.0 - hits).max(0.0), CAPACITY_UNCERTAINTY * hits);
        let is_full = size >= knee.full;
        let is_clear = is_full || size >= PAST_THE_KNEE * knee.capacity;
        match self.rates.at(layout, size) {
            _ if hits > most_hits => {}
            Some(seen) if seen.is_corroborated && is_clear && seen.rate > f64::from(SETTLED) => {
                return narrow(seen.rate, ideal, uncertainty);
            }
            Some(seen) if seen.rate < ideal - f64::from(SETTLED) - uncertainty => {}
            _ if is_full => return narrow(ideal, ideal, uncertainty),
            _ => {}
        }
        let least = least_rate(knee, self.axis, layout, size) as f32;
        let likely = match size > knee.capacity {
            true if hits > 0.0 => ideal as f32,
            true => least.midpoint(1.0),
            false => RAMP_AT_CAPACITY / 2.0,
        };
        Cell::between(least, likely.max(least), 1.0, CAPACITY_TOLERANCE * likely)
    }
}

fn narrow(rate: f64, ideal: f64, uncertainty: f64) -> Cell {
    Cell::new(rate as f32, CAPACITY_TOLERANCE * ideal as f32 + uncertainty as f32)
}
