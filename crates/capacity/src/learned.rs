//! Finds the walks that a temporal prefetcher has learned, because they repeat their order.
//!
//! Their misses are hidden, so they are taken out of the ladders, as sequential walks are.

use std::ops::RangeInclusive;

use pmuscope_dataset::{Access, Metadata, Structure, Traffic, Workload, param};

use crate::ladder::{Ladder, Layout};
use crate::signal::Signal;
use crate::stats::{factor_between, median};
use crate::threshold::{DECISIVE_ROWS, FALLEN, FINE_LADDER, IMPURITY, RISEN, SETTLED};
use crate::timing::Latencies;
use crate::traffic;

/// The pattern of a random walk that a prefetcher follows all the same.
const PATTERN_LEARNED: &str = "learned";

/// Changes the pattern of the learned walks, and returns a note if there are any.
pub fn mark_learned_walks(
    workloads: &mut [Workload],
    metadata: &Metadata,
    signals: &[Signal],
) -> Option<String> {
    let line_size = metadata.machine.line_bytes();
    let second_level = *metadata.reported.get(&Structure::L2)? as f64 / line_size as f64;
    let evidence = Evidence { workloads, signals, line_size, second_level };
    let repeats: fn(&Workload) -> bool = |workload| !changes_order(workload);
    let is_chase: fn(&Workload) -> bool = |workload| workload.param(param::CHAINS).is_some();
    let latencies =
        Latencies::new(&Ladder::new(workloads, Access::Load, line_size), workloads, signals);
    // One odd event must not outweigh a chase that plainly slows down at the L2.
    if latencies.rise_at(second_level) {
        return None;
    }
    let (sizes, is_learned) = if workloads.iter().any(changes_order) {
        (evidence.hidden_from_counts(changes_order)?, repeats)
    } else {
        match evidence.hidden_from_counts(|row| row.param(param::CHAINS).is_none()) {
            Some(sizes) => (sizes, is_chase),
            None => (latencies.flat_beyond(second_level)?, repeats),
        }
    };
    for workload in workloads {
        let is_in_range =
            workload.footprint.data_lines.is_some_and(|lines| sizes.contains(&(lines as f64)));
        if is_in_range && is_learned(workload) && loads_at_random(workload) {
            workload.set_param(param::PATTERN, PATTERN_LEARNED);
        }
    }
    let end = Structure::L2.describe(*sizes.end() as u64 * line_size);
    Some(format!(
        "A prefetcher learns loads that repeat their order, in footprints of up to {end}. \
         Their misses are taken as unknown."
    ))
}

fn changes_order(workload: &Workload) -> bool {
    workload.param(param::ORDER) == Some(param::ORDER_CHANGING)
}

fn loads_at_random(workload: &Workload) -> bool {
    traffic::pattern(workload) == param::PATTERN_RANDOM
        && Traffic::of(workload).loads.is_some_and(|loads| loads > 0.0)
}

struct Evidence<'a> {
    workloads: &'a [Workload],
    signals: &'a [Signal],
    line_size: u64,
    /// The stated size of the L2, in lines.
    second_level: f64,
}

/// A packed walk of loads alone.
struct Walk {
    row: usize,
    lines: f64,
    visits: f32,
}

impl Evidence<'_> {
    /// The footprints at which events count a miss for each load of the control walks, but not of
    /// the others.
    fn hidden_from_counts(&self, is_control: fn(&Workload) -> bool) -> Option<RangeInclusive<f64>> {
        let (mut controls, mut suspects): (Vec<_>, Vec<_>) = (0..self.workloads.len())
            .filter_map(|row| self.walk(row))
            .partition(|walk| is_control(&self.workloads[walk.row]));
        for walks in [&mut controls, &mut suspects] {
            walks.sort_by(|a, b| a.lines.total_cmp(&b.lines));
        }
        let gaps = self.signals.iter().filter_map(|signal| self.gap(&controls, &suspects, signal));
        let (starts, ends): (Vec<_>, Vec<_>) = gaps.unzip();
        Some(f64::from(starts.into_iter().reduce(f32::min)?)..=f64::from(median(ends)?))
    }

    fn gap(&self, controls: &[Walk], suspects: &[Walk], signal: &Signal) -> Option<(f32, f32)> {
        let rate = |walk: &Walk| signal.counts[walk.row] / walk.visits;
        let misses = |walk: &&Walk| (rate(walk) - 1.0).abs() <= 1.0 - RISEN;
        let twin = |control: &Walk| {
            let alike = |walk: &&Walk| factor_between(walk.lines, control.lines) < FINE_LADDER;
            median(suspects.iter().filter(alike).map(rate))
        };
        // A count of misses is quiet in the smallest walks. One of hits would not end high.
        if rate(controls.first()?) > SETTLED || !misses(&controls.last()?) {
            return None;
        }
        let is_hidden = |control: &&Walk| twin(control).is_some_and(|rate| rate <= FALLEN);
        let hidden: Vec<_> = controls.iter().filter(misses).filter(is_hidden).collect();
        let first = hidden.get(DECISIVE_ROWS - 1).and(hidden.first())?.lines;
        let last = suspects.iter().rfind(|walk| rate(walk) < RISEN)?.lines;
        let shows_again = suspects.last().is_some_and(|walk| walk.lines > last);
        (shows_again || changes_order(&self.workloads[controls[0].row]))
            .then_some((first.min(self.second_level + 1.0) as f32, last as f32))
    }

    fn walk(&self, row: usize) -> Option<Walk> {
        let workload = &self.workloads[row];
        let traffic = Traffic::of(workload);
        let visits = traffic.loads.filter(|_| loads_at_random(workload))?;
        let is_plain = traffic.data() + traffic.updates <= (1.0 + IMPURITY) * visits
            && Layout::of(workload, Access::Load, self.line_size) == Layout::Packed
            && !workload.is_confirmation()
            && !traffic::is_disturbed(workload);
        let lines = workload.footprint.data_lines.filter(|_| is_plain)? as f64;
        Some(Walk { row, lines, visits: visits as f32 })
    }
}
