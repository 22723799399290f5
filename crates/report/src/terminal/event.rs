//! `explain` for an event: the verdict and why to believe it.

use std::collections::BTreeSet;

use pmuscope_dataset::{EventFinding, Response, Workload};

use super::text::Text;
use crate::activity::Lengths;
use crate::evidence::{self, Fact};
use crate::pmu::{self, Pmu};
use crate::spelling::Events;
use crate::usage::Usage;
use crate::{alias, leads, wording};

const LISTED: usize = 12;
/// Rows in each of the two tables of workloads.
const SAMPLE: usize = 6;

pub(super) fn evidence(text: &mut Text, pmu: &Pmu, event: &EventFinding) {
    text.heading(pmu);
    text.paragraph(
        "  ",
        &format!("{} {}.", event.event, pmu::meaning(event).trim_end_matches('.')),
    );
    text.gap();
    text.field("Verdict", event.verdict.name());
    text.field("Formula", pmu::formula(event));
    for Fact(label, value) in evidence::facts(pmu, event) {
        text.field(label, value);
    }
    aliases(text, pmu, event);
    let usage = Usage::of_event(pmu, event);
    if let Some(line) = &usage.line {
        text.line(format!("  {:<14}{line}", "Count it"));
    }
    text.field(if usage.line.is_some() { "" } else { "Count it" }, usage.remark);
    let Some(response) = &event.response else { return };
    rivals(text, pmu, event, response);
    let samples = samples(&pmu.findings.workloads, response);
    let busiest = Lengths::new(&pmu.findings.workloads).activity(event, response, SAMPLE).busiest;
    table(text, "Most active, for its length", busiest.iter().map(|row| &samples[*row]).collect());
    let mut worst: Vec<_> = samples.iter().filter(|sample| sample.miss() > 0.0).collect();
    worst.sort_by(|a, b| b.miss().total_cmp(&a.miss()));
    table(text, "Where the prediction is furthest off", worst);
}

pub(super) fn candidates(text: &mut Text, events: &Events) {
    text.line(format!(
        "{} match. Name one to see its evidence.",
        wording::counted(events.len(), "event")
    ));
    let row = |(pmu, event): &(&Pmu, &EventFinding)| {
        let published = pmu.published(&event.event).map(|row| row.name.clone()).unwrap_or_default();
        vec![
            format!("{}/{}", pmu.name(), event.event),
            published,
            event.verdict.to_string(),
            pmu::formula(event),
        ]
    };
    text.columns(2, &events.iter().map(row).collect::<Vec<_>>());
}

/// One line for each event.
pub(super) fn lines(text: &mut Text, pmu: &Pmu, events: Vec<&EventFinding>) {
    let row = |event: &EventFinding| {
        let published = pmu.published(&event.event).map(|row| row.name.clone());
        vec![
            event.event.to_string(),
            published.filter(|name| *name != event.event.to_string()).unwrap_or_default(),
            event.verdict.to_string(),
            event.leads.topic.map(|topic| topic.to_string()).unwrap_or_default(),
            leads::headline(event),
        ]
    };
    text.columns(2, &events.into_iter().map(row).collect::<Vec<_>>());
}

fn aliases(text: &mut Text, pmu: &Pmu, event: &EventFinding) {
    let scaled = |other: &EventFinding| match alias::scale(other, event) {
        Some(scale) => format!("{} (×{})", other.event, wording::significant(scale)),
        None => other.event.to_string(),
    };
    text.field("Aliases", wording::some_of(pmu.aliases(event).map(scaled), LISTED));
}

fn rivals(text: &mut Text, pmu: &Pmu, event: &EventFinding, response: &Response) {
    if event.rivals.is_empty() {
        return;
    }
    text.gap();
    text.line("  Rival formulas");
    let rows = event.rivals.iter().map(|rival| {
        vec![
            rival.formula.to_string(),
            evidence::refutation(&pmu.findings.workloads, response, rival),
        ]
    });
    text.columns(4, &rows.collect::<Vec<_>>());
}

struct Sample<'a> {
    workload: &'a Workload,
    measured: f64,
    spread: f64,
    predicted: f64,
}

impl Sample<'_> {
    /// NaN without a prediction.
    fn miss(&self) -> f64 {
        (self.measured - self.predicted).abs()
    }
}

fn samples<'a>(workloads: &'a [Workload], response: &Response) -> Vec<Sample<'a>> {
    let at = |values: &[f64], index: usize| values.get(index).copied().unwrap_or(f64::NAN);
    let sample = |(index, workload)| Sample {
        workload,
        measured: at(&response.measured, index),
        spread: response.spread.get(index).map_or(f64::NAN, |&spread| spread.into()),
        predicted: at(&response.predicted, index),
    };
    workloads.iter().enumerate().map(sample).collect()
}

/// Shows the first of each family, so that one ladder does not fill the table.
fn table(text: &mut Text, title: &str, mut samples: Vec<&Sample>) {
    let mut families = BTreeSet::new();
    samples.retain(|sample| {
        sample.workload.family.is_empty() || families.insert(&sample.workload.family)
    });
    if samples.is_empty() {
        return;
    }
    let right = |cell: &str| format!("{cell:>12}");
    let mut rows =
        vec![vec![title.to_owned(), right("measured"), right("spread"), right("predicted")]];
    for sample in samples.into_iter().take(SAMPLE) {
        let numbers = [sample.measured, sample.spread, sample.predicted]
            .map(|value| right(&wording::count(value)));
        rows.push([format!("  {}", sample.workload.name)].into_iter().chain(numbers).collect());
    }
    text.gap();
    text.columns(2, &rows);
}
