//! The tables of `datasets/mappings`, and which CPU each is for.

use std::path::Path;
use std::sync::OnceLock;

use pmuscope_dataset::{Metadata, Source};

use crate::Entry;
use crate::cpu::{Cpu, apple_table_by_name, has_arms_driver, is_core};
use crate::format::csv;

macro_rules! tables {
    ($($name:literal $(for $product:literal)?),*) => {
        [$((
            Choice { table: $name, product: concat!($($product)?) },
            include_str!(concat!("../../../datasets/mappings/", $name, ".csv")),
        )),*]
    };
}

/// A table that covers several products stands for the one given here, unless a CPU is known.
const SOURCES: [(Choice, &str); 21] = tables![
    "amd-zen2",
    "amd-zen3",
    "amd-zen4",
    "amd-zen5",
    "apple-m1",
    "apple-m2",
    "arm-cortex-a53",
    "arm-cortex-a55",
    "arm-neoverse-v1",
    "arm-neoverse-v2",
    "arm-pmuv3",
    "intel-crestmont" for "mtl",
    "intel-darkmont" for "ptl",
    "intel-goldencove" for "adl",
    "intel-gracemont",
    "intel-icelake" for "icl",
    "intel-lioncove" for "lnl",
    "intel-skylake" for "skl",
    "intel-skymont" for "lnl",
    "linux-software",
    "valgrind"
];

/// The place of the column `only_on`. Products with the same core differ in a few events, and in
/// the offcore ones above all, so a row may list those that have it.
const ONLY_ON: usize = 5;

/// A table, and the product whose rows of it are meant.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) table: &'static str,
    product: &'static str,
}

impl Choice {
    pub(crate) fn entries(self) -> impl Iterator<Item = &'static Entry> {
        let is_meant = move |products: &str| {
            products.is_empty() || products.split(' ').any(|product| product == self.product)
        };
        rows(self.table)
            .iter()
            .filter(move |(_, products)| is_meant(products))
            .map(|(entry, _)| entry)
    }
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    SOURCES.iter().map(|(choice, _)| choice.table)
}

pub(crate) fn named(name: &str) -> Option<Choice> {
    SOURCES.iter().map(|(choice, _)| *choice).find(|choice| choice.table.eq_ignore_ascii_case(name))
}

/// A table's events on every product.
pub(crate) fn entries(table: &str) -> impl Iterator<Item = &'static Entry> {
    rows(table).iter().map(|(entry, _)| entry)
}

fn rows(table: &str) -> &'static [(Entry, &'static str)] {
    static ROWS: [OnceLock<Vec<(Entry, &str)>>; SOURCES.len()] = [const { OnceLock::new() }; _];
    let index = names().position(|known| known == table).expect("a test opens every choice");
    ROWS[index].get_or_init(|| {
        let text = SOURCES[index].1;
        let entries =
            csv::parse(Path::new(table), text, None).expect("a test reads every built-in table");
        let products = text.lines().skip(1).map(|row| row.split(',').nth(ONLY_ON).unwrap_or(""));
        entries.into_iter().zip(products).collect()
    })
}

/// A neighbouring model's table would contradict events that merely moved, so it is never chosen.
pub(crate) fn choose(metadata: &Metadata) -> Option<Choice> {
    let pmu = metadata.pmu.to_ascii_lowercase();
    let cpu = Cpu::parse(&metadata.machine.cpuid);
    if metadata.source == Source::Valgrind {
        return named("valgrind");
    }
    if pmu == "software" {
        return named("linux-software");
    }
    if let Some(table) = apple_table_by_name(metadata) {
        return named(table);
    }
    if has_arms_driver(metadata) {
        return named(of_arm(metadata));
    }
    match cpu.filter(|_| is_core(metadata))? {
        Cpu::Amd { family, model } => named(of_amd(family, model)?),
        Cpu::Intel { family: 6, model, stepping } => {
            of_intel(model, stepping, &pmu).map(|(table, product)| Choice { table, product })
        }
        cpu @ Cpu::Arm { .. } if !cpu.is_apple() => named(of_arm(metadata)),
        Cpu::Arm { part: 0x22..=0x25 | 0x28 | 0x29, .. } => named("apple-m1"),
        Cpu::Arm { part: 0x32..=0x35 | 0x38 | 0x39, .. } => named("apple-m2"),
        _ => None,
    }
}

fn of_arm(metadata: &Metadata) -> &'static str {
    // A simulator gives the MIDR of a real core, but has only the architecture's events.
    match Cpu::parse(&metadata.machine.cpuid).filter(|_| !metadata.simulated) {
        Some(Cpu::Arm { implementer: 0x41, part: 0xd03 }) => "arm-cortex-a53",
        Some(Cpu::Arm { implementer: 0x42, part: 0x100 }) => "arm-cortex-a53",
        Some(Cpu::Arm { implementer: 0x41, part: 0xd05 }) => "arm-cortex-a55",
        Some(Cpu::Arm { implementer: 0x41, part: 0xd40 }) => "arm-neoverse-v1",
        Some(Cpu::Arm { implementer: 0x41, part: 0xd4f }) => "arm-neoverse-v2",
        _ => "arm-pmuv3",
    }
}

fn of_amd(family: u32, model: u32) -> Option<&'static str> {
    match (family, model) {
        (23, 0x30..) => Some("amd-zen2"),
        (25, 0x00..=0x0f | 0x20..=0x2f | 0x40..=0x5f) => Some("amd-zen3"),
        (25, _) => Some("amd-zen4"),
        (26, 0x00..=0x2f | 0x40..=0x4f | 0x60..=0x7f) => Some("amd-zen5"),
        _ => None,
    }
}

/// A hybrid CPU whose PMU is plain `cpu` is taken to run on its big cores.
fn of_intel(model: u32, stepping: Option<u32>, pmu: &str) -> Option<(&'static str, &'static str)> {
    let is_small = matches!(pmu, "cpu_atom" | "cpu_lowpower");
    Some(match model {
        0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 => ("intel-skylake", "skl"),
        0x55 if stepping.is_some_and(|stepping| stepping >= 5) => ("intel-skylake", "clx"),
        0x55 => ("intel-skylake", "skx"),
        0x7d | 0x7e => ("intel-icelake", "icl"),
        0x6a | 0x6c => ("intel-icelake", "icx"),
        0x8c | 0x8d => ("intel-icelake", "tgl"),
        0xa7 => ("intel-icelake", "rkl"),
        0x8f => ("intel-goldencove", "spr"),
        0xcf => ("intel-goldencove", "emr"),
        0x97 | 0x9a | 0xb7 | 0xba | 0xbf if !is_small => ("intel-goldencove", "adl"),
        0x97 | 0x9a | 0xb7 | 0xba | 0xbf | 0xbe => ("intel-gracemont", ""),
        0xaa | 0xac | 0xb5 if is_small => ("intel-crestmont", "mtl"),
        0xaf => ("intel-crestmont", "srf"),
        0xb6 => ("intel-crestmont", "grr"),
        0xbd if is_small => ("intel-skymont", "lnl"),
        0xbd => ("intel-lioncove", "lnl"),
        0xc5 | 0xc6 if pmu == "cpu_lowpower" => ("intel-crestmont", "arl"),
        0xc5 | 0xc6 if is_small => ("intel-skymont", "arl"),
        0xc5 | 0xc6 => ("intel-lioncove", "arl"),
        0xcc | 0xd5 | 0xe5 if is_small => ("intel-darkmont", "ptl"),
        0xdd => ("intel-darkmont", "cwf"),
        _ => return None,
    })
}
