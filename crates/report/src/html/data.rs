//! The findings as the page's scripts read them.

use std::collections::{BTreeMap, HashMap};
use std::io;

use pmuscope_dataset::{EventFinding, EventId, Findings, Topic, Verdict, Workload};
use pmuscope_mappings::Outcome;
use serde::Serialize;

use super::curves::{self, Plotted};
use super::spellings::Spellings;
use super::sweeps::{self, Sweep};
use crate::activity::{Activity, Lengths};
use crate::evidence::{self, Fact};
use crate::pmu::{self, Pmu};
use crate::usage::Usage;
use crate::{alias, glossary, leads};

/// The bars of an event's chart of workloads.
const BUSIEST: usize = 8;

#[derive(Serialize)]
struct Data<'a> {
    verdicts: [&'static str; 6],
    /// What each outcome of a comparison means.
    outcomes: BTreeMap<&'static str, &'static str>,
    block: usize,
    pmus: Vec<PmuData<'a>>,
}

#[derive(Serialize)]
struct PmuData<'a> {
    name: &'a str,
    origin: &'static str,
    partial: bool,
    spellings: Spellings<'a>,
    workloads: Vec<WorkloadData<'a>>,
    behaviours: Vec<BehaviourData<'a>>,
    sweeps: Vec<Sweep>,
    /// How many events have curves.
    plotted: usize,
    events: Vec<EventData<'a>>,
}

#[derive(Serialize)]
struct WorkloadData<'a> {
    name: &'a str,
    family: &'a str,
    confirmation: bool,
    /// Whether it enters the kernel on purpose.
    kernel: bool,
}

#[derive(Serialize)]
struct BehaviourData<'a> {
    name: &'a str,
    exercised: bool,
    counts: Vec<Option<f64>>,
}

/// Most events are silent, so whatever is empty is left out.
#[derive(Serialize)]
struct EventData<'a> {
    id: &'a EventId,
    verdict: &'static str,
    meaning: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    formula: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    terms: Vec<(f64, &'a str)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    behaviour: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<&'static str>,
    /// Its best leads, in a few words.
    #[serde(skip_serializing_if = "String::is_empty")]
    lead: String,
    /// The leads that it can be filtered by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    leads: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agreement: Option<f64>,
    workloads: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<u32>,
    /// Its count for each count of its cluster's first member.
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    remark: &'static str,
    /// The published name, and the outcome of the comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    published: Option<(&'a str, &'static str)>,
    /// The events that it is folded under.
    #[serde(skip_serializing_if = "Option::is_none")]
    basis: Option<&'a [EventId]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<Fact>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rivals: Vec<RivalData>,
    /// Its place among the PMU's curves.
    #[serde(skip_serializing_if = "Option::is_none")]
    curve: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    activity: Option<ActivityData>,
}

/// See [`Activity`].
#[derive(Serialize)]
struct ActivityData {
    quiet: f32,
    kernel: bool,
    busiest: Vec<usize>,
}

/// A formula, the index of the workload that rules it out, and what it predicts there.
#[derive(Serialize)]
struct RivalData(String, Option<usize>, Option<f32>);

pub(super) fn encode(pmus: &[Pmu], plotted: &[Plotted]) -> io::Result<Vec<u8>> {
    let pmus = pmus.iter().zip(plotted).map(|(pmu, plotted)| pmu_data(pmu, plotted)).collect();
    Ok(serde_json::to_vec(&Data {
        verdicts: Verdict::ALL.map(Verdict::name),
        outcomes: Outcome::ALL.iter().map(|it| (it.name(), glossary::outcome(it))).collect(),
        block: curves::BLOCK,
        pmus,
    })?)
}

fn pmu_data<'a>(pmu: &'a Pmu, plotted: &Plotted) -> PmuData<'a> {
    let findings = pmu.findings;
    let curves: HashMap<_, _> =
        plotted.iter().enumerate().map(|(index, (event, _))| (&event.event, index)).collect();
    let rows = findings
        .workloads
        .iter()
        .enumerate()
        .map(|(row, workload)| (workload.name.as_str(), row))
        .collect();
    let lengths = Lengths::new(&findings.workloads);
    let workload = |workload: &'a Workload| WorkloadData {
        name: &workload.name,
        family: &workload.family,
        confirmation: workload.is_confirmation(),
        kernel: workload.kernel_entries() > 0.0,
    };
    let event = |event: &'a EventFinding| {
        event_data(pmu, event, curves.get(&event.event).copied(), &rows, &lengths)
    };
    PmuData {
        name: pmu.name(),
        origin: pmu.origin().label(),
        partial: findings.metadata.partial,
        spellings: Spellings::of(pmu),
        workloads: findings.workloads.iter().map(workload).collect(),
        behaviours: behaviours(pmu, findings),
        sweeps: sweeps::of(findings),
        plotted: plotted.len(),
        events: findings.events.iter().map(event).collect(),
    }
}

/// Every behaviour that any workload knows, in the vocabulary's order.
fn behaviours<'a>(pmu: &Pmu, findings: &'a Findings) -> Vec<BehaviourData<'a>> {
    let mut known: Vec<_> =
        findings.workloads.iter().flat_map(|workload| workload.known.keys()).collect();
    known.sort();
    known.dedup();
    known.sort_by_cached_key(|behaviour| {
        pmu.answers.iter().position(|answer| answer.behaviour == **behaviour)
    });
    let data = known.into_iter().map(|behaviour| BehaviourData {
        name: behaviour.name(),
        exercised: findings.exercised.contains(behaviour),
        counts: findings
            .workloads
            .iter()
            .map(|workload| workload.count(behaviour.name()))
            .collect(),
    });
    data.collect()
}

fn event_data<'a>(
    pmu: &'a Pmu,
    event: &'a EventFinding,
    curve: Option<usize>,
    rows: &HashMap<&str, usize>,
    lengths: &Lengths,
) -> EventData<'a> {
    let terms = event.formula.iter().flat_map(|formula| formula.terms());
    let rivals = event.rivals.iter().map(|rival| {
        let row = rival.refuted_by.as_deref().and_then(|name| rows.get(name).copied());
        let predicted = row.and_then(|row| rival.formula.predict(&pmu.findings.workloads[row]));
        RivalData(rival.formula.to_string(), row, predicted.map(|count| count as f32))
    });
    let activity = event.response.as_ref().map(|response| {
        let Activity { quiet, is_kernels, busiest } = lengths.activity(event, response, BUSIEST);
        ActivityData { quiet: quiet as f32, kernel: is_kernels, busiest }
    });
    let scale = pmu.leader(event).and_then(|leader| alias::scale(event, leader));
    let usage = Usage::of_event(pmu, event);
    EventData {
        id: &event.event,
        verdict: event.verdict.name(),
        meaning: pmu::meaning(event),
        formula: pmu::formula(event),
        terms: terms.map(|term| (term.coefficient, term.behaviour.name())).collect(),
        behaviour: event.behaviour.as_ref().map(|behaviour| behaviour.name()),
        topic: event.leads.topic.map(Topic::name),
        lead: leads::best(&event.leads),
        leads: leads::labels(&event.leads),
        agreement: event.agreement.map(|share| (share * 1e4).floor() / 1e4),
        workloads: event.workloads,
        cluster: event.cluster,
        scale: scale.map(|scale| scale as f32),
        command: usage.line,
        remark: usage.remark,
        published: pmu.published(&event.event).map(|row| (row.name.as_str(), row.outcome.name())),
        basis: pmu.masks.fold(&event.event).map(|fold| fold.basis()),
        facts: evidence::facts(pmu, event),
        rivals: rivals.collect(),
        curve,
        activity,
    }
}
