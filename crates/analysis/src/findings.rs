//! Runs the blind steps, then gives each result back its event.

use std::collections::BTreeMap;

use pmuscope_capacity::Signal;
use pmuscope_dataset::{
    Caveat, Dataset, Error, EventFinding, EventId, EventStatus, Findings, Nearest, Response,
    Status, Verdict,
};
use pmuscope_verdicts::{Design, Explanation, meaning_without_formula};

use crate::determinism;
use crate::stages::Stages;

/// Explains every event of a dataset.
pub fn analyze(dataset: &Dataset) -> Result<Findings, Error> {
    let (events, mut stages) = Stages::load(dataset)?;
    let mut explanations = stages.explain();
    let cookbook = stages.cook(&mut explanations);
    let relations = stages.relate(&explanations)?;

    let mut exercised = stages.design.exercised();
    exercised.extend(stages.geometry.provoked.iter().cloned());
    let nearest = |(behaviour, event, error): (_, usize, f32)| {
        (behaviour, Nearest { event: events[event].clone(), error: f64::from(error) })
    };

    let mut by_event: BTreeMap<_, _> = (dataset.statuses.iter())
        .map(|(event, status)| (event.clone(), without_counts(event, status)))
        .collect();
    let measured =
        events.iter().cloned().zip(stages.signals).zip(explanations.into_iter().zip(relations));
    for ((event, signal), (explanation, (cluster, leads))) in measured {
        let mut finding = with_counts(event.clone(), signal, explanation, &stages.design);
        finding.cluster = cluster;
        finding.leads = leads.named(|other| events[other].clone());
        if let Some(status) = dataset.statuses.get(&event).filter(|known| !known.detail.is_empty())
        {
            finding.note = join_notes(&finding.note, &status.detail);
        }
        by_event.insert(event, finding);
    }
    crate::inferred::spread_findings(dataset, &events, &mut by_event);
    let mut findings = Findings {
        metadata: dataset.metadata.clone(),
        workloads: stages.design.workloads,
        events: by_event.into_values().collect(),
        capacities: stages.geometry.capacities(&dataset.metadata),
        exercised,
        recipes: cookbook.recipes.into_iter().map(|recipe| recipe.named(&events)).collect(),
        nearest: cookbook.nearest.into_iter().map(nearest).collect(),
        notes: stages.notes,
    };
    determinism::judge(dataset, &mut findings)?;
    Ok(findings)
}

fn without_counts(event: &EventId, status: &EventStatus) -> EventFinding {
    let (verdict, cause) = match status.status {
        Status::Silent => (Verdict::Silent, "stayed at zero in screening"),
        Status::Refused => (Verdict::Unmeasured, "refused"),
        Status::Unscheduled => (Verdict::Unmeasured, "unscheduled"),
        Status::Inferred => {
            (Verdict::Unmeasured, "the counts that it was inferred from are missing")
        }
        Status::Measured => (Verdict::Unmeasured, "its counts file is missing"),
    };
    let mut finding = EventFinding::new(event.clone(), verdict);
    finding.meaning = meaning_without_formula(verdict).to_owned();
    finding.note = join_notes(cause, &status.detail);
    finding
}

fn with_counts(
    event: EventId,
    signal: Signal,
    explanation: Explanation,
    design: &Design,
) -> EventFinding {
    let predicted = predictions(&explanation, design);
    let mut finding = EventFinding::new(event, explanation.verdict);
    finding.formula = explanation.formula;
    finding.behaviour = explanation.behaviour;
    finding.agreement = explanation.agreement;
    finding.workloads = explanation.active_rows;
    finding.qualifiers = explanation.qualifiers;
    finding.meaning = explanation.meaning;
    finding.note = explanation.notes.join("; ");
    finding.rivals = explanation.rivals;
    finding.confirmation_error = explanation.confirmation_error;
    if signal.caveat == Some(Caveat::Estimated) {
        finding.note = join_notes(&finding.note, "some counts are multiplexed estimates");
    }
    finding.response = explanation.verdict.is_active().then_some(Response {
        measured: signal.exact,
        spread: signal.spread,
        predicted,
    });
    finding
}

/// The fits are in single precision, which would round a large count that is known exactly.
fn predictions(explanation: &Explanation, design: &Design) -> Vec<f64> {
    const LARGEST_WHOLE: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
    let formula =
        explanation.formula.as_ref().filter(|_| explanation.verdict == Verdict::Identified);
    let prediction = |(&rounded, workload): (&f32, _)| {
        let exact =
            formula.filter(|_| rounded >= LARGEST_WHOLE).and_then(|it| it.predict(workload));
        exact.map_or(rounded.into(), |sum| sum + f64::from(explanation.model.intercept))
    };
    explanation.predicted.iter().zip(&design.workloads).map(prediction).collect()
}

fn join_notes(first: &str, second: &str) -> String {
    let parts: Vec<_> = [first, second].into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("; ")
}
