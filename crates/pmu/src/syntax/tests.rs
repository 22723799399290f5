use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn every_spelling_gives_its_pmu_its_selection_and_its_modifiers() {
    let config = |config| Selection::Encoded(Encoding { config, config1: 0 });
    let named = Selection::Named;
    for (text, pmu, selection, modifiers) in [
        ("r01c2", None, config(0x1c2), ""),
        ("r01c2:ku", None, config(0x1c2), "uk"),
        ("raw 0x1c2:u", None, config(0x1c2), "u"),
        ("4:0x1c2", None, config(0x1c2), ""),
        ("r1c2/period=9/k", None, config(0x1c2), "k"),
        ("cpu/r0x1c2/u", Some("cpu"), config(0x1c2), "u"),
        ("cpu_core/r3c:u/", Some("cpu_core"), config(0x3c), "u"),
        ("cpu/config=0x1c2,config1=0/:Hu", Some("cpu"), config(0x1c2), "uH"),
        ("cpu/event=14,umask=1,inv,cmask=1,name='a,b'/pp", Some("cpu"), config(0x180_010e), "pp"),
        ("armv8_pmuv3_0/event=0x4005,long/", Some("armv8_pmuv3_0"), config(0x4005), ""),
        ("r3c:u [cpu_atom]", Some("cpu_atom"), config(0x3c), "u"),
        ("cycles:u [cpu_core]", Some("cpu_core"), named("cycles"), "u"),
        ("cpu_core/cycles:k/", Some("cpu_core"), named("cycles"), "k"),
        ("uncore_imc/read/", Some("uncore_imc"), named("read"), ""),
        ("cycles/period=1000/u", None, named("cycles"), "u"),
        ("ex_ret_brn/period=1000/", None, named("ex_ret_brn"), ""),
        ("INST_RETIRED:ANY_P:u", None, named("INST_RETIRED:ANY_P"), "u"),
        ("CPU-migrations", Some("software"), named("CPU-migrations"), ""),
        ("syscalls:sys_enter_read:k", Some("tracepoint"), named("syscalls:sys_enter_read"), "k"),
        ("mem:0x1000/8:w:u", Some("breakpoint"), named("mem:0x1000/8:w"), "u"),
    ] {
        let event: PerfEvent = text.parse().unwrap();
        let found = (event.pmu(), Layout::default().select(&event), event.modifiers.to_string());
        assert_eq!(found, (pmu, Ok(selection), modifiers.to_owned()), "{text}");
    }
}

#[test]
fn what_perf_refuses_is_refused() {
    for text in ["", "cpu/event=1", "cpu/event=1/z", "cpu/event=/", "/r1/", "a b", "cpu/a,,b/"] {
        assert!(text.parse::<PerfEvent>().is_err(), "{text}");
    }
}

#[test]
fn a_list_is_split_outside_terms_and_a_group_passes_on_its_modifiers() {
    let events = PerfEvent::parse_list("{cpu/event=1,umask=2/H,r3c}:u,cs").unwrap();
    let printed: Vec<_> = events.iter().map(PerfEvent::to_string).collect();
    assert_eq!(printed, ["cpu/event=1,umask=2/uH", "r3c:u", "cs"]);
    assert_eq!(split_list("sched/one,sched/two,@x/y/k"), ["sched/one", "sched/two", "@x/y/k"]);
}

#[test]
fn a_generic_event_has_many_names() {
    for [one, other] in [
        ["L1-dcache-load-misses", "l1d-miss"],
        ["LLC-stores", "L2-refs-write"],
        ["branches", "branch-instructions"],
        ["cs", "context-switches"],
    ] {
        assert_eq!(Generic::named(one).unwrap(), Generic::named(other).unwrap());
    }
    assert_ne!(Generic::named("dTLB-loads"), Generic::named("dTLB-load-misses"));
    assert_eq!(Generic::named("l1d-replacement"), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn whatever_is_read_is_printed_so_that_it_reads_the_same(
        text in "(cpu|r1c|cs|a\\.b|é|raw 0x2)?(/(event=0x1|edge|r2f|read|period=3|,|:u){0,4}/)?[:ukHp{,]{0,3}( \\[pmu\\])?",
    ) {
        prop_assert_eq!(split_list(&text).join(","), text.clone());
        if let Ok(event) = text.parse::<PerfEvent>() {
            let printed = event.to_string();
            prop_assert_eq!(printed.parse::<PerfEvent>().map(|again| again.to_string()), Ok(printed));
        }
    }
}
