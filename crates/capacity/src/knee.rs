//! Finds the footprints at which events step between none and one count for each access.
//!
//! Each event is examined alone and votes for its steps. A step counts only if it stays at one
//! size across all layouts, which tells a cache from a TLB, and either from a branch-target buffer.

use pmuscope_dataset::Axis;
use rayon::prelude::*;

use crate::curve::{self, Knee, Point, Scale, Steps};
use crate::ladder::{Ladder, Rung};
use crate::signal::Signal;
use crate::stats::{factor_between, median, quantile_of};
use crate::threshold::{
    DECISIVE_ROWS, EVERY_JUMP, LONG_LINES, ODD_RUNGS, PACKED_SOFTNESS, SAME_STRUCTURE, SETTLED,
    SMALLEST_STEP, WRONG_LEVEL,
};

/// One step of one event.
#[derive(Clone, Copy)]
pub(crate) struct Vote<'s> {
    pub signal: &'s Signal,
    pub knee: Knee,
    pub scale: Scale,
    /// An event that rises here counts this level's misses; one that falls counts its hits.
    pub rises: bool,
    /// The event's steps on either side.
    pub previous: Option<Knee>,
    pub next: Option<Knee>,
}

/// The ladder's knees along one axis, smallest first, each with the votes for it.
/// `stated` holds the sizes that the system reports along that axis.
pub(crate) fn find<'s>(
    ladder: &Ladder,
    axis: Axis,
    signals: &[&'s Signal],
    stated: &[f64],
) -> Vec<(Knee, Vec<Vote<'s>>)> {
    let sizes = ladder.by_size(axis, ladder.placing(axis));
    let votes = signals.par_iter().flat_map_iter(|signal| {
        let curve: Vec<_> =
            sizes.iter().filter_map(|(size, rungs)| Point::new(*size, rungs, signal)).collect();
        votes(&curve, ladder, axis, signal, stated)
    });
    elect(votes.collect())
}

fn votes<'s>(
    curve: &[Point],
    ladder: &Ladder,
    axis: Axis,
    signal: &'s Signal,
    stated: &[f64],
) -> Vec<Vote<'s>> {
    let mut rates: Vec<_> = curve.iter().map(|point| point.middle).collect();
    let start = rates.iter().copied().take(DECISIVE_ROWS);
    let (first, lowest) = (median(start.clone()), start.fold(f32::MAX, f32::min));
    rates.sort_by(|a, b| b.total_cmp(a));
    let (Some(first), Some(&top)) = (first, rates.get(1)) else { return Vec::new() };
    let alone = Some(Scale { base: 0.0, amplitude: 1.0 });
    let on_top_of_every_access =
        (first > 0.5).then(|| Scale { base: first.round(), amplitude: 1.0 });
    let idle = if first < SETTLED { first } else { lowest };
    let as_a_latency = (idle < SETTLED && top > SMALLEST_STEP)
        .then_some(Scale { base: idle, amplitude: top - idle });
    let found =
        [alone, on_top_of_every_access, as_a_latency].into_iter().flatten().find_map(|scale| {
            let steps = curve::steps(curve, scale, stated)?;
            holds_in_every_layout(&steps, scale, ladder, axis, signal).then_some((scale, steps))
        });
    let Some((scale, Steps { starts_high, knees })) = found else { return Vec::new() };
    let vote = |index: usize| Vote {
        signal,
        knee: knees[index],
        scale,
        rises: starts_high == (index % 2 == 1),
        previous: index.checked_sub(1).map(|before| knees[before]),
        next: knees.get(index + 1).copied(),
    };
    (0..knees.len()).map(vote).collect()
}

fn holds_in_every_layout(
    Steps { starts_high, knees }: &Steps,
    scale: Scale,
    ladder: &Ladder,
    axis: Axis,
    signal: &Signal,
) -> bool {
    let placing = ladder.placing(axis);
    let contradicts = |rung: &&Rung| {
        let Some(size) = rung.size(axis) else { return false };
        let (earlier, later) = match axis {
            _ if rung.layout == placing => (1.0, 1.0),
            Axis::Lines => (LONG_LINES, 1.0),
            Axis::Pages => (1.0, PACKED_SOFTNESS),
        };
        let is_on_a_ramp =
            knees.iter().any(|knee| earlier * size > knee.fits && size < later * knee.full);
        let passed = knees.iter().filter(|knee| size > knee.fits).count();
        let level = scale.level(rung.rate(signal));
        let should_be_high = *starts_high == (passed % 2 == 0);
        // A line misses once, however many jumps it holds.
        let counts_jumps = rung.is_dense() && level > EVERY_JUMP;
        counts_jumps
            || (!is_on_a_ramp && if should_be_high { 1.0 - level } else { level } > WRONG_LEVEL)
    };
    // An event that is far from both levels all along a ramp has layouts that disagree there.
    let splits = |knee: &Knee| {
        let on_ramp = ladder.rungs.iter().filter(|rung| rung.layout == placing);
        let on_ramp = on_ramp.filter_map(|rung| Some((rung.size(axis)?, rung)));
        let levels: Vec<_> = on_ramp
            .filter(|(size, _)| *size > knee.fits && *size < knee.full)
            .map(|(size, rung)| (size, scale.level(rung.rate(signal))))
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
/// its voters; scaled votes count only where there are no others. Two steps whose ramps do not
/// meet stay apart, however near they are.
fn elect(mut votes: Vec<Vote>) -> Vec<(Knee, Vec<Vote>)> {
    let width = |vote: &Vote| vote.knee.full / vote.knee.fits;
    votes.sort_by(|a, b| {
        let by_place = a.knee.capacity.total_cmp(&b.knee.capacity);
        by_place.then(a.knee.is_unit.cmp(&b.knee.is_unit)).then(width(a).total_cmp(&width(b)))
    });
    let place = |vote: &Vote| (vote.knee.capacity, vote.knee.is_unit);
    let mut knees = Vec::new();
    while let Some(seed) = (votes.chunk_by(|a, b| place(a) == place(b)))
        .map(|same| (same.len(), same[same.len() / 2]))
        .max_by(|(a_votes, a), (b_votes, b)| {
            let by_support = (a.knee.is_unit, a_votes).cmp(&(b.knee.is_unit, b_votes));
            by_support.then(width(b).total_cmp(&width(a)))
        })
        .map(|(_, vote)| vote.knee)
    {
        let is_same = |Vote { knee, .. }: &mut Vote| {
            let is_near = factor_between(knee.capacity, seed.capacity) <= SAME_STRUCTURE;
            (is_near && knee.shares_a_ramp_with(&seed)) || spans(knee, &seed) || spans(&seed, knee)
        };
        let mut voters: Vec<_> = votes.extract_if(.., is_same).collect();
        voters.retain(|vote| vote.knee.is_unit == seed.is_unit);
        let pick = |size: fn(&Knee) -> f64, share| {
            quantile_of(voters.iter().map(|vote| size(&vote.knee) as f32), share)
                .map_or(size(&seed), f64::from)
        };
        let (fits, full) = (pick(|knee| knee.fits, 0.25), pick(|knee| knee.full, 0.75));
        knees.push((Knee { fits, full, ..seed }, voters));
    }
    knees.sort_by(|a, b| a.0.capacity.total_cmp(&b.0.capacity));
    knees
}

/// Whether one step's ramp holds another. A step that only begins well beyond its capacity is the
/// next level's, however far the first one's tail reaches.
fn spans(ramp: &Knee, other: &Knee) -> bool {
    (ramp.fits..ramp.full).contains(&other.capacity) && other.fits < SAME_STRUCTURE * ramp.capacity
}
