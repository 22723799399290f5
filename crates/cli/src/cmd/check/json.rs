//! `check --json`.

use pmuscope_check::{Checked, Checklist};
use pmuscope_mappings::{Example, Outcome};
use serde_json::{Map, Value, json};

pub(super) fn write(checklist: &Checklist) -> String {
    let totals = Outcome::ALL.map(|outcome| (outcome.to_string(), json!(checklist.count(outcome))));
    let whole = json!({
        "passed": checklist.passes(),
        "totals": Map::from_iter(totals),
        "events": Value::from_iter(checklist.events.iter().map(event)),
    });
    format!("{whole:#}\n")
}

/// The keys are the columns of `comparison.csv`, and a few more.
fn event(checked: &Checked) -> Value {
    let (findings, found) = checked.found.unzip();
    let claim = checked.claim.as_ref();
    let expected = claim.and_then(|claim| claim.entry.expected.as_ref());
    let example = |Example { workload, expected, measured }: &Example| json!({"workload": workload, "expected": expected, "measured": measured});
    json!({
        "asked": checked.text,
        "pmu": findings.map(|findings| &findings.metadata.pmu),
        "simulated": findings.map(|findings| findings.metadata.simulated),
        "event": found.map(|found| &found.event),
        "name": claim.map(|claim| &claim.entry.name),
        "outcome": checked.outcome.to_string(),
        "note": checked.note,
        "expected": expected.map(ToString::to_string),
        "inferred": expected.map(|expected| expected.inferred),
        "mapping": claim.and_then(|claim| claim.table.as_ref()),
        "verdict": found.map(|found| found.verdict.to_string()),
        "formula": found.and_then(|found| found.formula.as_ref()).map(ToString::to_string),
        "meaning": found.map(|found| &found.meaning),
        "agreement": found.and_then(|found| found.agreement),
        "workloads": found.map(|found| found.workloads),
        "evidence": Value::from_iter(checked.examples.iter().map(example)),
    })
}
