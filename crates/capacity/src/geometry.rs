//! The caches and TLBs that the knees show.

use std::collections::BTreeMap;

use pmuscope_dataset::{
    Access, Axis, Behaviour, Capacity, Effect, Kind, Metadata, Structure, Topic, Workload,
};

use crate::branch_targets::BranchTargets;
use crate::curve::Knee;
use crate::ladder::{Ladder, Layout, Rung};
use crate::level::Level;
use crate::naming::Anchors;
use crate::signal::Signal;
use crate::stats::factor_between;
use crate::threshold::{DECISIVE_ROWS, FINE_LADDER, RISEN, SAME_STRUCTURE, WELL_BEYOND};
use crate::timing::Latencies;
use crate::witness::Rates;
use crate::{knee, naming, timing};

pub struct Geometry {
    pub(crate) levels: Vec<Level>,
    pub(crate) branch_targets: BranchTargets,
    ladders: Vec<Ladder>,
    pub(crate) line_size: u64,
    /// The caches that the system reports, but that no workload outgrows.
    unreached: Vec<Structure>,
    /// The misses that the ladders must have caused, whether or not any event shows them.
    pub provoked: Vec<Behaviour>,
}

impl Geometry {
    pub fn find(workloads: &[Workload], metadata: &Metadata, signals: &[Signal]) -> Self {
        let line_size = metadata.machine.line_bytes();
        let ladders: Vec<_> =
            Access::ALL.map(|access| Ladder::new(workloads, access, line_size)).into();
        let mut anchors =
            Anchors { reported: &metadata.reported, steps: BTreeMap::new(), line_size };
        anchors.steps = Latencies::new(&ladders[0], workloads, signals)
            .steps(line_size, anchors.stated(Structure::L2, Access::Load));
        let mut levels = Vec::new();
        for ladder in &ladders {
            let voters = ladder.voters(workloads, signals);
            for axis in [Axis::Lines, Axis::Pages] {
                levels.extend(find_levels(ladder, axis, &voters, &anchors));
            }
        }
        naming::name(&mut levels, &ladders, &anchors);
        let branch_targets = BranchTargets::find(&ladders[2], signals);
        levels.retain(|level| {
            (level.access, level.axis, level.name) != (Access::Fetch, Axis::Lines, None)
                || !branch_targets.explains(&level.knee)
        });

        let longest = ladders
            .iter()
            .flat_map(|ladder| &ladder.rungs)
            .map(|rung| rung.lines)
            .fold(0.0, f64::max);
        let is_unreached = |structure: &Structure| {
            metadata
                .reported
                .get(structure)
                .is_some_and(|&size| size as f64 >= longest * line_size as f64)
                && levels.iter().all(|level| level.name != Some(*structure))
        };
        let unreached = [Structure::L2, Structure::L3].into_iter().filter(is_unreached).collect();
        let provoked = ladders
            .iter()
            .flat_map(|ladder| provoked(ladder, metadata, &anchors.steps, line_size))
            .collect();
        Self { levels, branch_targets, ladders, line_size, unreached, provoked }
    }

    /// For each kind of access, packed and one line to a page: each size's workloads, with their accesses.
    pub fn ladders(&self) -> Vec<Vec<Vec<(usize, f32)>>> {
        let rows = |(_, rungs): (f64, Vec<Rung>)| {
            rungs.iter().map(|rung| (rung.row, rung.accesses)).collect()
        };
        let sizes = |ladder: &Ladder| {
            [Layout::Packed, Layout::Sparse]
                .map(|layout| ladder.by_size(Axis::Lines, layout).into_iter().map(rows).collect())
        };
        self.ladders.iter().flat_map(sizes).collect()
    }

    /// A structure's knee for one kind of access, or failing that for another kind that shares it.
    pub(crate) fn level(&self, access: Access, structure: Structure) -> Option<&Level> {
        let mut named = self.levels.iter().filter(|level| level.name == Some(structure));
        named.clone().find(|level| level.access == access).or_else(|| named.next())
    }

    /// A knee that both axes show may be either's. One of code that is none of the caches on its
    /// path is the branch-target buffer's.
    pub(crate) fn topic_of_unnamed(&self, level: &Level) -> Option<Topic> {
        let is_mirrored = self.levels.iter().any(|other| {
            other.access == level.access && other.axis != level.axis && other.knee == level.knee
        });
        let is_found = |structure: &Structure| self.level(level.access, *structure).is_some();
        match (level.axis, level.access) {
            _ if is_mirrored => None,
            (Axis::Pages, _) => Some(Topic::Tlb),
            (Axis::Lines, Access::Fetch) => {
                [Structure::L1i, Structure::L2].iter().all(is_found).then_some(Topic::Branch)
            }
            (Axis::Lines, _) => Some(Topic::Cache),
        }
    }

    /// Lines or pages in a structure's unit.
    fn in_units(&self, axis: Axis, size: f64) -> u64 {
        (size.round() as u64).saturating_mul(if axis == Axis::Lines { self.line_size } else { 1 })
    }

    pub fn capacities(&self, metadata: &Metadata) -> Vec<Capacity> {
        let mut found: BTreeMap<Structure, &Level> = BTreeMap::new();
        for level in &self.levels {
            let Some(name) = level.name else { continue };
            let shared = *found.entry(name).or_insert(level);
            if factor_between(shared.knee.capacity, level.knee.capacity) > SAME_STRUCTURE {
                found.entry(naming::private_to(level.access, name)).or_insert(level);
            }
        }
        // A system that has four data levels reports the innermost as its L1.
        let has_four = found.contains_key(&Structure::L0d);
        let stated = |structure| match structure {
            Structure::L0d => metadata.reported.get(&Structure::L1d).copied(),
            Structure::L1d if has_four => None,
            _ => metadata.reported.get(&structure).copied(),
        };
        let capacity = |(structure, level): (Structure, &Level)| {
            let size = |size| self.in_units(level.axis, size);
            let ramp = (size(level.knee.fits), size(level.knee.full));
            let capacity = size(level.knee.capacity);
            Capacity { structure, capacity, ramp, reported: stated(structure) }
        };
        found.into_iter().map(capacity).chain(self.branch_targets.capacity()).collect()
    }

    /// The structure that a capacity behaviour is about, and its measured size.
    pub fn capacity_behind(&self, behaviour: &Behaviour) -> Option<(Structure, u64)> {
        let Effect { structure, kind, .. } = behaviour.effect()?;
        let access = if let Kind::Demand(access) = kind { access } else { Access::Load };
        let level = self.level(access, structure)?;
        Some((structure, self.in_units(level.axis, level.knee.capacity)))
    }

    /// What the workloads could not show about a behaviour.
    pub fn limit(&self, behaviour: &Behaviour) -> Option<String> {
        let next = match behaviour.name() {
            "l1d_load_misses" => Structure::L2,
            "l2_load_misses" => Structure::L3,
            _ => return None,
        };
        (self.unreached.contains(&next)).then(|| {
            format!("no workload outgrows {next}, so it may count only the loads that hit there")
        })
    }

    pub fn notes(&self) -> Vec<String> {
        let note = |level: &Level| {
            format!(
                "Some events step at {} of {}, but neither a reported size nor a step in the timings \
                 names that level.",
                self.describe(level),
                level.access.plural(),
            )
        };
        let long_lines = Access::Load.path(Axis::Lines).iter().filter_map(|&structure| {
            let level = self.level(Access::Load, structure)?;
            let spread = level.rates.at(Layout::Spread, level.knee.capacity / FINE_LADDER)?;
            (spread.rate >= f64::from(RISEN)).then(|| {
                format!(
                    "The {structure} takes in {} bytes at a time: its lines are that long, or a \
                     prefetcher brings each line's neighbour.",
                    2 * self.line_size
                )
            })
        });
        let unnamed = self.levels.iter().filter(|level| level.name.is_none()).map(note);
        unnamed.chain(long_lines).collect()
    }

    pub(crate) fn describe(&self, level: &Level) -> String {
        let size = self.in_units(level.axis, level.knee.capacity);
        match level.axis {
            Axis::Lines => Structure::L2.describe(size),
            Axis::Pages => format!("{size} pages"),
        }
    }
}

/// A ladder's levels along one axis, smallest first, and not yet named.
fn find_levels(ladder: &Ladder, axis: Axis, voters: &[&Signal], anchors: &Anchors) -> Vec<Level> {
    let access = ladder.access;
    let stated: Vec<_> = access
        .path(axis)
        .iter()
        .filter_map(|&structure| anchors.stated(structure, access))
        .collect();
    let mut levels: Vec<Level> = Vec::new();
    for (knee, votes) in knee::find(ladder, axis, voters, &stated) {
        let inner = |step: &Knee| {
            let level = levels.iter().find(|level| level.knee.shares_a_ramp_with(step));
            level.map(|level| &level.rates)
        };
        let rates = Rates::measure(ladder, axis, &knee, &votes, inner);
        levels.push(Level { access, axis, knee, votes: votes.len(), rates, name: None });
    }
    levels
}

/// The misses of every structure whose reported or timed size enough rungs are well beyond.
fn provoked(
    ladder: &Ladder,
    metadata: &Metadata,
    steps: &timing::Steps,
    line_size: u64,
) -> Vec<Behaviour> {
    let is_outgrown = |axis: Axis, structure: &Structure| {
        let unit = if axis == Axis::Lines { line_size as f64 } else { 1.0 };
        let reported =
            metadata.reported.get(structure).map(|&size| WELL_BEYOND * size as f64 / unit);
        let limit = reported.or(steps.get(structure).map(|step| *step.end()));
        let sizes = ladder.rungs.iter().filter_map(|rung| rung.size(axis));
        limit.is_some_and(|limit| sizes.filter(|size| *size >= limit).count() >= DECISIVE_ROWS)
    };
    [Axis::Lines, Axis::Pages]
        .into_iter()
        .flat_map(|axis| {
            ladder.access.path(axis).iter().filter(move |structure| is_outgrown(axis, structure))
        })
        .filter_map(|&structure| Behaviour::with_effect(Effect::miss(structure, ladder.access)))
        .collect()
}
