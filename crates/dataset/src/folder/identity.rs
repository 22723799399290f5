//! What two runs must share before their counts may stand in one dataset.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::stored::checksum;
use crate::Metadata;

/// The setting that stands for the contents of `workloads.csv`.
pub(super) const CATALOGUE: &str = "catalogue";
/// The setting that holds `I/N` in one shard of a sweep.
pub(super) const SHARD: &str = "shard";
/// The setting that describes the events that were asked for.
pub(super) const EVENTS: &str = "events";
/// The one PMU whose IDs mean something else under another kernel.
const TRACEPOINTS: &str = "tracepoint";

pub(super) fn catalogue_digest(workloads: usize, table: &[u8]) -> Value {
    format!("{workloads} workloads, CRC {}", checksum(table)).into()
}

/// Whether `table` is the `workloads.csv` that the dataset was recorded with, if it says.
pub(super) fn is_catalogue_of(metadata: &Metadata, table: &[u8]) -> bool {
    let digest = metadata.settings.get(CATALOGUE).and_then(Value::as_str);
    digest.is_none_or(|digest| digest.ends_with(&checksum(table)))
}

/// Names each way in which `second` differs from `first`, apart from the `ignored` settings.
pub(super) fn difference(first: &Metadata, second: &Metadata, ignored: &[&str]) -> Option<String> {
    let facts = |of: &Metadata| {
        [
            ("source", json!(of.source)),
            ("architecture", json!(of.machine.arch)),
            ("CPU model", json!(of.machine.cpu_model)),
            ("CPU ID", json!(of.machine.cpuid)),
            ("hypervisor", json!(of.machine.hypervisor)),
            ("page size", json!(of.machine.page_size)),
            ("line size", json!(of.machine.line_bytes())),
            ("counting in kernel mode", json!(of.includes_kernel)),
        ]
    };
    let mut pairs: Vec<_> = facts(first)
        .into_iter()
        .zip(facts(second))
        .map(|((name, a), (_, b))| (name.to_owned(), a, b))
        .collect();
    let structures: BTreeSet<_> = first.reported.keys().chain(second.reported.keys()).collect();
    for structure in structures {
        let size = |of: &Metadata| json!(of.reported.get(structure));
        pairs.push((format!("stated size of {structure}"), size(first), size(second)));
    }
    if first.pmu == TRACEPOINTS {
        pairs.push((
            "kernel".to_owned(),
            json!(first.machine.kernel),
            json!(second.machine.kernel),
        ));
    }
    let names: BTreeSet<_> = first.settings.keys().chain(second.settings.keys()).collect();
    for name in names.into_iter().filter(|name| !ignored.contains(&name.as_str())) {
        let setting = |of: &Metadata| of.settings.get(name).cloned().unwrap_or_default();
        pairs.push((name.clone(), setting(first), setting(second)));
    }
    pairs.retain(|(_, a, b)| a != b);
    if pairs.len() > 1 {
        // Another seed or CPU gives another catalogue. Name the cause, not the effect.
        pairs.retain(|(name, ..)| name != CATALOGUE);
    }
    let phrases: Vec<_> = pairs
        .iter()
        .map(|(name, a, b)| format!("{name}: {} against {}", describe(a), describe(b)))
        .collect();
    (!phrases.is_empty()).then(|| phrases.join("; "))
}

/// Sentences on the changes that do not forbid joining two runs, but that a reader should know of.
pub(super) fn tolerated_changes(first: &Metadata, second: &Metadata) -> Vec<String> {
    let versions = [
        ("kernel", &first.machine.kernel, &second.machine.kernel),
        ("microcode", &first.machine.microcode, &second.machine.microcode),
        ("pmuscope", &first.tool_version, &second.tool_version),
    ];
    versions
        .iter()
        .filter(|(_, a, b)| a != b)
        .map(|(name, a, b)| format!("Some events were measured with {name} {b}, not {a}."))
        .collect()
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => "not set".to_owned(),
        Value::String(text) => format!("\"{text}\""),
        other => other.to_string(),
    }
}
