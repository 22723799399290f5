//! Finds the footprints at which events step between none and one count for each access.
//!
//! Each event is examined alone and votes for its steps. A step counts only if it stays at one
//! size across all layouts, which tells a cache from a TLB, and either from a branch-target buffer.

use rayon::prelude::*;

use super::factor_between;
use super::ladder::{Ladder, Rung};
use super::traffic::Axis;
use crate::signal::Signal;
use crate::stats::{median, quantile, quantile_of};
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::capacity::{
    FINE_LADDER, NOISY_RAMP_START, ODD_LAYOUTS, ODD_RUNGS, PACKED_SOFTNESS, RAMP_AT_CAPACITY,
    RAMP_END, RAMP_START, SAME_STRUCTURE, SETTLED, SMALLEST_STEP, WIDEST_RAMP, WIDEST_SCALED_RAMP,
    WRONG_LEVEL,
};

/// Sizes are in lines or pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Knee {
    /// The largest footprint with no misses.
    pub fits: f64,
    pub capacity: f64,
    /// The smallest footprint that always misses.
    pub full: f64,
    /// Whether an event steps by one count for each access here, rather than by a latency.
    pub is_unit: bool,
}

/// The ladder's knees along one axis, smallest first.
pub(crate) fn find(ladder: &Ladder, axis: Axis, signals: &[&Signal]) -> Vec<Knee> {
    // Packed lines place a cache, and one line to a page places a TLB. The other layout only checks.
    let has_packed = ladder.rungs.iter().any(|rung| !rung.is_sparse());
    let places = |rung: &&Rung| rung.is_sparse() == (axis == Axis::Pages || !has_packed);
    let mut rungs: Vec<_> = ladder.rungs.iter().filter(places).copied().collect();
    let size = |rung: &Rung| rung.size(axis).unwrap_or(0.0);
    rungs.sort_by(|a, b| size(a).total_cmp(&size(b)));
    let groups: Vec<&[Rung]> = rungs.chunk_by(|a, b| size(a) == size(b)).collect();
    let votes = signals.par_iter().flat_map_iter(|signal| {
        let curve: Vec<_> =
            groups.iter().filter_map(|group| Point::new(size(&group[0]), group, signal)).collect();
        votes(&curve, ladder, axis, signal)
    });
    elect(votes.collect())
}

/// An event's counts for each access, over the rungs of one size.
#[derive(Clone, Copy)]
struct Point {
    size: f64,
    low: f32,
    middle: f32,
    high: f32,
}

impl Point {
    fn new(size: f64, rungs: &[Rung], signal: &Signal) -> Option<Self> {
        let rates = rungs.iter().map(|rung| signal.counts[rung.row] / rung.accesses);
        let mut rates: Vec<_> = rates.filter(|rate| rate.is_finite()).collect();
        let [low, middle, high] =
            [ODD_LAYOUTS, 0.5, 1.0 - ODD_LAYOUTS].map(|share| quantile(&mut rates, share));
        middle.is_finite().then_some(Self { size, low, middle, high })
    }
}

/// Maps an event's rates so that its two levels are 0 and 1.
#[derive(Clone, Copy)]
struct Scale {
    base: f32,
    amplitude: f32,
}

impl Scale {
    fn level(self, rate: f32) -> f32 {
        (rate - self.base) / self.amplitude
    }
}

fn votes(curve: &[Point], ladder: &Ladder, axis: Axis, signal: &Signal) -> Vec<Knee> {
    let mut rates: Vec<_> = curve.iter().map(|point| point.middle).collect();
    let first = median(rates.iter().copied().take(DECISIVE_ROWS));
    rates.sort_by(|a, b| b.total_cmp(a));
    let (Some(first), Some(&top)) = (first, rates.get(1)) else { return Vec::new() };
    let alone = Some(Scale { base: 0.0, amplitude: 1.0 });
    let on_top_of_every_access =
        (first > 0.5).then(|| Scale { base: first.round(), amplitude: 1.0 });
    let as_a_latency = (first < SETTLED && top > SMALLEST_STEP)
        .then_some(Scale { base: first, amplitude: top - first });
    [alone, on_top_of_every_access, as_a_latency]
        .into_iter()
        .flatten()
        .find_map(|scale| {
            let (starts_high, knees) = steps(curve, scale)?;
            holds_in_every_layout(&knees, starts_high, scale, ladder, axis, signal).then_some(knees)
        })
        .unwrap_or_default()
}

/// Whether the curve starts at its upper level, and where it changes level.
fn steps(curve: &[Point], scale: Scale) -> Option<(bool, Vec<Knee>)> {
    let level = |index: usize| scale.level(curve[index].middle);
    let settled = |index: usize| match level(index) {
        low if low.abs() <= SETTLED => Some(false),
        high if (high - 1.0).abs() <= SETTLED => Some(true),
        _ => None,
    };
    // A plateau is two or more settled sizes; one alone is an outlier.
    let indices: Vec<_> =
        (0..curve.len()).filter_map(|index| Some((settled(index)?, index))).collect();
    let runs = indices.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    let kept: Vec<_> = runs.flatten().copied().collect();
    let plateaus: Vec<_> = kept.chunk_by(|a, b| a.0 == b.0).collect();
    let knees = plateaus.windows(2).map(|pair| {
        let [before, after] =
            [pair[0], pair[1]].map(|run| run.iter().map(|entry| entry.1).collect::<Vec<_>>());
        measure(curve, &before, &after, scale)
    });
    let knees: Vec<_> = knees.collect::<Option<_>>()?;
    (!knees.is_empty()).then(|| (plateaus[0][0].0, knees))
}

/// Measures the ramp between two plateaus, given by their points' indices.
fn measure(curve: &[Point], before: &[usize], after: &[usize], scale: Scale) -> Option<Knee> {
    let height = |plateau: &[usize]| median(plateau.iter().map(|&index| curve[index].middle));
    let (from, to) = (height(before)?, height(after)?);
    let progress = |rate: f32| (rate - from) / (to - from);
    let least = |index: usize| progress(curve[index].low).min(progress(curve[index].high));
    let most = |index: usize| progress(curve[index].low).max(progress(curve[index].high));

    let start = if from.abs() <= SETTLED * scale.amplitude { RAMP_START } else { NOISY_RAMP_START };

    let steady = |indices: Vec<usize>, is_flat: &dyn Fn(usize) -> bool| {
        let pair = indices.windows(2).find(|pair| is_flat(pair[0]) && is_flat(pair[1]));
        pair.map(|pair| pair[0]).or_else(|| indices.iter().copied().find(|&index| is_flat(index)))
    };
    let fits =
        steady((before[0]..=*before.last()?).rev().collect(), &|index| most(index) <= start)?;
    let reaching =
        |end: f32| steady((after[0]..=*after.last()?).collect(), &|index| least(index) >= end);
    // A short ladder cannot spare its rungs for a margin.
    let full = (reaching(RAMP_END)
        .filter(|full| after.last().is_some_and(|last| last + 1 >= full + DECISIVE_ROWS)))
    .or_else(|| reaching(1.0 - SETTLED))?;
    let last = (fits..full).rfind(|&index| progress(curve[index].middle) < RAMP_AT_CAPACITY)?;
    let (below, above) = (curve[last].size, curve[last + 1].size);

    let is_unit = scale.amplitude == 1.0;
    let widest = if is_unit { WIDEST_RAMP } else { WIDEST_SCALED_RAMP };
    let width = curve[full - 1].size / curve[fits + 1].size;
    (width <= widest).then(|| Knee {
        fits: curve[fits].size,
        capacity: if above / below > FINE_LADDER { (below * above).sqrt() } else { below },
        full: curve[full].size,
        is_unit,
    })
}

fn holds_in_every_layout(
    knees: &[Knee],
    starts_high: bool,
    scale: Scale,
    ladder: &Ladder,
    axis: Axis,
    signal: &Signal,
) -> bool {
    let contradicts = |rung: &&Rung| {
        let Some(size) = rung.size(axis) else { return false };
        let softness = if axis == Axis::Pages && !rung.is_sparse() { PACKED_SOFTNESS } else { 1.0 };
        let is_on_a_ramp = knees.iter().any(|knee| size > knee.fits && size < softness * knee.full);
        let passed = knees.iter().filter(|knee| size > knee.fits).count();
        let level = scale.level(signal.counts[rung.row] / rung.accesses);
        let should_be_high = starts_high == (passed % 2 == 0);
        !is_on_a_ramp && if should_be_high { 1.0 - level } else { level } > WRONG_LEVEL
    };
    // An event that is far from both levels all along a ramp has layouts that disagree there.
    let splits = |knee: &Knee| {
        let on_ramp = ladder.rungs.iter().filter(|rung| axis == Axis::Lines || rung.is_sparse());
        let on_ramp = on_ramp.filter_map(|rung| Some((rung.size(axis)?, rung)));
        let levels: Vec<_> = on_ramp
            .filter(|(size, _)| *size > knee.fits && *size < knee.full)
            .map(|(size, rung)| (size, scale.level(signal.counts[rung.row] / rung.accesses)))
            .collect();
        let sizes = |is_high: bool| {
            let chosen = levels.iter().filter(move |(_, level)| {
                if is_high { *level > 1.0 - SETTLED } else { *level < SETTLED }
            });
            chosen.map(|(size, _)| *size)
        };
        let overlap = sizes(true).fold(0.0, f64::max).min(sizes(false).fold(0.0, f64::max))
            / sizes(true).fold(f64::MAX, f64::min).max(sizes(false).fold(f64::MAX, f64::min));
        overlap > SAME_STRUCTURE
    };
    let allowed = (DECISIVE_ROWS - 1).max((ODD_RUNGS * ladder.rungs.len() as f32) as usize);
    ladder.rungs.iter().filter(contradicts).count() <= allowed && !knees.iter().any(splits)
}

/// Merges the votes into knees, the most popular first. Each takes a ramp wide enough for most of
/// its voters; scaled votes count only where there are no others.
fn elect(mut votes: Vec<Knee>) -> Vec<Knee> {
    votes.sort_by(|a, b| a.capacity.total_cmp(&b.capacity).then(a.is_unit.cmp(&b.is_unit)));
    let mut knees = Vec::new();
    while let Some(seed) = (votes
        .chunk_by(|a, b| (a.capacity, a.is_unit) == (b.capacity, b.is_unit)))
    .max_by_key(|same| (same[0].is_unit, same.len()))
    .map(|same| same[0])
    {
        let is_same = |vote: &mut Knee| {
            factor_between(vote.capacity, seed.capacity) <= SAME_STRUCTURE
                || (vote.fits..vote.full).contains(&seed.capacity)
                || (seed.fits..seed.full).contains(&vote.capacity)
        };
        let mut voters: Vec<_> = votes.extract_if(.., is_same).collect();
        voters.retain(|vote| vote.is_unit == seed.is_unit);
        let pick = |size: fn(&Knee) -> f64, share| {
            quantile_of(voters.iter().map(|vote| size(vote) as f32), share)
                .map_or(size(&seed), f64::from)
        };
        let (fits, full) = (pick(|vote| vote.fits, 0.25), pick(|vote| vote.full, 0.75));
        knees.push(Knee { fits, full, ..seed });
    }
    knees.sort_by(|a, b| a.capacity.total_cmp(&b.capacity));
    knees
}
