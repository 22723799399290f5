//! Names the knees. A knee gives a size, not a name: by rank alone, L2 misses would be called
//! `l1d` as soon as the first-level events were left out.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::Structure;

use super::timing::Steps;
use super::traffic::{Access, Axis};
use super::{Level, factor_between};
use crate::threshold::capacity::{ANCHOR_FACTOR, SAME_STRUCTURE};

/// Branch-target buffers and the like make many knees. A few without a name are kept for each
/// ladder, so that their events are `ambiguous` rather than `unexplained`.
const UNNAMED_PER_LADDER: usize = 3;

pub(crate) fn name(
    levels: &mut Vec<Level>,
    reported: &BTreeMap<Structure, u64>,
    steps: &Steps,
    line_size: u64,
) {
    let steps = &trusted(steps, levels);
    let claims: Vec<_> =
        levels.iter().map(|level| claim(level, reported, steps, line_size)).collect();
    // Of two knees on one ladder that claim a name, the one nearer its anchor gets it.
    let rank =
        |index: usize| claims[index].map(|(_, distance)| (!levels[index].knee.is_unit, distance));
    let names: Vec<_> = (0..levels.len())
        .map(|index| {
            let (name, _) = claims[index]?;
            let beats_us = |other: usize| {
                levels[other].access == levels[index].access
                    && claims[other].is_some_and(|claim| claim.0 == name)
                    && (rank(other), other) < (rank(index), index)
            };
            (!(0..levels.len()).any(beats_us)).then_some(name)
        })
        .collect();
    levels.iter_mut().zip(names).for_each(|(level, name)| level.name = name);
    name_shared_levels(levels);
    name_private_tlbs(levels);

    // A knee without a name that shares its ramp with a named one is that one, blurred.
    let named: Vec<_> = levels.iter().filter(|level| level.name.is_some()).cloned().collect();
    levels.retain(|level| {
        let blurs = |other: &Level| {
            other.name.is_some_and(|name| level.access.path(level.axis).contains(&name))
                && level.knee.fits <= other.knee.full
                && other.knee.fits <= level.knee.full
        };
        level.name.is_some() || !named.iter().any(blurs)
    });
    let mut unnamed = BTreeMap::new();
    levels.retain(|level| {
        let seen = unnamed.entry((level.access as u8, level.axis as u8)).or_insert(0);
        *seen += usize::from(level.name.is_none() && level.knee.is_unit);
        level.name.is_some() || (level.knee.is_unit && *seen <= UNNAMED_PER_LADDER)
    });
}

/// A knee of loads below the first step in their timings is a level that the timings missed, so
/// their steps cannot be counted off.
fn trusted(steps: &Steps, levels: &[Level]) -> Steps {
    let is_trusted = |structure: &Structure| {
        let axis = if structure.is_cache() { Axis::Lines } else { Axis::Pages };
        let first = steps.get(&Access::Load.path(axis)[0]).map_or(0.0, |step| *step.start());
        let mut knees =
            levels.iter().filter(|level| (level.access, level.axis) == (Access::Load, axis));
        knees.all(|level| level.knee.full > first)
    };
    steps.clone().into_iter().filter(|step| is_trusted(&step.0)).collect()
}

/// The structure that a knee is anchored in, and how weakly. A level can be too quick to show in
/// the timings, so a reported size that all but equals the knee overrules them. In any other
/// disagreement neither is believed.
fn claim(
    level: &Level,
    reported: &BTreeMap<Structure, u64>,
    steps: &Steps,
    line_size: u64,
) -> Option<(Structure, f64)> {
    let path = level.access.path(level.axis).iter().copied();
    let nearest = |distance: &dyn Fn(Structure) -> Option<f64>| {
        let distances =
            path.clone().filter_map(|structure| Some((structure, distance(structure)?)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1))
    };
    let size = level.knee.capacity;
    let by_report = nearest(&|structure| {
        let own = match (structure, level.access) {
            (Structure::Dtlb, Access::Store) => reported.get(&Structure::DtlbStore),
            (Structure::Stlb, Access::Fetch) => reported.get(&Structure::StlbFetch),
            _ => None,
        };
        let unit = if level.axis == Axis::Lines { line_size as f64 } else { 1.0 };
        let stated = *own.or(reported.get(&structure))? as f64 / unit;
        Some(factor_between(size, stated)).filter(|factor| *factor <= ANCHOR_FACTOR)
    });
    let by_timing = nearest(&|structure| {
        // Code ladders mix in branch-target effects, so the instruction side goes by the data
        // side's first level, which is of a like size on every core.
        let (timed, is_sibling) = match structure {
            Structure::L1i => (Structure::L1d, true),
            Structure::Itlb => (Structure::Dtlb, true),
            _ => (structure, false),
        };
        let step = steps.get(&timed)?;
        let factor = factor_between(size, (step.start() * step.end()).sqrt());
        (if is_sibling { factor <= ANCHOR_FACTOR } else { step.contains(&size) }).then_some(factor)
    });
    match (by_report, by_timing) {
        (Some(report), Some(timing)) if report.0 != timing.0 && report.1 > SAME_STRUCTURE => None,
        (report, timing) => report.or(timing.map(|(name, factor)| (name, ANCHOR_FACTOR + factor))),
    }
}

/// A coarse ladder may place a knee far from its anchor, yet have another ladder's knee on its ramp.
fn name_shared_levels(levels: &mut [Level]) {
    for index in 0..levels.len() {
        let level = &levels[index];
        let is_free = |name: &Structure| {
            level.access.path(level.axis).contains(name)
                && !levels
                    .iter()
                    .any(|other| other.access == level.access && other.name == Some(*name))
        };
        let on_ramp = levels
            .iter()
            .filter(|other| (level.knee.fits..level.knee.full).contains(&other.knee.capacity));
        let names: BTreeSet<_> = on_ramp.filter_map(|other| other.name).filter(is_free).collect();
        if level.name.is_none() && names.len() == 1 {
            levels[index].name = names.first().copied();
        }
    }
}

/// A TLB for stores that is smaller than the first-level one for loads is first-level too. One for
/// fetches that lies between the first level and the shared second level is second-level.
fn name_private_tlbs(levels: &mut [Level]) {
    for (access, name) in [(Access::Store, Structure::Dtlb), (Access::Fetch, Structure::Stlb)] {
        let size = |access, name| {
            let level =
                levels.iter().find(|level| level.access == access && level.name == Some(name));
            level.map(|level| level.knee.capacity)
        };
        let smallest = match access {
            Access::Fetch => size(access, Structure::Itlb).map(|itlb| ANCHOR_FACTOR * itlb),
            _ => Some(0.0),
        };
        let (None, Some(smallest), Some(largest)) =
            (size(access, name), smallest, size(Access::Load, name))
        else {
            continue;
        };
        let mut candidates = levels.iter_mut().filter(|level| {
            (level.access, level.axis, level.name) == (access, Axis::Pages, None)
                && (smallest..=SAME_STRUCTURE * largest).contains(&level.knee.capacity)
        });
        if let (Some(only), None) = (candidates.next(), candidates.next()) {
            only.name = Some(name);
        }
    }
}
