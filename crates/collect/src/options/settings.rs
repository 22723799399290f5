//! The options that every source records.

use clap::ValueEnum;
use pmuscope_dataset::Metadata;
use serde_json::{Value, json};

use crate::Options;

/// Adds the command, and the settings that a resumed or merged run must share, under their flags'
/// names. `events` comes from [`EventChoice::describe`](crate::spec::EventChoice::describe).
pub(crate) fn record_settings(options: &Options, events: String, metadata: &mut Metadata) {
    let mut workloads: Vec<_> = options.workloads.iter().map(glob::Pattern::as_str).collect();
    workloads.sort_unstable();
    workloads.dedup();
    let settings = [
        ("events", json!(events)),
        ("exhaustive", json!(options.exhaustive)),
        ("group-size", json!(options.group_size)),
        ("no-screen", json!(options.no_screen)),
        ("preset", name(options.preset)),
        ("read", name(options.read)),
        ("repeats", json!(options.repeats)),
        ("seed", json!(options.seed)),
        ("shard", json!(options.shard.map(|shard| shard.to_string()))),
        ("workloads", json!((!workloads.is_empty()).then_some(workloads))),
    ];
    for (flag, value) in settings.into_iter().filter(|(_, value)| !value.is_null()) {
        metadata.settings.insert(flag.to_owned(), value);
    }
    metadata.command = options.recorded_command();
}

fn name(choice: impl ValueEnum) -> Value {
    json!(choice.to_possible_value().map(|value| value.get_name().to_owned()))
}
