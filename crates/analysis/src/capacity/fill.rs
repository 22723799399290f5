//! Derives the capacity behaviours from footprints and knees. No event's residuals play a part.

use pmuscope_dataset::{Behaviour, Structure, Workload};

use super::effect::{Cause, Effect, Kind};
use super::miss_rate::MissRate;
use super::traffic::{self, Access, Axis, Traffic};
use super::{Geometry, Level};
use crate::threshold::capacity::{MOST_DIRTY, ORDER_EFFECT};
use crate::threshold::{CAPACITY_TOLERANCE, DECISIVE_ROWS, STRAY_MISSES};

/// A behaviour over all workloads. `None` is unknown.
pub(crate) struct Derived {
    pub behaviour: Behaviour,
    /// What to tell the user if it rests on a knee that has no name.
    pub doubt: Option<String>,
    pub cells: Cells,
}

type Cells = Vec<Option<Cell>>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    pub count: f32,
    /// How far an event may be from the count and still agree.
    pub slack: f32,
}

impl Geometry {
    pub(crate) fn derive(&self, workloads: &[Workload]) -> Vec<Derived> {
        let mut table = Table { geometry: self, workloads, derived: Vec::new() };
        for access in Access::ALL {
            for axis in [Axis::Lines, Axis::Pages] {
                table.add_misses(access, axis);
            }
        }
        table.add_hits();
        table.add_fills();
        table.add_writebacks();
        table.add_unnamed();
        table.derived
    }
}

struct Table<'a> {
    geometry: &'a Geometry,
    workloads: &'a [Workload],
    derived: Vec<Derived>,
}

impl Table<'_> {
    fn add(&mut self, effect: Effect, cells: Cells) {
        self.derived.push(Derived { behaviour: effect.behaviour(), doubt: None, cells });
    }

    fn cells(&self, effect: Effect) -> Option<&Cells> {
        let behaviour = effect.behaviour();
        self.derived
            .iter()
            .find(|derived| derived.behaviour == behaviour)
            .map(|derived| &derived.cells)
    }

    /// The misses of the accesses that `count` picks out, each line's first access alone.
    fn line_misses(
        &self,
        access: Access,
        level: &Level,
        count: fn(Traffic, Access) -> Option<f64>,
    ) -> Cells {
        let cell = |workload: &Workload| {
            let accesses = count(Traffic::of(workload), access)
                .filter(|_| !traffic::is_disturbed(workload))?;
            let MissRate { rate, uncertainty } = if accesses > 0.0 {
                self.geometry.miss_rate(access, level, workload)?
            } else {
                MissRate::NEVER
            };
            let every_access = match access {
                Access::Fetch => workload.count("branches_taken"),
                _ => workload.count(access.plural()),
            };
            let strays = f64::from(STRAY_MISSES) * every_access.unwrap_or(0.0).max(accesses);
            let slack = (f64::from(CAPACITY_TOLERANCE) * rate + uncertainty) * accesses;
            Some(Cell { count: (rate * accesses) as f32, slack: slack.max(strays) as f32 })
        };
        self.workloads.iter().map(cell).collect()
    }

    /// As [`Self::line_misses`], but unknown where cores differ in what they call a miss: further
    /// loads to a missing line, and atomics, which are loads to some and stores to others.
    fn misses(&self, access: Access, level: &Level) -> Cells {
        let cells = self.line_misses(access, level, Traffic::by).into_iter().zip(self.workloads);
        let is_clear = |workload: &Workload| {
            let is_blurred = match access {
                Access::Load => {
                    traffic::repeats_lines(workload) || traffic::walks_with_atomics(workload)
                }
                Access::Store => traffic::walks_with_atomics(workload),
                Access::Fetch => false,
            };
            !is_blurred || self.geometry.miss_rate(access, level, workload) == Some(MissRate::NEVER)
        };
        cells.map(|(cell, workload)| cell.filter(|_| is_clear(workload))).collect()
    }

    fn add_misses(&mut self, access: Access, axis: Axis) {
        for &structure in access.path(axis) {
            let Some(level) = self.geometry.level(access, structure) else { continue };
            self.add(Effect::miss(structure, access), self.misses(access, level));
            if access == Access::Load {
                let prefetches = self.line_misses(access, level, |traffic, _| traffic.prefetches);
                self.add(Effect::new(structure, Cause::Prefetch, Kind::Miss), prefetches);
            }
        }
    }

    fn add_hits(&mut self) {
        let exact =
            |workload: &Workload| Some(Cell { count: workload.count("loads")? as f32, slack: 0.0 });
        let mut arriving: Option<Cells> = Some(self.workloads.iter().map(exact).collect());
        for structure in Access::Load.path(Axis::Lines) {
            let misses = self.cells(Effect::miss(*structure, Access::Load)).cloned();
            if let (Some(arriving), Some(misses)) = (&arriving, &misses) {
                let hits = Effect::new(*structure, Cause::Demand(Access::Load), Kind::Hit);
                self.add(hits, difference(arriving, misses));
            }
            arriving = misses;
        }
    }

    /// Fills get a name of their own only where the workloads can tell them from demand misses.
    fn add_fills(&mut self) {
        let level = |access| self.geometry.level(access, Structure::L1d);
        let (Some(loads), Some(stores)) = (level(Access::Load), level(Access::Store)) else {
            return;
        };
        let prefetches = self.line_misses(Access::Load, loads, |traffic, _| traffic.prefetches);
        let loads = self.line_misses(Access::Load, loads, Traffic::by);
        if is_exercised(&prefetches) && self.workloads.iter().any(traffic::repeats_lines) {
            let stores = self.line_misses(Access::Store, stores, Traffic::by);
            let fills = sum(&sum(&loads, &stores), &prefetches);
            self.add(Effect::new(Structure::L1d, Cause::Any, Kind::Fill), fills);
        }
    }

    /// In a steady state each miss evicts a line, which is dirty as often as lines are written to.
    fn add_writebacks(&mut self) {
        let dirty_share = |workload: &Workload| {
            let traffic = Traffic::of(workload);
            let written = traffic.stores.unwrap_or(0.0) + traffic.updates;
            (written / traffic.data().max(f64::MIN_POSITIVE)) as f32
        };
        let dirty: Vec<f32> = self.workloads.iter().map(dirty_share).collect();
        for &structure in Access::Load.path(Axis::Lines) {
            let evictions = |access| -> Option<Cells> {
                let misses =
                    self.line_misses(access, self.geometry.level(access, structure)?, Traffic::by);
                let scale = |(misses, dirty): (Option<Cell>, &f32)| {
                    misses.map(|all| Cell { count: dirty * all.count, slack: dirty * all.slack })
                };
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
            // Without the workloads that separate them, these would only be rivals of the misses.
            let differs = |cells: &Cells, access| {
                self.cells(Effect::miss(structure, access))
                    .is_some_and(|misses| are_separated(cells, misses))
            };
            let wanted = [
                (Cause::Any, differs(&both, Access::Load) && differs(&both, Access::Store), both),
                (
                    Cause::Demand(Access::Load),
                    differs(&by_loads, Access::Load) && is_exercised(&by_stores),
                    by_loads,
                ),
                (Cause::Demand(Access::Store), differs(&by_stores, Access::Store), by_stores),
            ];
            for (cause, _, cells) in wanted.into_iter().filter(|entry| entry.1) {
                self.add(Effect::new(structure, cause, Kind::Writeback), cells);
            }
        }
    }

    /// Misses of each knee without a name, and the loads that stop between it and its neighbours.
    fn add_unnamed(&mut self) {
        let levels = &self.geometry.levels;
        for level in levels.iter().filter(|level| level.name.is_none()) {
            let names: Vec<_> = level
                .access
                .path(level.axis)
                .iter()
                .map(|&name| Effect::miss(name, level.access).behaviour().to_string())
                .collect();
            let doubt = format!(
                "the level is unknown: {} that miss something of {}, which may be {}",
                level.access.plural(),
                self.geometry.describe(level),
                names.join(" | "),
            );
            self.add_doubtful(doubt, self.misses(level.access, level));
        }
        for pair in levels.windows(2) {
            let [inner, outer] = pair else { continue };
            let is_load_cache =
                |level: &Level| (level.access, level.axis) == (Access::Load, Axis::Lines);
            if is_load_cache(inner) && is_load_cache(outer) && inner.name.and(outer.name).is_none()
            {
                let doubt = format!(
                    "the level is unknown: loads that miss {} and hit {}, which may be l2_load_hits | l3_load_hits",
                    self.geometry.describe(inner),
                    self.geometry.describe(outer),
                );
                let hits = difference(
                    &self.misses(Access::Load, inner),
                    &self.misses(Access::Load, outer),
                );
                self.add_doubtful(doubt, hits);
            }
        }
    }

    fn add_doubtful(&mut self, doubt: String, cells: Cells) {
        let number = 1 + self.derived.iter().filter(|derived| derived.doubt.is_some()).count();
        let behaviour = Behaviour::new(&format!("unnamed_level_{number}"));
        self.derived.push(Derived { behaviour, doubt: Some(doubt), cells });
    }
}

fn combine(first: &Cells, second: &Cells, join: impl Fn(Cell, Cell) -> Cell) -> Cells {
    first.iter().zip(second).map(|(first, second)| Some(join((*first)?, (*second)?))).collect()
}

fn sum(first: &Cells, second: &Cells) -> Cells {
    combine(first, second, |a, b| Cell { count: a.count + b.count, slack: a.slack + b.slack })
}

fn difference(arriving: &Cells, leaving: &Cells) -> Cells {
    combine(arriving, leaving, |a, b| Cell {
        count: (a.count - b.count).max(0.0),
        slack: a.slack.max(b.slack),
    })
}

/// Where loads and stores mix, which of them evicts a dirty line depends on their order. The
/// split is only roughly that of chance, and unknown once most lines are dirty.
fn apportioned(part: &Cells, whole: &Cells, dirty: &[f32]) -> Cells {
    let cell =
        |((part, whole), &dirty): ((&Option<Cell>, &Option<Cell>), &f32)| match (*part, *whole) {
            (Some(part), Some(whole)) if part.count > 0.0 && part.count < whole.count => {
                (dirty <= MOST_DIRTY).then_some(Cell { slack: ORDER_EFFECT * whole.count, ..part })
            }
            _ => *part,
        };
    part.iter().zip(whole).zip(dirty).map(cell).collect()
}

fn is_exercised(cells: &Cells) -> bool {
    cells.iter().flatten().filter(|cell| cell.count > 0.0).count() >= DECISIVE_ROWS
}

fn are_separated(first: &Cells, second: &Cells) -> bool {
    let gaps = combine(first, second, |a, b| Cell {
        count: (a.count - b.count).abs() - 2.0 * a.slack.max(b.slack),
        slack: 0.0,
    });
    is_exercised(&gaps)
}
