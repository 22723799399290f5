//! The misses that footprints alone imply.
//!
//! The analysis knows of a miss only from a knee in some event's counts. A run of a few events may
//! have none, although its workloads miss as much as in a full sweep.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use pmuscope_dataset::Structure::{self, Dtlb, Itlb, L1d, L1i, L2, L3, Stlb};
use pmuscope_dataset::{
    Access, Axis, Behaviour, Effect, Findings, Kind, Metadata, Outcome, Traffic, Workload, param,
};

use crate::agreement::{DECISIVE, slack};

/// A footprint of this share of a structure fits it, whatever its sets and policy...
const FITS: f64 = 0.5;
/// ...and a random walk of this many times its size misses often enough to show.
const OUTGROWS: f64 = 1.4;
/// From this miss rate on, which twice the size gives, the walk no longer shows hits.
const MOSTLY_MISSES: f64 = 0.7;

/// The run's workloads, with the hits, misses and write-backs of each level that has no knee filled in
/// wherever a footprint leaves no doubt. It has no events.
pub(super) fn with_implied_misses(findings: &Findings) -> Findings {
    let mut implied = Findings {
        metadata: findings.metadata.clone(),
        workloads: findings.workloads.clone(),
        exercised: findings.exercised.clone(),
        ..Findings::default()
    };
    let mut fill = |effect: Effect, count: &dyn Fn(&Workload) -> Option<f64>| {
        let shows = |workload: &&Workload| count(workload).is_some_and(|n| n > slack(workload));
        if let Some(behaviour) = Behaviour::with_effect(effect)
            && implied.workloads.iter().filter(shows).count() >= DECISIVE
        {
            for workload in &mut implied.workloads {
                let count = count(workload);
                workload.known.extend(count.map(|count| (behaviour.clone(), count)));
            }
            implied.exercised.insert(behaviour);
        }
    };
    let has_knee = |structure: &Structure| {
        findings.capacities.iter().any(|found| found.structure == *structure)
    };
    let metadata = &findings.metadata;
    let paths = |access: Access| [Axis::Lines, Axis::Pages].map(|axis| (access, access.path(axis)));
    for (access, path) in Access::ALL.into_iter().flat_map(paths) {
        for (depth, &structure) in path.iter().enumerate() {
            let missing = |structure, workload: &Workload| {
                let steps = Traffic::of(workload).by(access)?;
                Some(steps * miss_rate(structure, access, workload, metadata, steps)?)
            };
            let arriving = |workload: &Workload| match depth {
                0 => workload.count(access.operations()),
                _ => missing(path[depth - 1], workload),
            };
            let effect = |outcome| Effect { structure, kind: Kind::Demand(access), outcome };
            if !path[depth.saturating_sub(1)..=depth].iter().all(has_knee) {
                fill(effect(Outcome::Hit), &|workload| match missing(structure, workload)? {
                    0.0 => arriving(workload),
                    misses => (misses >= MOSTLY_MISSES * arriving(workload)?).then_some(0.0),
                });
            }
            if !has_knee(&structure) {
                fill(effect(Outcome::Miss), &|workload| missing(structure, workload));
                fill(effect(Outcome::Writeback), &|workload| {
                    let misses = missing(structure, workload)?;
                    Some(if misses > 0.0 { misses * dirty_share(workload)? } else { 0.0 })
                });
            }
        }
    }
    // In order of name, since a total that is filled in serves those that follow.
    for whole in BTreeSet::from_iter(Behaviour::built_in()) {
        whole.effect().into_iter().for_each(|it| fill(it, &|workload| total(&whole, workload)));
    }
    implied
}

/// A behaviour's count, or else the sum of its parts.
fn total(behaviour: &Behaviour, workload: &Workload) -> Option<f64> {
    let parts = behaviour.parts();
    match workload.count(behaviour.name()) {
        None if behaviour.effect().is_some_and(|effect| effect.kind == Kind::Prefetch) => {
            workload.count("prefetches").is_none_or(|count| count == 0.0).then_some(0.0)
        }
        None if !parts.is_empty() => parts.iter().map(|part| total(part, workload)).sum(),
        known => known,
    }
}

/// The share of the data footprint that is written to.
fn dirty_share(workload: &Workload) -> Option<f64> {
    let Traffic { loads, stores, updates, .. } = Traffic::of(workload);
    Some((stores? + updates) / (loads? + stores?))
}

/// Right within a factor of two, or `None` where it depends more than that on the core.
fn miss_rate(
    structure: Structure,
    access: Access,
    workload: &Workload,
    metadata: &Metadata,
    steps: f64,
) -> Option<f64> {
    let is_disturbed = workload.kernel_entries() > 0.0
        || ["wrong_path_load_misses", "atomics", "cache_flushes"]
            .iter()
            .any(|name| workload.count(name).is_some_and(|count| count > 0.0))
        || workload.number(param::LOADS_PER_LINE).is_some_and(|loads| loads > 1.0);
    let is_random = workload.param(param::PATTERN).is_none_or(|own| own == param::PATTERN_RANDOM);
    if is_disturbed || !is_random {
        return None;
    }
    if steps == 0.0 {
        return Some(0.0);
    }
    let size = match structure.is_cache() {
        true => access.footprints(workload, Axis::Lines).0? * metadata.machine.line_bytes() as f64,
        false => access.footprints(workload, Axis::Pages).0?,
    };
    let capacity = capacity(structure, metadata)?;
    if size <= FITS * *capacity.start() as f64 {
        Some(0.0)
    } else {
        // The best policy keeps one structure's worth of the walk, and the worst keeps none.
        let times = size / *capacity.end() as f64;
        (times >= OUTGROWS).then(|| (1.0 - 1.0 / times).sqrt())
    }
}

/// The stated size, or else a range wide enough for the cores that run Linux.
fn capacity(structure: Structure, metadata: &Metadata) -> Option<RangeInclusive<u64>> {
    match (metadata.reported.get(&structure), structure) {
        // Other cores, or other guests, take their share of the last level.
        (Some(&size), L3) => Some(size / 4..=size),
        (Some(&size), _) => Some(size..=size),
        (None, L1d | L1i) => Some(16 << 10..=192 << 10),
        (None, L2) => Some(128 << 10..=32 << 20),
        (None, Dtlb | Itlb) => Some(8..=256),
        (None, Stlb) => Some(256..=4096),
        (None, _) => None,
    }
}
