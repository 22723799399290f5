//! Vendors' and Linux's own files, against values read off them.

use std::fs;

use pmuscope_dataset::{Encoding, EventId, Metadata};
use pmuscope_mappings::Table;
use pmuscope_prerequisites::reference_data;

use crate::fixture::{make_core, open, run};

/// A name, its config and its config1.
type Sample = (&'static str, u64, u64);

/// A table, its number of core events, and some of them.
const TABLES: &[(&str, usize, &[Sample])] = &[
    (
        "linux/arch/x86/amdzen3",
        223,
        &[
            ("ls_dispatch.store_dispatch", 0x229, 0),
            ("ex_ret_msprd_brnch_instr_dir_msmtch", 0x1_0000_00c7, 0),
            ("op_cache_hit_miss.op_cache_miss", 0x2_0000_048f, 0),
        ],
    ),
    (
        "linux/arch/x86/skylake",
        564,
        &[
            ("INST_RETIRED.ANY", 0xc0, 0),
            ("CPU_CLK_UNHALTED.THREAD_ANY", 0x20_003c, 0),
            ("CPU_CLK_UNHALTED.REF_TSC", 0x300, 0),
            ("RS_EVENTS.EMPTY_END", 0x0184_015e, 0),
            ("UOPS_RETIRED.TOTAL_CYCLES", 0x1080_02c2, 0),
            ("L1D_PEND_MISS.PENDING_CYCLES_ANY", 0x0120_0148, 0),
            ("OFFCORE_RESPONSE.DEMAND_RFO.ANY_RESPONSE", 0x1b7, 0x10002),
            ("OFFCORE_RESPONSE.DEMAND_RFO.ANY_RESPONSE", 0x1bb, 0x10002),
        ],
    ),
    (
        "linux/arch/arm64/arm/neoverse-n1",
        109,
        &[
            ("L1D_CACHE_REFILL", 0x03, 0),
            ("L1D_CACHE_REFILL_RD", 0x42, 0),
            ("SAMPLE_COLLISION", 0x4003, 0),
        ],
    ),
    (
        "intel-perfmon/alderlake_goldencove_core.json",
        319,
        &[
            ("TOPDOWN.SLOTS", 0x400, 0),
            ("CYCLE_ACTIVITY.STALLS_L1D_MISS", 0x0c00_0ca3, 0),
            ("MEM_TRANS_RETIRED.LOAD_LATENCY_GT_128", 0x1cd, 0x80),
            ("OCR.DEMAND_RFO.ANY_RESPONSE", 0x12b, 0x10002),
        ],
    ),
    (
        "intel-perfmon/alderlake_gracemont_core.json",
        211,
        &[
            ("CPU_CLK_UNHALTED.CORE", 0x3c, 0),
            ("MEM_LOAD_UOPS_RETIRED.L2_HIT", 0x2d1, 0),
            ("OCR.DEMAND_RFO.ANY_RESPONSE", 0x1b7, 0x10002),
            ("OCR.DEMAND_RFO.ANY_RESPONSE", 0x2b7, 0x10002),
        ],
    ),
    ("arm-data/cortex-a53.json", 59, &[("INST_RETIRED", 0x08, 0), ("", 0xc0, 0)]),
    (
        "arm-data/neoverse-n1.json",
        110,
        &[("BR_MIS_PRED_RETIRED", 0x22, 0), ("SAMPLE_POP", 0x4000, 0)],
    ),
];

/// The core events in each file of a folder of Linux's, in order of the files' names.
const FILES: &[(&str, &[usize])] = &[
    ("x86/amdzen3", &[9, 61, 23, 0, 22, 72, 17, 19]),
    ("x86/skylake", &[243, 0, 10, 49, 131, 0, 2, 101, 0, 0, 0, 28]),
    ("arm64", &[369, 76, 0]),
    ("arm64/arm/neoverse-n1", &[4, 15, 1, 12, 2, 11, 4, 2, 5, 0, 6, 4, 25, 2, 16]),
];

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn each_published_table_has_its_events_under_their_whole_encodings() {
    let root = reference_data("mappings");
    for (path, count, samples) in TABLES {
        let table = open(root.join(path)).unwrap();
        assert_eq!(table.entries().len(), *count, "{path}");
        for (name, config, config1) in *samples {
            let id = EventId::from(Encoding { config: *config, config1: *config1 });
            let is_listed = table.entries().iter().any(|entry| {
                entry.name == *name && (entry.event == id || entry.alternatives.contains(&id))
            });
            assert!(is_listed, "{path}: {name}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn each_file_reads_alone_or_says_that_it_has_no_core_events() {
    let root = reference_data("mappings");
    let count = |file| match open(file) {
        Ok(table) => table.entries().len(),
        Err(error) if error.to_string().ends_with("it lists no core events") => 0,
        Err(error) => panic!("{error}"),
    };
    for (folder, counts) in FILES {
        let files = fs::read_dir(root.join("linux/arch").join(folder)).unwrap();
        let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        files.retain(|file| file.extension().is_some_and(|end| end == "json"));
        files.sort();
        assert_eq!(files.into_iter().map(count).collect::<Vec<_>>(), *counts, "{folder}");
    }
    assert_eq!(count(root.join("arm-data/pmu-schema.json")), 0);
}

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn what_is_not_one_cores_table_is_refused() {
    let root = reference_data("mappings");
    for (path, cause) in [
        ("intel-perfmon", "tables of several cores"),
        ("arm-data", "tables of several cores"),
        ("linux/arch/arm64", "name one CPU's folder"),
        ("linux", "name one CPU's folder"),
        ("intel-perfmon/mapfile.csv", "expected the header"),
        ("linux/arch/x86/mapfile.csv", "expected the header"),
        ("linux/arch/arm64/mapfile.csv", "more than 3 cells"),
    ] {
        let message = open(root.join(path)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn linuxs_mapfiles_lead_to_the_recorded_cpus_folder() {
    let root = reference_data("mappings/linux/arch");
    for (arch, cpuid, folder) in [
        ("x86", "GenuineIntel-6-9E-A", "skylake"),
        ("x86", "AuthenticAMD-25-21-0", "amdzen3"),
        ("arm64", "0x00000000413fd0c1", "neoverse-n1"),
    ] {
        let mut metadata = Metadata::default();
        metadata.machine.cpuid = cpuid.to_owned();
        assert!(Table::open_for(root.join(arch), &metadata).unwrap().name().ends_with(folder));
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_built_in_codes_are_the_published_ones() {
    let root = reference_data("");
    for (name, paths) in [
        ("amd-zen3", &["mappings/linux/arch/x86/amdzen3"][..]),
        ("intel-skylake", &["mappings/linux/arch/x86/skylake"]),
        ("intel-goldencove", &["mappings/intel-perfmon/alderlake_goldencove_core.json"]),
        ("intel-gracemont", &["mappings/intel-perfmon/alderlake_gracemont_core.json"]),
        ("apple-m1", &["apple-m1/expected.csv"]),
        (
            "arm-pmuv3",
            &[
                "mappings/linux/arch/arm64/common-and-microarch.json",
                "mappings/linux/arch/arm64/recommended.json",
            ],
        ),
    ] {
        let published: Vec<_> = paths.iter().map(|path| open(root.join(path)).unwrap()).collect();
        for ours in Table::built_in(name).unwrap().entries() {
            let mut theirs = published.iter().flat_map(Table::entries);
            assert!(
                theirs.any(|entry| (&entry.name, &entry.event) == (&ours.name, &ours.event)),
                "{}",
                ours.name
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn the_built_in_tables_drop_no_event_that_has_a_code() {
    let root = reference_data("mappings");
    for (name, path, with_second_register) in [
        ("intel-skylake", "linux/arch/x86/skylake", 287),
        ("intel-goldencove", "intel-perfmon/alderlake_goldencove_core.json", 42),
        ("intel-gracemont", "intel-perfmon/alderlake_gracemont_core.json", 42),
        ("arm-cortex-a53", "arm-data/cortex-a53.json", 0),
    ] {
        let ours = Table::built_in(name).unwrap().encodings_of("cpu");
        let mut theirs = open(root.join(path)).unwrap().encodings_of("cpu");
        // Intel's code 0 stands for the fixed counters, and Arm's 0x1e chains two counters.
        let no_event = if name.starts_with("arm") { 0x1e } else { 0 };
        theirs.retain(|event| event.config & 0xff != no_event);
        assert_eq!(ours, theirs, "{name}");
        assert_eq!(ours.iter().filter(|event| event.config1 != 0).count(), with_second_register);
    }
}

/// The folders of Linux's tables that each built-in table may stand for.
const FOLDERS: &[(&str, &str)] = &[
    ("amd-zen2", "amdzen2"),
    ("amd-zen3", "amdzen3"),
    ("amd-zen4", "amdzen4"),
    ("amd-zen5", "amdzen5"),
    ("arm-cortex-a53", "arm/cortex-a53"),
    ("arm-cortex-a55", "arm/cortex-a55"),
    ("arm-neoverse-v1", "arm/neoverse-v1"),
    ("intel-crestmont", "meteorlake sierraforest grandridge"),
    ("intel-darkmont", "pantherlake clearwaterforest"),
    ("intel-goldencove", "sapphirerapids emeraldrapids"),
    ("intel-gracemont", "alderlake alderlaken"),
    ("intel-icelake", "icelake icelakex tigerlake rocketlake"),
    ("intel-skylake", "skylake skylakex cascadelakex"),
    ("intel-skymont", "lunarlake arrowlake"),
];

#[test]
#[ignore = "needs ../shared/data/mappings"]
fn every_model_gets_the_table_that_linuxs_mapfile_gives_it() {
    let root = reference_data("mappings/linux/arch");
    let lines = |arch: &str| -> Vec<(String, String)> {
        let text = fs::read_to_string(root.join(arch).join("mapfile.csv")).unwrap();
        let rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let rows =
            rows.filter(|row| row.len() == 4 && row[3] == "core" && !row[0].starts_with('#'));
        rows.map(|row| (row[0].to_owned(), row[2].to_owned())).collect()
    };
    let mut folders = lines("arm64");
    folders.retain(|(_, folder)| folder != "arm/neoverse-n2-v2");
    let pattern = |text| regex_lite::Regex::new(&format!("^(?:{text})(?:-4)?$")).unwrap();
    let x86: Vec<_> =
        lines("x86").into_iter().map(|(text, folder)| (pattern(text), folder)).collect();
    for family in ["GenuineIntel-6", "AuthenticAMD-23", "AuthenticAMD-25", "AuthenticAMD-26"] {
        for cpuid in (0..256).map(|model| format!("{family}-{model:X}-4")) {
            let line = x86.iter().find(|(pattern, _)| pattern.is_match(&cpuid));
            folders.push((cpuid, line.map(|(_, folder)| folder.clone()).unwrap_or_default()));
        }
    }
    for (cpuid, folder) in folders {
        let mut findings = run(&[]);
        make_core(&mut findings, &cpuid, &[]);
        findings.metadata.pmu = "cpu_atom".to_owned();
        let expected = FOLDERS.iter().find(|(_, all)| all.split(' ').any(|own| own == folder));
        let expected =
            expected.map(|(table, _)| *table).or(cpuid.starts_with("0x").then_some("arm-pmuv3"));
        assert_eq!(
            Table::for_dataset(&findings.metadata).as_ref().map(Table::name),
            expected,
            "{cpuid}"
        );
    }
}
