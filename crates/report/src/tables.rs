//! The CSV files. Their first columns are a contract; new columns go at the end.

use std::fs;
use std::path::Path;

use pmuscope_dataset::{Capacity, EventFinding, write_atomically};
use pmuscope_mappings::{Comparison, perf_event};

use crate::answer::Answer;
use crate::pmu::{self, Pmu};
use crate::spreadsheet::encode;
use crate::{Error, wording};

#[rustfmt::skip]
const EVENTS: [&str; 19] = [
    "pmu", "event", "verdict", "behaviour", "formula", "agreement", "workloads", "cluster",
    "perf_event", "note", "deterministic", "trials", "worst_deviation", "determinism_note",
    "qualifiers", "confirmation_error", "meaning", "folded_under", "simulated",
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

pub(crate) fn write(pmus: &[Pmu], folder: &Path) -> Result<(), Error> {
    let events =
        pmus.iter().flat_map(|pmu| pmu.findings.events.iter().map(|event| event_row(pmu, event)));
    let behaviours =
        pmus.iter().flat_map(|pmu| pmu.answers.iter().map(|answer| behaviour_row(pmu, answer)));
    let geometry = pmus
        .iter()
        .flat_map(|pmu| pmu.findings.capacities.iter().map(|found| geometry_row(pmu, found)));

    let (events_path, events) = (folder.join("events.csv"), encode(&EVENTS, events)?);
    let verdicts_changed = fs::read(&events_path).is_ok_and(|earlier| earlier != events);
    write_atomically(&events_path, &events)?;
    write_atomically(&folder.join("behaviours.csv"), &encode(&BEHAVIOURS, behaviours)?)?;
    write_atomically(&folder.join("geometry.csv"), &encode(&GEOMETRY, geometry)?)?;

    let path = folder.join("comparison.csv");
    let comparisons: Vec<_> = pmus.iter().filter_map(|pmu| pmu.comparison.as_ref()).collect();
    if !comparisons.is_empty() {
        let rows = comparisons.into_iter().flat_map(Comparison::records);
        write_atomically(&path, &encode(Comparison::COLUMNS, rows)?)?;
    } else if verdicts_changed && path.exists() {
        // An earlier comparison with the user's own table holds only as long as the verdicts do.
        fs::remove_file(&path).map_err(|cause| Error::Outdated { path, cause })?;
    }
    Ok(())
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
