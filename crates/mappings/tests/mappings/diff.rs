use pmuscope_dataset::Verdict::*;
use pmuscope_dataset::{Capacity, EventId, Findings, Structure};
use pmuscope_mappings::{Diff, Run, shared_names};

use crate::fixture::{add, derive, run};

/// Each changed event, with its note if it has one. The runs must have the same events.
fn changes(runs: &[&Findings]) -> Vec<String> {
    let rows: Vec<_> = (0..runs[0].events.len()).map(|row| vec![Some(row); runs.len()]).collect();
    let runs: Vec<_> = runs.iter().map(|&run| Run::new(run.clone())).collect();
    let changed =
        Diff::new(&Vec::from_iter(&runs), &rows).rows.into_iter().filter(|row| row.changed);
    changed.map(|row| format!("{} {}", row.event, row.note).trim().to_owned()).collect()
}

#[test]
fn a_change_of_meaning_is_listed_and_a_change_of_wording_is_not() {
    let mut first = run(&["int_loads", "simd_loads", "stores"]);
    derive(&mut first, "loads", "int_loads + simd_loads");
    let mut second = first.clone();
    for (id, before, after) in [
        ("0x01", (Identified, "loads"), (Identified, "int_loads + simd_loads")),
        ("0x02", (Related, "3*stores + 3*loads"), (Related, "3.1*loads + 2.9*stores")),
        ("0x03", (Identified, "loads"), (Identified, "int_loads")),
        ("0x04", (Identified, "stores"), (Silent, "")),
        ("0x05", (Related, "3*stores"), (Related, "3*loads")),
    ] {
        add(&mut first, id, before.0, before.1);
        add(&mut second, id, after.0, after.1);
    }
    assert_eq!(changes(&[&first, &second]), ["0x03", "0x04", "0x05"]);
    assert_eq!(changes(&[&first, &first, &second]), ["0x03", "0x04", "0x05"]);
    assert!(changes(&[&first, &first]).is_empty());
}

#[test]
fn another_verdict_is_a_change_only_with_other_counts() {
    let mut first = run(&["loads", "stores", "branches"]);
    let mut second = first.clone();
    for (id, before, after) in [
        ("0x01", (Identified, "loads"), (Related, "1.04*loads")),
        ("0x02", (Related, "3*stores"), (Unexplained, "3.1*stores")),
        ("0x03", (Unexplained, "loads + stores"), (Unexplained, "3*loads + 3*stores")),
        ("0x04", (Unexplained, "0.0001*loads"), (Silent, "")),
        ("0x11", (Identified, "loads"), (Related, "2*loads")),
        ("0x12", (Related, "3*stores"), (Unexplained, "3*stores + branches")),
        ("0x13", (Unexplained, "loads"), (Unexplained, "stores")),
        ("0x14", (Unexplained, "0.1*loads"), (Silent, "")),
        ("0x15", (Silent, ""), (Unmeasured, "")),
    ] {
        add(&mut first, id, before.0, before.1);
        add(&mut second, id, after.0, after.1);
    }
    let expected = ["0x11", "0x12", "0x13 its counts follow other workloads", "0x14", "0x15"];
    assert_eq!(changes(&[&first, &second]), expected);
    assert_eq!(changes(&[&second, &first]), expected);
}

#[test]
fn a_term_that_few_workloads_show_is_a_change() {
    let names: Vec<_> = (0..20).map(|index| format!("kind_{index}")).collect();
    let mut first = run(&Vec::from_iter(names.iter().map(String::as_str)));
    let mut second = first.clone();
    add(&mut first, "0x01", Identified, &names.join(" + "));
    add(&mut second, "0x01", Identified, &names[1..].join(" + "));
    assert_eq!(changes(&[&first, &second]), ["0x01"]);
}

#[test]
fn fewer_workloads_are_not_mistaken_for_another_pmu() {
    let (mut first, mut second) = (run(&["stores", "atomics"]), run(&["stores"]));
    add(&mut first, "0x01", Identified, "stores + atomics");
    add(&mut second, "0x01", Identified, "stores");
    add(&mut first, "0x02", Identified, "atomics");
    add(&mut second, "0x02", Silent, "");
    assert_eq!(changes(&[&first, &second]), ["0x02 the second run did not exercise atomics"]);
    assert_eq!(changes(&[&first, &first, &second]), ["0x02 run 3 did not exercise atomics"]);
}

#[test]
fn what_differs_between_the_machines_is_named() {
    let (mut first, mut second) = (run(&[]), run(&[]));
    second.metadata.machine.microcode = "0x2b".to_owned();
    let size = |structure, kib: u64| Capacity {
        structure,
        capacity: kib << 10,
        ramp: (0, 0),
        reported: None,
    };
    first.capacities = vec![size(Structure::L1d, 128), size(Structure::L2, 512)];
    second.capacities = vec![size(Structure::L1d, 64), size(Structure::L2, 448)];
    let conditions = Diff::new(&[&Run::new(first), &Run::new(second)], &[]).conditions;
    let lines = conditions.iter().map(|row| format!("{}: {}", row.label, row.values.join(", ")));
    assert_eq!(Vec::from_iter(lines), ["microcode: unknown, 0x2b", "l1d: 128 KiB, 64 KiB"]);
}

#[test]
fn two_spellings_of_one_event_are_compared_with_each_other() {
    let spelled = |event| {
        let mut findings = crate::fixture::imported(&["loads"], "GenuineIntel-6-5E");
        add(&mut findings, event, Identified, "loads");
        Run::new(findings)
    };
    let runs = ["0x81d0", "cpu/event=0xd0,umask=0x81/u", "r81d0:k"].map(spelled);
    let names = ["0x81d0", "0x81d0", "r81d0:k"].map(|name| [EventId::new(name)]);
    assert_eq!(shared_names(&runs.each_ref()), names);
}
