//! The machines that are stood in for. Their drivers' rules are Linux's; most meanings are made up.

use std::cell::RefCell;

use pmuscope_pmu::Errno;

use super::kernel::{Driver, Meaning, StandIn, State, Unit};

pub(super) const BEHAVIOURS: [&str; 4] = ["instructions", "loads", "stores", "branches"];
const INSTRUCTIONS: Meaning = Meaning::Counts("instructions", 1.0);
const CYCLES: Meaning = Meaning::Counts("instructions", 3.0);
const FIXED: u32 = 1 << 16;

const PLAIN: Unit = Unit {
    name: "cpu",
    pmu_type: 4,
    cpus: &[0, 1, 2, 3],
    driver: Driver::ByWeight,
    allowed: |_| 0b11_1111,
    takes_pair: |_| false,
    refuses: |_| None,
    meaning: |_, _| Meaning::Nothing,
};

/// A meaning that differs between neighbours, so that a count in the wrong column shows.
fn some_behaviour(config: u64) -> Meaning {
    let hash = config.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    Meaning::Counts(BEHAVIOURS[hash as usize % 4], (1 + hash / 4 % 7) as f64)
}

fn counts_if(is_live: bool, config: u64) -> Meaning {
    if is_live { some_behaviour(config) } else { Meaning::Nothing }
}

fn machine(cpuinfo: &str, format: &[(&str, &str)], units: &[Unit], taken: u32) -> StandIn {
    let mut state = State::default();
    (state.taken, state.cpus) = (taken, vec![0, 1, 2, 3]);
    let cpuinfo = (0..4).map(|cpu| format!("processor\t: {cpu}\n{cpuinfo}\n")).collect();
    state.files.insert("/proc/cpuinfo".to_owned(), cpuinfo);
    for unit in units {
        let cpus = format!("{}-{}", unit.cpus[0], unit.cpus[unit.cpus.len() - 1]);
        let pmu_type = unit.pmu_type.to_string();
        let is_everywhere = ["cpu", "software", "tracepoint"].contains(&unit.name);
        let files = [("type", pmu_type.as_str()), ("cpus", &cpus)];
        for (file, text) in files[..if is_everywhere { 1 } else { 2 }].iter().chain(format) {
            let path = format!("/sys/bus/event_source/devices/{}/{file}", unit.name);
            state.files.insert(path, format!("{text}\n"));
        }
    }
    StandIn { units: units.to_vec(), state: RefCell::new(state) }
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
    let firestorm = Unit {
        name: "apple_firestorm_pmu",
        pmu_type: 9,
        cpus: &[2, 3],
        driver: Driver::FirstFit,
        allowed: apple_affinity,
        refuses: |request| (!request.exclude_guest).then_some(Errno::OPNOTSUPP),
        meaning,
        ..PLAIN
    };
    let icestorm = Unit { name: "apple_icestorm_pmu", pmu_type: 8, cpus: &[0, 1], ..firestorm };
    let cpuinfo = "CPU implementer\t: 0x61\nCPU part\t: 0x023\n";
    machine(cpuinfo, &[("format/event", "config:0-7")], &[icestorm, firestorm], 0)
}

pub(super) fn m1() -> StandIn {
    apple(apple_meaning)
}

/// An M1 with affinities that its driver's table lacks, and an event that one counter gets wrong.
pub(super) fn stricter_than_its_driver() -> StandIn {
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

const X86_FORMAT: [(&str, &str); 5] = [
    ("format/event", "config:0-7"),
    ("format/umask", "config:8-15"),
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
pub(super) fn alder_lake() -> StandIn {
    let core = Unit {
        name: "cpu_core",
        cpus: &[0, 1],
        allowed: golden_cove_constraint,
        meaning: intel_meaning,
        ..PLAIN
    };
    let atom = Unit {
        name: "cpu_atom",
        pmu_type: 10,
        cpus: &[2, 3],
        allowed: |config| 0x3f | golden_cove_constraint(config) & !0xff,
        ..core
    };
    let cpuinfo = "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 151\n";
    machine(cpuinfo, &X86_FORMAT, &[core, atom], FIXED << 1)
}

/// The host lets only cycles, instructions and one event code through, and hides the offcore MSRs.
pub(super) fn filtering_kvm_guest() -> StandIn {
    let unit = Unit {
        allowed: golden_cove_constraint,
        refuses: |request| matches!(request.config, 0x012a | 0x012b).then_some(Errno::NXIO),
        meaning: |config, counter| match config & 0xff {
            0xc0 | 0x3c | 0xd1 => intel_meaning(config, counter),
            _ => Meaning::Nothing,
        },
        ..PLAIN
    };
    let cpuinfo =
        "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nflags\t\t: hypervisor\n";
    machine(cpuinfo, &X86_FORMAT, &[unit], 0)
}

/// The watchdog holds one of the six counters.
pub(super) fn zen3() -> StandIn {
    let unit = Unit {
        allowed: |config| if config & 0xf_0000_00ff == 0x03 { 0b01_0101 } else { 0b11_1111 },
        takes_pair: |config| config & 0xf_0000_00ff == 0x03,
        meaning: |config, _| match (config & 0xf_0000_00ff, config >> 8 & 0xff) {
            (0xf_0000_00ff, _) => panic!("the merge event was programmed"),
            (0xc0, 0) => INSTRUCTIONS,
            (0x76, 0) => CYCLES,
            (0x03, mask) => counts_if(mask & 0xfc == 0 && mask != 0, config),
            (0x29 | 0x1_0000_00c7, mask) => counts_if(mask & 0x02 != 0, config),
            _ => Meaning::Nothing,
        },
        ..PLAIN
    };
    let format = [("format/event", "config:0-7,32-35"), ("format/umask", "config:8-15")];
    machine("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\n", &format, &[unit], 0b1)
}

/// Six general counters and one for cycles, behind a driver that accepts a group one too large.
/// CHAIN opens and never runs, as in Linux 6.1, and IDs from 0x80 on select nothing.
pub(super) fn arm() -> StandIn {
    let unit = Unit {
        name: "armv8_pmuv3",
        pmu_type: 7,
        driver: Driver::FirstFitWithHole,
        allowed: |config| match config {
            0x11 => 0x3f | FIXED,
            0x1e => 0,
            _ => 0x3f,
        },
        meaning: |config, _| match config {
            0x08 => INSTRUCTIONS,
            0x11 => CYCLES,
            0x06 => Meaning::Counts("loads", 1.0),
            0x40 => Meaning::Noisy,
            0x41 => Meaning::HarnessOnly,
            0x80.. => Meaning::Echo,
            _ => counts_if(config % 2 == 1, config),
        },
        ..PLAIN
    };
    let cpuinfo = "CPU implementer\t: 0x41\nCPU part\t: 0xd07\n";
    machine(cpuinfo, &[("format/event", "config:0-15")], &[unit], 0)
}

/// Tracepoints, of which every fifth ID does not exist.
pub(super) fn tracepoints() -> StandIn {
    let software = Unit { name: "software", pmu_type: 1, allowed: |_| 0xffff, ..PLAIN };
    let tracepoint = Unit {
        name: "tracepoint",
        pmu_type: 2,
        refuses: |request| request.config.is_multiple_of(5).then_some(Errno::INVAL),
        meaning: |config, _| counts_if(config.is_multiple_of(3), config),
        ..software
    };
    machine("", &[], &[software, tracepoint], 0)
}
