use pmuscope_dataset::Verdict::{self, *};
use pmuscope_dataset::{Findings, Rival};
use pmuscope_mappings::Outcome::{self, *};
use pmuscope_mappings::{Comparison, Table, compare};

use crate::fixture::{INTEL, add, derive, imported, make_core, open, read, run};

fn basic_run() -> Findings {
    let mut findings = run(&["int_loads", "simd_loads", "stores", "atomics", "branches", "calls"]);
    derive(&mut findings, "loads", "int_loads + simd_loads");
    derive(&mut findings, "branches_taken", "branches");
    findings
}

/// `row` is the table's cells from the name on.
fn judged(findings: &Findings, row: &str) -> (Outcome, String) {
    let table = read(format!("code,name,formula,may_include,relation\n0x01,{row}\n")).unwrap();
    let row = compare(findings, &table).rows.remove(0);
    (row.outcome, row.note)
}

fn outcome(verdict: Verdict, truth: &str, row: &str) -> Outcome {
    let mut findings = basic_run();
    add(&mut findings, "0x01", verdict, truth);
    judged(&findings, row).0
}

#[test]
fn formulas_that_predict_the_same_counts_agree() {
    assert_eq!(outcome(Identified, "loads", "A,int_loads + simd_loads"), Reproduced);
    assert_eq!(outcome(Identified, "branches", "A,branches_taken"), Reproduced);
    assert_eq!(outcome(Identified, "int_loads + atomics", "A,int_loads,atomics"), Reproduced);
    assert_eq!(
        outcome(Identified, "int_loads + 2*atomics", "A,int_loads,stores atomics"),
        Reproduced
    );
    assert_eq!(outcome(Identified, "int_loads", "A,int_loads,atomics"), Reproduced);
}

#[test]
fn a_term_that_was_never_exercised_is_left_out_and_named() {
    let mut findings = basic_run();
    add(&mut findings, "0x01", Identified, "loads");
    let expected = (Reproduced, "this run did not exercise prefetches".to_owned());
    assert_eq!(judged(&findings, "A,loads + prefetches"), expected);
}

#[test]
fn an_excess_that_an_unstated_behaviour_could_explain_contradicts_nothing() {
    let mut findings = run(&["loads", "stores", "calls"]);
    add(&mut findings, "0x01", Identified, "loads + stores");
    let (outcome, note) = judged(&findings, "A,int_loads + stores");
    assert_eq!(outcome, NotExercised);
    assert!(note.ends_with("does not tell int_loads from other loads"), "{note}");
    assert_eq!(judged(&findings, "A,int_loads + calls").0, Contradicted);
}

#[test]
fn an_identified_event_with_other_counts_is_contradicted() {
    for expected in ["stores", "int_loads", "2*loads", "loads + stores"] {
        assert_eq!(
            outcome(Identified, "loads", &format!("A,{expected}")),
            Contradicted,
            "{expected}"
        );
    }
    assert_eq!(outcome(Identified, "atomics", "A,int_loads,atomics"), Contradicted);
}

#[test]
fn a_loose_expectation_is_contradicted_only_by_another_behaviour() {
    assert_eq!(outcome(Identified, "loads + atomics", "A,loads,,follows"), Consistent);
    assert_eq!(outcome(Identified, "loads + atomics", "loads"), Consistent);
    assert_eq!(outcome(Identified, "stores", "A,loads,,follows"), Contradicted);
    assert_eq!(outcome(Identified, "stores", "loads"), Contradicted);
}

#[test]
fn only_an_identified_event_is_reproduced() {
    assert_eq!(outcome(Related, "loads", "A,loads"), Consistent);
    assert_eq!(outcome(Related, "14*int_loads", "A,loads"), Consistent);
    assert_eq!(outcome(Related, "3*stores", "A,loads"), Contradicted);
    assert_eq!(outcome(Unexplained, "1.3*calls", "A,calls"), Consistent);
    assert_eq!(outcome(Unexplained, "40*calls", "A,calls,,follows"), Consistent);
    assert_eq!(outcome(Unexplained, "0.001*calls", "A,calls,,follows"), Contradicted);
    assert_eq!(outcome(Unexplained, "0.4*instructions", "A,calls"), Contradicted);
}

#[test]
fn a_rare_but_costly_term_does_not_hide_the_usual_one() {
    let truth = "500*atomics + 0.1*instructions + 3*loads";
    assert_eq!(outcome(Related, "500*atomics + instructions", "A,instructions"), Consistent);
    assert_eq!(outcome(Related, truth, "A,stores"), Contradicted);
    assert_eq!(outcome(Related, "instructions + atomics", "A,atomics"), Contradicted);
}

#[test]
fn a_clock_is_consistent_if_it_follows_time_and_missing_if_it_stands_still() {
    let mut findings = basic_run();
    add(&mut findings, "0x01", Silent, "");
    assert_eq!(judged(&findings, "A,cycles").0, Missing);
    findings.events[0].verdict = Unexplained;
    assert_eq!(judged(&findings, "A,cycles").0, NotExercised);
    findings.events[0].verdict = Related;
    findings.events[0].behaviour = Some("cycles".to_owned().into());
    assert_eq!(judged(&findings, "A,cycles").0, Consistent);
}

#[test]
fn an_ambiguous_event_is_consistent_with_any_rival_that_stands() {
    let mut findings = basic_run();
    let found = add(&mut findings, "0x01", Ambiguous, "stores");
    found.rivals = vec![Rival { formula: "calls".parse().unwrap(), refuted_by: None }];
    assert_eq!(judged(&findings, "A,calls").0, Consistent);
    assert_eq!(judged(&findings, "A,atomics").0, Contradicted);
}

#[test]
fn an_unexercised_behaviour_is_never_missing_or_contradicted() {
    for verdict in [Identified, Related, Ambiguous, Unexplained, Silent] {
        assert_eq!(
            outcome(verdict, "stores", "A,l1d_load_misses,stores"),
            NotExercised,
            "{verdict}"
        );
        assert_eq!(outcome(verdict, "stores", "NO_FORMULA"), NotExercised, "{verdict}");
    }
    let mut findings = basic_run();
    add(&mut findings, "0x01", Silent, "");
    assert!(judged(&findings, "A,laods").1.contains("knows the behaviour laods"));
}

#[test]
fn silent_refused_and_unswept_events_differ() {
    assert_eq!(outcome(Silent, "", "A,loads"), Missing);
    assert_eq!(outcome(Unmeasured, "", "A,loads"), NotMeasured);
    assert_eq!(judged(&basic_run(), "A,loads").0, NotMeasured);
}

#[test]
fn a_kernel_event_is_not_missing_from_a_run_of_user_mode() {
    let mut findings = run(&["context_switches"]);
    add(&mut findings, "0x01", Silent, "");
    assert_eq!(judged(&findings, "A,context_switches").0, NotMeasured);
    findings.metadata.includes_kernel = true;
    assert_eq!(judged(&findings, "A,context_switches").0, Missing);
}

fn outcomes(comparison: &Comparison) -> Vec<(&str, Outcome)> {
    comparison.rows.iter().map(|row| (row.event.as_str(), row.outcome)).collect()
}

#[test]
fn events_match_on_their_whole_encoding() {
    let mut findings = basic_run();
    make_core(&mut findings, "", INTEL);
    add(&mut findings, "0x1b7", Identified, "stores");
    add(&mut findings, "0x1b7_0x10002", Identified, "stores");
    add(&mut findings, "0xc4", Identified, "branches");
    add(&mut findings, "0x1c4", Silent, "");
    let table = read(
        r#"[{"EventName": "BRANCHES", "EventCode": "0xc4"},
            {"EventName": "CALLS", "EventCode": "0xc4", "CounterMask": "1", "Invert": "1"},
            {"EventName": "LOADS", "EventCode": "0xb7", "UMask": "1", "MSRValue": "0x10001"},
            {"EventName": "STORES", "EventCode": "0xb7", "UMask": "1", "MSRValue": "0x10002"}]"#,
    );
    let comparison = compare(&findings, &table.unwrap());
    assert_eq!(
        outcomes(&comparison),
        [
            ("0xc4", Reproduced),
            ("0x18000c4", NotMeasured),
            ("0x1b7_0x10001", NotMeasured),
            ("0x1b7_0x10002", Reproduced),
            ("0x1b7", Undocumented)
        ]
    );
    assert!(comparison.summary().starts_with("2 reproduced of 4 published events"));
    assert!(comparison.records().iter().all(|row| row.len() == Comparison::COLUMNS.len()));
}

#[test]
fn imported_events_match_by_name_or_by_their_perf_string() {
    let mut findings = basic_run();
    for id in ["BR_INST_RETIRED_NEAR_CALL", "cpu/event=0xd0,umask=0x82/u", "rc4:u"] {
        add(&mut findings, id, Identified, "calls");
    }
    let mut comparison = compare(&findings, &Table::built_in("intel-skylake").unwrap());
    comparison.rows.retain(|row| row.id.is_some());
    assert_eq!(
        outcomes(&comparison),
        [
            ("rc4:u", Contradicted),
            ("BR_INST_RETIRED_NEAR_CALL", Reproduced),
            ("cpu/event=0xd0,umask=0x82/u", Contradicted)
        ]
    );
}

#[test]
fn each_core_type_is_held_to_its_own_rows_of_a_hybrid_table() {
    let table = read(
        r#"[{"EventName": "loads", "EventCode": "0x01", "Unit": "cpu_core"},
            {"EventName": "stores", "EventCode": "0x01", "Unit": "cpu_atom"}]"#,
    );
    let table = table.unwrap();
    for (pmu, expected) in
        [("cpu_core", Reproduced), ("cpu", Reproduced), ("cpu_atom", Contradicted)]
    {
        let mut findings = basic_run();
        findings.metadata.pmu = pmu.to_owned();
        add(&mut findings, "0x01", Identified, "loads");
        assert_eq!(outcomes(&compare(&findings, &table)), [("0x01", expected)]);
    }
}

#[test]
fn a_table_is_held_only_against_the_datasets_that_it_is_for() {
    let dataset = |pmu: &str, id| {
        let mut findings = basic_run();
        findings.metadata.pmu = pmu.to_owned();
        add(&mut findings, id, Identified, "loads");
        findings
    };
    let all = [dataset("cpu", "0x02"), dataset("software", "0x02"), dataset("sim", "cache.Dr")];
    for (name, pmu) in [("apple-m1", "cpu"), ("linux-software", "software"), ("valgrind", "sim")] {
        let offer = |found: &Findings| (found.metadata.pmu.clone(), Table::built_in(name).unwrap());
        let offers = all.each_ref().map(offer);
        let chosen = Table::match_up(&offers, &all).unwrap();
        assert_eq!(chosen.iter().map(|pair| &pair.0.metadata.pmu).collect::<Vec<_>>(), [pmu]);
    }
}

#[test]
fn an_event_counted_in_kernel_mode_alone_is_never_held_against_user_mode_work() {
    let table = read("0xc4,BR,branches\n0x81d0,all.loads,loads\n0xc5,LONE,branches\n").unwrap();
    let mut findings = imported(&["loads", "branches"], "GenuineIntel-6-5E");
    add(&mut findings, "all.loads:k", Silent, "");
    add(&mut findings, "all.loads:u", Identified, "loads");
    add(&mut findings, "cpu/event=0xc4/k", Identified, "loads");
    add(&mut findings, "r5300c4:uH", Identified, "branches");
    add(&mut findings, "cpu/rc5:k/", Identified, "loads");
    assert_eq!(
        outcomes(&compare(&findings, &table)),
        [("r5300c4:uH", Reproduced), ("all.loads:u", Reproduced), ("cpu/rc5:k/", NotMeasured)]
    );
}

#[test]
fn the_runs_cpu_decides_what_a_term_or_a_generic_name_encodes() {
    for (cpuid, event, code) in [
        ("AuthenticAMD-25-61", "cpu/event=0x1c9/u", "0x1000000c9"),
        ("0x410fd0c0", "armv8_pmuv3_0/event=0x1c9/u", "0x1c9"),
        ("AuthenticAMD-25-61", "branch-instructions:u", "0xc2"),
        ("genuineintel-6-5e", "branches", "0xc4"),
        ("", "0x5300c4", "0xc4"),
    ] {
        let mut findings = imported(&["branches"], cpuid);
        add(&mut findings, event, Identified, "branches");
        let table = read(format!("{code},A,branches\n")).unwrap();
        assert_eq!(outcomes(&compare(&findings, &table)), [(event, Reproduced)]);
    }
}

#[test]
fn a_table_that_does_not_say_its_core_type_is_not_held_against_both() {
    let all = ["cpu_atom", "cpu_core"].map(|pmu| {
        let mut findings = basic_run();
        findings.metadata.pmu = pmu.to_owned();
        add(&mut findings, "0x01", Identified, "loads");
        findings
    });
    let chosen = |table: Table| {
        let offers = all.each_ref().map(|found| (found.metadata.pmu.clone(), table.clone()));
        let pairs = Table::match_up(&offers, &all).map_err(|error| error.to_string())?;
        Ok::<_, String>(pairs.iter().map(|pair| pair.0.metadata.pmu.clone()).collect::<Vec<_>>())
    };
    assert!(chosen(read("0x01,A\n").unwrap()).unwrap_err().contains("choose one with --pmu"));
    assert_eq!(chosen(read("code,name,pmu\n0x01,A,cpu_atom\n").unwrap()).unwrap(), ["cpu_atom"]);
    let file = "alderlake_gracemont_core.json";
    let intel = crate::fixture::folder_of(&[(
        file,
        r#"{"Events": [{"EventName": "A", "EventCode": "1"}]}"#,
    )]);
    assert_eq!(chosen(open(intel.path().join(file)).unwrap()).unwrap(), ["cpu_atom"]);
}
