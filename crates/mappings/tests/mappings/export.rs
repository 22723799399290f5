use pmuscope_dataset::Findings;
use pmuscope_dataset::Verdict::*;
use pmuscope_mappings::{ExportOptions, Outcome, PerfJson, Table, compare};
use serde_json::{Value, json};

use crate::fixture::{AMD, add, add_recipe, derive, imported, make_core, read, run};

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

fn named(names: &Table) -> ExportOptions<'_> {
    ExportOptions { names: Some(names), identified_only: false }
}

fn field<'a>(entries: &'a [Value], key: &str) -> Vec<&'a str> {
    entries.iter().map(|entry| entry[key].as_str().unwrap_or("")).collect()
}

#[test]
fn an_exported_table_reads_back_and_reproduces_its_own_run() {
    let findings = zen();
    let export = PerfJson::new(&findings, ExportOptions::default()).unwrap();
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
    let names = read("code,name\n0x129,ls.loads-all\n0xc0,retired\n").unwrap();
    let export = PerfJson::new(&zen(), named(&names)).unwrap();
    assert_eq!(
        field(&export.metrics, "MetricName"),
        ["instructions_per_cycle", "l1d_load_miss_rate"]
    );
    assert_eq!(
        field(&export.metrics, "MetricExpr"),
        [
            "retired / RELATED_TO_CYCLES_76",
            r"(ls.loads\-all - L1D_LOAD_HITS_1000000C7) / ls.loads\-all"
        ]
    );
    assert_eq!(field(&export.metrics, "ScaleUnit"), ["", "100%"]);
}

#[test]
fn no_rate_is_given_per_cycle_of_a_clock_that_may_be_another() {
    let mut findings = zen();
    findings.events.retain(|found| found.event.config() != Some(0x76));
    let export = PerfJson::new(&findings, ExportOptions::default()).unwrap();
    assert_eq!(field(&export.metrics, "MetricName"), ["l1d_load_miss_rate"]);
}

#[test]
fn one_event_for_all_mispredicts_gives_the_mispredict_rate() {
    let kinds = ["mispredicts_conditional", "mispredicts_indirect", "mispredicts_return"];
    let mut findings = run(&kinds);
    derive(&mut findings, "branches", "instructions");
    add(&mut findings, "0xcb", Identified, &kinds.join("+"));
    add_recipe(&mut findings, "mispredicts", &[(1.0, "0xcb")]);
    add_recipe(&mut findings, "branches", &[(1.0, "0x8d")]);
    add(&mut findings, "0x8d", Identified, "branches");
    let names = read("0xcb,wrong\n0x8d,all\n").unwrap();
    let metrics = PerfJson::new(&findings, named(&names)).unwrap().metrics;
    assert_eq!(field(&metrics, "MetricName"), ["branch_mispredict_rate"]);
    assert_eq!(field(&metrics, "MetricExpr"), ["wrong / all"]);
}

fn exported_names(pmu: &str, events: &[&str], table: Value) -> Vec<String> {
    let mut findings = run(&["loads"]);
    findings.metadata.pmu = pmu.to_owned();
    for event in events {
        add(&mut findings, event, Identified, "instructions");
    }
    let export = PerfJson::new(&findings, named(&read(table.to_string()).unwrap())).unwrap();
    field(&export.events, "EventName").into_iter().map(str::to_owned).collect()
}

#[test]
fn each_core_type_takes_its_own_names_from_a_hybrid_table() {
    let table = json!([
        {"EventName": "BIG", "EventCode": "0x10", "Unit": "cpu_core"},
        {"EventName": "ONLY_BIG", "EventCode": "0x11", "Unit": "cpu_core"},
        {"EventName": "SMALL", "EventCode": "0x10", "Unit": "cpu_atom"},
    ]);
    assert_eq!(exported_names("cpu_atom", &["0x10", "0x11"], table), ["SMALL", "INSTRUCTIONS_11"]);
}

#[test]
fn a_name_with_two_codes_goes_to_the_first() {
    let table = json!([{"EventName": "INST_RETIRED.ANY", "EventCode": "0x00", "UMask": "0x01"}]);
    let names = exported_names("cpu", &["0xc0", "0x100"], table);
    assert_eq!(names, ["INST_RETIRED.ANY", "INSTRUCTIONS_100"]);
}

#[test]
fn the_mapfile_line_matches_every_revision_of_the_model() {
    for (cpuid, line) in [
        ("AuthenticAMD-25-21-2", "AuthenticAMD-25-21,v1,amd-25-21,core"),
        ("GenuineIntel-6-55-7", "GenuineIntel-6-55-7,v1,intel-6-55,core"),
        ("GenuineIntel-6-55", "GenuineIntel-6-55,v1,intel-6-55,core"),
        ("0x00000000611f0231", "0x00000000610f0230,v1,apple/part-023,core"),
    ] {
        let mut findings = zen();
        findings.metadata.machine.cpuid = cpuid.to_owned();
        let export = PerfJson::new(&findings, ExportOptions::default()).unwrap();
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
        let error = PerfJson::new(&zen(), named(&read(rows).unwrap())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_simulators_named_events_are_not_exported() {
    let mut findings = run(&["loads"]);
    add(&mut findings, "cache.Dr", Identified, "loads");
    assert!(
        PerfJson::new(&findings, ExportOptions::default())
            .unwrap_err()
            .to_string()
            .contains("no events with codes")
    );
}

#[test]
fn a_published_name_goes_only_to_an_identified_event_that_bears_it_out() {
    let names = read(
        "code,name,formula\n0x129,LD,loads\n0x229,MISLABELLED,loads\n0x2000140,LOOSE,stores\n\
        0xc0,UNCHECKED,atomics\n0x1000000c7,ONE,\n0x1000000c7,OTHER,\n0x329,A,\n0x329,BOTH,loads + stores\n",
    );
    let export = PerfJson::new(&zen(), named(&names.unwrap())).unwrap();
    assert_eq!(
        field(&export.events, "EventName")[2..],
        [
            "INSTRUCTIONS_C0",
            "LD",
            "STORES_229",
            "BOTH",
            "RELATED_TO_STORES_2000140",
            "L1D_LOAD_HITS_1000000C7"
        ]
    );
    assert_eq!(export.withheld_names.len(), 4);
    assert!(
        export.withheld_names[1].starts_with("0x229 is not named MISLABELLED: that implies loads")
    );
}

#[test]
fn identified_only_leaves_out_related_events_and_their_metrics() {
    let export =
        PerfJson::new(&zen(), ExportOptions { names: None, identified_only: true }).unwrap();
    assert_eq!(field(&export.events, "EventCode"), ["0xc0", "0x29", "0x29", "0x1c7"]);
    assert_eq!(field(&export.metrics, "MetricName"), ["l1d_load_miss_rate"]);
}

#[test]
fn whatever_compare_can_decode_is_exported_under_its_code() {
    let mut findings = imported(&["loads", "stores", "branches"], "GenuineIntel-6-5E");
    for (event, truth) in [
        ("cpu/event=0xb7,umask=1,offcore_rsp=0x10001/u", "stores"),
        ("0x5381d0", "loads"),
        ("cpu/r81d0/u", "loads"),
        ("mem_inst_retired.all_stores:u", "stores"),
        ("branches:u", "branches"),
        ("rc5:k", "branches"),
        ("uncore_imc/event=4/", "loads"),
    ] {
        add(&mut findings, event, Identified, truth);
    }
    let export = PerfJson::new(&findings, ExportOptions::default()).unwrap();
    assert_eq!(field(&export.events, "EventCode"), ["0xc4", "0xb7", "0xd0", "0xd0"]);
    assert_eq!(field(&export.events, "UMask"), ["0x00", "0x01", "0x81", "0x82"]);
    assert_eq!(field(&export.events, "MSRValue"), ["", "0x10001", "", ""]);
    let table = read(json!(export.events).to_string()).unwrap();
    assert_eq!(compare(&findings, &table).count(Outcome::Reproduced), 4);
}

#[test]
fn swept_events_that_differ_only_in_a_second_register_go_out_apart_and_read_back() {
    let mut findings = run(&["loads", "stores", "l1i_misses"]);
    make_core(&mut findings, "GenuineIntel-6-5E-3", crate::fixture::INTEL);
    for (event, truth) in
        [("0x1b7_0x10001", "loads"), ("0x1b7_0x10002", "stores"), ("0x1c6_0x12", "l1i_misses")]
    {
        add(&mut findings, event, Identified, truth);
    }
    let export = PerfJson::new(&findings, ExportOptions::default()).unwrap();
    assert_eq!(field(&export.events, "MSRValue"), ["0x10001", "0x10002", "0x12"]);
    assert_eq!(field(&export.events, "MSRIndex"), ["0x1a6,0x1a7", "0x1a6,0x1a7", "0x3F7"]);
    let table = read(json!(export.events).to_string()).unwrap();
    assert_eq!(compare(&findings, &table).count(Outcome::Reproduced), 3);
}

#[test]
fn another_units_events_are_neither_exported_nor_compared_as_a_cores() {
    let mut findings = imported(&["loads"], "GenuineIntel-6-5E");
    findings.metadata.perf.as_mut().unwrap().name = Some("uncore_imc_0".to_owned());
    add(&mut findings, "0xc4", Identified, "loads");
    assert!(Table::for_dataset(&findings.metadata).is_none());
    let error = PerfJson::new(&findings, ExportOptions::default()).unwrap_err();
    assert!(error.to_string().contains("not a core's PMU"), "{error}");
}
