//! The tidy export has every stored count, and keeps the rules of all exports.
//!
//! The notebook `find-a-lead` reads its Parquet form with another library.

use std::collections::BTreeMap;
use std::fs;

use pmuscope_dataset::RunFolder;

use crate::binary::Record;
use crate::scratch::{IMPORT, Scratch};

const TABLE: &str = "run/export/measurements.csv";

fn rows(here: &Scratch, name: &str) -> Vec<Record> {
    csv::Reader::from_path(here.path(name))
        .unwrap()
        .into_deserialize()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn every_stored_repeat_is_there_exactly_with_its_workload() {
    let here = Scratch::with_copy_of("software");
    assert!(here.run("export run --format csv", 0).starts_with(&format!("{TABLE}\n")));
    let dataset = RunFolder::open(&here.path("run")).unwrap().dataset("software").unwrap();
    let mut stored = BTreeMap::new();
    for batch in dataset.batches().unwrap().iter().map(|file| file.read().unwrap()) {
        for row in &batch.rows {
            for (event, count) in batch.events.iter().zip(&row.counts) {
                stored.insert(
                    [event.to_string(), row.workload.clone(), row.repeat.to_string()],
                    *count,
                );
            }
        }
    }
    let workloads: BTreeMap<_, _> = dataset.workloads.iter().map(|row| (&row.name, row)).collect();
    assert!(stored.len() > 1000);
    for row in rows(&here, TABLE) {
        let key = ["event", "workload", "repeat"].map(|column| row[column].clone());
        assert_eq!(stored.remove(&key), Some(row["count"].parse().ok()), "{key:?}");
        let workload = workloads[&row["workload"]];
        assert_eq!(row["family"], workload.family);
        assert_eq!(row["loads"].parse().ok(), workload.count("loads"));
        assert_eq!(row["data_lines"].parse().ok(), workload.footprint.data_lines);
        assert_eq!(row["param_pattern"], workload.param("pattern").unwrap_or_default());
        assert_eq!([&row["pmu"], &row["partial"]], ["software", "false"]);
    }
    assert!(stored.is_empty());

    fs::remove_dir_all(here.path("run/data/software/times")).unwrap();
    assert!(here.run("export run --format csv", 0).contains("software is partial"));
    assert_eq!(rows(&here, TABLE)[0]["partial"], "true");
}

#[test]
fn names_stay_text_and_datasets_share_one_table() {
    let here = Scratch::imported();
    here.run("export run --format csv", 0);
    here.write("w.csv", "workload,family,partial\n\"=A1,\"\"b\"\"\",@home,5\nplain,,\n");
    here.write("c.csv", "workload,+odd\n\"=A1,\"\"b\"\"\",9007199254740991\nplain,0.1\n");
    here.run(&format!("{IMPORT} --out run --pmu zoo"), 0);
    here.run("export run --format csv", 0);
    let all = rows(&here, TABLE);
    assert_eq!(all.len(), 3 * 40 + 2);
    let columns = ["pmu", "event", "workload", "count", "family", "known_partial", "loads"];
    assert_eq!(
        [&all[120], &all[121]].map(|row| columns.map(|column| &*row[column])),
        [
            ["zoo", "'+odd", "'=A1,\"b\"", "9007199254740991.0", "'@home", "5.0", ""],
            ["zoo", "'+odd", "plain", "0.1", "", "", ""]
        ]
    );
    here.run("export run --format csv --pmu zoo", 0);
    assert_eq!(rows(&here, "run/export/zoo/measurements.csv").len(), 2);
    assert_eq!(rows(&here, TABLE), all);
}

#[test]
fn neither_an_edit_nor_another_experiment_is_replaced() {
    let here = Scratch::imported();
    here.write_tables(2, 0);
    here.run(&format!("{IMPORT} --out other"), 0);
    here.run("export run --format csv --out out", 0);
    let before = here.snapshot("out");
    for format in ["csv", "parquet"] {
        let said = here.run(&format!("export other --format {format} --out out"), 1);
        assert!(said.contains("another experiment"), "{said}");
    }
    assert_eq!(here.snapshot("out"), before);

    here.write("out/measurements.csv", "mine");
    assert!(here.run("export run --format csv --out out", 1).contains("has been edited"));
    assert_eq!(here.read("out/measurements.csv"), "mine");
    assert!(here.run("export run --format csv --identified-only", 2).contains("perf-json"));
}

#[test]
fn no_folder_is_named_in_the_table() {
    let here = Scratch::imported();
    for format in ["csv", "parquet"] {
        here.run(&format!("export {} --format {format}", here.path("run").display()), 0);
    }
    let files = here.snapshot("run/export");
    assert_eq!(files.len(), 3);
    assert!(files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("private-folder")));
}
