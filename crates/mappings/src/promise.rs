//! What the names of perf's generic events promise.

use pmuscope_dataset::{Behaviour, EventId, Generic, Metadata, Structure};

use crate::{Entry, Expectation, Table};

impl Table {
    /// An entry for each reading of a generic hardware or cache event's name, of which one must hold.
    /// `cache-misses` does not say of which cache, and drivers differ.
    pub fn promises(event: Generic, metadata: &Metadata) -> Vec<Entry> {
        let entry = |expected| Entry {
            expected,
            ..Entry::new(event.to_string(), EventId::new(&event.to_string()))
        };
        let expectation = |formula: &str| {
            let mut expected = Expectation::new(formula.parse().ok()?);
            match event {
                Generic::Hardware("instructions") => {}
                Generic::Hardware("branches") => expected.may_include = vec![Behaviour::new("isb")],
                _ if formula == "cycles" => expected.count_for_count = false,
                // The name does not say whether walks, prefetches and wrong paths count.
                _ => expected.inferred = true,
            }
            Some(expected)
        };
        let readings = readings(event, metadata.reported.contains_key(&Structure::L3));
        readings.split(',').map(|formula| entry(expectation(formula.trim()))).collect()
    }
}

/// Formulas, parted by commas. No workload knows its fetches, stalls or remote accesses, and a
/// `prefetch` event may mean software's or hardware's.
fn readings(event: Generic, has_l3: bool) -> String {
    let Generic::Cache { cache, operation: kind @ ("load" | "store"), misses } = event else {
        return match event {
            Generic::Hardware(name @ ("instructions" | "branches")) => name,
            Generic::Hardware("cycles" | "ref-cycles" | "bus-cycles") => "cycles",
            Generic::Hardware("branch-misses") => "mispredicts",
            Generic::Hardware("cache-references") => "l2_misses, l1d_misses, loads + stores",
            Generic::Hardware("cache-misses") => "l3_misses, l2_misses, l1d_misses",
            _ => "",
        }
        .to_owned();
    };
    match (cache, misses) {
        ("l1-dcache", false) => format!("{kind}s"),
        // Linux calls the first level the L1, even where its vendor calls it the L0.
        ("l1-dcache", true) => format!("l1d_{kind}_misses, l0d_{kind}_misses"),
        ("l1-icache", true) => "l1i_misses".to_owned(),
        ("llc", false) if has_l3 => format!("l2_{kind}_misses"),
        ("llc", true) if has_l3 => format!("l3_{kind}_misses"),
        // Linux does not state every system's outermost cache.
        ("llc", false) => format!("l1d_{kind}_misses, l2_{kind}_misses"),
        ("llc", true) => format!("l2_{kind}_misses, l3_{kind}_misses"),
        ("dtlb", false) => format!("{kind}s, dtlb_{kind}_misses"),
        ("dtlb", true) => format!("dtlb_{kind}_misses, stlb_{kind}_misses"),
        ("itlb", true) => "itlb_misses, stlb_fetch_misses".to_owned(),
        ("branch", false) => "branches".to_owned(),
        ("branch", true) => "mispredicts".to_owned(),
        _ => String::new(),
    }
}
