//! The facts about one event that the page and `explain` both state.

use pmuscope_dataset::{EventFinding, Response, Rival, Workload};

use crate::pmu::{self, Pmu};
pub(crate) use crate::wording::Fact;
use crate::{leads, wording};

pub(crate) fn facts(pmu: &Pmu, event: &EventFinding) -> Vec<Fact> {
    let active = wording::counted(event.workloads, "workload");
    let support = match event.agreement {
        Some(share) => format!(
            "active in {active}; the formula predicts {} of held-out workloads",
            wording::percent(share)
        ),
        None if event.verdict.is_active() => format!("active in {active}"),
        None => String::new(),
    };
    let confirmation = event.confirmation_error.map(|error| {
        format!(
            "median error {} on random mixtures that were never fitted",
            wording::percent(error)
        )
    });
    let facts = [
        Fact("Qualifiers", pmu::qualifiers(event)),
        Fact("Evidence", support),
        Fact("Confirmation", confirmation.unwrap_or_default()),
        Fact("Note", event.note.clone()),
        Fact("Deterministic", determinism(event)),
        Fact(
            "Unit mask",
            pmu.masks.fold(&event.event).map(ToString::to_string).unwrap_or_default(),
        ),
        Fact("Published", published(pmu, event)),
    ];
    facts
        .into_iter()
        .chain(leads::facts(&pmu.findings.workloads, event))
        .filter(|Fact(_, value)| !value.is_empty())
        .collect()
}

pub(crate) fn determinism(event: &EventFinding) -> String {
    let Some(pass) = &event.determinism else { return String::new() };
    let answer = if pass.deterministic { "yes" } else { "no" };
    let (trials, worst) =
        (wording::counted(pass.trials, "trial"), wording::count(pass.worst_deviation));
    format!("{answer}: {trials}, worst deviation {worst}. {}", wording::sentence(&pass.note))
        .trim_end()
        .to_owned()
}

fn published(pmu: &Pmu, event: &EventFinding) -> String {
    let (Some(comparison), Some(row)) = (&pmu.comparison, pmu.published(&event.event)) else {
        return String::new();
    };
    let (table, outcome) = (&comparison.mapping, row.outcome.name());
    match (row.name.as_str(), row.expected.as_str()) {
        ("", _) => format!("{outcome}: not in {table}"),
        (name, "") => format!("{name} in {table}: {outcome}"),
        (name, expected) => {
            let basis = if row.inferred { "expected from the name" } else { "expected" };
            format!("{name} in {table} ({basis}: {expected}): {outcome}")
        }
    }
}

/// The workload that rules a rival out, with both numbers.
pub(crate) fn refutation(workloads: &[Workload], response: &Response, rival: &Rival) -> String {
    let Some(name) = &rival.refuted_by else { return "not ruled out by any workload".to_owned() };
    let numbers = workloads.iter().position(|workload| workload.name == *name).and_then(|index| {
        let predicted = wording::count(rival.formula.predict(&workloads[index])?);
        let measured = wording::count(*response.measured.get(index)?);
        Some(format!(": predicts {predicted}, measured {measured}"))
    });
    format!("ruled out by {name}{}", numbers.unwrap_or_default())
}
