//! Listings of perf, as versions 6.1, 6.3 and 6.12 print them, with made-up descriptions.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use pmuscope_dataset::{EventId, Metadata};
use pmuscope_mappings::Table;
use pmuscope_prerequisites::program;
use proptest::prelude::*;

use crate::fixture::{INTEL, codes, folder_of, make_core, read, run};

const HASWELL: &str = "GenuineIntel-6-3C-3";

const JSON: &str = r#"[
{"EventName": "cpu-clock", "EventType": "Software event"},
{"Unit": "cpu", "EventName": "br_inst_retired.all_branches", "Encoding": "default_core/event=0xc4,period=0x61a83/"},
{"Unit": "cpu", "EventName": "ocr.reads", "Encoding": "cpu/event=0xb7,period=100003,umask=0x1,offcore_rsp=0x10001/"},
{"Unit": "cpu", "EventName": "open", "Encoding": "cpu/event=0x1,umask=?/"},
{"Unit": "uncore_cbox", "EventName": "unc_lookup", "Encoding": "uncore_cbox/event=0x34,umask=0x11/"},
{"Unit": "cpu", "EventName": "stalls", "Encoding": "cpu/event=0xe,cmask=1,inv=1,umask=1/"},
{"MetricName": "ipc", "MetricExpr": "a / b"}
]"#;

const DETAILS: &str = "  cpu-clock                                          [Software event]
  instructions OR cpu/instructions/                  [Kernel PMU event]

pipeline:
  br_inst_retired.all_branches                      
       [Branches, as in cpu/event=1/,
        of any kind]
        cpu/event=0xc4,period=0x61a83/ 
  ocr.reads
       [Reads. Unit: cpu]
        default_core/event=0xb7,period=100003,umask=0x1,
        offcore_rsp=0x10001/
  unc_lookup
        uncore_cbox/event=0x34,umask=0x11/
  stalls
        cpu/event=0xe,cmask=0x1,inv=0x1,umask=0x1/ 

Metrics:
  ipc
       [cpu@event=0xc0@ / b]
";

const LISTED: [&str; 3] =
    ["br_inst_retired.all_branches=0xc4", "ocr.reads=0x1b7_0x10001", "stalls=0x180010e"];

fn machine(pmu: &str, cpuid: &str) -> Metadata {
    let mut findings = run(&[]);
    make_core(&mut findings, cpuid, INTEL);
    Metadata { pmu: pmu.to_owned(), ..findings.metadata }
}

#[test]
fn a_saved_listing_gives_the_cores_events_in_either_form() {
    for listing in [JSON, DETAILS, &DETAILS.replace('\n', "\r\n")] {
        let table = read(listing).unwrap();
        assert_eq!(codes(&table), LISTED);
        assert_eq!(table.entries()[0].expected.as_ref().unwrap().to_string(), "branches");
    }
    let names_alone = DETAILS.lines().filter(|line| !line.contains('=')).collect::<Vec<_>>();
    assert!(read(names_alone.join("\n")).unwrap_err().to_string().contains("perf list --details"));
}

#[test]
fn a_listing_keeps_core_types_apart_and_encodes_as_the_cpu_does() {
    let hybrid =
        read("  a\n        cpu_core/event=1,umask=2/\n  a\n        cpu_atom/event=3/\n").unwrap();
    assert_eq!(hybrid.events_of("cpu_atom"), [EventId::raw(0x03)]);
    assert_eq!(hybrid.events_of("cpu_core"), [EventId::raw(0x201)]);

    let folder = folder_of(&[("list", "  wide\n        default_core/event=0x1c7/\n")]);
    for (cpuid, code) in [("AuthenticAMD-23-1-1", "wide=0x1000000c7"), ("0x410fd0b0", "wide=0x1c7")]
    {
        let table = Table::open_for(folder.path().join("list"), &machine("cpu", cpuid)).unwrap();
        assert_eq!(codes(&table), [code]);
    }
}

/// The events that [`Table::for_machine`] finds with this environment, and then finds again from the
/// stored metadata alone. A test must not change its own environment, so it runs itself again.
fn installed(cpuid: &str, variables: &[(&str, &std::ffi::OsStr)]) -> Vec<String> {
    let mut again = Command::new(env::current_exe().unwrap());
    again.args([
        "--exact",
        "perf_list::the_installed_perf_is_asked_where_no_table_is_built_in",
        "--nocapture",
    ]);
    let output = again.env("SWEPT_CPU", cpuid).envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let stored = text.split("stored: ").nth(1).unwrap().lines().next().unwrap();
    Table::for_dataset(&serde_json::from_str(stored).unwrap()).as_ref().map_or_else(Vec::new, codes)
}

fn with_mock(cpuid: &str, script: &str) -> Vec<String> {
    let script = format!("#!/bin/sh\ncd \"${{0%/*}}\"; PATH=/usr/bin:/bin\n{script}\n");
    let folder = folder_of(&[("perf", &script), ("--json", JSON), ("--details", DETAILS)]);
    fs::set_permissions(folder.path().join("perf"), fs::Permissions::from_mode(0o755)).unwrap();
    installed(cpuid, &[("PATH", folder.path().as_os_str())])
}

#[test]
fn the_installed_perf_is_asked_where_no_table_is_built_in() {
    if let Ok(cpuid) = env::var("SWEPT_CPU") {
        let mut metadata = machine("cpu", &cpuid);
        let table = Table::for_machine(&mut metadata);
        assert_eq!(table.as_ref().map(codes), Table::for_dataset(&metadata).as_ref().map(codes));
        return println!("stored: {}", serde_json::json!(metadata));
    }
    let new = format!("[ \"$PERF_CPUID $*\" = '{HASWELL} list --json' ] && cat ./--json");
    let old = "[ \"$2\" = --details ] || exit 129; cat ./--details";
    let spoilt = "echo Error: no tracefs; cat \"./$2\"";
    for script in [&new, old, spoilt] {
        assert_eq!(with_mock(HASWELL, script), LISTED, "{script}");
    }
    for script in
        ["echo 'perf not found for this kernel'; exit 2", "exec cat ./--details /dev/zero"]
    {
        assert_eq!(with_mock(HASWELL, script), [""; 0], "{script}");
    }
    assert_eq!(installed(HASWELL, &[("PATH", "/no/such/folder".as_ref())]), [""; 0]);
    let built_in = codes(&Table::built_in("intel-skylake").unwrap());
    assert_eq!(with_mock("GenuineIntel-6-5E-3", "cat \"./$2\""), built_in);
}

/// perf takes its PMUs from `SYSFS_PATH`.
#[test]
fn the_real_perf_gives_the_table_of_the_swept_cpu() {
    let Some(_) = program("perf") else { return };
    let mut files = vec![("bus/event_source/devices/cpu/type".to_owned(), "4\n")];
    files.extend(
        INTEL
            .iter()
            .map(|(name, bits)| (format!("bus/event_source/devices/cpu/format/{name}"), *bits)),
    );
    let sysfs = folder_of(&files.iter().map(|(path, text)| (&**path, *text)).collect::<Vec<_>>());
    let events = installed(HASWELL, &[("SYSFS_PATH", sysfs.path().as_os_str())]);
    for event in [
        "l1d.replacement=0x151",
        "l1d_pend_miss.fb_full=0x1000248",
        "mem_trans_retired.load_latency_gt_4=0x1cd_0x4",
    ] {
        assert!(events.contains(&event.to_owned()), "{event} is not among {}", events.len());
    }
}

proptest! {
    #![proptest_config(crate::spellings::config())]

    #[test]
    fn a_listing_that_is_cut_anywhere_gives_no_wrong_event(end in 0..DETAILS.len()) {
        if let Ok(table) = read(&DETAILS[..end]) {
            prop_assert!(codes(&table).iter().all(|code| LISTED.contains(&code.as_str())));
        }
    }
}
