//! `--determinism` on the kernel's own events, each of which counts one of the disturbances.

mod binary;

use std::fs;
use std::path::Path;

use pmuscope_pmu::{Host, tracepoints};
use pmuscope_prerequisites::require;
use tempfile::TempDir;

use crate::binary::{Record, pmuscope_in, records};

const PAGE_FAULTS: &str = "--pmu software --events 0x02,0x06 --workloads page-fault-*";

/// Returns whether it succeeded.
fn pmuscope(folder: &Path, arguments: &str) -> bool {
    pmuscope_in(folder, arguments).output().unwrap().status.success()
}

/// `None` without permission to count.
fn scratch(options: &str) -> Option<TempDir> {
    let folder = TempDir::new().unwrap();
    let may_count = pmuscope(folder.path(), &format!("collect {options} --dry-run"));
    require(may_count, "permission to count the kernel's events").then_some(folder)
}

fn finding(run: &Path, event: &str) -> Record {
    records(&run.join("report/events.csv"), "event").remove(event).unwrap()
}

fn verdict(record: &Record) -> [&str; 4] {
    ["deterministic", "trials", "worst_deviation", "determinism_note"]
        .map(|column| &*record[column])
}

#[test]
fn the_pass_can_be_added_to_a_finished_run_and_is_then_not_repeated() {
    let Some(folder) = scratch(PAGE_FAULTS) else { return };
    let (folder, run) = (folder.path(), folder.path().join("run"));
    assert!(pmuscope(folder, &format!("run {PAGE_FAULTS} --out run")));
    assert_eq!(verdict(&finding(&run, "0x02")), [""; 4]);

    assert!(pmuscope(folder, &format!("run {PAGE_FAULTS} --determinism --out run")));
    assert_eq!(verdict(&finding(&run, "0x02")), ["false", "60", "32", "gains 1 per page fault"]);
    assert_eq!(verdict(&finding(&run, "0x06")), [""; 4]);

    let written =
        || fs::metadata(run.join("data/software/determinism.csv")).unwrap().modified().unwrap();
    let before = written();
    assert!(pmuscope(folder, &format!("collect {PAGE_FAULTS} --determinism --out run")));
    assert_eq!(written(), before);

    assert!(pmuscope(folder, "merge run --out merged") && pmuscope(folder, "analyze merged"));
    assert_eq!(finding(&folder.join("merged"), "0x02"), finding(&run, "0x02"));
}

#[test]
fn a_real_counter_that_gains_one_count_per_signal_is_caught() {
    let ids = tracepoints(&Host);
    let names = ["signal:signal_deliver", "raw_syscalls:sys_enter", "sched:sched_switch"];
    let found = names.map(|name| ids.get(name).map(|id| format!("{id:#04x}")));
    if !require(found.iter().all(Option::is_some), "tracefs") {
        return;
    }
    let events = found.map(Option::unwrap);
    let options = format!(
        "--pmu tracepoint --events {} --workloads signal-* --workloads sleep-*",
        events.join(",")
    );
    let Some(folder) = scratch(&options) else { return };
    assert!(pmuscope(folder.path(), &format!("run {options} --determinism --out run")));

    let [signals, calls, switches] =
        events.map(|event| finding(&folder.path().join("run"), &event));
    assert_eq!(verdict(&signals), ["false", "60", "32", "gains 1 per signal"]);
    assert_eq!(verdict(&calls), ["false", "60", "32", "gains 1 per system call"]);
    assert!(switches["determinism_note"].contains("preemption"), "{switches:?}");
}
