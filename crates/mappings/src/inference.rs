//! What an event's name implies, for tables that give no formulas.
//!
//! Only whole names are recognised. Words inside a name mislead: `DTLB_LOAD_MISSES.WALK_PENDING`
//! counts cycles, and `BR_MISP_RETIRED.NEAR_TAKEN` only some mispredicts.

use std::collections::HashMap;
use std::sync::LazyLock;

use pmuscope_dataset::{Behaviour, Formula, Term};

use crate::entry::normalise;
use crate::{Entry, Expectation, built_in};

/// Names from other tables, each with the name that a built-in table has for the same thing.
const SYNONYMS: &[(&str, &str)] = &[
    // The kernel's generic names, as in sysfs.
    ("branch_instructions", "br_inst_retired_all_branches"),
    ("branch_misses", "br_misp_retired_all_branches"),
    // Intel's fixed counters.
    ("inst_retired_any", "inst_retired_any_p"),
    ("cpu_clk_unhalted_thread", "cpu_clk_unhalted_thread_p"),
    ("cpu_clk_unhalted_ref_tsc", "cpu_clk_unhalted_ref_tsc_p"),
    // Intel's Atom cores, and its big cores before Skylake.
    ("cpu_clk_unhalted_core", "cpu_clk_unhalted_thread_p"),
    ("cpu_clk_unhalted_core_p", "cpu_clk_unhalted_thread_p"),
    ("mem_uops_retired_all_loads", "mem_inst_retired_all_loads"),
    ("mem_uops_retired_all_stores", "mem_inst_retired_all_stores"),
    ("mem_load_uops_retired_l1_hit", "mem_load_retired_l1_hit"),
    ("mem_load_uops_retired_l1_miss", "mem_load_retired_l1_miss"),
    ("mem_load_uops_retired_l2_hit", "mem_load_retired_l2_hit"),
    ("mem_load_uops_retired_l2_miss", "mem_load_retired_l2_miss"),
    ("mem_load_uops_retired_l3_hit", "mem_load_retired_l3_hit"),
    ("mem_load_uops_retired_l3_miss", "mem_load_retired_l3_miss"),
    ("br_misp_retired_return", "br_misp_retired_ret"),
    // Apple's tables name the fixed counters apart.
    ("fixed_cycles", "core_active_cycle"),
    ("fixed_instructions", "inst_all"),
];

/// Gives each entry that has no expectation the one that its name implies, if any.
pub(crate) fn fill(entries: &mut [Entry]) {
    static KNOWN: LazyLock<HashMap<String, Option<Expectation>>> = LazyLock::new(known_names);
    for entry in entries.iter_mut().filter(|entry| entry.expected.is_none()) {
        let name = normalise(&entry.name);
        let synonym = SYNONYMS.iter().find(|(other, _)| *other == name).map(|(_, ours)| *ours);
        let expected = KNOWN.get(synonym.unwrap_or(&name)).cloned().flatten();
        entry.expected = expected.map(|expected| Expectation { inferred: true, ..expected });
    }
}

/// The more lenient of two meanings, if they differ only in what they may include.
fn either(one: Expectation, other: Expectation) -> Option<Expectation> {
    let is_same = one.formula == other.formula && one.count_for_count == other.count_for_count;
    is_same.then(|| std::cmp::max_by_key(one, other, |meaning| meaning.may_include.len()))
}

/// `None` marks a name that two built-in tables use differently.
fn known_names() -> HashMap<String, Option<Expectation>> {
    let mut known: HashMap<String, Option<Expectation>> = HashMap::new();
    for entry in built_in::names().filter(|name| *name != "valgrind").flat_map(built_in::entries) {
        let seen = known.entry(normalise(&entry.name)).or_insert_with(|| entry.expected.clone());
        *seen = seen.take().zip(entry.expected.clone()).and_then(|(one, other)| either(one, other));
    }
    for behaviour in Behaviour::built_in() {
        let name = behaviour.to_string();
        let formula = Formula::new(vec![Term { coefficient: 1.0, behaviour }]);
        known.insert(name, Some(Expectation::new(formula)));
    }
    known
}
