//! One event's counts along a ladder, and the places where they step between two levels.

use crate::ladder::Rung;
use crate::signal::Signal;
use crate::stats::{median, quantile, quantile_of};
use crate::threshold::{
    DECISIVE_ROWS, FALLEN, FINE_LADDER, NOISY_RAMP_START, ODD_LAYOUTS, RAMP_AT_CAPACITY, RAMP_END,
    RAMP_START, RISEN, SAME_STRUCTURE, SETTLED, WIDEST_RAMP, WIDEST_SCALED_RAMP,
};

/// Sizes are in lines or pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Knee {
    /// The largest footprint with no misses.
    pub fits: f64,
    pub capacity: f64,
    /// The rungs on either side of the capacity.
    pub between: (f64, f64),
    /// The footprint from which the misses hardly rise any more.
    pub full: f64,
    /// Whether an event steps by one count for each access here, rather than by a latency.
    pub is_unit: bool,
}

impl Knee {
    pub(crate) fn shares_a_ramp_with(&self, other: &Self) -> bool {
        self.fits < other.full && other.fits < self.full
    }

    /// The size nearest to `stated` that the capacity may have. A coarse ladder leaves much room.
    pub(crate) fn nearest_to(&self, stated: f64) -> f64 {
        let (below, above) = self.between;
        if above / below > FINE_LADDER { stated.clamp(below, above) } else { self.capacity }
    }
}

/// An event's counts for each access, over the rungs of one size.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub size: f64,
    low: f32,
    pub middle: f32,
    high: f32,
}

impl Point {
    pub(crate) fn new(size: f64, rungs: &[Rung], signal: &Signal) -> Option<Self> {
        let rates = rungs.iter().map(|rung| rung.rate(signal));
        let mut rates: Vec<_> = rates.filter(|rate| rate.is_finite()).collect();
        let [low, middle, high] =
            [ODD_LAYOUTS, 0.5, 1.0 - ODD_LAYOUTS].map(|share| quantile(&mut rates, share));
        middle.is_finite().then_some(Self { size, low, middle, high })
    }
}

/// Maps an event's rates so that its two levels are 0 and 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub base: f32,
    pub amplitude: f32,
}

impl Scale {
    pub(crate) fn level(self, rate: f32) -> f32 {
        (rate - self.base) / self.amplitude
    }
}

/// Where a curve changes level. It rises and falls by turns.
pub(crate) struct Steps {
    pub starts_high: bool,
    pub knees: Vec<Knee>,
}

/// `expected` holds the sizes at which something other than this event says that a level changes.
pub(crate) fn steps(curve: &[Point], scale: Scale, expected: &[f64]) -> Option<Steps> {
    /// A count of hits rises and falls. A curve that turns more often than that is noisy.
    const MOST_RUNS: usize = 3;
    let settled = settled(curve, scale);
    let runs: Vec<_> = settled.chunk_by(|a, b| a.0 == b.0).collect();
    let is_expected = |before: usize| {
        let size = |point: &(bool, usize)| curve[point.1].size;
        let (from, to) = (size(&runs[before][runs[before].len() - 1]), size(&runs[before + 1][0]));
        expected.iter().any(|size| (from / SAME_STRUCTURE..=to * SAME_STRUCTURE).contains(size))
    };
    // One settled size alone is an outlier, unless it begins the ladder or has expected ends.
    let is_plateau = |&index: &usize| {
        runs[index].len() > 1
            || runs[index][0] == (false, 0)
            || (runs.len() <= MOST_RUNS
                && (index == 0 || is_expected(index - 1))
                && (index + 1 == runs.len() || is_expected(index)))
    };
    let kept: Vec<_> =
        (0..runs.len()).filter(is_plateau).flat_map(|index| runs[index]).copied().collect();
    let plateaus: Vec<_> = kept.chunk_by(|a, b| a.0 == b.0).collect();
    let knees = plateaus.windows(2).map(|pair| {
        let [before, after] =
            [pair[0], pair[1]].map(|run| run.iter().map(|entry| entry.1).collect::<Vec<_>>());
        measure(curve, &before, &after, scale)
    });
    let knees: Vec<_> = knees.collect::<Option<_>>()?;
    (!knees.is_empty()).then(|| Steps { starts_high: plateaus[0][0].0, knees })
}

/// The points that are at the upper level or at the lower one, with their indices.
fn settled(curve: &[Point], scale: Scale) -> Vec<(bool, usize)> {
    let level = |index: usize| scale.level(curve[index].middle);
    let state = |index: usize| match level(index) {
        low if low.abs() <= SETTLED => Some((false, index)),
        high if (high - 1.0).abs() <= 1.0 - RISEN => Some((true, index)),
        _ => None,
    };
    let mut settled: Vec<_> = (0..curve.len()).filter_map(state).collect();
    // A cache that keeps lines beyond its size still has hits where a short ladder ends.
    if let Some(&(true, last)) = settled.last() {
        let fallen = (last + 1..curve.len()).filter(|&index| level(index) <= FALLEN);
        settled.extend(fallen.map(|index| (false, index)));
    }
    settled
}

/// Measures the ramp between two plateaus, given by their points' indices.
fn measure(curve: &[Point], before: &[usize], after: &[usize], scale: Scale) -> Option<Knee> {
    let rates = |plateau: &[usize]| plateau.iter().map(|&at| curve[at].middle).collect::<Vec<_>>();
    // A soft ramp drags the upper plateau's median down.
    let height = |plateau: &[usize]| match median(rates(plateau))? {
        high if (RISEN..1.0).contains(&scale.level(high)) => {
            quantile_of(rates(plateau), 0.75).map(|rate| rate.min(scale.base + scale.amplitude))
        }
        other => Some(other),
    };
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
        between: (below, above),
        full: curve[full].size,
        is_unit,
    })
}
