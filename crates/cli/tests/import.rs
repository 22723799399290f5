//! The `import` command's arguments, messages and exit statuses.

mod binary;

use std::fs;
use std::path::Path;
use std::process::Output;

use pmuscope_dataset::{RunFolder, Structure};
use tempfile::TempDir;

use crate::binary::{closed_pipe, pmuscope_in};

const TABLE: &str = "table --workloads w.csv --counts c.csv --out run";

fn folder_with(counts: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("w.csv"), "workload,loads\nchase,1000\n").unwrap();
    fs::write(folder.path().join("c.csv"), counts).unwrap();
    folder
}

fn import(folder: &Path, arguments: &str) -> Output {
    pmuscope_in(folder, &format!("import {arguments}")).output().unwrap()
}

fn failure(output: &Output, status: i32) -> String {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn what_the_user_states_is_recorded() {
    let folder = folder_with("workload,0x01\nchase,7\n");
    let stated =
        "--pmu zen --caches 32K,512K --tlbs itlb=64 --line-size 128 --cpuid AuthenticAMD-25";
    let output = import(folder.path(), &format!("{TABLE} {stated}"));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "zen: imported 1 event over 1 workload\n");

    let run = RunFolder::open(&folder.path().join("run")).unwrap();
    let metadata = run.dataset("zen").unwrap().metadata;
    let sizes = [(Structure::L1d, 32 << 10), (Structure::L2, 512 << 10), (Structure::Itlb, 64)];
    assert_eq!(metadata.reported, sizes.into());
    assert_eq!(metadata.machine.line_size, Some(128));
    assert_eq!(metadata.machine.cpuid, "AuthenticAMD-25");
    assert!(!metadata.partial);
}

#[test]
fn the_recorded_command_holds_no_absolute_path() {
    let folder = folder_with("workload,0x01\nchase,7\n");
    let arguments =
        "table --workloads /proc/self/cwd/w.csv --counts=/proc/self/cwd/c.csv --out run";
    assert!(import(folder.path(), arguments).status.success());
    let run = RunFolder::open(&folder.path().join("run")).unwrap();
    let command = run.dataset("table").unwrap().metadata.command;
    assert!(command.contains("w.csv") && command.contains("--counts=c.csv"), "{command}");
    assert!(!command.contains('/'), "{command}");
}

#[test]
fn an_ambiguous_number_writes_nothing_until_the_named_option_settles_it() {
    let folder = folder_with("workload;0x01\n\nchase;1,234\n");
    let message = failure(&import(folder.path(), TABLE), 1);
    assert!(message.contains("c.csv, line 3: \"1,234\""), "{message}");
    assert!(message.contains("--decimal-mark comma"), "{message}");
    assert!(!folder.path().join("run").exists());
    assert!(import(folder.path(), &format!("{TABLE} --decimal-mark comma")).status.success());
}

#[test]
fn a_dataset_is_never_replaced_but_another_can_join_it() {
    let folder = folder_with("workload,0x01\nchase,7\n");
    assert!(import(folder.path(), TABLE).status.success());
    assert!(import(folder.path(), TABLE).status.success());
    fs::write(folder.path().join("c.csv"), "workload,0x01\nchase,8\n").unwrap();
    assert!(failure(&import(folder.path(), TABLE), 1).contains("already holds a dataset"));
    assert!(import(folder.path(), &format!("{TABLE} --pmu other")).status.success());
    let run = RunFolder::open(&folder.path().join("run")).unwrap();
    assert_eq!(run.pmus().unwrap(), ["other", "table"]);
}

#[test]
fn sizes_without_a_unit_are_bad_usage() {
    let folder = folder_with("workload,0x01\nchase,7\n");
    let message = failure(&import(folder.path(), &format!("{TABLE} --caches 48,1280")), 2);
    assert!(message.contains("add a unit"), "{message}");
}

#[test]
fn an_import_is_written_although_nobody_reads_its_messages() {
    let folder = folder_with("workload,0x01\nchase,7\n");
    let mut command = pmuscope_in(folder.path(), &format!("import {TABLE}"));
    assert!(command.stdout(closed_pipe()).stderr(closed_pipe()).status().unwrap().success());
    assert_eq!(RunFolder::open(&folder.path().join("run")).unwrap().pmus().unwrap(), ["table"]);
}
