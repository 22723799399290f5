//! What two runs must share before their counts may stand in one dataset.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::Metadata;

/// The setting that stands for the contents of `workloads.csv`.
pub(super) const CATALOGUE: &str = "catalogue";
/// The setting that holds `I/N` in one shard of a sweep.
pub(super) const SHARD: &str = "shard";
/// The setting that describes the events that were asked for.
pub(super) const EVENTS: &str = "events";

pub(super) fn catalogue_digest(workloads: usize, table: &[u8]) -> Value {
    let mut checksum = flate2::Crc::new();
    checksum.update(table);
    format!("{workloads} workloads, CRC {:08x}", checksum.sum()).into()
}

/// Names each way in which `second` differs from `first`, apart from the `ignored` settings.
pub(super) fn difference(first: &Metadata, second: &Metadata, ignored: &[&str]) -> Option<String> {
    let facts = |of: &Metadata| {
        [
            ("source", json!(of.source)),
            ("architecture", json!(of.machine.arch)),
            ("CPU model", json!(of.machine.cpu_model)),
            ("CPU ID", json!(of.machine.cpuid)),
            ("page size", json!(of.machine.page_size)),
            ("counting in kernel mode", json!(of.includes_kernel)),
        ]
    };
    let mut pairs: Vec<_> = facts(first)
        .into_iter()
        .zip(facts(second))
        .map(|((name, a), (_, b))| (name, a, b))
        .collect();
    let names: BTreeSet<_> = first.settings.keys().chain(second.settings.keys()).collect();
    for name in names.into_iter().filter(|name| !ignored.contains(&name.as_str())) {
        let setting = |of: &Metadata| of.settings.get(name).cloned().unwrap_or_default();
        pairs.push((name, setting(first), setting(second)));
    }
    pairs.retain(|(_, a, b)| a != b);
    if pairs.len() > 1 {
        // Another seed or CPU gives another catalogue. Name the cause, not the effect.
        pairs.retain(|(name, ..)| *name != CATALOGUE);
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
