use pmuscope_pmu::{Access, Diagnosis, Errno, Error, Kernel, Pmu, Privilege, ReadMode};
use pmuscope_testbed::{Meaning, StandIn, machines};

const PARANOID: &str = "/proc/sys/kernel/perf_event_paranoid";
const STATUS: &str = "/proc/self/status";
const GEM5_CPU: (&str, &str) =
    ("/sys/firmware/devicetree/base/cpus/cpu@0/compatible", "gem5,arm-cpu");

fn problems(machine: &StandIn) -> Vec<&'static str> {
    Diagnosis::of(machine).problems.iter().map(|problem| problem.id).collect()
}

fn why(machine: &StandIn) -> String {
    Diagnosis::of(machine).why_no_core_pmu().unwrap()
}

fn negotiate(machine: &StandIn, pmu: &str, include_kernel: bool) -> Result<Access, Error> {
    Access::negotiate(machine, &Pmu::named(machine, pmu)?, 0, include_kernel, ReadMode::Auto)
}

#[test]
fn a_healthy_m1_has_no_problem_and_ten_counters_on_each_core_type() {
    let machine = machines::m1();
    let diagnosis = Diagnosis::of(&machine);
    assert_eq!(diagnosis.problems, []);
    assert_eq!((diagnosis.usable_core_pmus().len(), diagnosis.why_no_core_pmu()), (2, None));
    for pmu in &diagnosis.pmus[..2] {
        assert_eq!((pmu.counters, pmu.fixed_counters, pmu.events), (Some(8), Some(2), Some(256)));
    }
    assert_eq!(machine.allowed_cpus(), [0, 1, 2, 3], "the thread is left as it was found");
}

#[test]
fn counters_are_counted_by_running_them_not_by_opening_them() {
    let mut machine = machines::zen3()
        .file("/proc/sys/kernel/nmi_watchdog", "1")
        .file("/sys/devices/system/cpu/smt/active", "1")
        .file("/sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]");
    assert_eq!(Diagnosis::of(&machine).pmus[0].counters, Some(5));
    assert_eq!(problems(&machine), ["nmi_watchdog", "smt", "huge_pages"]);
    machine = machine.holding(0b11_1111);
    assert_eq!(problems(&machine), ["counters_taken"]);
}

#[test]
fn a_guest_whose_ordinary_events_stay_at_zero_is_warned_of_a_filter() {
    let mut machine = machines::alder_lake()
        .cpu_field("flags", "hypervisor")
        .counting(|_, _| Meaning::HarnessOnly);
    assert_eq!(problems(&machine), [""; 0]);
    machine = machine
        .counting(|config, _| if config <= 0xff { Meaning::HarnessOnly } else { Meaning::Nothing });
    assert_eq!(problems(&machine), ["filtered_events"; 2]);
    assert!(Diagnosis::of(&machine).warnings()[0].contains("0x81d0, 0x82d0"));
    machine = machine.counting(|_, _| Meaning::Nothing);
    assert!(why(&machine).contains("even instructions and cycles stay at zero"));
}

#[test]
fn a_core_type_outside_the_cpuset_is_left_out_with_a_warning() {
    let machine = machines::m1();
    machine.set_allowed_cpus(&[0]).unwrap();
    let diagnosis = Diagnosis::of(&machine);
    assert_eq!(diagnosis.usable_core_pmus(), [Pmu::named(&machine, "apple_icestorm_pmu").unwrap()]);
    assert!(diagnosis.warnings()[0].contains("CPUs 2-3"));
}

#[test]
fn a_core_type_that_is_offline_is_not_blamed_on_the_cpuset() {
    let machine = machines::alder_lake().pmu_file("cpu_atom", "cpus", "");
    assert_eq!(problems(&machine), ["affinity"]);
    assert!(Diagnosis::of(&machine).warnings()[0].contains("all offline"));
    let atom = Pmu::named(&machine, "cpu_atom").unwrap();
    assert!(matches!(atom.choose_cpu(&machine, None), Err(Error::Offline { .. })));
}

#[test]
fn level_2_hides_the_kernel_side_and_level_1_is_the_fix() {
    let machine = machines::zen3()
        .file(PARANOID, "2")
        .refusing(|request| (!request.exclude_kernel).then_some(Errno::ACCESS));
    assert_eq!(problems(&machine), ["kernel_hidden"]);
    assert_eq!(negotiate(&machine, "cpu", false).unwrap().notes, [""; 0]);
    let software = negotiate(&machine, "software", false).unwrap();
    assert_eq!(software.options.privilege, Privilege::User);
    assert!(software.notes[0].contains("user mode only"));
    for pmu in ["cpu", "software"] {
        let message = negotiate(&machine, pmu, true).unwrap_err().to_string();
        assert!(message.contains("perf_event_paranoid=1"), "{message}");
    }
}

#[test]
fn a_core_pmu_counts_the_kernel_only_on_request_and_software_whenever_it_may() {
    let machine = machines::zen3();
    let privilege = |pmu, asked| negotiate(&machine, pmu, asked).unwrap().options.privilege;
    assert_eq!(privilege("cpu", false), Privilege::User);
    assert_eq!(privilege("cpu", true), Privilege::UserAndKernel);
    assert_eq!(privilege("software", false), Privilege::UserAndKernel);
}

#[test]
fn the_fix_for_a_denial_depends_on_what_the_process_already_holds() {
    let denied = |errno: fn(&_) -> _, level, status| {
        machines::zen3().file(PARANOID, level).file(STATUS, status).refusing(errno)
    };
    let (access, root) = (|_: &_| Some(Errno::ACCESS), "CapEff:\t000001ffffffffff");
    let perfmon = denied(access, "3", "CapEff:\t0000004000000000");
    assert_eq!(problems(&perfmon), ["paranoid"]);
    assert!(why(&perfmon).contains("paranoid=2`, or run as root; CAP_PERFMON does not override"));
    assert!(negotiate(&perfmon, "software", false).unwrap_err().to_string().contains("paranoid=2"));
    let rootless = denied(access, "4", root).file("/proc/self/uid_map", "0 1000 1");
    assert!(why(&rootless).contains("user namespace"));
    assert_eq!(problems(&denied(access, "3", root)), ["security_module"]);
    assert_eq!(problems(&denied(|_| Some(Errno::PERM), "2", "Seccomp:\t2")), ["seccomp"]);
    assert_eq!(problems(&denied(|_| Some(Errno::NOSYS), "2", "Seccomp:\t0")), ["no_perf_events"]);

    let filtered = |status| why(&denied(|_| Some(Errno::PERM), "2", status));
    assert!(filtered("Seccomp:\t2").contains("--cap-add PERFMON"));
    for (status, held) in [
        ("CapEff:\t0000004000000000\nSeccomp:\t2", "CAP_PERFMON is already held"),
        ("CapEff:\t0000000000200000\nSeccomp:\t2", "CAP_SYS_ADMIN is already held"),
    ] {
        let advice = filtered(status);
        assert!(advice.contains(held) && !advice.contains("--cap-add"), "{advice}");
    }
    let bare_root = why(&denied(access, "3", "Uid:\t0\t0\t0\t0"));
    assert!(
        bare_root.contains("CAP_SYS_ADMIN") && !bare_root.contains("run as root"),
        "{bare_root}"
    );
}

#[test]
fn gem5_without_a_pmu_is_pointed_to_the_module_that_attaches_one() {
    let advice = why(&machines::arm64(0x41, |_| 0xd0c).file(GEM5_CPU.0, GEM5_CPU.1));
    let module = "gem5/pmuscope_pmu.py";
    assert!(advice.contains(module), "{advice}");
    assert!(!why(&machines::arm64(0x41, |_| 0xd0c)).contains("gem5"));
}

#[test]
fn gem5_is_never_asked_for_the_seventh_counter_that_would_crash_it() {
    let mut machine = machines::arm().file(GEM5_CPU.0, GEM5_CPU.1);
    machine.units.iter_mut().for_each(|unit| unit.allowed = |_| 0xffff);
    assert_eq!(Diagnosis::of(&machine).pmus[0].counters, Some(6));
    assert_eq!(negotiate(&machine, "armv8_pmuv3_0", false).unwrap().group_limit, Some(6));
}
