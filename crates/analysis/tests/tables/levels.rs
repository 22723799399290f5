//! Caches, TLBs and branch-target buffers that are not ideal.

use pmuscope_dataset::{Footprint, Structure, Verdict, Workload, param};

use crate::table::{Table, cache_table, ladder, misses, recipe, summaries, summary, workload};

fn kib(rung: &Workload) -> f64 {
    rung.footprint.data_lines.unwrap() as f64 / 16.0
}

fn chases(sizes: &[u64], caches: [u64; 3]) -> Table {
    let mut table = Table::new(sizes.iter().map(|&kib| {
        let mut rung = workload("chase", kib as usize, &[("loads", 10_000.0)]);
        rung.footprint.data_lines = Some(kib * 16);
        rung
    }));
    let levels = [Structure::L1d, Structure::L2, Structure::L3];
    table.metadata.reported = levels.into_iter().zip(caches.map(|kib| kib << 10)).collect();
    table
}

/// A cache that still hits a quarter of the loads at twice its size.
fn keeping(size: f64) -> impl Fn(&Workload) -> f64 {
    move |rung| 10_000.0 * (1.0 - (size / kib(rung)).powi(2)).max(0.0)
}

const SHORT_LADDER: [u64; 14] =
    [16, 32, 48, 64, 256, 512, 640, 768, 1024, 8192, 10240, 12288, 14336, 16384];

#[test]
fn hits_and_misses_measure_a_cache_that_keeps_lines_beyond_its_size() {
    let hits = |rung: &Workload| keeping(512.0)(rung) - keeping(8192.0)(rung);
    let table = chases(&SHORT_LADDER, [32, 512, 8192]);
    let findings = table.analyze(&[&keeping(512.0), &hits, &keeping(8192.0)]);
    let expected = ["l2_load_misses", "l3_load_hits", "l3_load_misses"];
    assert_eq!(summaries(&findings), expected.map(|name| format!("identified {name}")));
    let longest = findings.workloads.last().unwrap();
    assert_eq!(longest.count("l3_load_misses"), Some(7500.0));
}

#[test]
fn an_event_is_never_the_only_witness_of_its_own_miss_rate() {
    let findings = chases(&SHORT_LADDER, [32, 512, 8192]).analyze(&[&keeping(8192.0)]);
    let found = &findings.events[0];
    assert_eq!(found.verdict, Verdict::Related);
    assert_eq!(found.behaviour.as_ref().unwrap().name(), "l3_load_misses");
    assert_eq!(findings.workloads.last().unwrap().count("l3_load_misses"), None);
    assert!(recipe(&findings, "l3_load_misses").unwrap().approximation.is_some());
}

#[test]
fn two_events_cannot_agree_on_a_rate_that_no_policy_allows() {
    let findings = cache_table().analyze(&[&misses(32, 0.65), &misses(32, 0.65)]);
    assert!(findings.events.iter().all(|found| found.verdict == Verdict::Related));
}

#[test]
fn a_knee_in_a_wide_gap_of_the_ladder_is_named_by_the_size_nearest_the_gap() {
    let table =
        chases(&[16, 32, 64, 128, 2048, 3072, 4096, 32768, 40960, 49152, 65536], [48, 2048, 53760]);
    let findings = table.analyze(&[&misses(2048, 1.0), &misses(8192, 1.0)]);
    assert_eq!(summaries(&findings), ["identified l2_load_misses", "identified l3_load_misses"]);
}

#[test]
fn a_few_rungs_between_two_knees_refute_a_relation() {
    // Counts that grow along the ladder make no knee of their own.
    let late = |rung: &Workload| misses(2048, 1.0)(rung) * (0.9 + kib(rung) / 3e5) * 5.0;
    let with_dips =
        |rung: &Workload| if [4096.0, 16384.0].contains(&kib(rung)) { 0.0 } else { late(rung) };
    let mut table = cache_table();
    table.metadata.reported.insert(Structure::L2, 1 << 20);
    let findings = table.analyze(&[&misses(1024, 1.0), &with_dips]);
    assert_eq!(summary(&findings.events[1]), "unexplained");
}

#[test]
fn stores_alone_cannot_tell_their_misses_from_write_backs() {
    let mut table = cache_table();
    for rung in &mut table.workloads {
        rung.set_count("loads", 0.0);
        rung.set_count("stores", 10_000.0);
    }
    let found = table.one(&misses(1024, 1.0));
    assert_eq!(found.verdict, Verdict::Ambiguous);
    assert!(found.note.contains("l2_store_misses | l2_writebacks"), "{}", found.note);
}

#[test]
fn a_level_between_the_stated_first_and_the_second_is_the_l1_behind_an_l0() {
    let hits = |rung: &Workload| misses(128, 1.0)(rung) - misses(1024, 1.0)(rung);
    let findings = cache_table().analyze(&[&misses(32, 1.0), &misses(128, 1.0), &hits]);
    let expected = ["l0d_load_misses", "l1d_load_misses", "l2_load_hits"];
    assert_eq!(summaries(&findings), expected.map(|name| format!("identified {name}")));
}

fn pages(sizes: &[u64]) -> Table {
    Table::new(sizes.iter().map(|&pages| {
        let mut rung = workload("paged", pages as usize, &[("loads", 10_000.0)]);
        rung.footprint.data_lines = Some(pages);
        rung.footprint.data_pages = Some(pages);
        rung
    }))
}

fn beyond(entries: u64) -> impl Fn(&Workload) -> f64 {
    move |rung| if rung.footprint.data_pages > Some(entries) { 10_000.0 } else { 0.0 }
}

#[test]
fn one_line_to_a_page_is_enough_where_no_cache_is_near_the_step() {
    let mut table = pages(&[8, 16, 24, 32, 48, 64, 96]);
    table.metadata.reported = [(Structure::L1d, 64 << 10), (Structure::Dtlb, 10)].into();
    assert_eq!(summary(&table.one(&beyond(10))), "identified dtlb_load_misses");
    table.metadata.reported.remove(&Structure::L1d);
    assert_eq!(table.one(&beyond(10)).verdict, Verdict::Ambiguous);
}

#[test]
fn a_cache_with_long_lines_is_measured_by_walks_that_leave_gaps() {
    let spread = ladder().map(|mut rung| {
        rung.name += "-spread";
        rung.set_param(param::STRIDE, 128);
        rung
    });
    let mut table = cache_table();
    table.workloads.extend(spread);
    let long_lines = |rung: &Workload| match rung.param(param::STRIDE) {
        Some(_) => misses(512, 1.0)(rung),
        None => 10_000.0 * (1.0 - 1024.0 / kib(rung)).max(0.0).sqrt(),
    };
    let findings = table.analyze(&[&long_lines]);
    assert_eq!(summaries(&findings), ["identified l2_load_misses"]);
    assert!(findings.notes.iter().any(|note| note.contains("128 bytes")), "{:?}", findings.notes);
}

#[test]
fn a_chase_that_a_prefetcher_learns_does_not_move_the_knee() {
    let reordered = ladder().map(|mut rung| {
        rung.name += "-reordered";
        rung.set_param(param::ORDER, param::ORDER_CHANGING);
        rung
    });
    let mut table = cache_table();
    table.metadata.reported.insert(Structure::L3, 16 << 20);
    table.workloads.extend(reordered);
    let hidden = |rung: &Workload| {
        misses(if rung.param(param::ORDER).is_some() { 1024 } else { 16384 }, 1.0)(rung)
    };
    assert_eq!(summary(&table.one(&hidden)), "identified l2_load_misses");
}

/// Chains with one jump to a line, and with four.
fn chains() -> Table {
    let chain = |lines: u64, jumps: u32| {
        let taken = 10_000.0 * f64::from(jumps);
        let mut chain =
            workload(&format!("chain{jumps}"), lines as usize, &[("branches_taken", taken)]);
        chain.footprint = Footprint { code_lines: Some(lines), ..Footprint::default() };
        chain.set_param(param::CODE_FETCHES, 10_000);
        chain.set_param(param::JUMPS_PER_LINE, jumps);
        chain
    };
    let sizes = || (3..12).flat_map(|octave| (4..8).map(move |step| step << octave));
    let mut table = Table::new(
        [1, 4].into_iter().flat_map(|jumps| sizes().map(move |lines| chain(lines, jumps))),
    );
    table.metadata.reported = [(Structure::L1i, 32 << 10)].into();
    table
}

fn code_beyond(lines: u64, what: &'static str) -> impl Fn(&Workload) -> f64 {
    move |chain| {
        let count = chain.count(what).or(chain.number(what)).unwrap();
        if chain.footprint.code_lines > Some(lines) { count } else { 0.0 }
    }
}

#[test]
fn a_count_of_jumps_is_no_count_of_instruction_cache_misses_wherever_it_steps() {
    for lines in [192, 256, 384, 512, 768] {
        let (jumps, fills) =
            (code_beyond(lines, "branches_taken"), code_beyond(512, param::CODE_FETCHES));
        let findings = chains().analyze(&[&jumps, &fills]);
        assert_eq!(
            summaries(&findings),
            ["identified btb_misses", "identified l1i_misses"],
            "{lines}"
        );
        assert_eq!(findings.capacities[0].ramp, (32 << 10, 40 << 10));
        assert_eq!(summary(&chains().one(&jumps)), "identified btb_misses");
    }
}

#[test]
fn two_near_knees_stay_apart_and_the_order_of_events_decides_nothing() {
    for lines in [256, 320, 384, 448, 640, 768] {
        let [decoy, real] = [lines, 512].map(|lines| code_beyond(lines, param::CODE_FETCHES));
        for (events, id) in [([&decoy, &real], "0x01"), ([&real, &decoy], "0x00")] {
            let findings = chains().analyze(&events.map(|event| event as _));
            assert_eq!(recipe(&findings, "l1i_misses").unwrap().to_string(), id, "{lines}");
            assert_eq!(findings.capacities[0].ramp, (32 << 10, 40 << 10), "{lines}");
        }
    }
}
