//! The workloads in which one kind of access, and nothing else, sweeps a footprint at random.

use pmuscope_dataset::{Workload, param};

use super::traffic::{self, Access, Axis, Traffic};
use crate::signal::Signal;
use crate::stats::median;
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::capacity::{
    COUNTED_MISPREDICTS, IMPURITY, SPARSE_LINES_PER_PAGE, TINY_LINES,
};

pub(crate) struct Ladder {
    pub access: Access,
    pub rungs: Vec<Rung>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rung {
    pub row: usize,
    pub accesses: f32,
    pub lines: f64,
    pub pages: Option<f64>,
}

impl Rung {
    pub(crate) fn size(&self, axis: Axis) -> Option<f64> {
        match axis {
            Axis::Lines => Some(self.lines),
            Axis::Pages => self.pages,
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.pages.is_some_and(|pages| self.lines <= SPARSE_LINES_PER_PAGE * pages)
    }
}

impl Ladder {
    pub(crate) fn new(workloads: &[Workload], access: Access) -> Self {
        let rungs: Vec<_> = workloads
            .iter()
            .enumerate()
            .filter_map(|(row, workload)| rung(row, workload, access))
            .collect();
        // A load whose line is then written to may count as either; it serves if there is no other.
        let is_plain = |rung: &Rung| {
            access == Access::Fetch || Traffic::of(&workloads[rung.row]).updates == 0.0
        };
        let plain: Vec<_> = rungs.iter().copied().filter(is_plain).collect();
        Self { access, rungs: if plain.len() >= DECISIVE_ROWS { plain } else { rungs } }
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

fn rung(row: usize, workload: &Workload, access: Access) -> Option<Rung> {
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
    })
}
