//! Whole sweeps of each platform's default event space.

use std::collections::BTreeMap;

use pmuscope_dataset::{Caveat, Status};
use pmuscope_testbed::{StandIn, fewest_groups, machines};

use super::run::{Run, Swept};

/// Sweeps a PMU, and checks its statuses, its counts and the number of groups in each pass.
fn sweep(kernel: &StandIn, pmu: &str) -> Swept {
    let mut run = Run::new(kernel, pmu, None, &[]);
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);

    let offered = |config: u64| (run.unit().allowed)(config) & !kernel.state.borrow().taken;
    let [screening, profiling] = &swept.passes;
    let screened: Vec<u32> = screening.concat().into_iter().map(offered).collect();
    // Batches go in order of worth, so the events of one cannot fill the groups of another.
    let fewest_for = |batch: &Vec<u64>| {
        fewest_groups(&Vec::from_iter(batch.iter().map(|&config| run.truth(config).1)))
    };
    assert_eq!(profiling.concat().len(), swept.counts.len() + swept.second_counts.len());
    // To try every counter takes at least as many groups as the busiest counter has events.
    // A later mask needs no such pass, since its code has had one, and on AMD no event does.
    let first_stage = run.source.stages.first_stage();
    let needs_pass = |config: u64| {
        run.source.session.hides_affinities && first_stage.binary_search(&config.into()).is_ok()
    };
    let silent = swept
        .statuses
        .iter()
        .filter(|(config, status)| status.status == Status::Silent && needs_pass(**config));
    let silent: Vec<u32> = silent.map(|(&config, _)| offered(config)).collect();
    let busiest =
        (0..32).map(|at| silent.iter().filter(|&&mask| mask >> at & 1 == 1).count()).max();
    for (pass, groups, fewest) in [
        ("screening", screening.len(), fewest_groups(&screened)),
        ("every counter", swept.groups_of_copies, busiest.unwrap()),
        ("profiling", profiling.len(), swept.batches.iter().map(fewest_for).sum()),
    ] {
        println!("{pmu}, {pass}: {groups} groups, at least {fewest}");
        assert!(groups >= fewest && 10 * groups <= 12 * fewest, "{pass}: {groups} for {fewest}");
    }
    swept
}

/// Every code has its ten first masks, and those that respond, and no others, have all 256.
fn assert_has_all_masks(swept: &Swept, codes: usize, responding: &[u64]) {
    let mut masks: BTreeMap<u64, usize> = BTreeMap::new();
    swept.plain_masks().iter().for_each(|config| *masks.entry(config & !0xff00).or_default() += 1);
    assert_eq!(masks.values().filter(|&&masks| masks >= 10).count(), codes);
    masks.retain(|_, masks| *masks == 256);
    assert_eq!(Vec::from_iter(masks.into_keys()), responding);
}

fn caveats(swept: &Swept) -> Vec<(u64, Caveat)> {
    swept.statuses.iter().filter_map(|(&config, status)| Some((config, status.caveat?))).collect()
}

fn warns_of_a_filter(swept: &Swept) -> bool {
    swept.metadata.notes.iter().any(|note| note.contains("seems to filter"))
}

#[test]
fn both_core_types_of_an_m1_are_swept_whole() {
    for pmu in ["apple_firestorm_pmu", "apple_icestorm_pmu"] {
        let swept = sweep(&machines::m1(), pmu);
        assert_eq!(swept.statuses.len(), 256);
        assert_eq!(caveats(&swept), []);
    }
}

#[test]
fn alder_lake_is_swept_in_stages_around_its_watchdog() {
    for pmu in ["cpu_core", "cpu_atom"] {
        let swept = sweep(&machines::alder_lake(), pmu);
        assert_has_all_masks(
            &swept,
            255,
            &[0x24, 0x2e, 0x3c, 0x48, 0xa4, 0xb1, 0xc0, 0xc4, 0xce, 0xd1],
        );
        // A published event with a second register, one with a counter mask, and a mask's own variant.
        let offcore = if pmu == "cpu_core" { "0x12a_0x10001" } else { "0x1b7_0x10001" };
        assert!(swept.second_counts.contains_key(offcore));
        assert_eq!(swept.statuses.contains_key(&0x400_04a3), pmu == "cpu_core");
        assert!(swept.statuses.contains_key(&0x100_0124));
        assert_eq!(swept.statuses[&0x1348].status, Status::Measured);
        assert!(!warns_of_a_filter(&swept));
    }
}

#[test]
fn zen_3_is_swept_on_the_five_counters_that_its_watchdog_leaves() {
    let swept = sweep(&machines::zen3(), "cpu");
    assert_has_all_masks(&swept, 4095, &[0x03, 0x29, 0x76, 0xc0, 0x1_0000_00c7]);
    assert_eq!(swept.groups_of_copies, 0);
    assert!([Status::Measured, Status::Inferred].contains(&swept.statuses[&0x1_0000_03c7].status));
    assert_eq!(swept.metadata.perf.unwrap().counters, Some(5));
}

#[test]
fn a_guest_is_told_that_silence_may_be_a_filter() {
    let swept = sweep(&machines::filtering_kvm_guest(), "cpu");
    assert!(warns_of_a_filter(&swept), "{:?}", swept.metadata.notes);
    assert!(swept.statuses[&0xc4].detail.contains("may filter"));
    assert!(swept.statuses[&0x012a].detail.contains("ENXIO"));
}

#[test]
fn events_that_need_counters_unknown_to_the_driver_are_found_and_flagged() {
    let swept = sweep(&machines::stricter_than_its_driver(), "apple_firestorm_pmu");
    let dependent = [0x11, 0x21, 0x22, 0x23, 0x31, 0x32, 0x41, 0x51, 0x71, 0xc0, 0xe1];
    assert_eq!(caveats(&swept), dependent.map(|config| (config, Caveat::CounterDependent)));
}

#[test]
fn ids_that_echo_are_flagged_and_an_oversized_group_is_never_believed() {
    let kernel = machines::arm();
    for flags in [&[][..], &["--no-screen"]] {
        let mut run = Run::new(&kernel, "armv8_pmuv3_0", Some((0..0x90).collect()), flags);
        let swept = run.sweep().unwrap();
        run.assert_truthful(&swept);
        assert_eq!(swept.statuses[&0x1e].status, Status::Unscheduled);
        assert_eq!(caveats(&swept), Vec::from_iter((0x80..0x90).map(|id| (id, Caveat::Echo))));
        assert!(swept.statuses[&0x41].detail.contains("only the starting and stopping"));
    }
}

#[test]
fn shards_share_out_both_stages_between_them() {
    let kernel = machines::filtering_kvm_guest();
    let events = |flags: &[&str]| {
        Vec::from_iter(Run::new(&kernel, "cpu", None, flags).sweep().unwrap().statuses.into_keys())
    };
    let mut parts = [events(&["--shard=1/2"]), events(&["--shard=2/2"])].concat();
    parts.sort_unstable();
    assert_eq!(parts, events(&[]));
}

#[test]
fn no_tracepoint_is_opened_twice() {
    let kernel = machines::tracepoints();
    let mut run = Run::new(&kernel, "tracepoint", Some((0..700).collect()), &["--group-size=16"]);
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert_eq!(swept.statuses.len(), 700);
    let opened = &kernel.state.borrow().opened;
    let tracepoints = opened.iter().filter(|request| request.pmu_type == 2);
    let mut configs = Vec::from_iter(tracepoints.map(|request| request.config));
    configs.sort_unstable();
    assert_eq!(configs, Vec::from_iter((0..700).filter(|id| id % 5 != 0)));
}
