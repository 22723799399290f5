//! Runs the binary and reads its CSV files.
#![allow(dead_code, reason = "each test program uses only a part")]

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

pub(crate) const PMUSCOPE: &str = env!("CARGO_BIN_EXE_pmuscope");

/// A row of a CSV file, by column.
pub(crate) type Record = BTreeMap<String, String>;

pub(crate) fn pmuscope() -> Command {
    Command::new(PMUSCOPE)
}

/// A command line that has no quoted words, to run in `folder`.
pub(crate) fn pmuscope_in(folder: &Path, line: &str) -> Command {
    let mut command = pmuscope();
    command.current_dir(folder).args(line.split(' '));
    command
}

/// What a command that must succeed prints.
#[track_caller]
pub(crate) fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The writing end of a pipe whose reader has gone.
pub(crate) fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

/// A CSV file's rows, by one of its columns.
pub(crate) fn records(path: &Path, key: &str) -> BTreeMap<String, Record> {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize::<Record>();
    rows.map(Result::unwrap).map(|row| (row[key].clone(), row)).collect()
}
