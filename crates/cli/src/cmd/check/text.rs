//! `check` for a person to read.

use pmuscope_check::{Checked, Checklist, Claim};
use pmuscope_dataset::EventFinding;
use pmuscope_mappings::{Example, Outcome};
use pmuscope_report::wording::{count, percent};

use crate::console::{paragraph, printable, table};

pub(super) fn write(checklist: &Checklist) -> String {
    let has_failed =
        |event: &&Checked| matches!(event.outcome, Outcome::Contradicted | Outcome::Missing);
    let mut parts: Vec<String> = Vec::new();
    if checklist.is_explicit {
        parts.extend(checklist.events.iter().map(details));
    } else {
        parts.push(overview(checklist));
        parts.extend(checklist.events.iter().filter(has_failed).map(details));
    }
    if checklist.events.len() > 1 {
        let seen = Outcome::ALL.into_iter().filter(|outcome| checklist.count(*outcome) > 0);
        let totals: Vec<_> = seen.map(|it| format!("{} {it}", checklist.count(it))).collect();
        let result = if checklist.passes() { "Passed" } else { "Failed" };
        parts.push(format!("{result}: {}.\n", totals.join(", ")));
    }
    parts.join("\n")
}

/// A line for each event that counted, and one for all the others of a PMU.
fn overview(checklist: &Checklist) -> String {
    let pmu = |event: &Checked| event.found.map(|(findings, _)| findings.metadata.pmu.clone());
    let section = |events: &[Checked]| {
        let (absent, counted): (Vec<_>, Vec<_>) =
            events.iter().partition(|event| event.outcome == Outcome::NotMeasured);
        let row = |event: &&Checked| {
            let found = event.found.map(|(_, found)| summary(found)).unwrap_or_default();
            vec![event.text.to_owned(), event.outcome.to_string(), found]
        };
        if events[0].found.is_none() {
            let why = &events[0].note;
            let advice = "The kernel's own events need none: try `pmuscope check page-faults`.";
            return paragraph(
                "",
                &format!("The check of perf's generic events cannot run: {why} {advice}"),
            );
        }
        let mut text = format!("{}\n", printable(&pmu(&events[0]).unwrap_or_default()));
        text += &table(&counted.iter().map(row).collect::<Vec<_>>());
        let mut reasons: Vec<_> = absent.iter().map(|event| &event.note).collect();
        reasons.sort();
        reasons.dedup();
        for reason in reasons {
            let names: Vec<_> =
                absent.iter().filter(|it| it.note == *reason).map(|it| it.text).collect();
            text += &paragraph("  ", &format!("Not measured ({reason}): {}", names.join(", ")));
        }
        text
    };
    let sections = checklist.events.chunk_by(|a, b| pmu(a) == pmu(b)).map(section);
    sections.collect::<Vec<_>>().join("\n")
}

fn details(checked: &Checked) -> String {
    let place = checked.found.map(|(findings, found)| {
        let origin = if findings.metadata.simulated { ", simulated" } else { "" };
        let id = Some(found.event.to_string()).filter(|id| id != checked.text);
        let id = id.map(|id| format!(" {id}")).unwrap_or_default();
        format!(" ({}{id}{origin})", findings.metadata.pmu)
    });
    let heading = format!("{}{}: {}", checked.text, place.unwrap_or_default(), checked.outcome);
    let mut text = printable(&heading) + "\n";
    let mut field = |label: &str, value: &str| {
        if !value.is_empty() {
            text += &paragraph(&format!("  {label:<11}"), value);
        }
    };
    let found =
        checked.found.map(|(_, found)| found).filter(|_| checked.outcome != Outcome::NotMeasured);
    if let Some(found) = found {
        let meaning = Some(&found.meaning).filter(|meaning| !meaning.is_empty());
        field(
            "Found",
            &meaning.map_or(summary(found), |it| format!("it {it} ({})", summary(found))),
        );
    }
    field("Published", &checked.claim.as_ref().map(published).unwrap_or_default());
    field("Why", &checked.note);
    let support = found.and_then(|found| {
        let share = percent(found.agreement?);
        Some(format!(
            "active in {} workloads; what was found predicts {share} of them, held out",
            found.workloads
        ))
    });
    let evidence = support.into_iter().chain(checked.examples.iter().map(example));
    for (place, line) in evidence.enumerate() {
        field(if place == 0 { "Evidence" } else { "" }, &line);
    }
    text
}

fn summary(found: &EventFinding) -> String {
    match &found.formula {
        Some(formula) => format!("{}: {formula}", found.verdict),
        None => found.verdict.to_string(),
    }
}

fn published(Claim { entry, table }: &Claim) -> String {
    let expected = entry.expected.as_ref();
    let name = if entry.name.is_empty() { String::new() } else { format!("{} ", entry.name) };
    match (table, expected) {
        (None, Some(expected)) => format!("{expected}, going by perf's name for it"),
        (None, None) => String::new(),
        (Some(table), Some(expected)) if expected.inferred => {
            format!("{expected}, going by the name {name}in {table}")
        }
        (Some(table), Some(expected)) => format!("{expected} ({name}in {table})"),
        (Some(table), None) => format!("{name}in {table}, with no formula"),
    }
}

fn example(Example { workload, expected, measured }: &Example) -> String {
    let expected = expected.map(|it| format!("expected {}, ", count(it))).unwrap_or_default();
    format!("{workload}: {expected}counted {}", count(*measured))
}
