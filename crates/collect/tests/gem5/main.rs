//! `--source gem5`, with a script in the place of gem5 and its guest.

use std::time::Duration;
use std::{fs, thread};

use assert_cmd::Command;
use pmuscope_dataset::{Dataset, EventId, RunFolder, Status};
use tempfile::TempDir;

struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let mut elf = b"\x7fELF\x02\x01\x01".to_vec();
        elf.resize(64, 0);
        elf[18] = 183;
        for name in ["kernel", "bootloader", "collect"] {
            fs::write(folder.path().join(name), &elf).unwrap();
        }
        Self(folder)
    }

    /// Returns the exit status and the messages.
    fn collect(&self, fault: &str, flags: &[&str]) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_pmuscope-collect"))
            .current_dir(self.0.path())
            .envs([("FAULT", fault), ("CALLS", "calls"), ("VERSION", env!("CARGO_PKG_VERSION"))])
            .args(["collect", "--source=gem5", "--out=run", "--gem5-checkpoints=checkpoints"])
            .arg(concat!("--gem5=", env!("CARGO_MANIFEST_DIR"), "/tests/gem5/stand_in.sh"))
            .args(["kernel", "bootloader", "collect"].map(|name| format!("--gem5-{name}={name}")))
            .args(["--events=0x08,0x1e,0x40-0x43", "--repeats=1", "--workloads=nop*"])
            .args(flags)
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn succeed(&self, fault: &str) -> String {
        let (status, messages) = self.collect(fault, &[]);
        assert_eq!(status, 0, "{messages}");
        messages
    }

    fn dataset(&self, pmu: &str) -> Dataset {
        RunFolder::open(&self.0.path().join("run")).unwrap().dataset(pmu).unwrap()
    }

    fn boots(&self) -> usize {
        fs::read_to_string(self.0.path().join("calls")).unwrap().matches("boot").count()
    }
}

/// Each event's count on the dataset's last workload.
fn counts(dataset: &Dataset) -> Vec<(String, Option<f64>)> {
    let last = &dataset.workloads.last().unwrap().name;
    let batches = dataset.batches().unwrap().into_iter().map(|file| file.read().unwrap());
    let columns = batches.flat_map(|batch| {
        let row = batch.rows.into_iter().find(|row| row.workload == *last).unwrap();
        batch.events.into_iter().map(String::from).zip(row.counts)
    });
    columns.collect()
}

fn assert_whole(bench: &Bench) {
    let (perf, statistics) = (bench.dataset("armv8_pmuv3"), bench.dataset("gem5-stats"));
    assert!(!perf.metadata.partial && !statistics.metadata.partial);
    assert_eq!(counts(&perf), ["0x08", "0x42"].map(|event| (event.to_owned(), Some(100.0))));
    assert_eq!(perf.statuses[&EventId::raw(0x1e)].status, Status::Refused);
    assert_eq!(perf.statuses[&EventId::raw(0x41)].status, Status::Silent);
    assert_eq!(perf.statuses[&EventId::raw(0x43)].status, Status::Unscheduled);
    assert_eq!(counts(&statistics), [("l1d.misses".to_owned(), Some(10.0))]);
    assert_eq!(statistics.statuses[&EventId::new("simInsts")].status, Status::Refused);
    assert_eq!(statistics.metadata.settings["gem5-version"], "1.2.3");
    assert_eq!(perf.metadata.settings["preset"], "simulator");
}

#[test]
fn a_run_that_is_stopped_again_and_again_boots_once_and_gives_both_datasets() {
    let bench = Bench::new();
    let statuses = (0..6).map(|_| bench.collect("", &["--time-limit=1ms"]).0);
    let statuses: Vec<_> = statuses.collect();
    assert_eq!((statuses[0], statuses[5]), (75, 0), "{statuses:?}");
    assert_whole(&bench);
    assert_eq!(bench.boots(), 1);
}

#[test]
fn an_advertised_event_that_never_runs_gets_no_zeros_and_spoils_no_other_count() {
    let bench = Bench::new();
    bench.succeed("boastful");
    assert_whole(&bench);
}

#[test]
fn the_statistics_are_recorded_even_if_no_chosen_event_is_advertised() {
    let bench = Bench::new();
    let (status, messages) = bench.collect("", &["--exclude=0x08"]);
    assert_eq!(status, 0, "{messages}");
    assert_eq!(counts(&bench.dataset("armv8_pmuv3")), [("0x42".to_owned(), Some(100.0))]);
    assert_eq!(counts(&bench.dataset("gem5-stats")), [("l1d.misses".to_owned(), Some(10.0))]);
}

#[test]
fn a_run_on_another_machine_is_not_mixed_in() {
    let bench = Bench::new();
    bench.succeed("");
    let (status, messages) = bench.collect("", &["--gem5-prefetcher=stride"]);
    assert!(status == 1 && messages.contains("gem5-prefetcher"), "{messages}");
}

#[test]
fn a_workload_that_brings_the_guest_down_is_named_and_skipped() {
    let first = Bench::new();
    first.succeed("");
    let victim = first.dataset("armv8_pmuv3").workloads.remove(1).name;

    let bench = Bench::new();
    let messages = bench.succeed(&victim);
    assert!(messages.contains(&format!("workload {victim} failed (the guest kernel panicked")));
    assert_whole(&bench);
    assert!(bench.dataset("gem5-stats").metadata.quality.failed_workloads.contains_key(&victim));
}

#[test]
fn a_failed_boot_is_explained_and_leaves_no_checkpoint() {
    let bench = Bench::new();
    for (fault, timeout, explanation) in [
        ("panic", "10m", "the guest kernel panicked: No working init found."),
        ("hang", "1s", "timed out after 1s; --gem5-boot-timeout"),
        ("fatal", "10m", "fatal: no memory"),
    ] {
        let (status, messages) = bench.collect(fault, &["--gem5-boot-timeout", timeout]);
        assert!(status == 1 && messages.contains(explanation), "{messages}");
    }
    assert!(bench.succeed("").contains("booting Linux"));
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_by_its_flag() {
    for name in ["kernel", "bootloader", "collect"] {
        let bench = Bench::new();
        fs::write(bench.0.path().join(name), "text").unwrap();
        let (status, messages) = bench.collect("", &[]);
        assert!(status == 1 && messages.contains(&format!("--gem5-{name} {name} is not")));
        assert!(!bench.0.path().join("run").exists());
    }
}

#[test]
fn a_gem5_behind_a_wrapper_script_does_not_outlive_a_timeout() {
    let bench = Bench::new();
    assert_eq!(bench.collect("wrapped", &["--gem5-boot-timeout=2s"]).0, 1);
    let pid = fs::read_to_string(bench.0.path().join("wrapped.pid")).unwrap();
    // A process that is dead but not yet reaped has an empty command line.
    let is_gone =
        || fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default().is_empty();
    assert!((0..100).any(|_| {
        thread::sleep(Duration::from_millis(50));
        is_gone()
    }));
}

#[test]
fn flags_that_would_have_no_effect_are_refused() {
    let bench = Bench::new();
    for (flag, name) in [("--cpu=0", "--cpu"), ("--preset=default", "--preset")] {
        let (status, messages) = bench.collect("", &[flag]);
        assert!(status == 2 && messages.contains(name), "{messages}");
    }
    assert_eq!(bench.collect("", &["--preset=simulator", "--dry-run"]).0, 0);
}

#[test]
fn no_batch_of_the_pmu_is_larger_than_the_batch_size() {
    let bench = Bench::new();
    let (status, messages) = bench.collect("", &["--no-screen", "--batch-size=2"]);
    assert_eq!(status, 0, "{messages}");
    let batches = bench.dataset("armv8_pmuv3").batches().unwrap();
    let sizes: Vec<_> = batches.iter().map(|file| file.read().unwrap().events.len()).collect();
    assert_eq!(sizes, [1, 2, 1]);
}
