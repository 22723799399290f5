//! The CSV files. Their first columns are a contract; new columns go at the end.

use std::io;

use pmuscope_dataset::{Capacity, EventFinding, OutputFile};
use pmuscope_mappings::{Comparison, perf_event};

use crate::answer::Answer;
use crate::pmu::{self, Pmu};
use crate::spreadsheet::encode;
use crate::{leads, wording};

#[rustfmt::skip]
const EVENTS: [&str; 23] = [
    "pmu", "event", "verdict", "behaviour", "formula", "agreement", "workloads", "cluster",
    "perf_event", "note", "deterministic", "trials", "worst_deviation", "determinism_note",
    "qualifiers", "confirmation_error", "meaning", "folded_under", "simulated", "topic",
    "responds_to", "fires_in", "nearest",
];
#[rustfmt::skip]
const BEHAVIOURS: [&str; 10] = [
    "pmu", "behaviour", "recipe", "agreement", "error", "status", "one_group", "command",
    "alternatives", "note",
];
const GEOMETRY: [&str; 7] =
    ["pmu", "structure", "capacity", "unit", "reported", "last_fit", "first_miss"];

/// Other recipes that one row of `behaviours.csv` lists.
const ALTERNATIVES: usize = 4;

pub(crate) fn files(pmus: &[Pmu]) -> io::Result<Vec<OutputFile>> {
    let events =
        table(pmus, &EVENTS, |pmu| pmu.findings.events.iter().map(|event| event_row(pmu, event)))?;
    let behaviours = table(pmus, &BEHAVIOURS, |pmu| {
        pmu.answers.iter().map(|answer| behaviour_row(pmu, answer))
    })?;
    let geometry = table(pmus, &GEOMETRY, |pmu| {
        pmu.findings.capacities.iter().map(|found| geometry_row(pmu, found))
    })?;
    let comparison = table(pmus, Comparison::COLUMNS, |pmu| {
        pmu.comparison.iter().flat_map(Comparison::records)
    })?;
    let is_compared = pmus.iter().any(|pmu| pmu.comparison.is_some());
    Ok(vec![
        OutputFile::new("events.csv", events),
        OutputFile::new("behaviours.csv", behaviours),
        OutputFile::new("geometry.csv", geometry),
        OutputFile::optional("comparison.csv", is_compared.then_some(comparison)),
    ])
}

/// A table may be passed on alone, so each of its rows says whether its run is partial.
fn table<'a, Rows: Iterator<Item: Into<Vec<String>>>>(
    pmus: &'a [Pmu<'a>],
    columns: &[&str],
    rows: impl Fn(&'a Pmu<'a>) -> Rows,
) -> io::Result<Vec<u8>> {
    let marked = pmus.iter().flat_map(|pmu| {
        rows(pmu).map(|row| [row.into(), vec![pmu.findings.metadata.partial.to_string()]].concat())
    });
    encode(&[columns, &["partial"]].concat(), marked)
}

fn event_row(pmu: &Pmu, event: &EventFinding) -> [String; EVENTS.len()] {
    let determinism = event.determinism.as_ref();
    [
        pmu.name().to_owned(),
        event.event.to_string(),
        event.verdict.to_string(),
        cell(event.behaviour.as_ref()),
        pmu::formula(event),
        number(event.agreement),
        event.workloads.to_string(),
        cell(event.cluster),
        cell(perf_event(&pmu.findings.metadata, &event.event)),
        event.note.clone(),
        cell(determinism.map(|pass| pass.deterministic)),
        cell(determinism.map(|pass| pass.trials)),
        number(determinism.map(|pass| pass.worst_deviation)),
        cell(determinism.map(|pass| &pass.note)),
        pmu::qualifiers(event),
        number(event.confirmation_error),
        cell(event.verdict.is_active().then(|| pmu::meaning(event))),
        cell(pmu.masks.fold(&event.event)),
        (pmu.origin() == pmu::Origin::Simulated).to_string(),
        cell(event.leads.topic),
        leads::responds_to(&event.leads),
        leads::fires_in(&event.leads),
        leads::nearest(&event.leads),
    ]
}

fn behaviour_row(pmu: &Pmu, answer: &Answer) -> [String; BEHAVIOURS.len()] {
    let best = answer.best.as_ref();
    let alternatives: Vec<_> =
        answer.alternatives.iter().take(ALTERNATIVES).map(ToString::to_string).collect();
    [
        pmu.name().to_owned(),
        answer.behaviour.to_string(),
        cell(best.map(|best| &best.recipe)),
        number(best.map(|best| best.recipe.agreement)),
        number(best.map(|best| best.recipe.error)),
        answer.status().to_owned(),
        cell(best.and_then(|best| best.fits_one_group)),
        cell(best.and_then(|best| best.command.as_ref())),
        alternatives.join(" | "),
        answer.note(),
    ]
}

fn geometry_row(pmu: &Pmu, found: &Capacity) -> [String; GEOMETRY.len()] {
    [
        pmu.name().to_owned(),
        found.structure.to_string(),
        found.capacity.to_string(),
        found.structure.unit().to_owned(),
        cell(found.reported),
        found.ramp.0.to_string(),
        found.ramp.1.to_string(),
    ]
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Four decimals hide the last bits, which differ between processors.
fn number(value: Option<f64>) -> String {
    cell(value.filter(|value| value.is_finite()).map(|value| wording::decimal(value, 4)))
}
