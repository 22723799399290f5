//! An event's counts over a few workloads, and whether a sum of other events has the same.

use std::collections::BTreeMap;

use pmuscope_dataset::{Basis, Encoding};
use pmuscope_measure::{Sample, Taken};

/// As tight as the analysis. It is a share of the event's count, however large the terms that cancel.
const RELATIVE_TOLERANCE: f64 = 0.02;
/// Windows of the same length may differ by an occurrence at either end.
const SKEW_COUNTS: f64 = 1.5;
/// What starting and stopping a window adds need not add up between masks. It is the same in every
/// workload, shows in the quietest few, and is at most this much for each event.
const MOST_HARNESS_COUNTS: f64 = 100.0;
const QUIETEST: usize = 9;
/// How many times its usual spread an event may be off, in a workload where it happened to be steady.
const USUAL_SPREADS: f64 = 4.0;
const OWN_SPREADS: f64 = 2.0;
/// Two rounds lie this many times as far apart as the median and the least of three.
const SPREADS_BETWEEN_TWO: f64 = 1.33;
/// Noise puts an event off its sum in a few workloads, and in one of so many where it is active.
const INTERRUPTED_WORKLOADS: usize = 8;
const ACTIVE_PER_STRAY: usize = 4;
/// A misfit is believed once so many closer looks have found it again.
pub(super) const LOOKS_TO_BELIEVE: u8 = 2;

/// A count in one workload, and how far noise may have moved it. Both are NaN if it did not run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub count: f64,
    pub slack: f64,
    /// How many closer looks it has had.
    pub looks: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Print {
    pub cells: Vec<Cell>,
    /// Whether it read zero in every single window.
    pub is_silent: bool,
}

/// Taken side by side.
pub(super) struct Prints {
    /// For each cell, its workload's place in the catalogue, in ascending order.
    pub workloads: Vec<usize>,
    pub events: BTreeMap<Encoding, Print>,
}

/// The workloads in which an event differs from a sum.
#[derive(Clone, Debug)]
pub(super) struct Misfit {
    pub event: Encoding,
    pub sum: Basis,
    pub workloads: Vec<usize>,
    /// Whether noise may yet explain them all.
    pub is_doubtful: bool,
}

impl Misfit {
    pub(super) fn events(&self) -> impl Iterator<Item = Encoding> {
        self.sum.terms().map(|(term, _)| term).chain([self.event])
    }
}

impl Print {
    fn new(taken: &Taken, event: usize) -> Self {
        // Interrupts only add, so the way down from the median is the noise that matters.
        let reduce = |rounds: &Vec<Sample>| {
            let mut counts = Vec::from_iter(rounds.iter().map(|round| round.gross[event] as f64));
            counts.sort_unstable_by(f64::total_cmp);
            let median = counts.get(counts.len().saturating_sub(1) / 2).map_or(f64::NAN, |it| *it);
            match counts[..] {
                [] | [_] => (median, None, 0.0),
                [least, other] => (median, Some((other - least) / SPREADS_BETWEEN_TWO), 0.0),
                [least, ..] => (median, Some(median - least), OWN_SPREADS * (median - least)),
            }
        };
        let cells: Vec<(f64, Option<f64>, f64)> = taken.samples.iter().map(reduce).collect();
        let repeated = cells.iter().filter_map(|&(count, spread, _)| Some((count, spread?)));
        let active = || repeated.clone().filter(|(count, _)| *count > 0.0);
        let floor =
            SKEW_COUNTS + USUAL_SPREADS * quantile(active().map(|(_, spread)| spread), 0.25);
        // A rare event's smallest counts are all noise, and say nothing of its large ones.
        let large = active().filter(|(count, _)| *count > 10.0 * floor);
        let share = USUAL_SPREADS * quantile(large.map(|(count, spread)| spread / count), 0.5);
        let cell = |&(count, _, own_slack): &(f64, _, f64)| Cell {
            count,
            slack: floor + share * count + own_slack,
            looks: 0,
        };
        Self { cells: cells.iter().map(cell).collect(), is_silent: !taken.has_counted(event) }
    }
}

impl Prints {
    pub(super) fn new(workloads: Vec<usize>, groups: &[(Vec<Encoding>, Taken)]) -> Self {
        let members = groups.iter().flat_map(|(events, taken)| {
            events.iter().enumerate().map(|(place, &event)| (event, Print::new(taken, place)))
        });
        Self { workloads, events: members.collect() }
    }

    pub(super) fn split_off(&mut self, events: impl Iterator<Item = Encoding>) -> Self {
        let events = events.filter_map(|event| self.events.remove_entry(&event)).collect();
        Self { workloads: self.workloads.clone(), events }
    }

    /// `None` if the two cannot be compared. Only silence equals the empty sum.
    pub(super) fn misfit(&self, event: Encoding, sum: &Basis) -> Option<Misfit> {
        let print = self.events.get(&event).filter(|print| print.is_silent || !sum.is_empty())?;
        let gaps = self.gaps(event, sum)?;
        let harness = harness_gap(&gaps, sum);
        let cells = (0..gaps.len()).filter(|&at| (gaps[at].0 - harness).abs() > gaps[at].1);
        let active = print.cells.iter().filter(|cell| cell.count > cell.slack).count();
        let is_few = cells.clone().count() <= INTERRUPTED_WORKLOADS + active / ACTIVE_PER_STRAY;
        Some(Misfit {
            event,
            sum: sum.clone(),
            is_doubtful: is_few && cells.clone().all(|at| print.cells[at].looks < LOOKS_TO_BELIEVE),
            workloads: cells.map(|at| self.workloads[at]).collect(),
        })
    }

    /// Puts the event as far from its sum as a closer look at both has found it. The counts of that
    /// look are not used as they are, since the machine may have drifted in between.
    pub(super) fn amend(&mut self, Misfit { event, sum, workloads, .. }: &Misfit, closer: &Self) {
        let (Some(before), after) = (self.gaps(*event, sum), closer.gaps(*event, sum)) else {
            return;
        };
        let harness = harness_gap(&before, sum);
        let Some(print) = self.events.get_mut(event) else { return };
        for workload in workloads {
            let place = |all: &[usize]| all.partition_point(|other| other < workload);
            let at = place(&self.workloads);
            print.cells[at].looks += 1;
            let after = after.as_ref().map(|gaps| gaps[place(&closer.workloads)]);
            if let Some((gap, slack)) = after.filter(|(gap, _)| !gap.is_nan()) {
                let is_real = (gap - harness).abs() > slack.max(before[at].1);
                print.cells[at].count += before[at].0 - if is_real { gap } else { harness };
            }
        }
    }

    /// For each workload, the sum less the event, and the slack of that.
    fn gaps(&self, event: Encoding, sum: &Basis) -> Option<Vec<(f64, f64)>> {
        let cells = self.events.get(&event)?.cells.iter();
        let mut gaps = Vec::from_iter(cells.map(|cell| (0.0, RELATIVE_TOLERANCE * cell.count)));
        for (term, factor) in sum.terms().chain([(event, -1)]) {
            for ((gap, slack), cell) in gaps.iter_mut().zip(&self.events.get(&term)?.cells) {
                *gap += f64::from(factor) * cell.count;
                *slack += f64::from(factor.abs()) * cell.slack;
            }
        }
        Some(gaps)
    }
}

/// Among too few workloads it could not be told from a real difference.
fn harness_gap(gaps: &[(f64, f64)], sum: &Basis) -> f64 {
    let mut gaps: Vec<_> = gaps.iter().filter(|(gap, _)| !gap.is_nan()).collect();
    if gaps.len() < 4 * QUIETEST {
        return 0.0;
    }
    let (quietest, ..) = gaps.select_nth_unstable_by(QUIETEST, |a, b| a.1.total_cmp(&b.1));
    let gap = quantile(quietest.iter().map(|(gap, _)| *gap), 0.5);
    if gap.abs() <= MOST_HARNESS_COUNTS * (sum.terms().len() + 1) as f64 { gap } else { 0.0 }
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied().unwrap_or(0.0)
}
