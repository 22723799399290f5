//! A damaged folder never passes for a whole one.

use std::fs;
use std::io::{Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::binary::records;
use crate::scratch::{IMPORT, Scratch};

#[test]
fn a_table_of_workloads_that_is_edited_or_missing_is_refused() {
    let here = Scratch::with_copy_of("software");
    let name = "run/data/software/workloads.csv";
    let swapped = here.read(name).replacen(",page_faults", ",?", 1);
    here.write(
        name,
        swapped.replacen(",syscalls", ",page_faults", 1).replacen(",?", ",syscalls", 1),
    );
    for line in ["analyze run", "explain run 2", "compare run", "export run", "merge run --out m"] {
        let said = here.run(line, 1);
        assert!(
            said.contains("workloads.csv is damaged: it does not match its checksum"),
            "{said}"
        );
    }
    fs::remove_file(here.path(name)).unwrap();
    assert!(here.run("analyze run", 1).contains("workloads.csv is damaged: it is missing"));
}

#[test]
fn a_missing_counts_file_makes_the_run_partial_everywhere() {
    let here = Scratch::with_copy_of("valgrind");
    fs::remove_file(here.path("run/data/valgrind/counts/00000.csv.gz")).unwrap();
    for (line, status) in [
        ("analyze run", 0),
        ("explain run l1d_load_misses", 0),
        ("explain run cache", 0),
        ("compare run", 0),
        ("compare run --fail-on contradicted,missing", 1),
        ("export run --format parquet", 0),
        ("diff run run --fail-on-change", 1),
    ] {
        let said = here.run(line, status).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(said.contains("is partial: a counts file is missing"), "{line}: {said}");
        assert!(!said.contains("cannot measure"), "{line}: {said}");
    }
    let behaviours = records(&here.path("run/report/behaviours.csv"), "behaviour");
    assert_eq!(behaviours["l1d_load_misses"]["status"], "not measured");
    assert!(behaviours.values().all(|row| row["status"] != "not measurable"));
    for table in ["events", "behaviours", "geometry", "comparison"] {
        let rows = records(&here.path(&format!("run/report/{table}.csv")), "partial");
        assert!(rows.keys().eq(["true"]), "{table}");
    }
    let page = here.read("run/report/index.html");
    assert!(page.contains("a counts file is missing") && !page.contains("cannot measure"));
    assert!(here.run("merge run --out merged", 1).contains("has lost"));
}

#[test]
fn an_import_that_lost_counts_exports_as_partial_and_is_mended_by_repeating_it() {
    let (here, import) = (Scratch::new(), format!("{IMPORT} --out run"));
    here.write_tables(1, 256);
    here.run(&import, 0);
    let whole = here.snapshot("run/data");
    fs::remove_file(here.path("run/data/table/counts/00001.csv.gz")).unwrap();
    assert!(here.run("export run", 0).contains("table is partial"));
    assert!(here.read("run/export/table/summary.txt").contains("The run is partial"));

    assert!(here.run(&import, 0).contains("moved to run/table.incomplete"));
    assert_eq!(here.snapshot("run/data"), whole);
    assert!(here.path("run/table.incomplete/counts/00000.csv.gz").exists());
}

#[test]
fn lost_times_make_a_run_partial_and_lost_rows_are_refused() {
    let here = Scratch::with_copy_of("software");
    fs::remove_dir_all(here.path("run/data/software/times")).unwrap();
    assert!(here.run("explain run 0", 0).contains("is partial: times/ lacks"));

    let (name, mut text) = ("run/data/software/counts/00000.csv.gz", String::new());
    GzDecoder::new(fs::File::open(here.path(name)).unwrap()).read_to_string(&mut text).unwrap();
    let mut head = GzEncoder::new(Vec::new(), Default::default());
    text.lines().take(100).for_each(|line| writeln!(head, "{line}").unwrap());
    here.write(name, head.finish().unwrap());
    assert!(here.run("analyze run", 1).contains("00000.csv.gz is damaged: it has no rows for"));
}

#[test]
fn a_dataset_without_its_description_is_not_passed_over() {
    let here = Scratch::imported();
    here.run(&format!("{IMPORT} --pmu other --out run"), 0);
    fs::remove_file(here.path("run/data/other/dataset.json")).unwrap();
    assert!(here.run("analyze run", 1).contains("other/dataset.json is damaged: it is missing"));
}
