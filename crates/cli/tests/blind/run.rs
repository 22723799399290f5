//! Runs the binary and reads its report.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

pub type Record = BTreeMap<String, String>;

pub fn pmuscope() -> Command {
    Command::new(env!("CARGO_BIN_EXE_pmuscope"))
}

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A CSV file's rows, by one of its columns.
pub fn records(path: &Path, key: &str) -> BTreeMap<String, Record> {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize::<Record>();
    rows.map(Result::unwrap).map(|row| (row[key].clone(), row)).collect()
}

/// Analyses a folder, and returns the rows of `events.csv` by event.
pub fn analyze(run: &Path) -> BTreeMap<String, Record> {
    succeed(pmuscope().arg("analyze").arg(run));
    records(&run.join("report/events.csv"), "event")
}

/// The verdict and the main behaviour, such as `identified loads`.
pub fn summary(event: &Record) -> String {
    format!("{} {}", event["verdict"], event["behaviour"]).trim_end().to_owned()
}
