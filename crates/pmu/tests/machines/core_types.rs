use pmuscope_pmu::{Pmu, metadata};
use pmuscope_testbed::{StandIn, Unit, machines};

const ONE_PMU: Unit = Unit { cpus: Some(&[0, 1, 2, 3]), ..Unit::new("armv8_pmuv3", 8) };

fn with_files(machine: StandIn, cpus: &[usize], files: &[(&str, &str)]) -> StandIn {
    let each = cpus.iter().flat_map(|cpu| files.iter().map(move |file| (cpu, file)));
    each.fold(machine, |machine, (cpu, (file, text))| {
        machine.file(&format!("/sys/devices/system/cpu/cpu{cpu}/{file}"), text)
    })
}

#[test]
fn one_pmu_over_two_arm_designs_is_swept_on_the_big_one_wherever_it_lies() {
    for (big, cpu, own, other) in [([2, 3], 3, "2-3", "0-1"), ([0, 1], 1, "0-1", "2-3")] {
        let part = |cpu| if big.contains(&cpu) { 0xd0b } else { 0xd05 };
        let machine = machines::arm64(0x41, part).pmu(ONE_PMU, &[]);
        let pmu = Pmu::named(&machine, ONE_PMU.name).unwrap();
        assert_eq!(pmu.choose_cpu(&machine, None), Ok(cpu));
        let found = metadata(&machine, &pmu, cpu);
        assert_eq!(found.perf.unwrap().cpus.as_deref(), Some(own));
        let [note] = &found.notes[..] else { panic!("{:?}", found.notes) };
        assert!(note.contains(&format!("CPUs {other} (Arm Cortex-A55)")), "{note}");
        assert!(note.contains(&format!("--cpu {}", 4 - cpu)), "{note}");

        assert_eq!(pmu.choose_cpu(&machine, Some(4 - cpu)), Ok(4 - cpu));
        let little = metadata(&machine, &pmu, 4 - cpu);
        assert_eq!(little.machine.cpu_model, "Arm Cortex-A55");
        assert!(little.notes[0].contains("(Arm Cortex-A76)"));
    }
}

#[test]
fn unknown_designs_are_ranked_by_the_schedulers_capacity() {
    let machine =
        machines::arm64(0x51, |cpu| if cpu == 0 { 0x804 } else { 0x805 }).pmu(ONE_PMU, &[]);
    let machine = with_files(machine, &[0], &[("cpu_capacity", "1024")]);
    let machine = with_files(machine, &[1, 2, 3], &[("cpu_capacity", "400")]);
    assert_eq!(Pmu::named(&machine, ONE_PMU.name).unwrap().choose_cpu(&machine, None), Ok(0));
}

#[test]
fn a_low_power_core_with_no_l3_is_passed_over_and_a_faster_clock_is_no_other_type() {
    let l3 = [
        ("cache/index3/level", "3"),
        ("cache/index3/type", "Unified"),
        ("cache/index3/size", "24576K"),
    ];
    let machine = with_files(machines::alder_lake(), &[0, 1, 2], &l3);
    let machine = with_files(machine, &[0], &[("cpu_capacity", "1024")]);
    let [core, atom] = ["cpu_core", "cpu_atom"].map(|name| Pmu::named(&machine, name).unwrap());
    assert_eq!(atom.choose_cpu(&machine, None), Ok(2));
    let notes = metadata(&machine, &atom, 2).notes;
    assert!(
        notes[0].contains("CPUs 3 (with no L3 cache)") && notes[0].contains("--cpu 3"),
        "{notes:?}"
    );
    assert_eq!(core.choose_cpu(&machine, None), Ok(1));
    assert_eq!(metadata(&machine, &core, 1).notes, [""; 0]);
}
