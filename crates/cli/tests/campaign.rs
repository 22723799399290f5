//! `run` and `merge`, from the first count to the verdicts.

mod binary;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pmuscope_prerequisites::program;
use pmuscope_workloads::{Catalogue, Preset, Target};

use crate::binary::pmuscope_in;

/// Runs pmuscope in `folder`, and returns all that it printed.
#[track_caller]
fn pmuscope(folder: &Path, status: i32, words: &str, more: &[String]) -> String {
    let output = pmuscope_in(folder, words).args(more).output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

/// Every workload that enters the kernel, and some small ones that do not.
fn software_flags() -> Vec<String> {
    let catalogue = Catalogue::new(&Target::host(Preset::Hardware, 0)).unwrap();
    let workloads = catalogue.entries().iter().map(|entry| entry.workload());
    let (system, user): (Vec<_>, Vec<_>) =
        workloads.partition(|workload| workload.kernel_entries() > 0.0);
    let chosen = system.into_iter().chain(user.into_iter().take(30));
    let flags = chosen.map(|workload| format!("--workloads={}", workload.name));
    flags.chain(["--pmu=software".to_owned()]).collect()
}

/// The verdict and formula of each event in a report.
fn verdicts(run: &Path) -> BTreeMap<String, (String, String)> {
    let mut table = csv::Reader::from_path(run.join("report/events.csv")).unwrap();
    let rows = table.deserialize::<BTreeMap<String, String>>().map(Result::unwrap);
    rows.map(|row| (row["event"].clone(), (row["verdict"].clone(), row["formula"].clone())))
        .collect()
}

#[test]
fn sharded_and_whole_runs_give_the_same_verdicts() {
    let scratch = tempfile::tempdir().unwrap();
    let (here, flags) = (scratch.path(), software_flags());
    pmuscope(here, 0, "run", &flags);
    let whole = verdicts(&here.join("pmuscope-run"));
    assert_eq!(whole.len(), 12);
    for faults in ["0x02", "0x05"] {
        assert_eq!(whole[faults], ("identified".to_owned(), "page_faults".to_owned()));
    }
    assert_eq!(whole["0x09"].0, "silent");

    for shard in 1..=3 {
        pmuscope(here, 0, &format!("collect --shard {shard}/3 --out part{shard}"), &flags);
    }
    let said = pmuscope(here, 0, "merge part1 part2 part3 --out merged", &[]);
    assert_eq!(said, "software: 12 events from 3 folders\n");
    pmuscope(here, 0, "analyze merged", &[]);
    assert_eq!(verdicts(&here.join("merged")), whole);
}

#[test]
fn a_merge_with_a_gap_is_reported_as_partial_until_the_whole_command_fills_it() {
    let scratch = tempfile::tempdir().unwrap();
    let (here, flags) = (scratch.path(), software_flags());
    pmuscope(here, 0, "collect --shard 2/2 --out part", &flags);
    assert!(pmuscope(here, 1, "merge part --out merged", &[]).contains("shard 1/2 is missing"));
    pmuscope(here, 0, "merge part --allow-gaps --out merged", &[]);
    pmuscope(here, 1, "merge part --require-complete --out merged", &[]);
    assert!(pmuscope(here, 0, "analyze merged", &[]).to_lowercase().contains("partial"));
    let page = fs::read_to_string(here.join("merged/report/index.html")).unwrap();
    assert!(page.to_lowercase().contains("partial"));

    assert!(!pmuscope(here, 0, "run --out merged", &flags).to_lowercase().contains("partial"));
    assert_eq!(verdicts(&here.join("merged")).len(), 12);
}

#[test]
fn a_run_that_stopped_before_its_first_batch_can_be_analysed() {
    let Some(_) = program("valgrind") else { return };
    let scratch = tempfile::tempdir().unwrap();
    pmuscope(scratch.path(), 75, "run --source valgrind --time-limit 0s --out early", &[]);
    assert!(pmuscope(scratch.path(), 0, "analyze early", &[]).to_lowercase().contains("partial"));
}

#[test]
fn the_page_says_that_there_is_no_pmu_if_the_run_did() {
    let scratch = tempfile::tempdir().unwrap();
    let said = pmuscope(scratch.path(), 75, "run --source perf --time-limit 0s --out early", &[]);
    pmuscope(scratch.path(), 0, "analyze early", &[]);
    let page = fs::read_to_string(scratch.path().join("early/report/index.html")).unwrap();
    assert_eq!(page.contains("has no hardware PMU"), said.contains("No core PMU"), "{said}");
}

#[test]
fn by_default_a_run_takes_the_core_pmus_or_says_why_it_takes_others() {
    let Some(_) = program("valgrind") else { return };
    let scratch = tempfile::tempdir().unwrap();
    let plan = pmuscope(scratch.path(), 0, "run --dry-run", &[]);
    let diagnosis = pmuscope(scratch.path(), 0, "doctor --json", &[]);
    let diagnosis: serde_json::Value = serde_json::from_str(&diagnosis).unwrap();
    let pmus = diagnosis["pmus"].as_array().unwrap().iter();
    let usable = pmus.filter(|pmu| pmu["is_core"] == true && pmu["usable"] == true);
    let mut expected: Vec<_> = usable.map(|pmu| pmu["name"].as_str().unwrap()).collect();
    assert_eq!(plan.starts_with("No core PMU"), expected.is_empty(), "{plan}");
    if expected.is_empty() {
        expected = vec!["software", "valgrind"];
    }
    let headings = plan.lines().filter(|line| line.contains(" events over "));
    assert!(headings.map(|line| line.split(':').next().unwrap()).eq(expected), "{plan}");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn two_seeds_of_the_software_pmu_show_no_change() {
    let scratch = tempfile::tempdir().unwrap();
    let (here, flags) = (scratch.path(), software_flags());
    for seed in [1, 2] {
        pmuscope(here, 0, &format!("collect --seed {seed} --out run{seed}"), &flags);
    }
    let said = pmuscope(here, 0, "diff run1 run2 --fail-on-change", &[]);
    assert!(said.contains("software: 0 changed, 12 unchanged"), "{said}");
}

#[test]
fn a_run_reports_when_it_is_stopped_and_as_it_goes() {
    let scratch = tempfile::tempdir().unwrap();
    let (here, flags) = (scratch.path(), software_flags());
    let said = pmuscope(here, 75, "run --no-screen --batch-size=4 --time-limit=0s", &flags);
    assert!(said.contains("about 8 to profile") && said.contains("Report: "), "{said}");
    assert_eq!(verdicts(&here.join("pmuscope-run")).len(), 4);

    let said = pmuscope(here, 0, "run --no-screen --batch-size=4", &flags);
    assert_eq!(said.matches("Report so far: ").count(), 1, "{said}");
    assert_eq!(verdicts(&here.join("pmuscope-run")).len(), 12);
}
