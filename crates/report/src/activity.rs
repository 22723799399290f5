//! The workloads that explain an event.
//!
//! Counts per instruction alone mislead in two ways. A few stray counts are a high rate in a short
//! workload. And a workload that enters the kernel has few instructions of its own, but stirs
//! every cache and predictor.

use std::collections::BTreeSet;

use pmuscope_dataset::{EventFinding, Knowledge, Response, Topic, Workload};

/// A count below this share of the event's peak is taken for noise...
const QUIET_SHARE: f64 = 0.02;
/// ...and so is one within this many spreads of zero.
const SPREADS: f64 = 2.0;
/// A formula explains a workload if it predicts this share of the count.
const EXPLAINED_SHARE: f64 = 0.5;

/// What is the same for all the events of a PMU.
pub(crate) struct Lengths<'a> {
    workloads: &'a [Workload],
    /// One where it is unknown, and NaN if that is so only for some workloads.
    instructions: Vec<f64>,
    enters_kernel: Vec<bool>,
}

pub(crate) struct Activity {
    /// Counts up to this are noise.
    pub quiet: f64,
    /// Whether the workloads that enter the kernel are what the event is about.
    pub is_kernels: bool,
    /// The leading workload of each family, the busiest for its length first.
    pub busiest: Vec<usize>,
}

impl<'a> Lengths<'a> {
    pub(crate) fn new(workloads: &'a [Workload]) -> Self {
        let length = |workload: &Workload| workload.count("instructions");
        let unknown = if workloads.iter().any(|it| length(it).is_some()) { f64::NAN } else { 1.0 };
        Self {
            workloads,
            instructions: workloads.iter().map(|it| length(it).unwrap_or(unknown)).collect(),
            enters_kernel: workloads.iter().map(|it| it.kernel_entries() > 0.0).collect(),
        }
    }

    pub(crate) fn activity(
        &self,
        event: &EventFinding,
        response: &Response,
        most: usize,
    ) -> Activity {
        let count = |row: usize| response.measured[row];
        let is_steady = |row: &usize| {
            let spread = response.spread.get(*row).map_or(0.0, |spread| spread.max(0.0));
            count(*row) > SPREADS * f64::from(spread)
        };
        let is_explained = |row: &usize| {
            response.predicted.get(*row).is_some_and(|it| *it >= EXPLAINED_SHARE * count(*row))
        };
        let known = 0..self.workloads.len().min(response.measured.len());
        let mut rows: Vec<_> = known.filter(|row| count(*row) > 0.0).collect();
        prefer(&mut rows, is_steady);
        prefer(&mut rows, is_explained);
        let is_kernels =
            self.is_about_kernel(event) || !prefer(&mut rows, |row| !self.enters_kernel[*row]);
        if is_kernels {
            prefer(&mut rows, |row| self.enters_kernel[*row]);
        }
        // A random mixture of other workloads adds nothing to them.
        prefer(&mut rows, |row| !self.workloads[*row].is_confirmation());
        let quiet = QUIET_SHARE * rows.iter().map(|row| count(*row)).fold(0.0, f64::max);
        rows.retain(|row| count(*row) > quiet);

        let rate = |row: usize| count(row) / self.instructions[row];
        prefer(&mut rows, |row| rate(*row).is_finite());
        rows.sort_by(|a, b| rate(*b).total_cmp(&rate(*a)));
        let mut families = BTreeSet::new();
        let leads_family = |row: &usize| {
            let family = &self.workloads[*row].family;
            family.is_empty() || families.insert(family)
        };
        let busiest = rows.into_iter().filter(leads_family).take(most).collect();
        Activity { quiet, is_kernels, busiest }
    }

    /// Going by its formula, or else by its leads, which allow for the kernel's own work.
    fn is_about_kernel(&self, event: &EventFinding) -> bool {
        let hotspot = event.leads.fires_in.as_ref().and_then(|it| it.shown_by.first());
        match &event.behaviour {
            Some(behaviour) => behaviour.knowledge() == Knowledge::System,
            None => {
                event.leads.topic == Some(Topic::System)
                    || hotspot.is_some_and(|row| self.enters_kernel[*row])
            }
        }
    }
}

/// Keeps only the rows that are wanted, if there are any. Returns whether there were.
fn prefer(rows: &mut Vec<usize>, is_wanted: impl Fn(&usize) -> bool) -> bool {
    let has_any = rows.iter().any(&is_wanted);
    if has_any {
        rows.retain(is_wanted);
    }
    has_any
}
