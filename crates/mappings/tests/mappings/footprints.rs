//! Events that were swept alone, so that no other event shows where a cache ends.

use pmuscope_dataset::Verdict::{self, *};
use pmuscope_dataset::{Behaviour, Capacity, Findings, Structure, Workload};
use pmuscope_mappings::Outcome::{self, *};
use pmuscope_mappings::compare;

use crate::fixture::{add, read, run};

/// Random chases from 4 KiB to 512 MiB, on a core with 32 KiB of L1 and 1 MiB of L2. Of the misses,
/// only those of `seen` are known to the analysis.
fn ladder(seen: &str, is_stated: bool) -> Findings {
    let mut findings = run(&["loads", "stores"]);
    findings.workloads.iter_mut().for_each(|workload| workload.footprint.data_lines = Some(1));
    for lines in (6..24).map(|power| 1 << power) {
        let mut workload = Workload::new(format!("chase_{lines}"), "chase");
        workload.footprint.data_lines = Some(lines);
        for (behaviour, count) in [("instructions", 3e4), ("loads", 1e4), ("stores", 0.0)] {
            workload.set_count(behaviour, count);
        }
        findings.workloads.push(workload);
    }
    let sizes = [(Structure::L1d, 32 << 10), (Structure::L2, 1 << 20)];
    findings.metadata.reported.extend(sizes.into_iter().filter(|_| is_stated));
    for (structure, size) in sizes.into_iter().filter(|(own, _)| seen.starts_with(own.name())) {
        for workload in &mut findings.workloads {
            let misses = workload.footprint.data_lines > Some(size / 64);
            workload.set_count(&format!("{structure}_load_misses"), if misses { 1e4 } else { 0.0 });
        }
        findings.exercised.insert(Behaviour::new(seen));
        findings.capacities.push(Capacity {
            structure,
            capacity: size,
            ramp: (size, 2 * size),
            reported: None,
        });
    }
    // The analysis calls these exercised by the stated sizes, although it has no counts of them.
    if is_stated {
        findings.exercised.extend(["l1d_load_misses", "l2_load_misses"].map(Behaviour::new));
    }
    findings
}

fn outcome(verdict: Verdict, truth: &str, claim: &str, is_stated: bool) -> Outcome {
    let mut findings = ladder(truth, is_stated);
    add(&mut findings, "0x01", verdict, truth);
    compare(&findings, &read(format!("0x01,A,{claim}\n")).unwrap()).rows[0].outcome
}

#[test]
fn a_false_claim_of_misses_is_refuted_by_the_footprints() {
    for is_stated in [true, false] {
        for claim in ["l1d_load_misses", "l2_load_misses", "l1d_fills"] {
            assert_eq!(outcome(Identified, "instructions", claim, is_stated), Contradicted);
            assert_eq!(outcome(Unexplained, "loads", claim, is_stated), Contradicted, "{claim}");
            assert_eq!(outcome(Silent, "", claim, is_stated), Missing);
        }
    }
}

#[test]
fn the_misses_of_one_level_do_not_pass_for_those_of_another() {
    assert_eq!(outcome(Identified, "l2_load_misses", "l1d_load_misses", true), Contradicted);
    assert_eq!(outcome(Identified, "l1d_load_misses", "l2_load_misses", true), Contradicted);
    assert_eq!(outcome(Identified, "l2_load_misses", "l2_load_misses", true), Reproduced);
}

#[test]
fn footprints_refute_nothing_that_they_do_not_settle() {
    for claim in ["l3_load_misses", "l1d_store_misses", "dtlb_load_misses", "l1i_misses"] {
        assert_eq!(outcome(Identified, "instructions", claim, true), NotExercised, "{claim}");
    }
    // The true event, had the analysis found no formula for it.
    let mut findings = ladder("l1d_load_misses", true);
    add(&mut findings, "0x01", Unexplained, "0.9*l1d_load_misses");
    findings.capacities.clear();
    findings.workloads.iter_mut().for_each(|workload| _ = workload.known.remove("l1d_load_misses"));
    let table = read("0x01,A,l1d_load_misses\n").unwrap();
    assert_eq!(compare(&findings, &table).rows[0].outcome, Consistent);
}
