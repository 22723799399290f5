//! No command deletes or replaces the user's files, or another experiment's results.

use std::fs;

use crate::binary::records;
use crate::scratch::{CONTRAST, IMPORT, Scratch};

#[test]
fn an_export_replaces_only_its_own_unedited_files() {
    let here = Scratch::with_copy_of("software");
    for name in ["events.json", "metrics.json", "mapfile.csv"] {
        here.write(&format!("patch/software/{name}"), "mine");
    }
    let before = here.snapshot("patch");
    assert!(here.run("export run --out patch", 1).contains("patch/software/events.json"));
    assert_eq!(here.snapshot("patch"), before);

    fs::remove_file(here.path("patch/software/events.json")).unwrap();
    fs::remove_file(here.path("patch/software/metrics.json")).unwrap();
    here.run("export run --out patch", 0);
    here.write("names.csv", "code,name\n2,MY_FAULTS\n");
    here.run("export run --out patch --names names.csv", 0);
    assert!(here.read("patch/software/events.json").contains("MY_FAULTS"));
    assert_eq!(here.read("patch/software/mapfile.csv"), "mine");

    here.write("patch/software/summary.txt", here.read("patch/software/summary.txt") + "Signed");
    let before = here.snapshot("patch");
    assert!(here.run("export run --out patch", 1).contains("summary.txt has been edited"));
    assert_eq!(here.snapshot("patch"), before);
}

#[test]
fn an_export_an_import_and_a_merge_leave_another_run_s_results_alone() {
    let here = Scratch::imported();
    here.run("export run --out patch", 0);
    here.run("merge run --out merged", 0);
    here.write("c.csv", here.read("c.csv").replacen("0x06,0x07", "0x07,0x06", 1));
    here.run(&format!("{IMPORT} --out other"), 0);

    let before = here.snapshot("");
    assert!(here.run("export other --out patch", 1).contains("another experiment"));
    assert!(here.run("merge other --out merged", 1).contains("another experiment"));
    assert!(here.run(&format!("{IMPORT} --out run"), 1).contains("already holds a dataset"));
    assert_eq!(here.snapshot(""), before);
}

#[test]
fn a_report_s_edited_files_are_moved_aside_and_its_own_are_replaced() {
    let here = Scratch::imported();
    here.run("analyze run", 0);
    let events = here.read("run/report/events.csv");
    for (edit, aside) in [("first", "run/report.kept"), ("second", "run/report.kept-2")] {
        here.write("run/report/events.csv", edit);
        assert!(here.run("analyze run", 0).contains(aside));
        assert_eq!(here.snapshot(aside), [("events.csv".into(), edit.into())].into());
        assert_eq!(here.read("run/report/events.csv"), events);
    }
    assert!(!here.run("compare run --mapping apple-m1", 0).contains("moved"));
}

#[test]
fn analyze_brings_the_comparison_with_the_chosen_table_up_to_date() {
    let here = Scratch::imported();
    here.write("m.csv", "code,name,formula\n6,MY_LOADS,loads\n");
    here.run("compare run --mapping m.csv", 0);
    let row = |column: &str| {
        records(&here.path("run/report/comparison.csv"), "event")["0x06"][column].clone()
    };
    assert_eq!(["name", "outcome", "mapping"].map(row), ["MY_LOADS", "reproduced", "m.csv"]);

    fs::remove_file(here.path("m.csv")).unwrap();
    fs::remove_dir_all(here.path("run/data")).unwrap();
    here.write("c.csv", here.read("c.csv").replacen("0x06,0x07", "0x07,0x06", 1));
    here.run(&format!("{IMPORT} --out other"), 0);
    fs::rename(here.path("other/data"), here.path("run/data")).unwrap();
    assert!(here.run("analyze run", 0).contains("m.csv"));
    assert_eq!(["name", "outcome", "mapping"].map(row), ["MY_LOADS", "contradicted", "m.csv"]);

    here.run("compare run", 0);
    here.run("analyze run", 0);
    assert_eq!(row("mapping"), "arm-pmuv3");
}

#[test]
fn a_contrast_never_replaces_an_earlier_one() {
    let Some(here) = Scratch::counting() else { return };
    here.run(CONTRAST, 0);
    let first = here.snapshot("pmuscope-contrast");
    assert!(here.run(CONTRAST, 0).contains("pmuscope-contrast-2/contrast.html"));
    let other = CONTRAST.replacen("true", "env", 1);
    assert!(
        here.run(&format!("{other} --out pmuscope-contrast"), 1).contains("another experiment")
    );
    assert_eq!(here.snapshot("pmuscope-contrast"), first);

    here.run(&format!("{CONTRAST} --out pmuscope-contrast"), 0);
    let earlier = here.snapshot("pmuscope-contrast/earlier");
    assert!(earlier.len() == 3 && earlier.iter().all(|(name, text)| first[name] == *text));

    here.write("mine/contrast.csv", "mine");
    assert!(here.run(&format!("{CONTRAST} --out mine"), 1).contains("mine/contrast.csv"));
    assert_eq!(here.snapshot("mine"), [("contrast.csv".into(), "mine".into())].into());
}
