use pmuscope_dataset::Encoding;
use pmuscope_pmu::{
    Access, Errno, Group, GroupOptions, Kernel, Pmu, Privilege, ReadMode, Request, Target,
};
use pmuscope_testbed::{StandIn, Unit, machines};

fn requests(machine: &StandIn, pmu: &str, configs: &[u64], read: ReadMode) -> Vec<Request> {
    let options = GroupOptions::new(Privilege::User, read);
    Group::open(machine, &Pmu::named(machine, pmu).unwrap(), configs, &options).unwrap();
    std::mem::take(&mut machine.state.borrow_mut().opened)
}

#[test]
fn only_the_leader_is_disabled_and_it_does_not_escape_the_drivers_check() {
    let group = requests(&machines::m1(), "apple_firestorm_pmu", &[2, 3], ReadMode::Syscall);
    assert!(group[0].disabled && group[0].enable_on_exec && !group[1].disabled);
    assert!(group.iter().all(|r| r.pmu_type == 9 && r.exclude_guest && r.exclude_kernel));
}

#[test]
fn arm_is_asked_for_user_access_only_in_user_mode() {
    let machine = machines::arm();
    assert_eq!(requests(&machine, "armv8_pmuv3_0", &[8], ReadMode::User)[0].config1, 2);
    assert_eq!(requests(&machine, "armv8_pmuv3_0", &[8], ReadMode::Syscall)[0].config1, 0);
}

#[test]
fn an_events_second_word_reaches_the_kernel_beside_arms_own_bits() {
    let machine = machines::arm();
    let (pmu, threshold) = (Pmu::named(&machine, "armv8_pmuv3_0").unwrap(), 2 << 5);
    let options = GroupOptions::new(Privilege::User, ReadMode::User);
    Group::open(&machine, &pmu, &[Encoding { config: 0x3f, config1: threshold }], &options)
        .unwrap();
    assert_eq!(machine.state.borrow().opened[0].config1, threshold | 2);
}

#[test]
fn a_group_is_said_to_have_its_registers_exactly_when_the_driver_takes_it() {
    let machine = machines::alder_lake();
    let pmu = Pmu::named(&machine, "cpu_core").unwrap();
    for (group, fits) in [
        ("0x12a_0x1 0x12b_0x2 0x1c6_0x3 0x1cd_0x4", true),
        ("0x12a_0x1 0x12a_0x2 0x12a_0x1 0x12a", true),
        ("0x12a_0x1 0x12a_0x2 0x12a_0x3", false),
        ("0x1c6_0x11 0x40ad_0x7", false),
        ("0x1cd_0x4 0x1cd_0x8", false),
    ] {
        let events: Vec<_> = group.split(' ').map(|id| Encoding::parse(id).unwrap()).collect();
        let opens = Group::open(&machine, &pmu, &events, &GroupOptions::default()).is_ok();
        assert_eq!((pmu.has_registers_for(&events), opens), (fits, fits), "{group}");
    }
}

#[test]
fn only_amds_driver_knows_which_counters_every_event_needs() {
    let hides = |machine: StandIn, pmu| Pmu::named(&machine, pmu).unwrap().may_hide_affinities();
    assert!(!hides(machines::zen3(), "cpu"));
    assert!(
        hides(machines::alder_lake(), "cpu_core") && hides(machines::m1(), "apple_firestorm_pmu")
    );
}

#[test]
fn precise_sampling_is_asked_of_the_leader_where_offered_and_given_up_if_refused() {
    let mut machine = machines::alder_lake();
    let precision = |machine: &StandIn, pmu, configs: &[u64]| -> Vec<(u8, bool)> {
        let group = requests(machine, pmu, configs, ReadMode::Sample);
        group.iter().map(|request| (request.precise_ip, request.sample_period > 0)).collect()
    };
    assert_eq!(precision(&machine, "cpu_core", &[0xc0, 0x0124]), [(1, true), (0, false)]);
    assert_eq!(precision(&machine, "cpu_atom", &[0xc0]), [(0, true)]);
    machine = machine.refusing(|request| (request.precise_ip > 0).then_some(Errno::OPNOTSUPP));
    assert_eq!(precision(&machine, "cpu_core", &[0xc0]), [(0, true)]);
}

#[test]
fn a_shared_unit_is_opened_on_the_cpu_that_it_names() {
    let machine =
        machines::zen3().pmu(Unit::new("amd_l3", 11), &[]).pmu_file("amd_l3", "cpumask", "2,8");
    assert_eq!(requests(&machine, "amd_l3", &[4], ReadMode::Syscall)[0].target, Target::Cpu(2));
}

#[test]
fn workloads_run_beside_the_shared_unit_that_is_counted_or_a_note_says_that_they_do_not() {
    let machine =
        machines::zen3().pmu(Unit::new("amd_l3", 11), &[]).pmu_file("amd_l3", "cpumask", "0,2");
    let l3 = Pmu::named(&machine, "amd_l3").unwrap();
    let notes = |cpu| Access::negotiate(&machine, &l3, cpu, false, ReadMode::Auto).unwrap().notes;
    assert_eq!((l3.choose_cpu(&machine, None), notes(0)), (Ok(0), vec![]));
    machine.set_allowed_cpus(&[2, 3]).unwrap();
    assert_eq!(l3.choose_cpu(&machine, None), Ok(3));
    assert!(notes(3)[0].contains("serves CPU 0, while the workloads ran on CPU 3"));
}

#[test]
fn a_group_that_opens_but_never_runs_is_not_complete() {
    let machine = machines::zen3();
    let pmu = Pmu::named(&machine, "cpu").unwrap();
    // The watchdog holds one of the six counters.
    for (size, runs) in [(5, true), (6, false)] {
        let mut group =
            Group::open(&machine, &pmu, &vec![0xc0; size], &GroupOptions::default()).unwrap();
        assert_eq!(group.measure(|| ()).unwrap().is_complete(), runs);
    }
}
