//! Which verdict a formula earns.

use pmuscope_dataset::{Caveat, Structure, Verdict, Workload, param};

use crate::table::{Table, cache_table, ladder, misses, mixes, of, summary, workload};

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

#[test]
fn counts_above_two_to_the_twenty_fourth_stay_exact() {
    let table = Table::new(mixes(1e9).map(|mut row| {
        row.set_count("loads", of("loads")(&row) + 16_777_217.0);
        row
    }));
    let response = table.one(&of("loads")).response.unwrap();
    let loads: Vec<_> = table.workloads.iter().map(of("loads")).collect();
    assert_eq!((&response.measured, &response.predicted), (&loads, &loads));
}

#[test]
fn noise_is_not_related_to_anything_however_few_the_workloads() {
    let mut rng = fastrand::Rng::with_seed(1);
    let draws: Vec<_> = (0..510 * 16).map(|_| rng.f64().mul_add(9e5, 1e5)).collect();
    let draw = |column: usize, row: &Workload| {
        draws[16 * column + row.name[4..].parse::<usize>().unwrap()]
    };
    for rows in [6, 10, 16] {
        let table = Table::new((0..rows).map(|number| {
            let mut row = workload("any", number, &[]);
            (0..5).for_each(|column| {
                row.set_count(&format!("b{column}"), draw(column, &row.clone()))
            });
            row
        }));
        let noise: Vec<_> =
            (10..510).map(|column| move |row: &Workload| draw(column, row)).collect();
        let findings = table.analyze(&noise.iter().map(|event| event as _).collect::<Vec<_>>());
        let linked = findings.events.iter().filter(|found| found.behaviour.is_some());
        assert_eq!(linked.map(summary).collect::<Vec<_>>(), [""; 0], "{rows}");
        let slower = |row: &Workload| (3.0 * of("b2")(row)).round();
        assert_eq!(summary(&table.one(&slower)), "related 3*b2", "{rows}");
    }
}

#[test]
fn what_an_accepted_formula_gets_wrong_is_noted() {
    let long = (0..400).map(|number| {
        let faults = if number % 40 == 0 { 100.0 + number as f64 } else { 0.0 };
        workload(
            "long",
            number,
            &[("loads", 9000.0 + 10.0 * number as f64), ("page_faults", faults)],
        )
    });
    let table = Table::new(long.chain(mixes(1e3)));
    let with_faults = table.one(&|row| of("loads")(row) + row.count("page_faults").unwrap_or(0.0));
    assert!(with_faults.note.contains("1.0 more for each of the page faults"), "{with_faults:?}");
    let wrapped = table.one(&|row| if row.name == "long-7" { 11.0 } else { of("loads")(row) });
    assert!(wrapped.note.contains("fails in long-7 (11 for 9070)"), "{}", wrapped.note);
    assert_eq!(table.one(&of("loads")).note, "");
    assert!(cache_table().one(&misses(32, 1.1)).note.contains("about 1.10 for each"));
}

#[test]
fn line_splits_may_be_any_unaligned_access_unless_a_workload_tells_them_apart() {
    let with_splits = |unaligned: Option<f64>| {
        Table::new(mixes(1e3).map(move |mut row| {
            let splits = of("stores")(&row) / 4.0;
            row.set_count("line_split_loads", splits);
            unaligned.inspect(|more| {
                row.set_count("unaligned_loads", splits + more * of("loads")(&row))
            });
            row
        }))
    };
    let alone = with_splits(None).one(&of("line_split_loads"));
    assert_eq!(alone.verdict, Verdict::Ambiguous);
    assert!(alone.note.contains("line_split_loads | unaligned_loads"), "{}", alone.note);
    let told_apart = with_splits(Some(0.5)).one(&of("line_split_loads"));
    assert_eq!(summary(&told_apart), "identified line_split_loads");
}

#[test]
fn a_predictor_that_learns_short_patterns_leaves_mispredicts_related() {
    let rows = (0..30).map(|number| {
        let branches = 1e4 * (2 + number) as f64;
        let random = if number % 5 == 0 { 0.0 } else { branches / 2.0 };
        workload(
            "table",
            number,
            &[("branches_conditional", branches), ("mispredicts_conditional", random)],
        )
    });
    let table = Table::new(rows);
    let is_long = |row: &Workload| of("branches_conditional")(row) > 2e5;
    let unlearned =
        |row: &Workload| if is_long(row) { of("mispredicts_conditional")(row) } else { 9.0 };
    assert_eq!(summary(&table.one(&unlearned)), "related mispredicts_conditional");
    let any_long =
        |row: &Workload| if is_long(row) { of("branches_conditional")(row) / 2.0 } else { 9.0 };
    assert_ne!(
        table.one(&any_long).behaviour.map(String::from).as_deref(),
        Some("mispredicts_conditional")
    );
}
