//! An event's counts over a few workloads, and whether a sum of other events has the same.

use std::collections::BTreeMap;

use pmuscope_dataset::{Basis, Encoding};
use pmuscope_measure::Taken;

/// For each side of a comparison, so that together they are as tight as the analysis.
const RELATIVE_TOLERANCE: f64 = 0.01;
/// Windows of the same length may differ by an occurrence at either end.
const SKEW_COUNTS: f64 = 1.5;
/// What starting and stopping a window adds need not add up between masks. It is the same in every
/// workload, shows in the quietest few, and is at most this much for each event.
const MOST_HARNESS_COUNTS: f64 = 100.0;
const QUIETEST: usize = 9;
/// How many times its usual spread an event may be off, in a workload where it happened to be steady.
const USUAL_SPREADS: f64 = 4.0;
const OWN_SPREADS: f64 = 2.0;

/// A count in one workload, and how far from it the truth may lie. Both are NaN if it did not run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub count: f64,
    pub slack: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Print {
    pub cells: Vec<Cell>,
    /// Whether it read zero in every single window.
    pub is_silent: bool,
}

/// Taken side by side, over the same workloads.
#[derive(Default)]
pub(super) struct Prints(pub BTreeMap<Encoding, Print>);

impl Print {
    fn new(taken: &Taken, event: usize) -> Self {
        // Interrupts only add, so the way down from the median is the noise that matters.
        let reduce = |rounds: &Vec<pmuscope_measure::Sample>| {
            let mut counts: Vec<u64> = rounds.iter().map(|sample| sample.gross[event]).collect();
            counts.sort_unstable();
            let Some(&median) = counts.get(counts.len().saturating_sub(1) / 2) else {
                return (f64::NAN, f64::NAN);
            };
            (median as f64, (median - counts[0]) as f64)
        };
        let cells: Vec<(f64, f64)> = taken.samples.iter().map(reduce).collect();
        let active = || cells.iter().filter(|(count, _)| *count > 0.0);
        let floor =
            SKEW_COUNTS + USUAL_SPREADS * quantile(active().map(|(_, spread)| *spread), 0.25);
        // A rare event's smallest counts are all noise, and say nothing of its large ones.
        let large = active().filter(|(count, _)| *count > 10.0 * floor);
        let share = RELATIVE_TOLERANCE
            + USUAL_SPREADS * quantile(large.map(|(count, spread)| spread / count), 0.5);
        let cell = |&(count, spread): &(f64, f64)| Cell {
            count,
            slack: floor + share * count + OWN_SPREADS * spread,
        };
        Self { cells: cells.iter().map(cell).collect(), is_silent: !taken.has_counted(event) }
    }
}

impl Prints {
    pub(super) fn new(groups: &[(Vec<Encoding>, Taken)]) -> Self {
        let members = groups.iter().flat_map(|(events, taken)| {
            events.iter().enumerate().map(|(place, &event)| (event, Print::new(taken, place)))
        });
        Self(members.collect())
    }

    /// Whether the event counts as `sum` does. Only silence equals the empty sum.
    pub(super) fn fits(&self, event: Encoding, sum: &Basis) -> bool {
        match self.misfits(event, sum) {
            Some(_) if sum.is_empty() => self.0[&event].is_silent,
            Some(mut workloads) => workloads.next().is_none(),
            None => false,
        }
    }

    /// The workloads in which the event differs from `sum`. `None` if any of them has no print.
    pub(super) fn misfits(
        &self,
        event: Encoding,
        sum: &Basis,
    ) -> Option<impl Iterator<Item = usize>> {
        let term =
            |(event, factor): (Encoding, i32)| Some((self.0.get(&event)?, f64::from(factor)));
        let terms: Vec<_> =
            sum.terms().map(term).chain([term((event, -1))]).collect::<Option<_>>()?;
        let compare = |workload: usize| {
            terms.iter().fold((0.0, 0.0), |(gap, slack), (print, factor)| {
                let cell = print.cells[workload];
                (gap + factor * cell.count, slack + factor.abs() * cell.slack)
            })
        };
        let gaps: Vec<(f64, f64)> = (0..self.0[&event].cells.len()).map(compare).collect();
        let harness = harness_gap(&gaps, terms.len());
        let is_misfit =
            move |&workload: &usize| (gaps[workload].0 - harness).abs() > gaps[workload].1;
        Some((0..self.0[&event].cells.len()).filter(is_misfit))
    }
}

/// Among too few workloads it could not be told from a real difference.
fn harness_gap(gaps: &[(f64, f64)], events: usize) -> f64 {
    let mut gaps: Vec<_> = gaps.iter().filter(|(gap, _)| !gap.is_nan()).collect();
    if gaps.len() < 4 * QUIETEST {
        return 0.0;
    }
    let (quietest, ..) = gaps.select_nth_unstable_by(QUIETEST, |a, b| a.1.total_cmp(&b.1));
    let gap = quantile(quietest.iter().map(|(gap, _)| *gap), 0.5);
    if gap.abs() <= MOST_HARNESS_COUNTS * events as f64 { gap } else { 0.0 }
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied().unwrap_or(0.0)
}
