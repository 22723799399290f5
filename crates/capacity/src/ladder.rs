//! The workloads in which one kind of access, and nothing else, sweeps a footprint at random.

use pmuscope_dataset::{Access, Axis, Traffic, Workload, param};

use crate::signal::Signal;
use crate::stats::median;
use crate::threshold::{
    COUNTED_MISPREDICTS, DECISIVE_ROWS, EVERY_JUMP, IMPURITY, SPARSE_LINES_PER_PAGE, TINY_LINES,
};
use crate::traffic;

pub(crate) struct Ladder {
    pub access: Access,
    pub rungs: Vec<Rung>,
}

/// How a footprint's lines lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layout {
    Packed,
    /// With gaps, so that no two share a longer line of an outer cache.
    Spread,
    /// One to a page.
    Sparse,
}

impl Layout {
    pub(crate) const ALL: [Self; 3] = [Self::Packed, Self::Spread, Self::Sparse];

    pub(crate) fn of(workload: &Workload, access: Access, line_size: u64) -> Self {
        let [lines, pages] =
            [Axis::Lines, Axis::Pages].map(|axis| access.footprints(workload, axis).0);
        let is_own_stride =
            access != Access::Fetch || workload.footprint.data_lines.unwrap_or(0) == 0;
        match (lines.zip(pages), workload.number(param::STRIDE)) {
            (Some((lines, pages)), _) if lines <= SPARSE_LINES_PER_PAGE * pages => Self::Sparse,
            (_, Some(stride)) if is_own_stride && stride > line_size as f64 => Self::Spread,
            _ => Self::Packed,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Rung {
    pub row: usize,
    pub accesses: f32,
    pub lines: f64,
    pub pages: Option<f64>,
    pub layout: Layout,
    pub jumps_per_line: f64,
}

impl Rung {
    pub(crate) fn size(&self, axis: Axis) -> Option<f64> {
        match axis {
            Axis::Lines => Some(self.lines),
            Axis::Pages => self.pages,
        }
    }

    /// An event's counts for each access.
    pub(crate) fn rate(&self, signal: &Signal) -> f32 {
        signal.counts[self.row] / self.accesses
    }

    /// The distinct jumps of a chain.
    pub(crate) fn sites(&self) -> f64 {
        self.lines * self.jumps_per_line
    }

    /// Whether its lines hold enough jumps to tell a count of jumps from one of lines.
    pub(crate) fn is_dense(&self) -> bool {
        Self::is_crowded(self.jumps_per_line)
    }

    pub(crate) fn is_crowded(jumps_per_line: f64) -> bool {
        jumps_per_line > f64::from(EVERY_JUMP)
    }
}

impl Ladder {
    pub(crate) fn new(workloads: &[Workload], access: Access, line_size: u64) -> Self {
        let rungs: Vec<_> = workloads
            .iter()
            .enumerate()
            .filter_map(|(row, workload)| rung(row, workload, access, line_size))
            .collect();
        // A load whose line is then written to may count as either; it serves if there is no other.
        let is_plain = |rung: &Rung| {
            access == Access::Fetch || Traffic::of(&workloads[rung.row]).updates == 0.0
        };
        let plain: Vec<_> = rungs.iter().copied().filter(is_plain).collect();
        Self { access, rungs: if plain.len() >= DECISIVE_ROWS { plain } else { rungs } }
    }

    /// The layout that places knees: packed lines for a cache, and one line to a page for a TLB.
    /// The others only check them.
    pub(crate) fn placing(&self, axis: Axis) -> Layout {
        let has = |layout: &Layout| self.rungs.iter().any(|rung| rung.layout == *layout);
        match axis {
            Axis::Lines => Layout::ALL.into_iter().find(has).unwrap_or(Layout::Packed),
            Axis::Pages => Layout::Sparse,
        }
    }

    /// The rungs of one layout, grouped by size, smallest first.
    pub(crate) fn by_size(&self, axis: Axis, layout: Layout) -> Vec<(f64, Vec<Rung>)> {
        let sized = |rung: &Rung| Some((rung.size(axis).filter(|_| rung.layout == layout)?, *rung));
        let mut rungs: Vec<_> = self.rungs.iter().filter_map(sized).collect();
        rungs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let groups = rungs.chunk_by(|a, b| a.0 == b.0);
        groups.map(|same| (same[0].0, same.iter().map(|sized| sized.1).collect())).collect()
    }

    /// The events whose steps may be those of a cache or TLB. One that counts mispredicts steps
    /// where the branch-target buffer overflows, and an aliasing one does so at a fixed code size.
    pub(crate) fn voters<'s>(
        &self,
        workloads: &[Workload],
        signals: &'s [Signal],
    ) -> Vec<&'s Signal> {
        let mispredicts = |name: &str| -> Vec<(usize, f32)> {
            let rows = workloads.iter().enumerate().filter(|row| !row.1.is_confirmation());
            let counts =
                rows.filter_map(|(row, workload)| Some((row, workload.count(name)? as f32)));
            counts.filter(|(_, count)| self.access == Access::Fetch && *count > 0.0).collect()
        };
        let kinds = ["mispredicts_conditional", "mispredicts_indirect"].map(mispredicts);
        let counts_mispredicts = |signal: &Signal| {
            kinds.iter().any(|rows| {
                median(rows.iter().map(|&(row, count)| signal.counts[row] / count))
                    .is_some_and(|rate| rate > COUNTED_MISPREDICTS)
            })
        };
        signals.iter().filter(|signal| !counts_mispredicts(signal)).collect()
    }
}

fn rung(row: usize, workload: &Workload, access: Access, line_size: u64) -> Option<Rung> {
    let traffic = Traffic::of(workload);
    let accesses = traffic.by(access).filter(|accesses| *accesses > 0.0)?;
    let (lines, other_lines) = access.footprints(workload, Axis::Lines);
    let (other_accesses, is_pure) = match access {
        Access::Fetch => (traffic.data(), true),
        _ => (
            traffic.fetches.unwrap_or(0.0),
            traffic.data() <= (1.0 + IMPURITY) * accesses
                && traffic::pattern(workload) == param::PATTERN_RANDOM
                && !traffic::repeats_lines(workload),
        ),
    };
    let other_is_quiet =
        other_lines.unwrap_or(0.0) <= TINY_LINES || other_accesses <= IMPURITY * accesses;
    let is_rung = is_pure
        && other_is_quiet
        && !workload.is_confirmation()
        && !traffic::is_disturbed(workload);
    Some(Rung {
        row,
        accesses: accesses as f32,
        lines: lines.filter(|lines| is_rung && *lines > 0.0)?,
        pages: access.footprints(workload, Axis::Pages).0.filter(|pages| *pages > 0.0),
        layout: Layout::of(workload, access, line_size),
        jumps_per_line: (workload.number(param::JUMPS_PER_LINE))
            .filter(|jumps| access == Access::Fetch && *jumps > 0.0)
            .unwrap_or(1.0),
    })
}
