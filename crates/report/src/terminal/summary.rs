//! The closing summary of `run` and `analyze`.

use pmuscope_dataset::Verdict;
use pmuscope_mappings::Outcome;

use super::questions::questions;
use super::text::Text;
use crate::pmu::{self, Origin, Pmu};
use crate::wording;

/// Up to this many explained events are listed one by one.
const LISTED_EVENTS: usize = 40;
const LISTED_NOTES: usize = 6;

pub(crate) fn summary(pmus: &[Pmu]) -> String {
    let mut text = Text::default();
    for pmu in pmus {
        text.heading(pmu);
        // The kernel's own events say nothing of caches, TLBs or branches.
        if pmu.origin() != Origin::Kernel {
            questions(&mut text, pmu);
            text.gap();
        }
        text.list("Events", &totals(pmu));
        text.list("Capacities", &pmu.findings.describe_capacities());
        text.list("Published", &comparison(pmu));
        for warning in pmu.warnings() {
            text.field("Warning", warning);
        }
        let notes = pmu.notes();
        for note in notes.iter().take(LISTED_NOTES) {
            text.field("Note", note);
        }
        if let Some(more @ 1..) = notes.len().checked_sub(LISTED_NOTES) {
            text.field("Note", format!("The report has {more} more."));
        }
        text.gap();
        explained(&mut text, pmu);
    }
    text.finish()
}

pub(crate) fn answers_so_far(pmus: &[Pmu]) -> String {
    let mut text = Text::default();
    for pmu in
        pmus.iter().filter(|pmu| pmu.origin() != Origin::Kernel && !pmu.findings.events.is_empty())
    {
        text.heading(pmu);
        questions(&mut text, pmu);
        text.gap();
    }
    text.finish()
}

fn totals(pmu: &Pmu) -> String {
    let total = |(verdict, total): (Verdict, usize)| {
        format!("{} {verdict}", wording::grouped(total as u64))
    };
    let totals: Vec<_> = pmu.totals().into_iter().map(total).collect();
    if totals.is_empty() {
        return "none yet".to_owned();
    }
    let events = wording::grouped(pmu.findings.events.len() as u64);
    let workloads = wording::counted(pmu.findings.workloads.len(), "workload");
    format!("{events} over {workloads}: {}", totals.join(", "))
}

fn comparison(pmu: &Pmu) -> String {
    let Some(comparison) = &pmu.comparison else { return String::new() };
    let totals =
        Outcome::ALL.into_iter().map(|outcome| (comparison.count(outcome), outcome.name()));
    let totals: Vec<_> = totals
        .filter(|(total, _)| *total > 0)
        .map(|(total, name)| format!("{total} {name}"))
        .collect();
    format!("against {}: {}", comparison.mapping, totals.join(", "))
}

fn explained(text: &mut Text, pmu: &Pmu) {
    let mut explained: Vec<_> = pmu.active().filter(|event| event.behaviour.is_some()).collect();
    if explained.len() <= LISTED_EVENTS {
        explained.sort_by_key(|event| event.verdict);
        let rows = explained.iter().map(|event| {
            vec![event.event.to_string(), event.verdict.to_string(), pmu::formula(event)]
        });
        text.columns(2, &rows.collect::<Vec<_>>());
    }
}
