use pmuscope_dataset::Verdict::*;
use pmuscope_dataset::{Capacity, EventId, Structure};
use pmuscope_mappings::diff;

use crate::fixture::{add, derive, run};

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
    add(&mut second, "0x06", Silent, "");

    let found = diff(&first, &second);
    let changes =
        found.changes.iter().map(|row| format!("{} {} > {}", row.event, row.first, row.second));
    assert_eq!(
        changes.collect::<Vec<_>>(),
        [
            "0x03 identified: loads > identified: int_loads",
            "0x04 identified: stores > silent",
            "0x05 related: stores > related: loads"
        ]
    );
    assert_eq!((found.unchanged, found.only_in_second), (2, vec![EventId::raw(6)]));
    assert!(diff(&first, &first).changes.is_empty());
}

#[test]
fn fewer_workloads_are_not_mistaken_for_another_pmu() {
    let (mut first, mut second) = (run(&["stores", "atomics"]), run(&["stores"]));
    add(&mut first, "0x01", Identified, "stores + atomics");
    add(&mut second, "0x01", Identified, "stores");
    add(&mut first, "0x02", Identified, "atomics");
    add(&mut second, "0x02", Silent, "");
    let found = diff(&first, &second);
    assert_eq!(found.unchanged, 1);
    assert_eq!(found.changes[0].note, "the second run did not exercise atomics");
}

#[test]
fn what_differs_between_the_machines_is_named() {
    let (mut first, mut second) = (run(&[]), run(&[]));
    second.metadata.machine.microcode = "0x2b".to_owned();
    let size = |structure, kib: u64| Capacity::new(structure, kib << 10, (0, 0), None);
    first.capacities = vec![size(Structure::L1d, 128), size(Structure::L2, 512)];
    second.capacities = vec![size(Structure::L1d, 64), size(Structure::L2, 448)];
    let lines =
        diff(&first, &second).conditions.into_iter().map(|row| [row.label, row.first, row.second]);
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [["microcode", "unknown", "0x2b"], ["l1d", "128 KiB", "64 KiB"]]
    );
}

#[test]
fn two_spellings_of_one_event_are_compared_with_each_other() {
    let spelled = |event| {
        let mut findings = crate::fixture::imported(&["loads"], "GenuineIntel-6-5E");
        add(&mut findings, event, Identified, "loads");
        findings
    };
    assert_eq!(diff(&spelled("0x81d0"), &spelled("cpu/event=0xd0,umask=0x81/u")).unchanged, 1);
    assert_eq!(diff(&spelled("0x81d0"), &spelled("r81d0:k")).only_in_second.len(), 1);
}
