//! Steps in the latency of a chase. Time sees every level, so here, unlike among the counts, the
//! first step is the first level.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use pmuscope_dataset::{Structure, Workload, param};

use super::ladder::{Ladder, Rung};
use super::traffic::{Access, Axis};
use crate::signal::Signal;
use crate::stats::median;
use crate::threshold::capacity::{FIRST_BYTES, FIRST_PAGES, RISE, RUN, WHOLE_RISE, WIDEST_STEP};

/// Enough groups' window times for a steady median.
const SAMPLED_GROUPS: usize = 32;

/// The footprints, in lines or pages, over which each structure's latency step lies.
pub(crate) type Steps = BTreeMap<Structure, RangeInclusive<f64>>;

pub(crate) fn steps(
    loads: &Ladder,
    workloads: &[Workload],
    signals: &[Signal],
    line_size: u64,
) -> Steps {
    let mut times: Vec<&Arc<[f32]>> =
        signals.iter().filter_map(|signal| signal.nanoseconds.as_ref()).collect();
    times.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let times: Vec<_> = times.iter().step_by(times.len().div_ceil(SAMPLED_GROUPS).max(1)).collect();
    let latency =
        |rung: &Rung| Some(median(times.iter().map(|time| time[rung.row]))? / rung.accesses);

    let packed = curve(loads, workloads, false, latency);
    let mut steps = Steps::new();
    let Some(&(_, fastest)) =
        packed.first().filter(|first| first.0 * line_size as f64 <= FIRST_BYTES)
    else {
        return steps;
    };
    steps.extend(Access::Load.path(Axis::Lines).iter().copied().zip(rises(&packed)));

    // The same number of lines, spread over pages, costs only the translations more.
    let translation = |(lines, time): (f64, f32)| {
        let twin = packed.iter().find(|twin| twin.0 >= lines)?;
        Some((lines, fastest + (time - twin.1).max(0.0)))
    };
    let spread: Vec<_> =
        curve(loads, workloads, true, latency).into_iter().filter_map(translation).collect();
    if spread.first().is_some_and(|first| first.0 <= FIRST_PAGES || first.1 < RISE * fastest) {
        steps.extend(Access::Load.path(Axis::Pages).iter().copied().zip(rises(&spread)));
    }
    steps
}

/// Latency by lines in the longest family of single chases with the given layout.
fn curve(
    loads: &Ladder,
    workloads: &[Workload],
    is_sparse: bool,
    latency: impl Fn(&Rung) -> Option<f32>,
) -> Vec<(f64, f32)> {
    let mut families: BTreeMap<&str, BTreeMap<u64, Vec<f32>>> = BTreeMap::new();
    for rung in loads.rungs.iter().filter(|rung| rung.is_sparse() == is_sparse) {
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
