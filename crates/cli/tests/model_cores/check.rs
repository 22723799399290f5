//! `check` on model cores, whose kernels wire some of perf's generic events wrongly.

use pmuscope_check::{Plan, Request};
use pmuscope_collect::{Options, collect_at};
use pmuscope_dataset::RunFolder;
use pmuscope_mappings::Outcome::{
    self, Consistent, Contradicted, Missing, NotMeasured, Reproduced,
};
use pmuscope_testbed::Core;

use crate::sweep::{Modelled, SILENT};

/// Checks every generic event in one sweep. The events of `right` must pass, and no other.
fn check(core: &str, right: &[(&str, u64)], wrong: &[(&str, u64, Outcome)]) {
    let core = Core::named(core).unwrap();
    let wiring = right.iter().copied().chain(wrong.iter().map(|&(name, config, _)| (name, config)));
    let site = Modelled { kernel: core.boot(1).wired(wiring), target: core.target() };
    let plan = Plan::new(&site.kernel, &Request::default()).unwrap();
    let out = tempfile::tempdir().unwrap();
    let options = Options::from_arguments([""; 0]).unwrap();
    collect_at(&site, &options.for_sweep(core.pmu, plan.sweeps[0].specs(), out.path()).unwrap())
        .unwrap();
    let dataset = RunFolder::open(out.path()).unwrap().dataset(core.pmu).unwrap();
    let findings = [pmuscope_analysis::analyze(&dataset).unwrap()];
    let mut checklist = plan.judge(&findings).unwrap();

    let mut faults = Vec::new();
    for event in &checklist.events {
        let allowed = match wrong.iter().find(|(name, ..)| *name == event.text) {
            Some(&(.., outcome)) => vec![outcome],
            None if ["instructions", "branches"].contains(&event.text) => vec![Reproduced],
            None if right.iter().any(|(name, _)| *name == event.text) => {
                vec![Reproduced, Consistent]
            }
            None => vec![NotMeasured],
        };
        if !allowed.contains(&event.outcome)
            || event.outcome != NotMeasured
                && event.examples.is_empty()
                && !event.text.contains("cycles")
        {
            let found = event.found.map(|(_, found)| &found.meaning);
            faults.push(format!("{} is {}: {} ({found:?})", event.text, event.outcome, event.note));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(!checklist.passes());
    checklist.events.retain(|event| wrong.iter().all(|(name, ..)| *name != event.text));
    assert!(checklist.passes());
}

#[test]
fn on_neoverse_n1_only_the_true_generic_events_pass() {
    let right = [
        ("cycles", 0x11),
        ("instructions", 0x08),
        ("cache-references", 0x04),
        ("cache-misses", 0x03),
        ("branches", 0x21),
        ("branch-misses", 0x10),
        ("L1-dcache-loads", 0x04),
        ("L1-dcache-load-misses", 0x03),
        ("L1-icache-load-misses", 0x01),
        ("LLC-load-misses", 0x2a),
        ("dTLB-load-misses", 0x05),
        ("iTLB-load-misses", 0x02),
        ("branch-loads", 0x12),
        ("branch-load-misses", 0x22),
    ];
    let wrong = [
        // The L2's refills for the L1's, and the L1's for the L3's.
        ("L1-dcache-store-misses", 0x17, Contradicted),
        ("LLC-store-misses", 0x43, Contradicted),
        ("dTLB-store-misses", 0x08, Contradicted),
        ("L1-dcache-stores", 0x70, Contradicted),
        ("LLC-loads", SILENT[0], Missing),
        ("ref-cycles", 0x08, Contradicted),
    ];
    check("neoverse-n1", &right, &wrong);
}

#[test]
fn on_golden_cove_only_the_true_generic_events_pass() {
    let right = [
        ("cycles", 0x3c),
        ("instructions", 0xc0),
        ("cache-misses", 0x412e),
        ("branches", 0xc4),
        ("branch-misses", 0xc5),
        ("L1-dcache-loads", 0x81d0),
        ("L1-dcache-load-misses", 0x0151),
        ("L1-dcache-stores", 0x82d0),
        ("L1-icache-load-misses", 0xe424),
        ("LLC-loads", 0x2124),
        ("LLC-stores", 0x2224),
        ("dTLB-loads", 0x81d0),
        ("dTLB-load-misses", 0x0e12),
        ("dTLB-store-misses", 0x0e13),
        ("iTLB-load-misses", 0x0e11),
    ];
    let wrong = [
        // The L2's misses for the L3's, a TLB's for a cache's, and branches for their mispredicts.
        ("LLC-load-misses", 0x10d1, Contradicted),
        ("L1-dcache-store-misses", 0x2013, Contradicted),
        ("branch-load-misses", 0xc4, Contradicted),
        ("branch-loads", 0xc5, Contradicted),
    ];
    check("golden-cove", &right, &wrong);
}
