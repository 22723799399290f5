//! What every workload declares, against what Valgrind counts when it runs the generated code.

use assert_cmd::Command;
use pmuscope_dataset::{RunFolder, Workload};

/// The instructions of a signal handler, which callgrind does not count.
const HANDLER_INSTRUCTIONS: f64 = if cfg!(target_arch = "aarch64") { 2.0 } else { 3.0 };

/// What a counter of callgrind should read, and by what share it may differ. `None` is unknown.
///
/// Valgrind runs a register pair as two accesses, and an atomic as a load and then a
/// compare-and-swap that branches back if it fails.
fn expected(counter: &str, workload: &Workload) -> Option<(f64, f64)> {
    let sum = |names: &[&str]| names.iter().map(|name| workload.count(name)).sum::<Option<f64>>();
    let exact = match counter {
        "Ir" => sum(&["instructions"])? - HANDLER_INSTRUCTIONS * sum(&["signals"])?,
        "Dr" => sum(&["loads", "load_pairs", "atomics"])?,
        "Dw" => sum(&["stores", "store_pairs", "atomics"])?,
        "Bc" => sum(&["branches_conditional", "atomics"])?,
        "Bi" => sum(&["branches_indirect"])?,
        "Ge" => sum(&["atomics"])?,
        "Bcm" => return Some((sum(&["mispredicts_conditional"])?, 0.25)),
        "Bim" => return Some((sum(&["mispredicts_indirect"])?, 0.25)),
        _ => unreachable!(),
    };
    Some((exact, 0.0))
}

#[test]
fn valgrind_counts_what_every_workload_declares() {
    if pmuscope_prerequisites::program("valgrind").is_none() {
        return;
    }
    let counters = ["Ir", "Dr", "Dw", "Bc", "Bi", "Ge", "Bcm", "Bim"];
    let events = counters.map(|counter| format!("cache.{counter}")).join(",");
    let folder = tempfile::tempdir().unwrap();
    Command::new(env!("CARGO_BIN_EXE_pmuscope-collect"))
        .args(["collect", "--source", "valgrind", "--events", &events, "--out"])
        .arg(folder.path())
        .assert()
        .success();

    let dataset = RunFolder::open(folder.path()).unwrap().dataset("valgrind").unwrap();
    let batch = dataset.batches().unwrap()[0].read().unwrap();
    assert_eq!(batch.events.len(), counters.len());
    assert!(dataset.workloads.len() > 400);
    let mut differences = Vec::new();
    for workload in &dataset.workloads {
        let row = batch.rows.iter().find(|row| row.workload == workload.name);
        let row = row.unwrap_or_else(|| panic!("{} was not measured", workload.name));
        for (event, count) in batch.events.iter().zip(&row.counts) {
            let (counter, count) = (event.to_string().replace("cache.", ""), count.unwrap());
            let Some((declared, share)) = expected(&counter, workload) else {
                assert!(workload.kernel_entries() > 0.0, "{} declares no {counter}", workload.name);
                continue;
            };
            // A predictor also misses a few times as each window starts and ends.
            let allowed = if share > 0.0 { share * declared + 16.0 } else { 0.0 };
            if (count - declared).abs() > allowed {
                differences
                    .push(format!("{}: {counter} is {count}, not {declared}", workload.name));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
