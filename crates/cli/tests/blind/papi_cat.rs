//! Pointer chases in the format of PAPI's Counter Analysis Toolkit.

use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_prerequisites::reference_data;

use crate::binary::{pmuscope, stdout};
use crate::run::{analyze, summary};

/// The events' summaries, in order of name.
fn import_and_analyze(files: &[PathBuf], options: &[&str], run: &Path) -> Vec<String> {
    stdout(pmuscope().args(["import", "cat"]).args(files).args(options).arg("--out").arg(run));
    analyze(run).values().map(summary).collect()
}

#[test]
#[ignore = "needs ../shared/data/papi-cat"]
fn intels_l2_events_are_identified_although_prefetchers_spoil_most_patterns() {
    let data = reference_data("papi-cat");
    let files = ["ALL_DEMAND_REFERENCES", "DEMAND_DATA_RD_HIT", "DEMAND_DATA_RD_MISS"]
        .map(|event| data.join(format!("L2_RQSTS_{event}.data.reads.stat")));
    let scratch = tempfile::tempdir().unwrap();
    let run = scratch.path().join("run");
    assert_eq!(
        import_and_analyze(&files, &["--caches", "48K,1280K,36M"], &run),
        ["identified l1d_load_misses", "identified l2_load_hits", "identified l2_load_misses"]
    );
    let page = fs::read_to_string(run.join("report/index.html")).unwrap();
    assert!(page.to_lowercase().contains("only loads were exercised"));

    let unanchored = import_and_analyze(&files, &[], &scratch.path().join("no-sizes"));
    assert_eq!(unanchored, ["ambiguous"; 3]);
}

#[test]
#[ignore = "needs ../shared/data/papi-cat-power"]
fn powers_three_data_sources_are_identified_from_three_sizes_a_level() {
    let data = reference_data("papi-cat-power");
    let files = ["L2", "L3", "L3MISS"]
        .map(|source| data.join(format!("PM_DATA_FROM_{source}.data.reads.stat")));
    let scratch = tempfile::tempdir().unwrap();
    assert_eq!(
        import_and_analyze(&files, &[], &scratch.path().join("run")),
        ["identified l2_load_hits", "identified l3_load_hits", "identified l3_load_misses"]
    );
}

#[test]
fn three_sizes_a_level_are_enough_even_with_soft_knees() {
    let kib = [6, 12, 20, 80, 180, 400, 1400, 2000, 2900, 8192, 16384, 32768];
    let events = [
        ("a", [0.0, 0.001, 0.002, 1.0, 1.0, 0.99, 0.09, 0.002, 0.0, 0.0, 0.0, 0.0]),
        ("b", [0.0, 0.0, 0.0, 0.0, 0.0, 0.01, 0.91, 0.99, 0.99, 0.3, 0.12, 0.02]),
        ("c", [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.01, 0.7, 0.88, 0.98]),
    ];
    let scratch = tempfile::tempdir().unwrap();
    let files = events.map(|(name, rates)| {
        let mut text = "# L1:32768 L2:1048576 L3:4194304\n".to_owned();
        for stride in [64, 128] {
            text += &format!("# PTRN=3, STRIDE={stride}, PPB=512.000000, ThreadCount=1\n");
            for (kib, rate) in kib.iter().zip(rates) {
                text += &format!("{} {rate} {rate} {rate}\n", kib * 1024);
            }
        }
        let path = scratch.path().join(format!("{name}.data.reads.stat"));
        fs::write(&path, text).unwrap();
        path
    });
    assert_eq!(
        import_and_analyze(&files, &[], &scratch.path().join("run")),
        ["identified l2_load_hits", "identified l3_load_hits", "identified l3_load_misses"]
    );
}
