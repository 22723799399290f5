//! Names the knees. A knee gives a size, not a name: by rank alone, L2 misses would be called
//! `l1d` as soon as the first-level events were left out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use pmuscope_dataset::{Access, Axis, Structure};

use crate::ladder::{Ladder, Layout};
use crate::level::Level;
use crate::stats::factor_between;
use crate::threshold::{
    ANCHOR_FACTOR, DECISIVE_ROWS, FIRST_PAGES, LARGEST_FIRST_TLB, SAME_STRUCTURE, WELL_BEYOND,
};
use crate::timing::Steps;

/// Branch-target buffers and the like make many knees. A few without a name are kept for each
/// ladder, so that their events are `ambiguous` rather than `unexplained`.
const UNNAMED_PER_LADDER: usize = 3;

/// What knees are named by: the sizes that the system reports, and the steps in the timings.
pub(crate) struct Anchors<'a> {
    pub reported: &'a BTreeMap<Structure, u64>,
    pub steps: Steps,
    pub line_size: u64,
}

impl Anchors<'_> {
    /// The reported size, in lines or pages, of the structure that serves this kind of access.
    pub(crate) fn stated(&self, structure: Structure, access: Access) -> Option<f64> {
        let own = self.reported.get(&private_to(access, structure));
        let unit = if structure.is_cache() { self.line_size as f64 } else { 1.0 };
        Some(*own.or(self.reported.get(&structure))? as f64 / unit)
    }
}

/// What a structure is called if this kind of access has one to itself.
pub(crate) fn private_to(access: Access, structure: Structure) -> Structure {
    match (structure, access) {
        (Structure::Dtlb, Access::Store) => Structure::DtlbStore,
        (Structure::Stlb, Access::Fetch) => Structure::StlbFetch,
        _ => structure,
    }
}

pub(crate) fn name(levels: &mut Vec<Level>, ladders: &[Ladder], anchors: &Anchors) {
    let anchors = &Anchors { steps: trusted(&anchors.steps, levels), ..*anchors };
    let claims: Vec<_> = levels.iter().map(|level| claim(level, anchors)).collect();
    // Of two knees on one ladder that claim a name, the one nearer its reported size gets it, or
    // else the one with more votes.
    let rank = |index: usize| {
        let Level { knee, votes, .. } = &levels[index];
        claims[index].map(|(_, distance)| {
            (!knee.is_unit, distance.min(ANCHOR_FACTOR), Reverse(*votes), distance)
        })
    };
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
    name_fourth_data_level(levels, anchors);
    name_last_cache(levels, anchors);
    name_tlbs_by_rank(levels, ladders, anchors);
    name_shared_levels(levels);
    name_private_tlbs(levels);
    absorb_wandering_knees(levels);
    drop_mirrored_knees(levels, ladders, anchors);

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
        let innermost = steps.get(&Structure::L0d).filter(|_| axis == Axis::Lines);
        let first =
            innermost.or(steps.get(&Access::Load.path(axis)[0])).map_or(0.0, |step| *step.start());
        let mut knees =
            levels.iter().filter(|level| (level.access, level.axis) == (Access::Load, axis));
        knees.all(|level| level.knee.full > first)
    };
    steps.clone().into_iter().filter(|step| is_trusted(&step.0)).collect()
}

/// The structure that a knee is anchored in, and how weakly. A level can be too quick to show in
/// the timings, so a reported size that all but equals the knee overrules them. In any other
/// disagreement neither is believed.
fn claim(level: &Level, anchors: &Anchors) -> Option<(Structure, f64)> {
    let path = level.access.path(level.axis).iter().copied();
    let nearest = |distance: &dyn Fn(Structure) -> Option<f64>| {
        let distances =
            path.clone().filter_map(|structure| Some((structure, distance(structure)?)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1))
    };
    let size = level.knee.capacity;
    let by_report = nearest(&|structure| {
        let stated = anchors.stated(structure, level.access)?;
        let found = level.knee.nearest_to(stated);
        Some(factor_between(found, stated)).filter(|factor| *factor <= ANCHOR_FACTOR)
    });
    // A gap in the ladder that holds two reported sizes may be either.
    let is_in_gap = |structure: &Structure| {
        let stated = anchors.stated(*structure, level.access);
        stated.is_some_and(|stated| level.knee.nearest_to(stated) == stated)
    };
    if path.clone().filter(is_in_gap).count() > 1 {
        return None;
    }
    let by_timing = nearest(&|structure| {
        // Code ladders mix in branch-target effects, so the instruction side goes by the data
        // side's first level, which is of a like size on every core.
        let (timed, is_sibling) = match structure {
            Structure::L1i => (Structure::L1d, true),
            Structure::Itlb => (Structure::Dtlb, true),
            _ => (structure, false),
        };
        let step = anchors.steps.get(&timed)?;
        let factor = factor_between(size, (step.start() * step.end()).sqrt());
        (if is_sibling { factor <= ANCHOR_FACTOR } else { step.contains(&size) }).then_some(factor)
    });
    match (by_report, by_timing) {
        (Some(report), Some(timing)) if report.0 != timing.0 && report.1 > SAME_STRUCTURE => None,
        (report, timing) => report.or(timing.map(|(name, factor)| (name, ANCHOR_FACTOR + factor))),
    }
}

fn capacity_of(levels: &[Level], name: Structure) -> Option<f64> {
    levels.iter().find(|level| level.name == Some(name)).map(|level| level.knee.capacity)
}

fn named(levels: &[Level], access: Access, name: Structure) -> Option<&Level> {
    levels.iter().find(|level| (level.access, level.name) == (access, Some(name)))
}

/// The knees of one ladder that have no name, and lie between two sizes. One that has far fewer
/// votes than another is an oddity of its events, and is left out.
fn unnamed(levels: &[Level], ladder: (Access, Axis), sizes: RangeInclusive<f64>) -> Vec<usize> {
    let is_wanted = |level: &Level| {
        ((level.access, level.axis), level.name) == (ladder, None)
            && level.knee.is_unit
            && sizes.contains(&level.knee.capacity)
    };
    let mut found: Vec<_> = (0..levels.len()).filter(|&index| is_wanted(&levels[index])).collect();
    let most = found.iter().map(|&index| levels[index].votes).max().unwrap_or(0);
    found.retain(|&index| DECISIVE_ROWS * levels[index].votes > most);
    found
}

/// A level between the reported L1 and the L2 becomes the L1, and the reported one the L0. So the
/// misses of the L1 are still what arrives at the L2. One event alone does not make a level.
fn name_fourth_data_level(levels: &mut [Level], anchors: &Anchors) {
    let is_timed = anchors.steps.contains_key(&Structure::L0d);
    let stated = |structure| anchors.stated(structure, Access::Load);
    let inner = capacity_of(levels, Structure::L1d).or(stated(Structure::L1d));
    let outer = capacity_of(levels, Structure::L2).or(stated(Structure::L2).filter(|_| is_timed));
    let (Some(inner), Some(outer)) = (inner, outer) else { return };
    let sizes = WELL_BEYOND * inner..=outer / ANCHOR_FACTOR;
    let [middle] = unnamed(levels, (Access::Load, Axis::Lines), sizes)[..] else { return };
    if is_timed || levels[middle].votes > 1 {
        let knee = levels[middle].knee;
        for level in levels.iter_mut().filter(|level| level.name == Some(Structure::L1d)) {
            level.name = Some(Structure::L0d).filter(|_| !level.knee.shares_a_ramp_with(&knee));
        }
        levels[middle].name = Some(Structure::L1d);
    }
}

/// One core may get a small share of a reported L3. The only knee well beyond the L2 is that share.
fn name_last_cache(levels: &mut [Level], anchors: &Anchors) {
    let (Some(second), Some(last)) =
        (capacity_of(levels, Structure::L2), anchors.stated(Structure::L3, Access::Load))
    else {
        return;
    };
    for access in [Access::Load, Access::Store] {
        if named(levels, access, Structure::L3).is_none()
            && let [only] = unnamed(levels, (access, Axis::Lines), WELL_BEYOND * second..=last)[..]
        {
            levels[only].name = Some(Structure::L3);
        }
    }
}

/// Few systems report their TLBs. On a ladder that starts small, two knees far apart are the two
/// levels, and the only one far below the second level is the first.
fn name_tlbs_by_rank(levels: &mut [Level], ladders: &[Ladder], anchors: &Anchors) {
    for ladder in ladders {
        let access = ladder.access;
        let &[first, second] = access.path(Axis::Pages) else { continue };
        let sizes = ladder.by_size(Axis::Pages, Layout::Sparse);
        if sizes.first().is_none_or(|smallest| smallest.0 > FIRST_PAGES) {
            continue;
        }
        let on_ladder = (access, Axis::Pages);
        let small = unnamed(levels, on_ladder, 0.0..=LARGEST_FIRST_TLB);
        let inner = match small[..] {
            [only] if named(levels, access, first).is_none() => Some(levels[only].knee.capacity),
            _ => capacity_of(levels, first),
        };
        let Some(inner) = inner else { continue };
        if capacity_of(levels, second).is_none()
            && anchors.stated(second, access).is_none()
            && let [only] = unnamed(levels, on_ladder, ANCHOR_FACTOR * inner..=f64::MAX)[..]
        {
            levels[only].name = Some(second);
        }
        if let [only] = small[..]
            && levels[only].name.is_none()
            && named(levels, access, first).is_none()
            && anchors.stated(first, access).is_none()
            && capacity_of(levels, second).is_some_and(|outer| outer >= ANCHOR_FACTOR * inner)
        {
            levels[only].name = Some(first);
        }
    }
}

/// A level that other cores share, or that is indexed by physical address, overflows at another
/// size in each run. Its events were counted in different runs, so its ramp takes in their knees.
fn absorb_wandering_knees(levels: &mut Vec<Level>) {
    for index in (0..levels.len()).rev() {
        let Level { access, axis, knee, name: None, .. } = levels[index] else { continue };
        let owner = levels.iter_mut().find(|other| {
            let reach = match other.name {
                Some(Structure::L3) => ANCHOR_FACTOR,
                Some(Structure::L2 | Structure::Stlb) if access != Access::Fetch => SAME_STRUCTURE,
                _ => return false,
            };
            (other.access, other.axis, other.knee.is_unit) == (access, axis, knee.is_unit)
                && factor_between(other.knee.capacity, knee.capacity) <= reach
        });
        if let Some(Level { knee: ramp, .. }) = owner {
            (ramp.fits, ramp.full) = (ramp.fits.min(knee.fits), ramp.full.max(knee.full));
            levels.remove(index);
        }
    }
}

/// With only one line to a page, each step is a knee on both axes. It belongs to the axis that
/// names it, if the other's first level is reported to lie elsewhere.
fn drop_mirrored_knees(levels: &mut Vec<Level>, ladders: &[Ladder], anchors: &Anchors) {
    let named: Vec<_> = levels.iter().filter(|level| level.name.is_some()).cloned().collect();
    levels.retain(|level| {
        let is_sparse = |ladder: &Ladder| {
            ladder.access == level.access && ladder.placing(Axis::Lines) == Layout::Sparse
        };
        let is_ruled_out = match level.axis {
            Axis::Lines => &level.access.path(Axis::Lines)[..1],
            Axis::Pages => level.access.path(Axis::Pages),
        }
        .iter()
        .all(|&structure| anchors.stated(structure, level.access).is_some());
        let mirrors = |other: &Level| {
            other.access == level.access
                && other.axis != level.axis
                && other.knee.shares_a_ramp_with(&level.knee)
        };
        level.name.is_some()
            || !(is_ruled_out && ladders.iter().any(is_sparse) && named.iter().any(mirrors))
    });
}

/// A coarse ladder may place a knee far from its anchor, yet have another ladder's knee on its ramp.
fn name_shared_levels(levels: &mut [Level]) {
    for index in 0..levels.len() {
        let level = &levels[index];
        let is_free = |name: &Structure| {
            level.access.path(level.axis).contains(name)
                && named(levels, level.access, *name).is_none()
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
        let size = |access, name| Some(named(levels, access, name)?.knee.capacity);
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
