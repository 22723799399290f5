//! The whole table, for scripts.

use pmuscope_dataset::EventFinding;
use serde_json::{Value, json};

use super::section::{Section, pmu};

pub(super) fn describe(sections: &[Section], paths: &[String], differs: bool) -> String {
    let tables: Vec<_> = sections.iter().map(|section| table(section, paths)).collect();
    format!("{:#}\n", json!({ "differs": differs, "tables": tables }))
}

fn table(Section { columns, diff }: &Section, paths: &[String]) -> Value {
    let runs = columns.iter().map(|&(folder, run)| {
        json!({ "dir": paths[folder], "pmu": pmu(run), "partial": run.findings().metadata.partial })
    });
    let conditions =
        diff.conditions.iter().map(|row| json!({ "label": row.label, "values": row.values }));
    let events = diff.rows.iter().map(|row| {
        let runs = Value::from_iter(row.findings.iter().map(|found| found.map(cell)));
        json!({ "event": row.event, "changed": row.changed, "note": row.note, "runs": runs })
    });
    json!({
        "runs": Value::from_iter(runs),
        "conditions": Value::from_iter(conditions),
        "events": Value::from_iter(events),
    })
}

fn cell(found: &EventFinding) -> Value {
    json!({
        "event": found.event,
        "verdict": found.verdict.name(),
        "behaviour": found.behaviour,
        "formula": found.formula.as_ref().map(ToString::to_string),
    })
}
