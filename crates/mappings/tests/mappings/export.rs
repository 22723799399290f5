use pmuscope_dataset::Verdict::*;
use pmuscope_dataset::{Behaviour, Findings};
use pmuscope_mappings::{Outcome, PerfJson, compare, ratios};
use serde_json::{Value, json};

use crate::fixture::{AMD, add, add_recipe, make_core, read, run};

fn zen() -> Findings {
    let mut findings = run(&["loads", "stores", "l1d_load_hits", "cycles"]);
    make_core(&mut findings, "AuthenticAMD-25-21-2", AMD);
    add(&mut findings, "0xc0", Identified, "instructions");
    add(&mut findings, "0x129", Identified, "loads");
    add(&mut findings, "0x229", Identified, "stores");
    add(&mut findings, "0x329", Identified, "loads + stores");
    add(&mut findings, "0x1000000c7", Identified, "l1d_load_hits");
    add(&mut findings, "0x2000140", Related, "14*stores");
    add(&mut findings, "0x10", Related, "18*cycles");
    add(&mut findings, "0x76", Related, "3*cycles");
    add(&mut findings, "0x50", Unexplained, "stores");
    add_recipe(&mut findings, "instructions", &[(1.0, "0xc0")]);
    add_recipe(&mut findings, "loads", &[(1.0, "0x129")]);
    add_recipe(&mut findings, "l1d_load_misses", &[(-1.0, "0x1000000c7"), (1.0, "0x129")]);
    findings
}

fn field<'a>(entries: &'a [Value], key: &str) -> Vec<&'a str> {
    entries.iter().map(|entry| entry[key].as_str().unwrap_or("")).collect()
}

#[test]
fn an_exported_table_reads_back_and_reproduces_its_own_run() {
    let findings = zen();
    let export = PerfJson::new(&findings, None).unwrap();
    assert_eq!(
        field(&export.events, "EventCode"),
        ["0x10", "0x76", "0xc0", "0x29", "0x29", "0x40", "0x1c7"]
    );
    assert_eq!(export.events[5]["CounterMask"], "2");
    assert_eq!(export.events[5]["EventName"], "RELATED_TO_STORES_2000140");

    let table = read(json!([&export.events[..], &export.metrics].concat()).to_string()).unwrap();
    let comparison = compare(&findings, &table);
    let counts = [Outcome::Reproduced, Outcome::Consistent, Outcome::Undocumented];
    assert_eq!(counts.map(|outcome| comparison.count(outcome)), [4, 3, 2]);
    assert_eq!(comparison.rows.last().unwrap().note, "sum of 0x129 + 0x229");
}

#[test]
fn metrics_use_the_exported_names_and_the_drivers_own_cycles() {
    let names = read("code,name\n0x129,ls.loads-all\n0x76,clocks\n").unwrap();
    let export = PerfJson::new(&zen(), Some(&names)).unwrap();
    assert_eq!(
        field(&export.metrics, "MetricName"),
        ["instructions_per_cycle", "l1d_load_miss_rate"]
    );
    assert_eq!(
        field(&export.metrics, "MetricExpr"),
        ["INSTRUCTIONS_C0 / clocks", r"(ls.loads\-all - L1D_LOAD_HITS_1000000C7) / ls.loads\-all"]
    );
    assert_eq!(field(&export.metrics, "ScaleUnit"), ["", "100%"]);
}

#[test]
fn no_rate_is_given_per_cycle_of_a_clock_that_may_be_another() {
    let mut findings = zen();
    findings.events.retain(|found| found.event.config() != Some(0x76));
    assert!(ratios(&findings).iter().all(|ratio| ratio.name != "instructions_per_cycle"));
}

#[test]
fn one_event_for_all_mispredicts_gives_the_mispredict_rate() {
    let kinds = ["mispredicts_conditional", "mispredicts_indirect", "mispredicts_return"];
    let mut findings = run(&kinds);
    findings.exercised.insert(Behaviour::new("branches"));
    add(&mut findings, "0xcb", Identified, &kinds.join("+"));
    add_recipe(&mut findings, "branches", &[(1.0, "0x8d")]);
    let found = ratios(&findings);
    assert_eq!(
        (found[0].name, found[0].arithmetic.as_str()),
        ("branch_mispredict_rate", "0xcb / 0x8d")
    );
}

#[test]
fn the_mapfile_line_matches_every_revision_of_the_model() {
    for (cpuid, line) in [
        ("AuthenticAMD-25-21-2", "AuthenticAMD-25-21,v1,amd-25-21,core"),
        ("GenuineIntel-6-55-7", "GenuineIntel-6-55-7,v1,intel-6-55,core"),
        ("0x00000000611f0231", "0x00000000610f0230,v1,apple/part-023,core"),
    ] {
        let mut findings = zen();
        findings.metadata.machine.cpuid = cpuid.to_owned();
        let export = PerfJson::new(&findings, None).unwrap();
        assert_eq!(export.mapfile_line.as_deref(), Some(line));
        assert!(export.summary.contains(line) && export.summary.contains("related: 14*stores"));
        assert!(export.summary.lines().all(|line| line.len() <= 72), "{}", export.summary);
    }
}

#[test]
fn names_that_perf_cannot_use_are_refused() {
    for (rows, cause) in [
        ("0x129,two words", "which perf cannot parse"),
        ("0x129,same\n0x229,SAME", "0x129 and 0x229 are both called"),
    ] {
        let error = PerfJson::new(&zen(), Some(&read(rows).unwrap())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_simulators_named_events_are_not_exported() {
    let mut findings = run(&["loads"]);
    add(&mut findings, "cache.Dr", Identified, "loads");
    assert!(
        PerfJson::new(&findings, None).unwrap_err().to_string().contains("no events with codes")
    );
}
