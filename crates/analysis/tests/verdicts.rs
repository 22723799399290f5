//! Small tables, each built to tempt the analysis into one kind of mistake.

use pmuscope_dataset::{
    Batch, Caveat, DatasetWriter, EventFinding, EventId, EventStatus, Findings, Footprint,
    Metadata, Row, RunFolder, Source, Status, Structure, Verdict, Workload, param,
};

type Counter<'a> = &'a dyn Fn(&Workload) -> f64;

fn workload(family: &str, number: usize, counts: &[(&str, f64)]) -> Workload {
    let mut workload = Workload::new(format!("{family}-{number}"), family);
    counts.iter().for_each(|(name, count)| workload.set_count(name, *count));
    workload
}

fn of(name: &'static str) -> impl Fn(&Workload) -> f64 {
    move |workload| workload.count(name).unwrap()
}

struct Table {
    metadata: Metadata,
    workloads: Vec<Workload>,
    caveat: Option<Caveat>,
}

impl Table {
    fn new(workloads: impl IntoIterator<Item = Workload>) -> Self {
        let metadata = Metadata::new("test", Source::Import);
        Self { metadata, workloads: workloads.into_iter().collect(), caveat: None }
    }

    fn analyze(&self, counters: &[Counter]) -> Findings {
        let scratch = tempfile::tempdir().unwrap();
        let folder = RunFolder::create(scratch.path()).unwrap();
        let mut writer =
            DatasetWriter::create(&folder, self.metadata.clone(), &self.workloads).unwrap();
        let row = |workload: &Workload| Row {
            workload: workload.name.clone(),
            counts: counters
                .iter()
                .map(|counter| Some(counter(workload)).filter(|count| !count.is_nan()))
                .collect(),
            ..Row::default()
        };
        let events = (0..counters.len() as u64).map(EventId::raw).collect();
        writer
            .write_batch(&Batch { events, rows: self.workloads.iter().map(row).collect() })
            .unwrap();
        if let Some(caveat) = self.caveat {
            writer.set_status(
                EventId::raw(0),
                EventStatus::new(Status::Measured, "").with_caveat(caveat),
            );
        }
        writer.save().unwrap();
        pmuscope_analysis::analyze(&folder.dataset("test").unwrap()).unwrap()
    }

    fn one(&self, counter: Counter) -> EventFinding {
        self.analyze(&[counter]).events.remove(0)
    }
}

fn summary(found: &EventFinding) -> String {
    let formula = found.formula.as_ref().map(|formula| format!(" {formula}"));
    format!("{}{}", found.verdict, formula.unwrap_or_default())
}

/// Loads, stores and branches in unrelated amounts, at any scale.
fn mixes(scale: f64) -> impl Iterator<Item = Workload> {
    (0..60).map(move |number| {
        let amount = |step: usize| scale * ((number * step) % 7 * (1 + number % 5)) as f64;
        let counts = [
            ("loads", amount(1)),
            ("stores", amount(3) * (number % 2) as f64),
            ("branches", scale * (1 + number % 11) as f64),
        ];
        workload("mix", number, &counts)
    })
}

/// A chase from 4 KiB to 64 MiB, four steps an octave.
fn ladder() -> impl Iterator<Item = Workload> {
    (4..18).flat_map(|octave| (4..8).map(move |step| step << octave)).map(|lines: u64| {
        let mut rung = workload("chase", lines as usize, &[("loads", 10_000.0)]);
        rung.footprint = Footprint { data_lines: Some(lines), ..Footprint::default() };
        rung
    })
}

fn misses(kib: u64, each: f64) -> impl Fn(&Workload) -> f64 {
    move |rung| {
        if rung.footprint.data_lines.unwrap() * 64 > kib << 10 { each * 10_000.0 } else { 0.0 }
    }
}

fn cache_table() -> Table {
    let mut table = Table::new(ladder());
    table.metadata.reported = [(Structure::L1d, 32 << 10), (Structure::L2, 1 << 20)].into();
    table
}

#[test]
fn sums_are_identified_at_any_scale_and_over_any_offset() {
    for (scale, offset) in [(1.0, 0.0), (1e3, 0.0), (1e3, 4e4), (1e9, 7.0)] {
        let found = Table::new(mixes(scale))
            .one(&|row| of("branches")(row) + 2.0 * of("stores")(row) + offset);
        let formula = found.formula.clone().unwrap_or_default();
        assert_eq!(found.verdict, Verdict::Identified, "{scale} {offset}");
        assert!(formula.equals_by_definition(&"branches + 2*stores".parse().unwrap()), "{formula}");
    }
}

#[test]
fn three_counts_for_each_load_are_only_related() {
    assert_eq!(
        summary(&Table::new(mixes(1e3)).one(&|row| 3.0 * of("loads")(row))),
        "related 3*loads"
    );
}

#[test]
fn a_few_percent_too_many_are_only_related() {
    assert_eq!(
        summary(&Table::new(mixes(1e3)).one(&|row| 1.06 * of("loads")(row))),
        "related 1.06*loads"
    );
}

#[test]
fn zeros_and_small_constants_are_silent_but_no_counts_are_unmeasured() {
    let findings =
        Table::new(mixes(1e3)).analyze(&[&|_| 0.0, &|_| 20.0, &|_| 5000.0, &|_| f64::NAN]);
    let verdicts: Vec<_> = findings.events.iter().map(|found| found.verdict).collect();
    assert_eq!(
        verdicts,
        [Verdict::Silent, Verdict::Silent, Verdict::Unexplained, Verdict::Unmeasured]
    );
}

#[test]
fn behaviours_that_no_workload_separates_are_ambiguous() {
    let twinned = mixes(1e3).map(|mut row| {
        row.set_count("prefetches", of("loads")(&row));
        row
    });
    let found = Table::new(twinned).one(&of("loads"));
    assert_eq!(found.verdict, Verdict::Ambiguous);
    assert!(found.note.contains("loads") && found.note.contains("prefetches"), "{}", found.note);
}

#[test]
fn three_decisive_workloads_refute_what_hundreds_support_and_split_a_cluster() {
    let loops = (0..400)
        .map(|number| workload("loop", number, &[("branches", 1000.0 + 50.0 * number as f64)]));
    let not_taken = (0..3).map(|number| workload("not-taken", number, &[("branches", 9000.0)]));
    let taken = |row: &Workload| if row.family == "loop" { of("branches")(row) } else { 1000.0 };
    let findings = Table::new(loops.chain(not_taken))
        .analyze(&[&taken, &of("branches"), &|row| 3.0 * taken(row)]);
    assert_eq!(summary(&findings.events[0]), "related branches");
    assert_eq!(summary(&findings.events[1]), "identified branches");
    let clusters: Vec<_> = findings.events.iter().map(|found| found.cluster).collect();
    assert_eq!(clusters, [Some(1), None, Some(1)]);
}

#[test]
fn the_allowance_for_kernel_entries_supports_no_formula() {
    let rows = (1..=12).map(|number| {
        workload(
            "faults",
            number,
            &[("page_faults", 500.0 * number as f64), ("loads", 600.0 * (number % 7) as f64)],
        )
    });
    assert_eq!(summary(&Table::new(rows).one(&of("page_faults"))), "identified page_faults");
}

#[test]
fn failing_the_confirmation_workloads_costs_the_identification() {
    let rows = mixes(1e3).enumerate().map(|(number, mut row)| {
        if number >= 50 {
            row.set_param(param::ROLE, param::ROLE_CONFIRMATION);
        }
        row
    });
    let found = Table::new(rows)
        .one(&|row| of("branches")(row) * if row.is_confirmation() { 1.5 } else { 1.0 });
    assert_eq!(summary(&found), "related branches");
    assert!((found.confirmation_error.unwrap() - 1.0 / 3.0).abs() < 0.01);
}

#[test]
fn an_echo_is_not_explained_and_a_counter_dependent_event_not_identified() {
    for (caveat, expected) in
        [(Caveat::Echo, "unexplained"), (Caveat::CounterDependent, "related loads")]
    {
        let table = Table { caveat: Some(caveat), ..Table::new(mixes(1e3)) };
        assert_eq!(summary(&table.one(&of("loads"))), expected);
    }
}

#[test]
fn a_stall_or_a_doubled_miss_is_related_but_never_identified() {
    assert_eq!(summary(&cache_table().one(&misses(32, 14.0))), "related 14*l1d_load_misses");
    assert_eq!(summary(&cache_table().one(&misses(32, 2.0))), "related 2*l1d_load_misses");
}

#[test]
fn the_only_knee_is_named_by_its_size_and_not_by_its_rank() {
    let findings = cache_table().analyze(&[&misses(1536, 1.0)]);
    assert_eq!(summary(&findings.events[0]), "identified l2_load_misses");
    assert_eq!(findings.events[0].meaning, "counts loads that miss the 1.5 MiB L2 cache");
    let capacities: Vec<_> =
        findings.capacities.iter().map(|found| (found.structure, found.capacity)).collect();
    assert_eq!(capacities, [(Structure::L2, 1536 << 10)]);
}

#[test]
fn a_knee_far_from_every_stated_size_is_ambiguous() {
    for (table, kib) in [(cache_table(), 192), (Table::new(ladder()), 32)] {
        let findings = table.analyze(&[&misses(kib, 1.0)]);
        assert_eq!(summary(&findings.events[0]), "ambiguous");
        assert!(findings.events[0].note.contains("l1d_load_misses | l2_load_misses"));
        assert!(findings.capacities.is_empty());
    }
}

#[test]
fn a_further_step_at_a_size_with_no_name_leaves_an_event_related_to_its_first() {
    let both = |rung: &Workload| misses(32, 1.0)(rung) + misses(192, 1.0)(rung);
    let findings = cache_table().analyze(&[&both, &misses(32, 1.0), &misses(192, 1.0)]);
    assert_eq!(summary(&findings.events[0]), "related l1d_load_misses");
}

#[test]
fn a_mispredict_counter_that_steps_on_jump_chains_has_not_found_the_instruction_cache() {
    let chains = ladder().map(|rung| {
        let counts = [("branches_taken", 10_000.0), ("mispredicts_conditional", 0.0)];
        let mut chain = workload("chain", rung.footprint.data_lines.unwrap() as usize, &counts);
        chain.footprint.code_lines = rung.footprint.data_lines;
        chain
    });
    let random = (1..9).map(|number| {
        workload(
            "random",
            number,
            &[("branches_taken", 0.0), ("mispredicts_conditional", 900.0 * number as f64)],
        )
    });
    let loops = (0..60).map(|number| {
        workload("loop", number, &[("branches_taken", 20_000.0), ("mispredicts_conditional", 0.0)])
    });
    let mut table = Table::new(chains.chain(random).chain(loops));
    table.metadata.reported = [(Structure::L1i, 32 << 10)].into();
    let overflows =
        |row: &Workload| if row.footprint.code_lines > Some(1024) { 10_000.0 } else { 0.0 };
    let resteers = |row: &Workload| overflows(row) + of("mispredicts_conditional")(row);

    let alone = table.analyze(&[&resteers]);
    assert_eq!(summary(&alone.events[0]), "related mispredicts_conditional");
    assert!(alone.capacities.is_empty() && alone.exercised.contains("l1i_misses"));
    let findings = table.analyze(&[&resteers, &overflows]);
    assert_eq!(findings.events[0].verdict, Verdict::Related);
    assert_eq!(summary(&findings.events[1]), "identified l1i_misses");
}

#[test]
fn two_counts_for_each_context_switch_are_only_related() {
    let rows = (0..9)
        .map(|number| workload("sleep", number, &[("context_switches", 40.0 * number as f64)]));
    let found = Table::new(rows).one(&|row| 2.0 * of("context_switches")(row));
    assert_eq!(summary(&found), "related 2*context_switches");
}

#[test]
fn hits_are_measured_as_references_less_misses() {
    let findings = cache_table().analyze(&[&misses(32, 1.0), &misses(1024, 1.0)]);
    let recipe = findings.recipes.iter().find(|recipe| recipe.behaviour.name() == "l2_load_hits");
    assert_eq!(recipe.unwrap().to_string(), "0x00 - 0x01");
}

#[test]
fn tables_with_next_to_nothing_in_them_identify_nothing() {
    let empty = (0..5).map(|number| workload("empty", number, &[]));
    let huge = (0..5).map(|number| workload("huge", number, &[("loads", 1e300), ("stores", -1.0)]));
    for rows in [vec![], mixes(1e3).take(2).collect(), empty.collect(), huge.collect()] {
        let findings = Table::new(rows)
            .analyze(&[&|row| 1e3 * row.name.bytes().map(f64::from).sum::<f64>().powi(3), &|_| {
                1e300
            }]);
        assert!(findings.events.iter().all(|found| found.verdict != Verdict::Identified));
    }
}
