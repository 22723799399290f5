use std::collections::BTreeSet;

use pmuscope_dataset::EventId;
use pmuscope_pmu::Pmu;
use pmuscope_testbed::{StandIn, machines};
use proptest::prelude::*;

use super::*;

const SIMULATED: [&str; 4] = ["cache.Ir", "cache.D1mr", "tlb.I1mr", "tlb.D1mr"];

fn choose(kernel: &StandIn, pmu: &str, flags: &[&str]) -> Result<Vec<Vec<u64>>, String> {
    let config = |event| EventId::from(event).config().unwrap();
    let chosen = choose_whole(kernel, pmu, flags)?.into_iter();
    Ok(chosen.map(|events| events.into_iter().map(config).collect()).collect())
}

fn choose_whole(kernel: &StandIn, pmu: &str, flags: &[&str]) -> Result<Vec<Vec<Encoding>>, String> {
    let pmu = Pmu::named(kernel, pmu).unwrap();
    let simulator =
        Namespace::Listed { pmu: "valgrind", events: SIMULATED.map(EventId::new).to_vec() };
    let mut specs = EventSpecs::default();
    let mut words =
        flags.iter().flat_map(|flag| flag.splitn(1 + usize::from(flag.starts_with("--")), '='));
    while let Some((flag, spec)) = words.next().zip(words.next()) {
        if flag == "--events" { &mut specs.events } else { &mut specs.exclude }
            .push(spec.to_owned());
    }
    let choices = EventChoice::on_each(&specs, &[Namespace::perf(kernel, &pmu, None), simulator]);
    let choices = choices.map_err(|error| error.to_string())?;
    Ok(choices.into_iter().map(|choice| choice.asked.unwrap_or_default()).collect())
}

#[test]
fn fields_are_placed_by_the_format_of_the_pmu() {
    let flags = ["--events=event=0x1c7,umask=1-2,instructions"];
    let chosen = choose(&machines::zen3(), "cpu", &flags).unwrap();
    assert_eq!(chosen[0], [0xc0, 0x1_0000_01c7, 0x1_0000_02c7]);
}

#[test]
fn a_config_that_the_kernel_would_truncate_is_refused() {
    let message =
        choose(&machines::m1(), "apple_firestorm_pmu", &["--events=0xff-0x102"]).unwrap_err();
    assert!(message.contains("0x100"), "{message}");
}

#[test]
fn each_pmu_takes_the_items_that_it_knows() {
    let flags = ["--events=page-faults,9,tlb.?1mr,cache.Ir", "--exclude=tlb.I1mr"];
    let chosen = choose(&machines::zen3(), "software", &flags).unwrap();
    assert_eq!(chosen[0], [2, 9]);
    let names: Vec<_> = chosen[1].iter().map(|&at| SIMULATED[at as usize]).collect();
    assert_eq!(names, ["cache.Ir", "tlb.D1mr"]);
}

#[test]
fn a_mapping_selects_its_published_codes() {
    let chosen =
        choose(&machines::m1(), "apple_firestorm_pmu", &["--events=mapping:apple-m1"]).unwrap();
    assert!(chosen[0].contains(&0x8c) && !chosen[0].contains(&0xff), "{chosen:x?}");
    assert!(chosen[1].is_empty());
}

#[test]
fn a_mapping_leaves_out_the_events_that_need_a_field_which_the_kernel_lacks() {
    let flags = ["--events=mapping:intel-goldencove"];
    let chosen = choose_whole(&machines::alder_lake(), "cpu_core", &flags).unwrap().remove(0);
    let has = |id| chosen.contains(&Encoding::parse(id).unwrap());
    assert!(has("0x40004a3") && has("0x12a_0x10001"));
    assert!(!has("0x18001b1"), "the stand-in has no field `inv`");
    let message = choose(&machines::m1(), "apple_firestorm_pmu", &flags).unwrap_err();
    assert!(message.contains("does not have"), "{message}");
}

#[test]
fn what_no_pmu_knows_is_refused_with_what_they_do_know() {
    for (flag, expected) in [
        ("--events=instructoins", "the nearest names are instructions"),
        ("--exclude=cache.Nope", "cache.D1mr"),
        ("--events=event=0x1000", "12-bit"),
        ("--events=colour=1", "umask"),
        ("--events=event=1,edge", "edge=1"),
        ("--events=mapping:nope", "apple-m1"),
        ("--events=0-0xffffffffffffffff", "too many"),
        ("--events=config=0-0xffffffffffffffff", "more than"),
    ] {
        let message = choose(&machines::zen3(), "cpu", &[flag]).unwrap_err();
        assert!(message.contains(expected), "{flag}: {message}");
    }
}

#[test]
fn an_event_may_be_spelled_as_perf_spells_it() {
    for (pmu, spec, configs) in [
        ("software", "r02,software/config=0x2/,software/config=0x2/u,faults:u", &[2][..]),
        ("cpu", "r01c2,cpu/event=0x24,umask=0x21/u,7", &[7, 0x1c2, 0x2124]),
        ("cpu", "{r5300c2,cpu/event=0x1c7,umask=1-2/}:u", &[0xc2, 0x1_0000_01c7, 0x1_0000_02c7]),
        ("cpu", "cpu/instructions,umask=1,period=9/,cycles:uH,branch-misses", &[0x76, 0xc3, 0x1c0]),
        ("cpu", "LS_DISPATCH.store_dispatch", &[0x229]),
    ] {
        assert_eq!(
            choose(&machines::zen3(), pmu, &["--events", spec]).unwrap()[0],
            configs,
            "{spec}"
        );
    }
    for (spec, expected) in [
        ("cpu_atom/event=1/", "of `cpu_atom`, not of `cpu`"),
        ("r3c:k", "leaves out user mode"),
        ("r3c:uk", "add --include-kernel"),
        ("cpu/event=0x24", "perf's syntax"),
    ] {
        let message = choose(&machines::zen3(), "cpu", &["--events", spec]).unwrap_err();
        assert!(message.contains(expected), "{spec}: {message}");
    }
}

#[test]
fn an_event_with_a_second_register_is_chosen_whole_by_any_spelling() {
    let ids = |flags: &[&str]| {
        let chosen = choose_whole(&machines::alder_lake(), "cpu_core", flags)?.remove(0);
        Ok::<_, String>(chosen.iter().map(Encoding::to_string).collect::<Vec<_>>().join(" "))
    };
    for spec in [
        "0x12a_0x10001",
        "event=0x2a,umask=1,offcore_rsp=0x10001",
        "cpu_core/event=0x2a,umask=1,offcore_rsp=0x10001/u",
        "cpu_core/config=0x12a,config1=0x10001/",
        "cpu_core/r12a,offcore_rsp=65537/",
        "ocr.demand_data_rd.any_response",
    ] {
        assert_eq!(ids(&["--events", spec]).as_deref(), Ok("0x12a_0x10001"), "{spec}");
    }
    let several = "0x12b,event=0x2a,umask=1,offcore_rsp=0-2,cycle_activity.stalls_total";
    for (excluded, left) in
        [("0x12a_0x1", "0x12a 0x12a_0x2 0x12b 0x40004a3"), ("0x12a", "0x12b 0x40004a3")]
    {
        assert_eq!(ids(&["--events", several, "--exclude", excluded]).as_deref(), Ok(left));
    }
    let message = choose(&machines::zen3(), "cpu", &["--events=0x1b7_0x1"]).unwrap_err();
    assert!(message.contains("0x1b7_0x1 sets bits that PMU `cpu` does not have"), "{message}");
}

proptest! {
    #![proptest_config(pmuscope_testbed::seeded())]

    #[test]
    fn the_choice_is_the_events_less_the_exclusions(
        asked in prop::collection::vec((0u64..60, 0u64..9), 1..6),
        excluded in prop::collection::vec((0u64..60, 0u64..9), 1..6),
    ) {
        let spec = |ranges: &[(u64, u64)]| {
            let words: Vec<_> = ranges.iter().map(|(first, more)| format!("{first}-{}", first + more)).collect();
            words.join(",")
        };
        let set = |ranges: &[(u64, u64)]| -> BTreeSet<u64> {
            ranges.iter().flat_map(|&(first, more)| first..=first + more).collect()
        };
        let expected: Vec<_> = set(&asked).difference(&set(&excluded)).copied().collect();
        let flags = ["--events", &spec(&asked), "--exclude", &spec(&excluded)];
        match choose(&machines::zen3(), "software", &flags) {
            Ok(chosen) => prop_assert_eq!(&chosen[0], &expected),
            Err(message) => prop_assert!(expected.is_empty() && message.contains("no event")),
        }
    }
}
