//! Which PMU a name leads to, and what is swept with it.

use pmuscope_check::{Plan, Request};
use pmuscope_testbed::{Core, StandIn, machines};

fn plan(machine: &StandIn, events: &str) -> Result<Vec<(String, Vec<String>)>, String> {
    let request =
        Request { events: events.split(' ').map(Into::into).collect(), ..Request::default() };
    let plan = Plan::new(machine, &request).map_err(|cause| cause.to_string())?;
    Ok(plan.sweeps.iter().map(|sweep| (sweep.pmu().to_owned(), sweep.specs())).collect())
}

fn golden_cove() -> StandIn {
    Core::named("golden-cove").unwrap().boot(1)
}

#[test]
fn every_spelling_of_an_event_leads_to_one_small_sweep() {
    let machine = golden_cove();
    let expected = plan(&machine, "r01d1").unwrap();
    let [(pmu, specs)] = &expected[..] else { panic!("{expected:?}") };
    assert!(pmu == "cpu" && specs.contains(&"0x1d1".to_owned()), "{expected:?}");
    assert!((6..=9).contains(&specs.len()), "{specs:?}");
    for spelling in [
        "0x1d1",
        "r5301d1:u",
        "cpu/event=0xd1,umask=1/u",
        "event=0xd1,umask=1",
        "mem_load_retired.l1_hit",
        "cpu/MEM_LOAD_RETIRED.L1_HIT/upp",
        "{r1d1,cpu/r1d1/}:u",
    ] {
        assert_eq!(plan(&machine, spelling).unwrap(), expected, "{spelling}");
    }
}

#[test]
fn a_generic_name_is_left_to_the_kernel_on_every_core_type() {
    let sweeps = plan(&machines::alder_lake(), "cpu-cycles:u,l1d-load-miss faults").unwrap();
    let pmus: Vec<_> = sweeps.iter().map(|(pmu, _)| pmu.as_str()).collect();
    assert_eq!(pmus, ["cpu_atom", "cpu_core", "software"]);
    for (_, specs) in &sweeps[..2] {
        for generic in ["generic:cycles", "generic:L1-dcache-load-misses"] {
            assert!(specs.iter().any(|spec| spec == generic), "{specs:?}");
        }
    }
    assert_eq!(sweeps[2].1, ["0x02"]);
    assert_eq!(plan(&machines::alder_lake(), "cpu_atom/cycles/").unwrap().len(), 1);
}

#[test]
fn what_cannot_be_checked_is_refused_with_the_cause() {
    for (spelling, cause) in [
        ("mem_load_retired.l1_mis", "nearest names are MEM_LOAD_RETIRED.L1_MISS"),
        ("cpu/mem_load_retired.l1_mis/", "nearest names are MEM_LOAD_RETIRED.L1_MISS"),
        ("L1-dcache-load-mises", "nearest names are L1-dcache-load-misses"),
        ("page-fault", "nearest names are page-faults"),
        ("cpu/event=0x1ff/", "does not fit"),
        ("cpu/event=1", "closing `/`"),
        ("nowhere/event=1/", "no PMU named `nowhere`"),
        ("cycles:k", "leaves out user mode"),
        ("duration_time", "no event counts it"),
        ("", "empty"),
    ] {
        let message = plan(&golden_cove(), spelling).unwrap_err();
        assert!(message.contains(cause), "{spelling}: {message}");
    }
}

#[test]
fn without_a_core_pmu_no_hardware_event_passes() {
    let machine = machines::x86("GenuineIntel", 6, 143);
    assert!(!Plan::new(&machine, &Request::default()).unwrap().judge(&[]).unwrap().passes());
    for event in [
        "cycles",
        "r01d1",
        "0x02",
        "event=0xd1,umask=1",
        "cpu/event=0xd1/u",
        "mem_load_retired.l1_miss",
    ] {
        let request = Request { events: vec![event.to_owned()], ..Request::default() };
        let plan = Plan::new(&machine, &request).unwrap();
        let checklist = plan.judge(&[]).unwrap();
        assert!(plan.sweeps.is_empty() && !checklist.passes(), "{event}");
        assert!(checklist.events[0].note.contains("needs a core PMU"), "{event}");
    }
}
