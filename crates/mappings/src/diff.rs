//! What changed between two runs: core types, kernels, microcode.

use std::collections::{BTreeSet, HashMap, HashSet};

use pmuscope_dataset::{EventFinding, EventId, Findings, Formula, Structure, Verdict};

use crate::agreement::{differences, exercised_part, list, overlap};
use crate::{Decoder, Key};

/// Ladders have four steps an octave, so the same capacity can land one step away.
const CAPACITY_STEP: f64 = 1.3;

/// How the findings of two runs differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// What differs in the machines and their measured capacities.
    pub conditions: Vec<Condition>,
    /// Events that both runs have, with another verdict or another meaning.
    pub changes: Vec<Change>,
    /// The number of the other events that both have.
    pub unchanged: usize,
    /// Events that the second run lacks.
    pub only_in_first: Vec<EventId>,
    /// Events that the first run lacks.
    pub only_in_second: Vec<EventId>,
}

/// A fact about the machine or the run that is not the same in both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Condition {
    /// Such as "microcode" or "l1d".
    pub label: String,
    /// Its value in the first run.
    pub first: String,
    /// Its value in the second.
    pub second: String,
}

/// An event that was explained differently in the two runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The event.
    pub event: EventId,
    /// The verdict, and what it was found to count or follow.
    pub first: String,
    /// The same, in the second run.
    pub second: String,
    /// Says so if the workloads, not the PMU, may explain the change.
    pub note: String,
}

/// Compares two runs, event by event.
pub fn diff(first: &Findings, second: &Findings) -> Diff {
    let partners = partners(first, second);
    let taken: HashSet<_> = partners.iter().flatten().map(|found| &found.event).collect();
    let others = second.events.iter().map(|found| &found.event);
    let mut diff = Diff {
        conditions: conditions(first, second),
        only_in_second: others.filter(|event| !taken.contains(event)).cloned().collect(),
        ..Diff::default()
    };
    for (before, after) in first.events.iter().zip(partners) {
        let Some(after) = after else {
            diff.only_in_first.push(before.event.clone());
            continue;
        };
        if is_same(before, after, [first, second]) {
            diff.unchanged += 1;
        } else {
            let note = excuse(before, second, "second").or_else(|| excuse(after, first, "first"));
            diff.changes.push(Change {
                event: before.event.clone(),
                first: describe(before),
                second: describe(after),
                note: note.unwrap_or_default(),
            });
        }
    }
    diff
}

/// For each event of the first run, the same event in the second, however that spells it.
fn partners<'a>(first: &Findings, second: &'a Findings) -> Vec<Option<&'a EventFinding>> {
    let spelling = |decoder: &Decoder, event: &EventId| {
        let identity = decoder.identify(event);
        let key = decoder.encoding(&identity).map_or(identity.key.clone(), Key::Encoding);
        (key, identity.modifiers.counts_user(), decoder.is_own(&identity))
    };
    let (ours, theirs) = (Decoder::for_events_of(first), Decoder::for_events_of(second));
    let unpaired = second.events.iter().filter(|found| first.event(&found.event).is_none());
    let mut unpaired: HashMap<_, _> =
        unpaired.map(|found| (spelling(&theirs, &found.event), found)).collect();
    let partner = |found: &EventFinding| {
        second.event(&found.event).or_else(|| unpaired.remove(&spelling(&ours, &found.event)))
    };
    first.events.iter().map(partner).collect()
}

/// Coefficients of related events vary from run to run, so only their behaviour is compared.
fn is_same(before: &EventFinding, after: &EventFinding, runs: [&Findings; 2]) -> bool {
    if before.verdict != after.verdict {
        return false;
    }
    match (before.verdict, before.formula.as_ref().zip(after.formula.as_ref())) {
        (Verdict::Identified, Some((one, other))) => {
            runs.iter().any(|run| cannot_tell(one, other, run))
        }
        (Verdict::Related, _) => mentions_main(before, after) && mentions_main(after, before),
        _ => true,
    }
}

/// Which term of a long formula contributes most can change with the noise.
fn mentions_main(one: &EventFinding, other: &EventFinding) -> bool {
    let mut terms = one.formula.iter().flat_map(Formula::terms);
    other.behaviour.as_ref().is_none_or(|main| terms.any(|term| overlap(&term.behaviour, main)))
}

/// If either run's workloads cannot tell two formulas apart, both runs may have seen the same event.
fn cannot_tell(one: &Formula, other: &Formula, run: &Findings) -> bool {
    let ((one_part, _), (other_part, _)) = (exercised_part(one, run), exercised_part(other, run));
    one.equals_by_definition(other)
        || !one_part.terms().is_empty()
            && differences(&one_part, &other_part, run).is_some_and(|rows| rows.is_empty())
}

fn excuse(found: &EventFinding, other: &Findings, which: &str) -> Option<String> {
    let (_, absent) = exercised_part(found.formula.as_ref()?, other);
    (!absent.is_empty()).then(|| format!("the {which} run did not exercise {}", list(&absent)))
}

fn describe(found: &EventFinding) -> String {
    match (found.verdict, &found.formula, &found.behaviour) {
        (Verdict::Identified, Some(formula), _) => format!("identified: {formula}"),
        (Verdict::Related, _, Some(behaviour)) => format!("related: {behaviour}"),
        (verdict, ..) => verdict.to_string(),
    }
}

fn conditions(first: &Findings, second: &Findings) -> Vec<Condition> {
    let mut changed: Vec<_> = facts(first)
        .into_iter()
        .zip(facts(second))
        .filter(|(one, other)| one != other)
        .map(|((label, first), (_, second))| Condition { label: label.to_owned(), first, second })
        .collect();
    let all = first.capacities.iter().chain(&second.capacities);
    for structure in all.map(|found| found.structure).collect::<BTreeSet<_>>() {
        let sizes = [first, second].map(|run| capacity(run, structure));
        let is_close = matches!(sizes, [Some(one), Some(other)]
            if one.max(other) as f64 <= CAPACITY_STEP * one.min(other) as f64);
        if !is_close {
            let [one, other] = sizes
                .map(|size| size.map_or("not found".to_owned(), |size| structure.describe(size)));
            changed.push(Condition { label: structure.to_string(), first: one, second: other });
        }
    }
    changed
}

fn facts(run: &Findings) -> [(&'static str, String); 9] {
    let (metadata, machine) = (&run.metadata, &run.metadata.machine);
    let known = |text: &str| if text.is_empty() { "unknown".to_owned() } else { text.to_owned() };
    let yes_or_no = |flag| if flag { "yes" } else { "no" }.to_owned();
    [
        ("CPU", known(&machine.cpu_model)),
        ("CPU ID", known(&machine.cpuid)),
        ("microcode", known(&machine.microcode)),
        ("kernel", known(&machine.kernel)),
        ("hypervisor", known(&machine.hypervisor)),
        ("pmuscope", known(&metadata.tool_version)),
        ("workloads", run.workloads.len().to_string()),
        ("counts kernel mode", yes_or_no(metadata.includes_kernel)),
        ("partial", yes_or_no(metadata.partial)),
    ]
}

fn capacity(run: &Findings, structure: Structure) -> Option<u64> {
    run.capacities.iter().find(|found| found.structure == structure).map(|found| found.capacity)
}
