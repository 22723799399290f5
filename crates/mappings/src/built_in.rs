//! The tables of `datasets/mappings`, and which CPU each is for.

use std::path::Path;
use std::sync::OnceLock;

use pmuscope_dataset::{Metadata, Source};

use crate::Entry;
use crate::cpu::{Cpu, has_arms_driver, is_core, is_named_after_m1};
use crate::format::csv;

macro_rules! tables {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../datasets/mappings/", $name, ".csv")))),*]
    };
}

const SOURCES: [(&str, &str); 7] = tables![
    "amd-zen3",
    "apple-m1",
    "arm-pmuv3",
    "intel-goldencove",
    "intel-skylake",
    "linux-software",
    "valgrind"
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    SOURCES.iter().map(|(name, _)| *name)
}

pub(crate) fn entries(name: &str) -> Option<&'static [Entry]> {
    static TABLES: [OnceLock<Vec<Entry>>; SOURCES.len()] = [const { OnceLock::new() }; _];
    let index = names().position(|known| known.eq_ignore_ascii_case(name))?;
    let parse = || csv::parse(Path::new(name), SOURCES[index].1, None);
    Some(TABLES[index].get_or_init(|| parse().expect("a test reads every built-in table")))
}

/// A neighbouring model's table would contradict events that merely moved, so it is never chosen.
pub(crate) fn choose(metadata: &Metadata) -> Option<&'static str> {
    let pmu = metadata.pmu.to_ascii_lowercase();
    if metadata.source == Source::Valgrind {
        return Some("valgrind");
    }
    if pmu == "software" {
        return Some("linux-software");
    }
    if is_named_after_m1(metadata) {
        return Some("apple-m1");
    }
    if has_arms_driver(metadata) {
        return Some("arm-pmuv3");
    }
    if !is_core(metadata) {
        return None;
    }
    match Cpu::parse(&metadata.machine.cpuid)? {
        Cpu::Amd { family: 25, model: 0x00..=0x0f | 0x20..=0x2f | 0x40..=0x5f } => Some("amd-zen3"),
        Cpu::Intel { family: 6, model: 0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 | 0x55, .. } => {
            Some("intel-skylake")
        }
        Cpu::Intel { family: 6, model: 0x97 | 0x9a | 0xb7 | 0xba | 0xbf | 0x8f | 0xcf, .. } => {
            (!["cpu_atom", "cpu_lowpower"].contains(&&*pmu)).then_some("intel-goldencove")
        }
        cpu @ Cpu::Arm { .. } if !cpu.is_apple() => Some("arm-pmuv3"),
        Cpu::Arm { part: 0x22..=0x25 | 0x28 | 0x29, .. } => Some("apple-m1"),
        _ => None,
    }
}
