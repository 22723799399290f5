use pmuscope_dataset::Structure;

use crate::collector::Collector;

#[test]
fn both_passes_count_exactly_what_the_workloads_state_even_if_stopped_and_resumed() {
    let Some(collector) = Collector::valgrind(6) else { return };
    collector.run(&["--time-limit=0s"]).assert(75, "time limit");
    collector.run(&[]).assert(0, "simulating: 10 workload runs");
    collector.assert_complete();

    let (dataset, counts) = (collector.dataset(), collector.counts());
    assert!(dataset.metadata.simulated && !collector.path("times").exists());
    for workload in &dataset.workloads {
        for event in ["cache.Ir", "tlb.Ir"] {
            let count = counts[&(event.to_owned(), workload.name.clone())];
            assert_eq!(count, workload.count("instructions"), "{event} in {}", workload.name);
        }
    }
}

#[test]
fn valgrind_is_given_the_chosen_sizes_and_they_are_recorded_as_reported() {
    let Some(collector) = Collector::valgrind(1) else { return };
    let script = r#"echo "$@" >>"$TMPDIR/arguments"; exec "$VALGRIND" "$@""#;
    let flags = ["--valgrind-l1d=48K", "--valgrind-stlb=2048"];
    collector.run_with_valgrind_script(script, &flags).assert(0, "");

    let arguments = std::fs::read_to_string(collector.scratch.path().join("arguments")).unwrap();
    let page = rustix::param::page_size();
    assert!(arguments.contains("--I1=32768,8,64 --D1=49152,12,64 --LL=1048576,16,64"));
    assert!(arguments.contains(&format!(
        "--D1={},64,{page} --LL={},8,{page}",
        64 * page,
        2048 * page
    )));
    let reported = collector.dataset().metadata.reported;
    assert_eq!((reported[&Structure::L1d], reported[&Structure::Stlb]), (49152, 2048));
    collector.run(&[]).assert(1, "valgrind-l1d: 49152 against 32768");
}

#[test]
fn the_users_own_valgrind_options_change_no_count() {
    let Some(collector) = Collector::valgrind(1) else { return };
    let script = r#"VALGRIND_OPTS=--callgrind:collect-atstart=no exec "$VALGRIND" "$@""#;
    collector.run_with_valgrind_script(script, &["--events=cache.Ir"]).assert(0, "");
    let declared = collector.dataset().workloads[0].count("instructions");
    assert_eq!(Vec::from_iter(collector.counts().into_values()), [declared]);
}

#[test]
fn a_valgrind_that_does_not_work_is_an_error_not_a_list_of_failed_workloads() {
    let answers_version = r#"[ "$2" = --version ] && exec "$VALGRIND" "$@""#;
    for (script, words) in [
        ("echo 'failed to start tool' >&2; exit 1".to_owned(), "failed to start tool"),
        (format!("{answers_version}; echo 'Bad option: --I1' >&2; exit 1"), "Bad option: --I1"),
        (
            format!(r#"{answers_version}; exec "${{@: -3}}""#),
            "did not run the worker under Valgrind",
        ),
    ] {
        let Some(collector) = Collector::valgrind(1) else { return };
        collector.run_with_valgrind_script(&script, &[]).assert(1, words);
        assert!(collector.batches().is_empty());
    }
}
