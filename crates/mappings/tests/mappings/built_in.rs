use std::collections::BTreeMap;

use pmuscope_dataset::{Behaviour, EventId};
use pmuscope_mappings::Table;
use pmuscope_testbed::Core;

use crate::fixture::{make_core, open, read, run};

#[test]
fn built_in_formulas_use_only_the_vocabulary_and_agree_between_aliases() {
    let vocabulary: Vec<_> = Behaviour::built_in().collect();
    assert_eq!(Table::built_in_names().count(), 21);
    for name in Table::built_in_names() {
        let table = Table::built_in(name).unwrap();
        let mut by_code = BTreeMap::new();
        for entry in table.entries() {
            let Some(expected) = &entry.expected else { continue };
            for term in expected.formula.terms() {
                assert!(vocabulary.contains(&term.behaviour), "{name}: {}", term.behaviour);
            }
            assert!(expected.may_include.iter().all(|extra| vocabulary.contains(extra)), "{name}");
            assert_eq!(
                *by_code.entry(&entry.event).or_insert(expected),
                expected,
                "{}",
                entry.name
            );
        }
        assert!(by_code.len() >= 5, "{name}");
    }
}

#[test]
fn a_table_is_chosen_only_for_the_cpus_that_it_describes() {
    for (pmu, cpuid, table) in [
        ("cpu", "AuthenticAMD-25-1-1", Some("amd-zen3")),
        ("cpu", "AuthenticAMD-25-21-0", Some("amd-zen3")),
        ("cpu", "AuthenticAMD-25-11-1", Some("amd-zen4")),
        ("cpu", "AuthenticAMD-26-2-1", Some("amd-zen5")),
        ("cpu", "AuthenticAMD-23-1-1", None),
        ("cpu", "GenuineIntel-6-9E-A", Some("intel-skylake")),
        ("cpu", "GenuineIntel-6-6A-6", Some("intel-icelake")),
        ("cpu", "GenuineIntel-6-3C-3", None),
        ("cpu", "GenuineIntel-6-8F-8", Some("intel-goldencove")),
        ("cpu_core", "GenuineIntel-6-9A-3", Some("intel-goldencove")),
        ("cpu_atom", "GenuineIntel-6-9A-3", Some("intel-gracemont")),
        ("cpu", "GenuineIntel-6-BE-0", Some("intel-gracemont")),
        ("cpu_core", "GenuineIntel-6-AA-4", None),
        ("cpu_core", "GenuineIntel-6-C5-2", Some("intel-lioncove")),
        ("cpu_lowpower", "GenuineIntel-6-C5-2", Some("intel-crestmont")),
        ("apple_icestorm_pmu", "0x00000000611f0220", Some("apple-m1")),
        ("apple_avalanche_pmu", "0x00000000611f0330", Some("apple-m2")),
        ("apple_everest_pmu", "0x00000000611f0430", None),
        ("armv8_pmuv3", "0x00000000412fd050", Some("arm-cortex-a55")),
        ("armv8_pmuv3", "0x00000000414fd0b0", Some("arm-pmuv3")),
        ("armv8_pmuv3_0", "0x00000000410fd4f1", Some("arm-neoverse-v2")),
        ("armv8_pmuv3_0", "0x00000000611f0230", Some("arm-pmuv3")),
        ("nvidia_denver", "0x000000004e0f0030", Some("arm-pmuv3")),
        ("software", "GenuineIntel-6-9E-A", Some("linux-software")),
    ] {
        let mut findings = run(&[]);
        make_core(&mut findings, cpuid, &[]);
        findings.metadata.pmu = pmu.to_owned();
        assert_eq!(
            Table::for_dataset(&findings.metadata).as_ref().map(Table::name),
            table,
            "{cpuid}"
        );
    }
    let mut tracepoints = run(&[]);
    tracepoints.metadata.machine.cpuid = "GenuineIntel-6-9E-A".to_owned();
    assert!(Table::for_dataset(&tracepoints.metadata).is_none());
}

#[test]
fn products_with_the_same_core_each_get_their_own_offcore_events() {
    let l3_misses = |cpuid| {
        let mut findings = run(&[]);
        make_core(&mut findings, cpuid, &[]);
        let table = Table::open_for("intel-icelake", &findings.metadata).unwrap();
        let named =
            table.entries().iter().filter(|entry| entry.name == "OCR.DEMAND_DATA_RD.L3_MISS");
        named.map(|entry| entry.event.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(l3_misses("GenuineIntel-6-7E-5"), ["0x1b7_0x3fffc00001"]);
    assert_eq!(l3_misses("GenuineIntel-6-6A-6"), ["0x1b7_0x3fbfc00001"]);
}

#[test]
fn each_model_cores_events_are_in_its_table_with_formulas_that_suit_them() {
    for (core, table) in [
        ("golden-cove", "intel-goldencove"),
        ("lion-cove", "intel-lioncove"),
        ("neoverse-v2", "arm-neoverse-v2"),
        ("cortex-a55", "arm-cortex-a55"),
    ] {
        let table = Table::built_in(table).unwrap();
        for event in Core::named(core).unwrap().events {
            let entry = table.entries().iter().find(|entry| entry.name == event.name);
            let entry = entry.unwrap_or_else(|| panic!("{core} lacks {}", event.name));
            assert_eq!(entry.event, EventId::raw(event.config), "{core}: {}", event.name);
            let Some(expected) = &entry.expected else { continue };
            let terms = expected.formula.terms().iter().map(|term| term.behaviour.name());
            assert!(event.may_be_linked_to(terms), "{core}: {} is not {expected}", event.name);
        }
    }
}

#[test]
fn only_whole_known_names_imply_a_behaviour() {
    for (name, expected) in [
        ("mem_load_retired:l1_miss", Some("l1d_load_misses")),
        ("MEM_LOAD_UOPS_RETIRED.L2_HIT", Some("l2_load_hits")),
        ("branch-instructions", Some("branches")),
        ("instructions", Some("instructions")),
        ("cpu-cycles", Some("follows cycles")),
        ("DTLB_LOAD_MISSES.WALK_PENDING", Some("follows stlb_load_misses")),
        ("DTLB_LOAD_MISSES.STLB_HIT", Some("follows stlb_load_hits")),
        ("L1D.REPLACEMENT", Some("follows l1d_fills")),
        ("UNALIGNED_LD_SPEC", Some("follows unaligned_loads")),
        ("branch-misses", Some("mispredicts")),
        ("BR_MISP_RETIRED.NEAR_CALL", None),
        ("cache-misses", None),
        ("MY_BRANCHES", None),
        ("", None),
    ] {
        let table = read(format!("code,name\n0x01,{name}\n")).unwrap();
        let found = table.entries()[0].expected.as_ref();
        assert_eq!(found.map(ToString::to_string).as_deref(), expected, "{name}");
        assert!(found.is_none_or(|found| found.inferred));
    }
}

#[test]
fn an_unknown_name_lists_the_tables_that_exist() {
    let message = open("apple-m9").unwrap_err().to_string();
    assert!(message.contains("apple-m9") && message.contains("intel-goldencove"), "{message}");
}
