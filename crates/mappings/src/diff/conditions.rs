//! What differs between the machines of several runs.

use std::collections::BTreeSet;

use pmuscope_dataset::Findings;

/// Ladders have four steps an octave, so the same capacity can land one step away.
const CAPACITY_STEP: f64 = 1.3;

/// A fact about the machine or the run that is not the same in all.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Such as "microcode" or "l1d".
    pub label: String,
    /// Its value in each run.
    pub values: Vec<String>,
}

pub(super) fn conditions(runs: &[&Findings]) -> Vec<Condition> {
    let facts: Vec<_> = runs.iter().map(|run| facts(run)).collect();
    let mut changed = Vec::new();
    for (index, (label, first)) in facts.first().into_iter().flatten().enumerate() {
        let values: Vec<_> = facts.iter().map(|facts| facts[index].1.clone()).collect();
        if values.iter().any(|value| value != first) {
            changed.push(Condition { label: label.to_string(), values });
        }
    }
    let all = runs.iter().flat_map(|run| &run.capacities);
    for structure in all.map(|found| found.structure).collect::<BTreeSet<_>>() {
        let sizes = runs.iter().map(|run| run.capacity(structure));
        let is_close = matches!((sizes.clone().min(), sizes.clone().max()),
            (Some(Some(least)), Some(Some(most))) if most as f64 <= CAPACITY_STEP * least as f64);
        if !is_close {
            let word = |size: Option<_>| {
                size.map_or("not found".to_owned(), |size| structure.describe(size))
            };
            changed.push(Condition {
                label: structure.to_string(),
                values: sizes.map(word).collect(),
            });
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
