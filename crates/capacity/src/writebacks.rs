//! Write-backs. In a steady state each miss evicts a line, which is dirty as often as lines are
//! written to.

use pmuscope_dataset::{Access, Axis, Effect, Kind, Outcome, Traffic, Workload, param};

use crate::cell::{Cell, Cells, combine, sum};
use crate::fill::{Table, is_exercised};
use crate::threshold::{MOST_DIRTY, ORDER_EFFECT};
use crate::traffic;

impl Table<'_> {
    pub(crate) fn add_writebacks(&mut self) {
        let dirty: Vec<_> = self.workloads.iter().map(dirty_share).collect();
        for &structure in Access::Load.path(Axis::Lines) {
            let evictions = |access| -> Option<Cells> {
                let misses =
                    self.line_misses(access, self.geometry.level(access, structure)?, Traffic::by);
                let scale =
                    |(misses, dirty): (Option<Cell>, &Option<f32>)| Some(misses? * (*dirty)?);
                Some(misses.into_iter().zip(&dirty).map(scale).collect())
            };
            let (Some(by_loads), Some(by_stores)) =
                (evictions(Access::Load), evictions(Access::Store))
            else {
                continue;
            };
            let both = sum(&by_loads, &by_stores);
            let [by_loads, by_stores] =
                [by_loads, by_stores].map(|part| apportioned(&part, &both, &dirty));
            let differs = |cells: &Cells, access| {
                self.cells(Effect::miss(structure, access))
                    .is_some_and(|misses| are_separated(cells, misses))
            };
            // The total is kept even where it equals the store misses, since an event may be either.
            let wanted = [
                (Kind::Any, differs(&both, Access::Load) || is_exercised(&by_stores), both),
                (
                    Kind::Demand(Access::Load),
                    differs(&by_loads, Access::Load) && is_exercised(&by_stores),
                    by_loads,
                ),
                (Kind::Demand(Access::Store), differs(&by_stores, Access::Store), by_stores),
            ];
            for (kind, _, cells) in wanted.into_iter().filter(|entry| entry.1) {
                self.add(Effect { structure, kind, outcome: Outcome::Writeback }, cells);
            }
        }
    }
}

/// Unknown where dirty lines are flushed, which only some cores call a write-back.
fn dirty_share(workload: &Workload) -> Option<f32> {
    let traffic = Traffic::of(workload);
    let written = traffic.stores.unwrap_or(0.0) + traffic.updates;
    let flushes = traffic::pattern(workload) == param::PATTERN_FLUSHED
        || workload.count("cache_flushes").is_some_and(|flushes| flushes > 0.0);
    (!flushes || written == 0.0).then(|| (written / traffic.data().max(f64::MIN_POSITIVE)) as f32)
}

/// Where loads and stores mix, which of them evicts a dirty line depends on their order. The
/// split is only roughly that of chance, and unknown once most lines are dirty.
fn apportioned(part: &Cells, whole: &Cells, dirty: &[Option<f32>]) -> Cells {
    let cell = |row: usize| match (part[row], whole[row]) {
        (Some(part), Some(whole)) if part.count > 0.0 && part.count < whole.count => (dirty[row]?
            <= MOST_DIRTY)
            .then_some(Cell { slack: ORDER_EFFECT * whole.count, ..part }),
        (part, _) => part,
    };
    (0..part.len()).map(cell).collect()
}

fn are_separated(first: &Cells, second: &Cells) -> bool {
    let gaps = combine(first, second, |a, b| {
        Cell::new((a.low - b.high).max(b.low - a.high) - 2.0 * a.slack.max(b.slack), 0.0)
    });
    is_exercised(&gaps)
}
