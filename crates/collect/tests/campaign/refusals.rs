use std::fs;

use pmuscope_prerequisites::program;

use crate::collector::{Collector, Ending, send, snapshot, wait, wait_for};

#[track_caller]
fn assert_one_message(ending: &Ending, status: i32, words: &str) {
    ending.assert(status, words);
    assert!(ending.stderr.lines().count() == 1 && ending.stdout.is_empty(), "{ending:#?}");
}

#[test]
fn bad_usage_gets_one_message_and_leaves_no_folder() {
    let collector = Collector::bare();
    for (flags, words) in [
        (&["--pmu=software", "--events=0xzz"][..], "`0xzz`"),
        (&["--pmu=software", "--events=9-3"], "backwards"),
        (&["--pmu=software", "--events=page-fault"], "page-faults"),
        (&["--pmu=software", "--events=umask=1"], "no field `umask`"),
        (&["--pmu=software", "--events=@no-such-file"], "no-such-file"),
        (&["--pmu=software", "--events=2", "--exclude=0-5"], "no event"),
        (&["--source=valgrind", "--events=0x02"], "cache.Ir"),
        (&["--pmu=nonesuch"], "software"),
        (&["--gem5-cpu=o3"], "--gem5-cpu needs --source gem5"),
        (&["--config=no-such-file.toml"], "no-such-file.toml"),
    ] {
        assert_one_message(&collector.run(flags), 2, words);
        assert!(!collector.out.exists());
    }
}

#[test]
fn a_glob_that_matches_nothing_is_refused() {
    let Some(collector) = Collector::software(1) else { return };
    assert_one_message(&collector.run(&["--workloads=nonesuch*"]), 2, "nonesuch*");
}

#[test]
fn required_hardware_is_never_replaced_by_anything_else() {
    let collector = Collector::bare();
    for choice in ["--pmu=software", "--source=valgrind"] {
        assert_one_message(
            &collector.run(&[choice, "--require-hardware"]),
            1,
            "--require-hardware",
        );
    }
    assert!(!collector.out.exists());
}

#[test]
fn a_missing_valgrind_is_named() {
    let collector = Collector::bare();
    let mut command = collector.command_under(&[], &["--source=valgrind"]);
    let ending = wait(command.env("PATH", collector.scratch.path()).spawn().unwrap());
    assert_one_message(&ending, 1, "no `valgrind` on PATH");
    assert!(!collector.out.exists());
}

#[test]
fn missing_permission_is_explained() {
    let Some(_) = program("strace") else { return };
    let collector = Collector::bare();
    for errno in ["EACCES", "EPERM", "ENOSYS"] {
        let fault = format!("--inject=perf_event_open:error={errno}");
        let strace = ["strace", "-f", "-o/dev/null", "--trace=perf_event_open", &fault];
        assert_one_message(&collector.run_under(&strace, &["--pmu=software"]), 1, "cannot count");
        assert!(!collector.out.exists());
    }
}

#[test]
fn a_foreign_or_unwritable_folder_is_left_alone() {
    let Some(mut collector) = Collector::software(1) else { return };
    let thesis = collector.out.join("thesis.tex");
    fs::create_dir(&collector.out).unwrap();
    fs::write(&thesis, "years of work").unwrap();
    let before = snapshot(collector.scratch.path());

    assert_one_message(&collector.run(&[]), 1, "thesis.tex");
    assert_eq!(fs::read_dir(&collector.out).unwrap().count(), 1);
    for out in [thesis.clone(), thesis.join("run")] {
        collector.out = out;
        assert_one_message(&collector.run(&[]), 1, "thesis.tex");
    }
    assert_eq!(snapshot(collector.scratch.path()), before);
}

#[test]
fn resuming_another_way_names_the_difference_and_changes_nothing() {
    let Some(collector) = Collector::software(2) else { return };
    collector.run(&["--time-limit=0s"]).assert(75, "time limit");
    let before = snapshot(&collector.out);
    for (flag, words) in [
        ("--seed=2", "seed: 1 against 2"),
        ("--repeats=9", "repeats"),
        ("--exclude=3", "events"),
        ("--workloads=*", "workloads"),
        ("--shard=1/2", "shard"),
    ] {
        assert_one_message(&collector.run(&[flag]), 1, words);
    }
    assert_eq!(snapshot(&collector.out), before);

    let path = collector.path("dataset.json");
    let stored: serde_json::Value = serde_json::from_slice(&before[&path]).unwrap();
    let mut elsewhere = stored.clone();
    elsewhere["machine"]["cpu_model"] = "Another Processor".into();
    let mut newer = stored;
    newer["format"] = 3.into();
    for (metadata, words) in [(elsewhere, "CPU model: \"Another Processor\""), (newer, "format 3")]
    {
        fs::write(&path, metadata.to_string()).unwrap();
        assert_one_message(&collector.run(&[]), 1, words);
    }
}

#[test]
fn a_second_process_is_kept_out_while_the_first_lives() {
    use rustix::process::Signal;

    let Some(collector) = Collector::software(20) else { return };
    let first = collector.start(&[]);
    wait_for("the dataset", || collector.path("status.csv").exists().then_some(()));
    send(first.id(), Signal::STOP);
    let second = collector.run(&[]);
    send(first.id(), Signal::CONT);
    assert_one_message(&second, 1, "another process is writing");
    wait(first).assert(0, "");
    collector.assert_complete();
}
