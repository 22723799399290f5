//! Every string that pmuscope prints or reads, against its own parser and against perf's.

use std::path::Path;
use std::process::Command;

use pmuscope_dataset::{Encoding, EventId, Metadata, Source};
use pmuscope_mappings::{Decoder, perf_command, perf_event};
use pmuscope_pmu::syntax::PerfEvent;
use pmuscope_prerequisites::program;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::fixture::{AMD, INTEL, folder_of, make_core, run};

/// A PMU's name, its CPU, its fields, and the bits that its configs may have.
type Pmu = (&'static str, &'static str, &'static [(&'static str, &'static str)], u64);

const PMUS: &[Pmu] = &[
    ("cpu", "AuthenticAMD-25-21", AMD, 0xf_ff00_ffff),
    ("cpu", "GenuineIntel-6-5E", INTEL, 0x3_ffac_ffff),
    ("armv8_pmuv3_0", "0x410fd0c0", &[("event", "config:0-15")], 0xffff),
    ("apple_firestorm_pmu", "0x611f0231", &[("event", "config:0-7")], 0xff),
    ("software", "", &[], 0xf),
];

pub(crate) fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() }
}

/// A swept or imported dataset, one of its events, and that event's encoding.
fn event() -> impl Strategy<Value = (Pmu, Metadata, EventId, Encoding)> {
    (select(PMUS), any::<[u64; 2]>(), any::<bool>(), 0..6).prop_map(|(pmu, bits, kernel, style)| {
        let (name, cpuid, format, mask) = pmu;
        let mut findings = run(&[]);
        make_core(&mut findings, cpuid, if style == 0 { format } else { &[] });
        let mut metadata = findings.metadata;
        (metadata.pmu, metadata.includes_kernel) = (name.to_owned(), kernel);
        metadata.source = if style == 0 { Source::Perf } else { Source::Import };
        let (config, user) = (bits[0] & mask, if kernel { "" } else { ":u" });
        let has_second = format == INTEL && style < 2 && bits[1].is_multiple_of(2);
        let encoding = Encoding { config, config1: if has_second { bits[1] } else { 0 } };
        let event = match style {
            0 | 1 => encoding.into(),
            2 => EventId::new(&format!("{name}/r0{config:x}{user}/")),
            3 => {
                EventId::new(&format!("{name}/config={config},period=9/{}", user.replace(':', "")))
            }
            4 => EventId::new(&format!("r0{config:x}{user} [{name}]")),
            _ if name == "cpu" => EventId::new(&format!("raw {config:#x}{user}")),
            _ => EventId::raw(config),
        };
        (pmu, metadata, event, encoding)
    })
}

fn unquoted(word: &str) -> &str {
    word.trim_matches('\'')
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_printed_string_reads_back_as_its_event((pmu, metadata, event, whole) in event()) {
        let decoder = Decoder::new(&metadata);
        let cell = perf_event(&metadata, &event).unwrap();
        let line = perf_command(&metadata, &[event.clone(), event]).unwrap();
        let mut events = PerfEvent::parse_list(unquoted(line.split(' ').nth(3).unwrap())).unwrap();
        events.push(unquoted(&cell).parse().unwrap());
        prop_assert_eq!(events.len(), 3);
        for parsed in events {
            let encoding = decoder.encoding(&decoder.identify_parsed(&parsed));
            prop_assert_eq!(encoding, Some(whole));
            prop_assert_eq!(parsed.pmu().unwrap_or("cpu"), pmu.0);
            prop_assert_eq!(parsed.modifiers.counts_kernel(), metadata.includes_kernel);
            prop_assert_eq!(parsed.modifiers.has('H'), pmu.0.starts_with("apple"));
        }
    }
}

/// `config`, `config1`, and whether user and kernel mode count, as perf asks the kernel for them.
///
/// perf takes its PMUs from `SYSFS_PATH`, and with `-vv` prints each field that is not zero.
fn opened_by(perf: &Path, (pmu, _, format, _): Pmu, string: &str) -> (Encoding, bool, bool) {
    let path = |name: &str| format!("bus/event_source/devices/{pmu}/{name}");
    let mut files = vec![(path("type"), "1\n"), ("devices/system/cpu/online".to_owned(), "0\n")];
    files.extend(format.iter().map(|(name, bits)| (path(&format!("format/{name}")), *bits)));
    let sysfs = folder_of(&files.iter().map(|(path, text)| (&**path, *text)).collect::<Vec<_>>());
    let mut command = Command::new(perf);
    command.env("SYSFS_PATH", sysfs.path()).args(["stat", "-vv", "-e", string, "true"]);
    let log = String::from_utf8(command.output().unwrap().stderr).unwrap();
    let request = log.split("perf_event_attr:").nth(1).unwrap_or_else(|| panic!("{string}: {log}"));
    let field = |name: &str| {
        let mut words = request.split("---").next().unwrap().split_whitespace();
        let value = words.find(|word| *word == name).and_then(|_| words.find(|word| *word != "}"));
        value.map_or(0, |value| pmuscope_pmu::syntax::parse_number(value).unwrap())
    };
    assert!(!string.ends_with('H') || field("exclude_guest") == 1, "{string}: {log}");
    let encoding = Encoding { config: field("config"), config1: field("config1") };
    (encoding, field("exclude_user") == 0, field("exclude_kernel") == 0)
}

#[test]
fn the_real_perf_opens_each_printed_string_as_its_event() {
    let Some(perf) = program("perf") else { return };
    let mut runner = TestRunner::new(config());
    for _ in 0..40 {
        let (pmu, metadata, event, encoding) = event().new_tree(&mut runner).unwrap().current();
        let string = perf_event(&metadata, &event).unwrap();
        let expected = (encoding, true, metadata.includes_kernel);
        assert_eq!(opened_by(&perf, pmu, unquoted(&string)), expected, "{string}");
    }
}

#[test]
fn the_real_perf_reads_other_spellings_as_pmuscope_does() {
    let Some(perf) = program("perf") else { return };
    for (pmu, string) in [
        (0, "cpu/event=0x1c7,umask=2/k"),
        (1, "cpu/event=14,umask=0x1,inv,cmask=1,name=stalls/uk"),
        (1, "cpu/event=0xb7,umask=1,offcore_rsp=0x10001,period=99/u"),
        (1, "cpu/config=0x1b7,config1=0x10001/u"),
        (1, "cpu/r0x1c2/h"),
        (1, "cpu/r1c2,cmask=2/"),
        (1, "r01C2:Du"),
        (1, "4:0x1c2:k"),
        (1, "{r3c}:u"),
        (4, "faults:u"),
        (4, "cs/period=3/k"),
        (4, "cgroup-switches"),
    ] {
        let pmu = PMUS[pmu];
        let mut metadata = Metadata::new(pmu.0, Source::Import);
        metadata.machine.cpuid = pmu.1.to_owned();
        let (decoder, event) =
            (Decoder::new(&metadata), &PerfEvent::parse_list(string).unwrap()[0]);
        let encoding = decoder.encoding(&decoder.identify_parsed(event)).unwrap();
        let ours = (encoding, event.modifiers.counts_user(), event.modifiers.counts_kernel());
        assert_eq!(opened_by(&perf, pmu, string), ours, "{string}");
    }
}
