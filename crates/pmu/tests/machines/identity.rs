use std::collections::BTreeMap;

use pmuscope_dataset::Structure;
use pmuscope_pmu::{Pmu, identify, metadata};
use pmuscope_testbed::{StandIn, machines};

const TREE: &str = "/sys/firmware/devicetree/base";

fn reported_capacities(machine: &StandIn, cpu: usize) -> BTreeMap<Structure, u64> {
    metadata(machine, &Pmu::named(machine, "software").unwrap(), cpu).reported
}

#[test]
fn a_cpu_is_named_as_perfs_map_file_names_it() {
    assert_eq!(identify(&machines::alder_lake(), 0).cpuid, "GenuineIntel-6-97-2");
    assert_eq!(identify(&machines::zen3(), 0).cpuid, "AuthenticAMD-25-21-2");
    let firestorm = identify(&machines::m1(), 3);
    assert_eq!(firestorm.cpuid, "0x00000000611f0231");
    assert_eq!(firestorm.cpu_model, "Apple M1 Firestorm");
    assert_eq!(identify(&machines::m1(), 0).cpu_model, "Apple M1 Icestorm");
}

#[test]
fn apple_caches_are_known_without_sysfs_but_sysfs_wins() {
    let index = "/sys/devices/system/cpu/cpu3/cache/index2";
    let machine = machines::m1()
        .file(&format!("{index}/level"), "2")
        .file(&format!("{index}/type"), "Unified")
        .file(&format!("{index}/size"), "8192K");
    let sizes = |cpu| Vec::from_iter(reported_capacities(&machine, cpu).into_values());
    assert_eq!(sizes(0), [64 << 10, 128 << 10, 4 << 20]);
    assert_eq!(sizes(3), [128 << 10, 192 << 10, 8 << 20]);
}

#[test]
fn amd_tlbs_are_read_in_the_units_of_their_generation() {
    let tlbs = |first: u32, second: u32| {
        let mut machine = machines::zen3();
        let [auth, enti, camd] = [b"Auth", b"enti", b"cAMD"].map(|part| u32::from_le_bytes(*part));
        machine.cpuid.insert((0, 0), [0x10, auth, camd, enti]);
        machine.cpuid.insert((0x8000_0000, 0), [0x8000_0020, 0, 0, 0]);
        machine.cpuid.insert((0x8000_0005, 0), [0, first, 0, 0]);
        machine.cpuid.insert((0x8000_0006, 0), [0, second, 0, 0]);
        let sizes = reported_capacities(&machine, 0);
        [Structure::Dtlb, Structure::Itlb, Structure::Stlb, Structure::StlbFetch].map(|s| sizes[&s])
    };
    assert_eq!(tlbs(0xff40_ff40, 0x6800_4200), [64, 64, 2048, 512]);
    assert_eq!(tlbs(0xff60_ff40, 0x6080_4040), [96, 64, 4096, 2048]);
}

#[test]
fn intel_tlbs_count_only_small_pages_and_both_halves_of_the_second_level() {
    let mut machine = machines::alder_lake();
    machine.cpuid.insert((0, 0), [0x20, 0, 0, 0]);
    // Page sizes, ways, sets, level and kind.
    let tlbs = [
        (1, 8, 32, 1, 2),
        (6, 8, 4, 1, 2),
        (15, 16, 1, 1, 5),
        (1, 4, 16, 1, 4),
        (7, 8, 128, 2, 3),
        (9, 8, 128, 2, 3),
    ];
    machine.cpuid.insert((0x18, 0), [tlbs.len() as u32, 0, 0, 0]);
    for (subleaf, (pages, ways, sets, level, kind)) in (1..).zip(tlbs) {
        machine.cpuid.insert((0x18, subleaf), [0, ways << 16 | pages, sets, level << 5 | kind]);
    }
    let expected = [
        (Structure::Dtlb, 64),
        (Structure::Itlb, 256),
        (Structure::Stlb, 2048),
        (Structure::DtlbStore, 16),
    ];
    assert_eq!(reported_capacities(&machine, 0), expected.into());
}

#[test]
fn only_the_core_counters_of_an_emulator_are_marked_simulated() {
    for (board, core, hypervisor, simulated) in [
        ("linux,dummy-virt", "arm,cortex-a57", "QEMU (emulated)", true),
        ("linux,dummy-virt", "arm,arm-v8", "QEMU or a relative", false),
        ("arm,vexpress", "gem5,arm-cpu", "gem5", true),
        ("raspberrypi,5-model-b", "arm,cortex-a76", "", false),
    ] {
        let machine = machines::arm()
            .file(&format!("{TREE}/compatible"), board)
            .file(&format!("{TREE}/cpus/cpu@0/compatible"), core);
        let recorded = |name| metadata(&machine, &Pmu::named(&machine, name).unwrap(), 0);
        let core = recorded("armv8_pmuv3_0");
        assert_eq!((core.machine.hypervisor.as_str(), core.simulated), (hypervisor, simulated));
        assert!(!recorded("software").simulated);
    }
}
