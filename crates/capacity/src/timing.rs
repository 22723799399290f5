//! Steps in the latency of a chase. Time sees every level, so here, unlike among the counts, the
//! first step is the first level.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use pmuscope_dataset::{Access, Axis, Structure, Workload, param};

use crate::ladder::{Ladder, Layout, Rung};
use crate::signal::Signal;
use crate::stats::median;
use crate::threshold::{
    FIRST_BYTES, FIRST_PAGES, RISE, RUN, SAME_STRUCTURE, WELL_BEYOND, WHOLE_RISE, WIDEST_STEP,
};

/// Enough groups' window times for a steady median.
const SAMPLED_GROUPS: usize = 32;

/// The footprints, in lines or pages, over which each structure's latency step lies.
pub(crate) type Steps = BTreeMap<Structure, RangeInclusive<f64>>;

/// The time of one load of a chase, by lines.
pub(crate) struct Latencies {
    packed: Vec<(f64, f32)>,
    sparse: Vec<(f64, f32)>,
}

impl Latencies {
    pub(crate) fn new(loads: &Ladder, workloads: &[Workload], signals: &[Signal]) -> Self {
        let mut times: Vec<&Arc<[f32]>> =
            signals.iter().filter_map(|signal| signal.nanoseconds.as_ref()).collect();
        times.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let times: Vec<_> =
            times.iter().step_by(times.len().div_ceil(SAMPLED_GROUPS).max(1)).collect();
        let latency =
            |rung: &Rung| Some(median(times.iter().map(|time| time[rung.row]))? / rung.accesses);
        let [packed, sparse] =
            [Layout::Packed, Layout::Sparse].map(|layout| curve(loads, workloads, layout, latency));
        Self { packed, sparse }
    }

    /// `second_level` is the stated size of the L2 in lines. If two steps come before that one,
    /// the core has a fourth data level.
    pub(crate) fn steps(&self, line_size: u64, second_level: Option<f64>) -> Steps {
        let Self { packed, sparse } = self;
        let mut steps = Steps::new();
        let Some(&(_, fastest)) =
            packed.first().filter(|first| first.0 * line_size as f64 <= FIRST_BYTES)
        else {
            return steps;
        };
        let caches = rises(packed);
        let is_second_level = |step: &RangeInclusive<f64>| {
            second_level
                .is_some_and(|size| *step.start() <= size && size <= SAME_STRUCTURE * step.end())
        };
        let innermost =
            (caches.iter().position(is_second_level) == Some(2)).then_some(Structure::L0d);
        let names = innermost.into_iter().chain(Access::Load.path(Axis::Lines).iter().copied());
        steps.extend(names.zip(caches));

        // The same number of lines, spread over pages, costs only the translations more.
        let translation = |&(lines, time): &(f64, f32)| {
            let twin = packed.iter().find(|twin| twin.0 >= lines)?;
            Some((lines, fastest + (time - twin.1).max(0.0)))
        };
        let spread: Vec<_> = sparse.iter().filter_map(translation).collect();
        if spread.first().is_some_and(|first| first.0 <= FIRST_PAGES || first.1 < RISE * fastest) {
            steps.extend(Access::Load.path(Axis::Pages).iter().copied().zip(rises(&spread)));
        }
        steps
    }

    /// Whether loads slow down once they outgrow a cache of this size.
    pub(crate) fn rise_at(&self, lines: f64) -> bool {
        let times = self.at(lines / WELL_BEYOND).zip(self.at(WELL_BEYOND * lines));
        times.is_some_and(|(inside, outside)| outside >= WHOLE_RISE * inside)
    }

    fn at(&self, lines: f64) -> Option<f32> {
        self.packed.iter().rfind(|point| point.0 <= lines).map(|point| point.1)
    }

    /// The footprints beyond a cache's size at which loads are as quick as if they still hit it.
    /// `None` unless the timings step both before and after them.
    pub(crate) fn flat_beyond(&self, lines: f64) -> Option<RangeInclusive<f64>> {
        let steps = rises(&self.packed);
        let next = steps.iter().find(|step| *step.end() > lines)?;
        let quick = RISE * self.at(lines)?;
        let (last, _) = *self.packed.iter().rfind(|point| point.1 < quick)?;
        (last >= 2.0 * WELL_BEYOND * lines && *steps[0].end() < lines && *next.start() > lines)
            .then_some(lines + 1.0..=last)
    }
}

/// Latency by lines in the longest family of single chases with the given layout.
fn curve(
    loads: &Ladder,
    workloads: &[Workload],
    layout: Layout,
    latency: impl Fn(&Rung) -> Option<f32>,
) -> Vec<(f64, f32)> {
    let mut families: BTreeMap<&str, BTreeMap<u64, Vec<f32>>> = BTreeMap::new();
    for rung in loads.rungs.iter().filter(|rung| rung.layout == layout) {
        let workload = &workloads[rung.row];
        if workload.number(param::CHAINS).unwrap_or(1.0) <= 1.0 {
            let sizes = families.entry(&workload.family).or_default();
            sizes
                .entry(rung.lines as u64)
                .or_default()
                .extend(latency(rung).filter(|time| *time > 0.0));
        }
    }
    let longest = families.into_values().max_by_key(BTreeMap::len).unwrap_or_default();
    longest.into_iter().filter_map(|(lines, times)| Some((lines as f64, median(times)?))).collect()
}

fn rises(curve: &[(f64, f32)]) -> Vec<RangeInclusive<f64>> {
    // Latency never falls with footprint, so a point above a later one was disturbed.
    let mut floor: Vec<f32> = curve.iter().map(|point| point.1).collect();
    (1..floor.len()).rev().for_each(|index| floor[index - 1] = floor[index - 1].min(floor[index]));
    let reach = |index: usize| {
        let within = curve.partition_point(|point| point.0 <= RUN * curve[index].0) - 1;
        within.max(index + 1)
    };
    let steep: Vec<_> = (0..curve.len().saturating_sub(1))
        .filter(|&index| floor[reach(index)] >= RISE * floor[index])
        .collect();
    // A soft step may pause on its way; the next level begins only after a plateau.
    (steep.chunk_by(|&a, &b| b <= reach(a)))
        .map(|run| (run[0], reach(run[run.len() - 1])))
        .filter(|&(first, last)| floor[last] >= WHOLE_RISE * floor[first])
        .map(|(first, last)| curve[first].0..=curve[last].0)
        .take_while(|step| step.end() / step.start() <= WIDEST_STEP)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_of(latency: impl Fn(u32) -> f32) -> Vec<RangeInclusive<f64>> {
        let sizes = (3..19).flat_map(|octave| (4..8).map(move |step| step << octave));
        rises(&sizes.map(|lines| (f64::from(lines), latency(lines))).collect::<Vec<_>>())
    }

    #[test]
    fn a_step_that_pauses_is_one_level_and_a_spike_is_none() {
        let steps = steps_of(|lines| match lines {
            384 => 4.0,
            0..=640 => 1.6,
            641..=7168 => 5.0,
            7169..=20480 => 10.0,
            20481..=200_000 => 18.0,
            _ => 160.0,
        });
        assert_eq!(steps.len(), 3, "{steps:?}");
        assert!(steps[0].contains(&640.0) && steps[1].contains(&16384.0), "{steps:?}");
    }

    #[test]
    fn levels_that_run_into_each_other_name_nothing_from_there_on() {
        let steps =
            steps_of(|lines| if lines <= 512 { 1.0 } else { (lines as f32 / 2048.0).max(4.0) });
        assert_eq!(steps.len(), 1, "{steps:?}");
    }
}
