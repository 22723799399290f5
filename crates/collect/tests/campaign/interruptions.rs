use std::fs;
use std::time::Instant;

use rustix::process::Signal;

use crate::collector::{Collector, send, snapshot, status_field, sweeping_worker, wait};

#[test]
fn a_sweep_that_is_killed_at_many_random_moments_measures_each_event_once() {
    let Some(collector) = Collector::software(3) else { return };
    let started = Instant::now();
    collector.run(&[]).assert(0, "");
    let mut span = started.elapsed();

    let mut random = fastrand::Rng::with_seed(1);
    let mut kills = 0;
    while kills < 60 {
        fs::remove_dir_all(&collector.out).unwrap();
        let mut kept = collector.batches();
        loop {
            let mut child = collector.start(&[]);
            std::thread::sleep(span.mul_f64(random.f64()));
            child.kill().unwrap();
            let ending = wait(child);
            let now = collector.batches();
            assert!(
                kept.iter().all(|(path, bytes)| now.get(path) == Some(bytes)),
                "a batch was lost"
            );
            assert!(!ending.stderr.contains("damaged"), "{ending:#?}");
            kept = now;
            // The span follows the machine's load, so that runs are both killed and finished.
            if ending.status.is_some() {
                ending.assert(0, "");
                span = span.mul_f64(0.75);
                break;
            }
            span = span.mul_f64(1.05);
            kills += 1;
        }
        collector.assert_complete();
    }
}

#[test]
fn a_signal_stops_a_sweep_with_status_75_and_the_same_command_carries_on() {
    for (signal, name) in
        [(Signal::INT, "SIGINT"), (Signal::TERM, "SIGTERM"), (Signal::HUP, "SIGHUP")]
    {
        let Some(collector) = Collector::software(20) else { return };
        let child = collector.start(&[]);
        let worker = sweeping_worker(&collector, &child);
        // A frozen worker keeps the sweep from finishing first.
        send(worker, Signal::STOP);
        send(child.id(), signal);
        wait(child).assert(75, name);
        assert_eq!(status_field(worker, "State"), None);
        assert!(collector.dataset().metadata.partial);

        collector.run(&[]).assert(0, "resuming");
        collector.assert_complete();
        assert!(collector.dataset().metadata.quality.failed_workloads.is_empty());
    }
}

#[test]
fn however_short_the_time_limit_each_run_adds_a_batch() {
    let Some(collector) = Collector::software(2) else { return };
    let mut runs = 0;
    while collector.run(&["--time-limit=0s"]).status == Some(75) {
        runs += 1;
        assert_eq!(collector.batches().len(), runs);
    }
    assert!(runs > 0);
    collector.assert_complete();
}

#[test]
fn a_finished_folder_is_not_touched() {
    let Some(collector) = Collector::software(2) else { return };
    collector.run(&["--events=0-11"]).assert(0, "");
    let before = snapshot(&collector.out);
    let again = collector.run(&["--events=0x06-0x0b,0-5,page-faults", "--time-limit=0s"]);
    again.assert(0, "already finished");
    assert!(again.stdout.starts_with("software: ") && again.stdout.contains("measured"));
    assert_eq!(snapshot(&collector.out), before);
}

#[test]
fn a_dry_run_prints_the_plan_and_writes_nothing() {
    let Some(collector) = Collector::software(2) else { return };
    let ending = collector.run(&["--dry-run"]);
    ending.assert(0, "");
    assert!(ending.stdout.starts_with("software: 12 events over 2 workloads"), "{ending:#?}");
    assert!(ending.stdout.contains("estimate: ") && !collector.out.exists());
}

#[test]
fn a_log_starts_with_the_plan_and_has_only_plain_timestamped_lines() {
    let Some(collector) = Collector::software(2) else { return };
    let log = collector.run(&[]).stderr;
    assert!(log.lines().next().unwrap().ends_with("12 events over 2 workloads"), "{log}");
    for line in log.split_terminator('\n') {
        assert!(humantime::parse_rfc3339(line.split(' ').next().unwrap()).is_ok(), "{line}");
        assert!(!line.contains(char::is_control), "{line:?}");
    }
}

#[test]
fn one_of_anything_is_in_the_singular() {
    let Some(collector) = Collector::software(1) else { return };
    let ending = collector.run(&["--events=2"]);
    ending.assert(0, "software: 1 event over 1 workload\n");
    ending.assert(0, "software: profiling 1 event: 1 workload run\n");
}

#[test]
fn a_sweep_outlives_the_readers_of_its_output() {
    let Some(collector) = Collector::software(2) else { return };
    let mut child = collector.start(&[]);
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success());
    collector.assert_complete();
}
