use std::process::Child;

use rustix::process::Signal;

use crate::collector::{Collector, send, status_field, wait, wait_for, workers};

/// A worker that is past its start, and among the workloads.
fn busy_worker(collector: &Collector, child: &Child) -> u32 {
    let journal = collector.path(".cache.journal");
    wait_for("a first workload", || journal.metadata().ok().filter(|file| file.len() > 0));
    wait_for("a worker", || workers(child).pop())
}

#[test]
fn a_workload_that_crashes_or_hangs_is_recorded_and_skipped() {
    for (signal, cause) in [(Signal::KILL, "crashed (signal: 9"), (Signal::STOP, "hung for 8s")] {
        let Some(collector) = Collector::valgrind(12) else { return };
        let child = collector.start(&["--events=cache.Ir", "--workload-timeout=8s"]);
        send(busy_worker(&collector, &child), signal);
        wait(child).assert(0, cause);

        let failed = collector.dataset().metadata.quality.failed_workloads;
        assert!(failed.len() == 1 && failed.values().all(|why| why.contains(cause)), "{failed:?}");
        let counts = collector.counts();
        assert_eq!(counts.len(), 12);
        for ((_, workload), count) in counts {
            assert_eq!(count.is_none(), failed.contains_key(&workload), "{workload}");
        }
    }
}

#[test]
fn a_scheduler_that_signals_the_worker_first_blames_no_workload() {
    let Some(collector) = Collector::valgrind(12) else { return };
    let child = collector.start(&["--events=cache.Ir"]);
    send(busy_worker(&collector, &child), Signal::TERM);
    wait(child).assert(75, "SIGTERM");
    collector.run(&["--events=cache.Ir"]).assert(0, "");
    assert!(collector.counts().values().all(Option::is_some));
}

#[test]
fn a_hung_worker_dies_with_its_parent() {
    let Some(collector) = Collector::valgrind(12) else { return };
    let mut child = collector.start(&["--events=cache.Ir"]);
    let worker = busy_worker(&collector, &child);
    send(worker, Signal::STOP);
    child.kill().unwrap();
    child.wait().unwrap();
    let is_dead = || status_field(worker, "State").is_none_or(|state| state.starts_with('Z'));
    wait_for("the worker's death", || is_dead().then_some(()));
}

#[test]
fn a_timeout_that_no_workload_can_meet_does_not_spoil_the_folder() {
    let Some(collector) = Collector::software(2) else { return };
    collector.run(&["--workload-timeout=0s"]).assert(1, "no workload could be run");
    collector.run(&[]).assert(0, "");
    collector.assert_complete();
    assert!(collector.counts().values().all(Option::is_some));
}
