//! Derives the capacity behaviours from footprints, knees and measured miss rates.

use pmuscope_dataset::{
    Access, Axis, Behaviour, Effect, Kind, Outcome, Structure, Topic, Traffic, Workload, param,
};

use crate::cell::{Cell, Cells, combine, sum};
use crate::geometry::Geometry;
use crate::level::Level;
use crate::threshold::{
    CAPACITY_TOLERANCE, DECISIVE_ROWS, PREFETCH_OVERRUN, STRAY_MISSES, TINY_LINES,
};
use crate::traffic;

/// A behaviour over all workloads.
pub struct Derived {
    pub behaviour: Behaviour,
    /// What to tell the user if it rests on a knee that has no name.
    pub doubt: Option<String>,
    /// A knee without a name may still be known to be a cache's or a TLB's.
    pub topic: Option<Topic>,
    pub cells: Cells,
}

impl Geometry {
    pub fn derive(&self, workloads: &[Workload]) -> Vec<Derived> {
        let mut table = Table { geometry: self, workloads, derived: Vec::new() };
        for access in Access::ALL {
            for axis in [Axis::Lines, Axis::Pages] {
                table.add_misses(access, axis);
                table.add_hits(Kind::Demand(access), access.path(axis));
                if access == Access::Load {
                    table.add_hits(Kind::Prefetch, access.path(axis));
                }
            }
        }
        table.add_hits(Kind::Demand(Access::Load), &[Structure::L0d]);
        if let Some(cells) = self.branch_targets.misses(workloads, self.line_size) {
            table.add(Effect::miss(Structure::Btb, Access::Fetch), cells);
        }
        table.add_hardware_prefetches();
        table.add_fills(Structure::L0d);
        table.add_fills(Structure::L1d);
        table.add_writebacks();
        table.add_unnamed();
        table.derived
    }
}

pub(crate) struct Table<'a> {
    pub geometry: &'a Geometry,
    pub workloads: &'a [Workload],
    derived: Vec<Derived>,
}

impl Table<'_> {
    pub(crate) fn add(&mut self, effect: Effect, cells: Cells) {
        let behaviour = Behaviour::with_effect(effect).expect("the vocabulary has every level");
        self.add_named(behaviour, cells);
    }

    fn add_named(&mut self, behaviour: Behaviour, cells: Cells) {
        self.derived.push(Derived {
            topic: Some(Topic::of(&behaviour)),
            behaviour,
            doubt: None,
            cells,
        });
    }

    pub(crate) fn cells(&self, effect: Effect) -> Option<&Cells> {
        let behaviour = Behaviour::with_effect(effect)?;
        self.derived
            .iter()
            .find(|derived| derived.behaviour == behaviour)
            .map(|derived| &derived.cells)
    }

    /// The misses of the accesses that `count` picks out, each line's first access alone.
    pub(crate) fn line_misses(
        &self,
        access: Access,
        level: &Level,
        count: fn(Traffic, Access) -> Option<f64>,
    ) -> Cells {
        let cell = |workload: &Workload| {
            let accesses = count(Traffic::of(workload), access)
                .filter(|_| !traffic::is_disturbed(workload))?;
            let rate = match accesses > 0.0 {
                true => self.geometry.miss_rate(access, level, workload)?,
                false => Cell::default(),
            };
            let every_access = workload.count(access.operations()).unwrap_or(0.0);
            let strays = STRAY_MISSES * every_access.max(accesses) as f32;
            let misses = rate * accesses as f32;
            Some(Cell { slack: misses.slack.max(strays), ..misses })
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
            !is_blurred
                || self.geometry.miss_rate(access, level, workload).is_some_and(Cell::is_never)
        };
        cells.map(|(cell, workload)| cell.filter(|_| is_clear(workload))).collect()
    }

    fn add_misses(&mut self, access: Access, axis: Axis) {
        let innermost = (axis == Axis::Lines && access != Access::Fetch).then_some(&Structure::L0d);
        for &structure in innermost.into_iter().chain(access.path(axis)) {
            let Some(level) = self.geometry.level(access, structure) else { continue };
            self.add(Effect::miss(structure, access), self.misses(access, level));
            if access == Access::Load {
                let prefetches = self.line_misses(access, level, |traffic, _| traffic.prefetches);
                self.add(
                    Effect { structure, kind: Kind::Prefetch, outcome: Outcome::Miss },
                    prefetches,
                );
            }
        }
    }

    /// What arrives at a level and does not miss it.
    fn add_hits(&mut self, kind: Kind, path: &[Structure]) {
        let mut arriving: Option<Cells> = match (kind, path[0]) {
            (Kind::Demand(access), Structure::L0d | Structure::L1d) => {
                let all =
                    |row: &Workload| Some(Cell::new(row.count(access.operations())? as f32, 0.0));
                Some(self.workloads.iter().map(all).collect())
            }
            _ => None,
        };
        for &structure in path {
            let misses = self.cells(Effect { structure, kind, outcome: Outcome::Miss }).cloned();
            if let (Some(arriving), Some(misses)) = (&arriving, &misses) {
                let hits = combine(arriving, misses, Cell::less);
                self.add(Effect { structure, kind, outcome: Outcome::Hit }, hits);
            }
            arriving = misses;
        }
    }

    /// A walk in address order invites a prefetch for each line, once it outgrows the L1 cache.
    fn add_hardware_prefetches(&mut self) {
        let first = self.geometry.level(Access::Load, Structure::L1d);
        let fits = first.map_or(TINY_LINES, |level| level.knee.fits);
        let cell = |workload: &Workload| {
            let (visits, pattern) =
                (Traffic::of(workload).data() as f32, traffic::pattern(workload));
            let lines =
                workload.footprint.data_lines.filter(|_| !traffic::is_disturbed(workload))?;
            match pattern {
                _ if traffic::defeats_prefetchers(pattern) => {
                    Some(Cell::new(0.0, STRAY_MISSES * visits))
                }
                param::PATTERN_SEQUENTIAL if lines as f64 > PREFETCH_OVERRUN * fits => {
                    Some(Cell::new(visits, CAPACITY_TOLERANCE * visits))
                }
                _ => None,
            }
        };
        let cells: Cells = self.workloads.iter().map(cell).collect();
        // Without random walks beyond the L1 cache, these could not be told from its misses.
        let is_far_and_quiet = |(cell, workload): &(&Option<Cell>, &Workload)| {
            cell.is_some_and(Cell::is_never) && workload.footprint.data_lines > Some(fits as u64)
        };
        if cells.iter().zip(self.workloads).filter(is_far_and_quiet).count() >= DECISIVE_ROWS {
            self.add_named(Behaviour::new("hardware_prefetches"), cells);
        }
    }

    /// Fills get a name of their own only where the workloads can tell them from demand misses.
    fn add_fills(&mut self, structure: Structure) {
        let level = |access| self.geometry.level(access, structure);
        let (Some(loads), Some(stores)) = (level(Access::Load), level(Access::Store)) else {
            return;
        };
        let prefetches = self.line_misses(Access::Load, loads, |traffic, _| traffic.prefetches);
        let loads = self.line_misses(Access::Load, loads, Traffic::by);
        if is_exercised(&prefetches) && self.workloads.iter().any(traffic::repeats_lines) {
            let stores = self.line_misses(Access::Store, stores, Traffic::by);
            let fills = sum(&sum(&loads, &stores), &prefetches);
            self.add(Effect { structure, kind: Kind::Any, outcome: Outcome::Fill }, fills);
        }
    }

    /// Misses of each knee without a name, and the loads that stop between it and its neighbours.
    fn add_unnamed(&mut self) {
        let levels = &self.geometry.levels;
        for level in levels.iter().filter(|level| level.name.is_none()) {
            let miss = |&name| Behaviour::with_effect(Effect::miss(name, level.access));
            let path = level.access.path(level.axis).iter();
            let names: Vec<_> = path.filter_map(miss).map(String::from).collect();
            let doubt = format!(
                "the level is unknown: {} that miss something of {}, which may be {}",
                level.access.plural(),
                self.geometry.describe(level),
                names.join(" | "),
            );
            self.add_doubtful(
                doubt,
                self.geometry.topic_of_unnamed(level),
                self.misses(level.access, level),
            );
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
                let hits = combine(
                    &self.misses(Access::Load, inner),
                    &self.misses(Access::Load, outer),
                    Cell::less,
                );
                self.add_doubtful(doubt, self.geometry.topic_of_unnamed(inner), hits);
            }
        }
    }

    fn add_doubtful(&mut self, doubt: String, topic: Option<Topic>, cells: Cells) {
        let number = 1 + self.derived.iter().filter(|derived| derived.doubt.is_some()).count();
        let behaviour = Behaviour::new(&format!("unnamed_level_{number}"));
        self.derived.push(Derived { behaviour, doubt: Some(doubt), topic, cells });
    }
}

pub(crate) fn is_exercised(cells: &Cells) -> bool {
    cells.iter().flatten().filter(|cell| cell.count > 0.0).count() >= DECISIVE_ROWS
}
