//! `tests/format-1` holds made-up counts as the first release stored them, and
//! `tests/format-1-runs` what its commands wrote. Every later release must read them, so never
//! change them.

use std::fs;
use std::path::Path;

use pmuscope_dataset::{Caveat, Error, EventId, RunFolder, Source, Status, Structure};

use crate::sample::{metadata, record, resume};

#[test]
fn a_folder_of_the_first_release_opens() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let dataset = RunFolder::open(&root).unwrap().dataset("cpu").unwrap();

    let metadata = &dataset.metadata;
    assert_eq!((metadata.format, metadata.source, metadata.partial), (2, Source::Perf, false));
    assert_eq!(metadata.machine.cpuid, "AuthenticAMD-25-1-1");
    assert_eq!(metadata.reported[&Structure::L1d], 32768);
    assert_eq!(metadata.perf.as_ref().unwrap().format["event"], "config:0-7,32-35");
    assert_eq!(metadata.quality.failed_workloads["signal"], "hung for 1m");

    let chase = &dataset.workloads[1];
    assert_eq!((chase.name.as_str(), chase.family.as_str()), ("chase-1024", "chase"));
    assert_eq!((chase.param("pattern"), chase.footprint.data_lines), (Some("random"), Some(1024)));
    assert_eq!((chase.count("loads"), dataset.workloads[2].count("loads")), (Some(500.0), None));

    let statuses: Vec<_> = dataset.statuses.values().map(|known| known.status).collect();
    use Status::{Measured, Refused, Silent, Unscheduled};
    assert_eq!(statuses, [Silent, Refused, Unscheduled, Measured, Measured, Measured]);
    assert_eq!(dataset.statuses[&EventId::raw(0x1_0000_00c7)].caveat, Some(Caveat::Echo));

    let batch = dataset.batches().unwrap()[0].read().unwrap();
    assert_eq!(batch.events, [0x29, 0xc0, 0x1_0000_00c7].map(EventId::raw));
    assert_eq!((batch.rows[2].workload.as_str(), batch.rows[2].repeat), ("chase-1024", 1));
    assert_eq!(batch.rows[2].counts, [Some(499.5), Some(1500.0), None]);
    assert_eq!(batch.rows[2].nanoseconds, [Some(2100.0), Some(2100.0), Some(2050.0)]);
}

#[test]
fn the_first_release_s_imports_merges_and_stopped_runs_open_with_nothing_lost() {
    for (name, events, is_partial) in [
        ("imported", 2, false),
        ("merged", 12, false),
        ("merged-with-gap", 6, true),
        ("stopped", 8, true),
    ] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1-runs").join(name);
        let dataset = RunFolder::open(&root).unwrap().datasets().unwrap().remove(0);
        assert_eq!(
            (dataset.statuses.len(), dataset.metadata.partial),
            (events, is_partial),
            "{name}"
        );
        assert!(dataset.metadata.losses.is_empty() && !dataset.workloads.is_empty(), "{name}");
        let files = dataset.batches().unwrap();
        let counted = files.iter().map(|file| file.read().unwrap().events.len()).sum::<usize>();
        let measured = dataset.statuses.values().filter(|known| known.status == Status::Measured);
        assert_eq!(counted, measured.count(), "{name}");
    }
}

#[test]
fn a_newer_format_is_refused_whatever_else_it_has_changed() {
    let root = tempfile::tempdir().unwrap();
    let path = record(root.path(), metadata(), &[], &[]).join("dataset.json");
    fs::write(path, r#"{"format": 3, "machine": []}"#).unwrap();
    let read = RunFolder::open(root.path()).unwrap().datasets();
    assert!(matches!(read, Err(Error::NewerFormat { found: 3, .. })));
    assert!(matches!(resume(root.path(), metadata()), Err(Error::NewerFormat { .. })));
}

#[test]
fn a_field_that_a_later_release_adds_is_ignored() {
    let root = tempfile::tempdir().unwrap();
    let path = record(root.path(), metadata(), &[], &[]).join("dataset.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replacen('{', r#"{"later": [1],"#, 1))
        .unwrap();
    assert_eq!(RunFolder::open(root.path()).unwrap().datasets().unwrap()[0].metadata.pmu, "cpu");
}

#[test]
fn a_dataset_that_states_another_name_than_its_folder_s_is_refused() {
    for name in ["../../elsewhere", "/elsewhere", "other", ""] {
        let root = tempfile::tempdir().unwrap();
        let path = record(root.path(), metadata(), &[], &[]).join("dataset.json");
        let text = fs::read_to_string(&path).unwrap().replace("\"cpu\"", &format!("\"{name}\""));
        fs::write(&path, text).unwrap();
        let read = RunFolder::open(root.path()).unwrap().datasets();
        assert!(matches!(read, Err(Error::Misnamed { pmu, .. }) if pmu == name), "{name}");
        assert!(matches!(resume(root.path(), metadata()), Err(Error::Misnamed { .. })));
    }
}
