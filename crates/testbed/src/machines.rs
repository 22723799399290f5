//! Machines with no model core. Their drivers' rules are Linux's; most meanings are made up.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::Errno;

use crate::kernel::{CPUS, Driver, FIXED, Meaning, SOFTWARE, StandIn, Unit};

/// What the made-up meanings count.
pub const BEHAVIOURS: [&str; 4] = ["instructions", "loads", "stores", "branches"];
const INSTRUCTIONS: Meaning = Meaning::Counts("instructions", 1.0);
const CYCLES: Meaning = Meaning::Counts("instructions", 3.0);

pub(crate) const INTEL: Unit = Unit {
    allowed: golden_cove_constraint,
    second_meaning: Some(|_| Meaning::Nothing),
    ..Unit::new("cpu", 4)
};
pub(crate) const AMD: Unit = Unit {
    allowed: |config| if config & 0xf_0000_00ff == 0x03 { 0b01_0101 } else { 0b11_1111 },
    takes_pair: |config| config & 0xf_0000_00ff == 0x03,
    ..Unit::new("cpu", 4)
};
pub(crate) const APPLE: Unit = Unit {
    cpus: Some(&[2, 3]),
    driver: Driver::FirstFit,
    allowed: apple_affinity,
    refuses: |request| (!request.exclude_guest).then_some(Errno::OPNOTSUPP),
    ..Unit::new("apple_firestorm_pmu", 9)
};
/// Six general counters and one for cycles. CHAIN opens and never runs, as in Linux 6.1.
pub(crate) const ARM: Unit = Unit {
    cpus: Some(&CPUS),
    driver: Driver::FirstFit,
    allowed: |config| match config {
        0x11 => 0x3f | FIXED,
        0x1e => 0,
        _ => 0x3f,
    },
    ..Unit::new("armv8_pmuv3_0", 8)
};

pub(crate) const X86_FORMAT: [(&str, &str); 2] =
    [("format/event", "config:0-7"), ("format/umask", "config:8-15")];
pub(crate) const AMD_FORMAT: [(&str, &str); 4] = [
    ("format/event", "config:0-7,32-35"),
    ("format/umask", "config:8-15"),
    ("format/edge", "config:18"),
    ("format/cmask", "config:24-31"),
];

/// An x86 machine with no core PMU.
pub fn x86(vendor: &str, family: u32, model: u32) -> StandIn {
    StandIn::new(|_| {
        format!(
            "vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n\
             stepping\t: 2\nmicrocode\t: 0x2c"
        )
    })
}

/// An Arm machine with no core PMU, given each CPU's part number.
pub fn arm64(implementer: u32, part: impl Fn(usize) -> u32) -> StandIn {
    StandIn::new(|cpu| {
        format!(
            "CPU implementer\t: {implementer:#x}\nCPU variant\t: 0x1\nCPU part\t: {:#05x}\n\
             CPU revision\t: 1",
            part(cpu)
        )
    })
}

/// A meaning that differs between neighbours, so that a count in the wrong column shows.
fn some_behaviour(config: u64) -> Meaning {
    let hash = config.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    Meaning::Counts(BEHAVIOURS[hash as usize % 4], (1 + hash / 4 % 7) as f64)
}

fn counts_if(is_live: bool, config: u64) -> Meaning {
    if is_live { some_behaviour(config) } else { Meaning::Nothing }
}

fn apple_affinity(config: u64) -> u32 {
    let counters: &[u32] = match config {
        0x02 => &[0, 2, 3, 4, 5, 6, 7, 8, 9],
        0x8c => &[1, 7],
        0x01 | 0x96 | 0x97 | 0x9a | 0x9b | 0x9f => &[7],
        0x8d | 0x8e | 0x8f | 0x90 | 0x93 | 0x94 | 0x95 | 0x98 | 0x99 | 0x9c => &[5, 6, 7],
        0xbf | 0xc0 | 0xc1 | 0xc4 | 0xc5 | 0xc6 | 0xc8 | 0xca | 0xcb => &[5, 6, 7],
        0xf5 | 0xf6 | 0xf7 | 0xfd => &[2, 4, 6],
        0xf8 => &[2, 3, 4, 5, 6, 7],
        _ => &[2, 3, 4, 5, 6, 7, 8, 9],
    };
    counters.iter().map(|counter| 1 << counter).sum()
}

fn apple_meaning(config: u64, _counter: u32) -> Meaning {
    match config {
        0x02 => CYCLES,
        0x8c => INSTRUCTIONS,
        _ => counts_if(apple_affinity(config).count_ones() < 8 || config.is_multiple_of(6), config),
    }
}

fn apple(meaning: fn(u64, u32) -> Meaning) -> StandIn {
    let firestorm = Unit { meaning, ..APPLE };
    let icestorm =
        Unit { name: "apple_icestorm_pmu", pmu_type: 8, cpus: Some(&[0, 1]), ..firestorm };
    let format = [("format/event", "config:0-7")];
    let part = |cpu| if cpu < 2 { 0x022 } else { 0x023 };
    arm64(0x61, part).pmu(icestorm, &format).pmu(firestorm, &format)
}

/// Two Icestorm and two Firestorm cores.
pub fn m1() -> StandIn {
    apple(apple_meaning)
}

/// An M1 with affinities that its driver's table lacks, and an event that one counter gets wrong.
pub fn stricter_than_its_driver() -> StandIn {
    apple(|config, counter| match config {
        0x11 | 0x71 => counts_if(counter == 7, config),
        0x21 | 0x22 | 0x23 | 0xe1 => counts_if((5..=7).contains(&counter), config),
        0x31 | 0x32 => counts_if([2, 4, 6].contains(&counter), config),
        0x41 => counts_if(counter == 9, config),
        0xc0 => counts_if(counter == 6, config),
        0x51 if counter == 2 => Meaning::Counts("instructions", 11.0),
        0x51 => Meaning::Counts("stores", 1.0),
        _ => apple_meaning(config, counter),
    })
}

const INTEL_FILES: [(&str, &str); 8] = [
    X86_FORMAT[0],
    X86_FORMAT[1],
    ("format/edge", "config:18"),
    ("format/cmask", "config:24-31"),
    ("format/offcore_rsp", "config1:0-63"),
    ("events/instructions", "event=0xc0"),
    ("events/branch-instructions", "event=0xc4"),
    ("events/cache-references", "event=0x2e,umask=0x4f"),
];

fn intel_meaning(config: u64, _counter: u32) -> Meaning {
    match (config & 0xff, config >> 8) {
        (0xc0, 0) => INSTRUCTIONS,
        (0x3c, 0) => CYCLES,
        (0xc4, 0) | (0x2e, 0x4f) => some_behaviour(config),
        (0x24 | 0xb1 | 0xd1, mask) => counts_if(mask & 0x21 != 0, config),
        (0xa4 | 0xce, mask) => counts_if(mask == 0x04 || mask == 0x08, config),
        // Only the second stage can find the mask 0x13.
        (0x48, mask) => counts_if(mask == 0xff || mask == 0x13, config),
        _ => Meaning::Nothing,
    }
}

/// Of the offcore events, only those for any response to a demand read or a write count.
fn offcore_meaning(Encoding { config, config1 }: Encoding) -> Meaning {
    match (config & 0xff, config1) {
        (0x2a | 0xb7, 0x10001) => Meaning::Counts("loads", 2.0),
        (0x2a | 0xb7, 0x10002) => Meaning::Counts("stores", 2.0),
        _ => Meaning::Nothing,
    }
}

fn golden_cove_constraint(config: u64) -> u32 {
    match (config & 0xff, config) {
        (_, 0xc0) => 0xff | FIXED,
        (_, 0x3c) => 0xff | FIXED << 1,
        (0xce, _) | (_, 0x04a4 | 0x08a4 | 0x02cd) => 0x01,
        (0x2e | 0x3c, _) => 0xff,
        (0x01..=0x8f | 0xd0..=0xdf, _) => 0x0f,
        _ => 0xff,
    }
}

/// The watchdog holds the fixed cycle counter.
pub fn alder_lake() -> StandIn {
    let core = Unit {
        name: "cpu_core",
        cpus: Some(&[0, 1]),
        meaning: intel_meaning,
        second_meaning: Some(offcore_meaning),
        ..INTEL
    };
    let atom = Unit {
        name: "cpu_atom",
        pmu_type: 10,
        cpus: Some(&[2, 3]),
        allowed: |config| 0x3f | golden_cove_constraint(config) & !0xff,
        ..core
    };
    x86("GenuineIntel", 6, 151)
        .pmu(core, &INTEL_FILES)
        .pmu(atom, &INTEL_FILES)
        .pmu_file("cpu_core", "events/slots", "event=0x00,umask=0x4")
        .pmu_file("cpu_core", "events/mem-loads", "event=0xcd,umask=0x1,offcore_rsp=3")
        .pmu_file("cpu_core", "caps/max_precise", "3")
        .holding(FIXED << 1)
}

/// With hyper-threading, which leaves four general counters.
pub fn skylake() -> StandIn {
    let allowed = |config| 0x0f | golden_cove_constraint(config) & !0xff;
    let unit = Unit { allowed, meaning: intel_meaning, ..INTEL };
    x86("GenuineIntel", 6, 0x5e)
        .pmu(unit, &INTEL_FILES)
        .pmu_file("cpu", "format/inv", "config:23")
        .pmu_file("cpu", "format/frontend", "config1:0-23")
        .pmu_file("cpu", "format/ldlat", "config1:0-15")
}

/// The host lets only cycles, instructions and one event code through, and hides the offcore MSRs.
pub fn filtering_kvm_guest() -> StandIn {
    let unit = Unit {
        refuses: |request| matches!(request.config, 0x012a | 0x012b).then_some(Errno::NXIO),
        meaning: |config, counter| match config & 0xff {
            0xc0 | 0x3c | 0xd1 => intel_meaning(config, counter),
            _ => Meaning::Nothing,
        },
        ..INTEL
    };
    x86("GenuineIntel", 6, 143).cpu_field("flags", "hypervisor").pmu(unit, &INTEL_FILES)
}

/// The watchdog holds one of the six counters.
pub fn zen3() -> StandIn {
    let unit = Unit {
        meaning: |config, _| match (config & 0xf_0000_00ff, config >> 8 & 0xff) {
            (0xf_0000_00ff, _) => panic!("the merge event was programmed"),
            (0xc0, 0) => INSTRUCTIONS,
            (0x76, 0) => CYCLES,
            (0x03, mask) => counts_if(mask & 0xfc == 0 && mask != 0, config),
            (0x29 | 0x1_0000_00c7, mask) => counts_if(mask & 0x02 != 0, config),
            _ => Meaning::Nothing,
        },
        ..AMD
    };
    x86("AuthenticAMD", 25, 33)
        .pmu(unit, &AMD_FORMAT)
        .pmu_file("cpu", "events/instructions", "event=0xc0")
        .holding(0b1)
}

/// Its driver accepts a group one too large, and IDs from 0x80 on select nothing.
pub fn arm() -> StandIn {
    let unit = Unit {
        driver: Driver::FirstFitWithHole,
        meaning: |config, _| match config {
            0x08 => INSTRUCTIONS,
            0x11 => CYCLES,
            0x06 => Meaning::Counts("loads", 1.0),
            0x40 => Meaning::Noisy,
            0x41 => Meaning::HarnessOnly,
            0x80.. => Meaning::Echo,
            _ => counts_if(config % 2 == 1, config),
        },
        ..ARM
    };
    let format = [("format/event", "config:0-15"), ("format/rdpmc", "config1:1")];
    arm64(0x41, |_| 0xd07).pmu(unit, &format)
}

/// Tracepoints, of which every fifth ID does not exist.
pub fn tracepoints() -> StandIn {
    let tracepoint = Unit {
        name: "tracepoint",
        pmu_type: 2,
        refuses: |request| request.config.is_multiple_of(5).then_some(Errno::INVAL),
        meaning: |config, _| counts_if(config.is_multiple_of(3), config),
        ..SOFTWARE
    };
    StandIn::new(|_| String::new()).pmu(tracepoint, &[])
}
