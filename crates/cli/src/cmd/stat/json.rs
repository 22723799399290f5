//! `stat --json`.

use serde_json::{Map, Value, json};

use super::results::Results;

/// `counts` and `metrics` hold only numbers. What is to be said of them is under the same names in
/// `approximate`, `running` and `not_measured`.
pub(super) fn write(results: &Results) -> String {
    let [mut counts, mut metrics, mut approximate, mut running, mut not_measured] =
        std::array::from_fn(|_| Map::new());
    let behaviours = results.counts().map(|(behaviour, count)| (behaviour.name(), count, true));
    let ratios = results.metrics.iter().map(|(metric, ratio)| (metric.name, ratio, false));
    for (name, outcome, is_count) in behaviours.chain(ratios) {
        let set = |map: &mut Map<_, _>, value: Value| drop(map.insert(name.to_owned(), value));
        match outcome {
            Err(reason) => set(&mut not_measured, json!(reason)),
            Ok(figure) => {
                match is_count {
                    true => set(&mut counts, json!(figure.value as u64)),
                    false => set(&mut metrics, json!(figure.value)),
                }
                if let Some(note) = &figure.approximation {
                    set(&mut approximate, json!({"error": figure.error, "note": note}));
                }
                if figure.share < 1.0 {
                    set(&mut running, json!(figure.share));
                }
            }
        }
    }
    let groups = results.counted.groups.iter().map(|group| {
        let events =
            group.counts.iter().map(|(id, count)| (id.to_string(), json!(count.round() as u64)));
        json!({"running": group.share, "events": Map::from_iter(events)})
    });
    let whole = json!({
        "command": results.command,
        "pmu": results.metadata.pmu,
        "simulated": results.metadata.simulated,
        "includes_kernel": results.metadata.includes_kernel,
        "status": results.counted.status,
        "runs": results.counted.runs,
        "counts": counts,
        "metrics": metrics,
        "approximate": approximate,
        "running": running,
        "not_measured": not_measured,
        "groups": Value::from_iter(groups),
        "notes": results.counted.notes,
    });
    format!("{whole:#}\n")
}
