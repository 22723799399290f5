use std::fs;
use std::io::Write;

use pmuscope_dataset::{
    Caveat, DatasetWriter, Error, EventId, EventStatus, Metadata, RunFolder, Status,
};
use tempfile::tempdir;

use crate::sample::{batch, counted, metadata, record, resume, snapshot, workloads};

fn listed(writer: &DatasetWriter) -> Vec<u64> {
    writer.statuses().keys().map(|event| event.config().unwrap()).collect()
}

#[test]
fn resuming_a_finished_dataset_changes_no_file() {
    let root = tempdir().unwrap();
    record(root.path(), metadata(), &[&[1, 2]], &[3]);
    let before = snapshot(root.path());
    let (writer, repairs) = resume(root.path(), metadata()).unwrap();
    assert!(repairs.is_empty() && !writer.metadata.partial);
    assert_eq!(snapshot(root.path()), before);
}

#[test]
fn a_batch_that_was_stored_just_before_a_crash_is_kept_with_its_caveat() {
    let root = tempdir().unwrap();
    let (mut writer, _) = resume(root.path(), metadata()).unwrap();
    let echo = EventStatus::new(Status::Measured, "").with_caveat(Caveat::Echo);
    writer.set_status(EventId::raw(1), echo.clone());
    writer.write_batch(&batch(&[1, 2])).unwrap();
    drop(writer);

    let (mut writer, repairs) = resume(root.path(), metadata()).unwrap();
    assert_eq!((listed(&writer), repairs.len()), (vec![1, 2], 0));
    assert_eq!(writer.statuses()[&EventId::raw(1)], echo);
    writer.write_batch(&batch(&[3])).unwrap();
    assert_eq!(counted(root.path()), [1, 2, 3]);
}

#[test]
fn a_batch_that_is_cut_or_altered_anywhere_is_named_and_dropped() {
    let root = tempdir().unwrap();
    let dataset = record(root.path(), metadata(), &[&[1, 2], &[3]], &[4]);
    let sound = snapshot(root.path());
    for name in ["counts/00000.csv.gz", "times/00000.csv.gz"] {
        let path = dataset.join(name);
        let bytes = &sound[&path];
        let cuts = (0..bytes.len()).map(|length| bytes[..length].to_vec());
        // The first ten bytes are gzip's header, most of which means nothing.
        let flips =
            (10..bytes.len()).map(|at| [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat());
        for damaged in cuts.chain(flips) {
            sound.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
            fs::write(&path, damaged).unwrap();
            for folder in ["counts", "times"] {
                let _ = fs::remove_file(dataset.join(folder).join("00000.csv.gz.damaged"));
            }
            let (writer, repairs) = resume(root.path(), metadata()).unwrap();
            assert!(repairs.len() == 1 && repairs[0].contains(name), "{repairs:?}");
            assert_eq!((listed(&writer), counted(root.path())), (vec![3, 4], vec![3]));
            assert!(writer.metadata.partial && !dataset.join("times/00000.csv.gz").exists());
        }
    }
}

#[test]
fn a_well_formed_file_with_the_wrong_rows_or_events_is_dropped() {
    for (text, cause) in [
        ("workload,repeat,0x09\nfew,0,1\n", "no row for workload many"),
        ("workload,repeat,0x09\nfew,0,1\nmany,0,1\nother,0,1\n", "not a workload"),
        ("workload,repeat,0x01\nfew,0,1\nmany,0,1\n", "0x01 is in an earlier file"),
        ("workload,repeat,0x09\nfew,0,1\nmany,0,NaN\n", "not a number"),
    ] {
        let root = tempdir().unwrap();
        let dataset = record(root.path(), metadata(), &[&[1]], &[]);
        let file = fs::File::create(dataset.join("counts/00007.csv.gz")).unwrap();
        flate2::write::GzEncoder::new(file, Default::default()).write_all(text.as_bytes()).unwrap();
        let (_, repairs) = resume(root.path(), metadata()).unwrap();
        assert!(repairs[0].contains("00007.csv.gz") && repairs[0].contains(cause), "{repairs:?}");
        assert_eq!(counted(root.path()), [1]);
        assert!(dataset.join("counts/00007.csv.gz.damaged").exists());
    }
}

#[test]
fn a_deleted_batch_loses_its_statuses() {
    let root = tempdir().unwrap();
    let dataset = record(root.path(), metadata(), &[&[1, 2], &[3]], &[]);
    fs::remove_file(dataset.join("counts/00000.csv.gz")).unwrap();
    let (writer, repairs) = resume(root.path(), metadata()).unwrap();
    assert!(repairs[0].contains("lacks 2 events") && writer.metadata.partial, "{repairs:?}");
    assert_eq!(listed(&writer), [3]);
}

#[test]
fn a_status_file_that_is_cut_anywhere_loses_no_counts_and_hides_no_gap() {
    let root = tempdir().unwrap();
    let path = record(root.path(), metadata(), &[&[1]], &[2, 3]).join("status.csv");
    let sound = snapshot(root.path());
    for length in 0..sound[&path].len() {
        sound.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        fs::write(&path, &sound[&path][..length]).unwrap();
        let (writer, _) = resume(root.path(), metadata()).unwrap();
        assert_eq!(listed(&writer)[0], 1);
        assert_eq!(writer.metadata.partial, listed(&writer) != [1, 2, 3], "{length}");
    }
}

#[test]
fn a_damaged_table_of_workloads_is_set_aside_and_written_again() {
    let root = tempdir().unwrap();
    let path = record(root.path(), metadata(), &[&[1]], &[]).join("workloads.csv");
    let mut sound = snapshot(root.path());
    sound.insert(path.with_added_extension("damaged"), "workload,fam".into());
    fs::write(path, "workload,fam").unwrap();
    resume(root.path(), metadata()).unwrap();
    assert_eq!(snapshot(root.path()), sound);
}

#[test]
fn counts_are_never_adopted_without_the_record_of_how_they_were_measured() {
    let root = tempdir().unwrap();
    let mut other = metadata();
    other.pmu = "other".to_owned();
    record(root.path(), other, &[], &[]);
    let path = record(root.path(), metadata(), &[&[1]], &[]).join("dataset.json");
    fs::write(&path, "{\"format\": 1, \"pm").unwrap();
    assert!(matches!(resume(root.path(), metadata()), Err(Error::Damaged { .. })));
    fs::remove_file(&path).unwrap();
    assert!(matches!(resume(root.path(), metadata()), Err(Error::Damaged { .. })));
}

#[test]
fn other_settings_or_another_cpu_are_refused_by_name() {
    let root = tempdir().unwrap();
    record(root.path(), metadata(), &[&[1]], &[]);
    let before = snapshot(root.path());
    let refusal = |change: fn(&mut Metadata)| {
        let mut changed = metadata();
        change(&mut changed);
        resume(root.path(), changed).unwrap_err().to_string()
    };
    assert!(
        refusal(|new| drop(new.settings.insert("seed".into(), 2.into())))
            .contains("seed: 1 against 2")
    );
    assert!(
        refusal(|new| drop(new.settings.insert("repeats".into(), 3.into())))
            .contains("repeats: not set")
    );
    assert!(
        refusal(|new| new.machine.cpuid = "AuthenticAMD-25-1-1".into())
            .contains("GenuineIntel-6-97-2")
    );
    assert!(refusal(|new| new.includes_kernel = true).contains("kernel mode"));
    let fewer = DatasetWriter::check_resumable(root.path(), &metadata(), &workloads()[..1]);
    assert!(fewer.unwrap_err().to_string().contains("catalogue"));
    assert_eq!(snapshot(root.path()), before);
}

#[test]
fn a_new_kernel_is_noted_but_allowed() {
    let root = tempdir().unwrap();
    resume(root.path(), metadata()).unwrap();
    let mut rebooted = metadata();
    rebooted.machine.kernel = "6.12.9".to_owned();
    let (writer, _) = resume(root.path(), rebooted).unwrap();
    assert!(writer.metadata.notes.concat().contains("kernel 6.12.9"));
}

#[test]
fn a_dataset_has_one_writer_at_a_time() {
    let root = tempdir().unwrap();
    let first = resume(root.path(), metadata()).unwrap();
    assert!(matches!(resume(root.path(), metadata()), Err(Error::Locked(_))));
    drop(first);
    resume(root.path(), metadata()).unwrap();
}

#[test]
fn a_folder_that_was_killed_before_its_first_file_is_ours_but_any_other_is_not() {
    let root = tempdir().unwrap();
    fs::create_dir_all(root.path().join("data/cpu")).unwrap();
    fs::write(root.path().join("data/cpu/.dataset.json.tmp"), "{").unwrap();
    resume(root.path(), metadata()).unwrap();

    for theirs in ["thesis.tex", "data/results.csv", "data/2024/results.csv"] {
        let root = tempdir().unwrap();
        let path = root.path().join(theirs);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        assert!(matches!(RunFolder::create(root.path()), Err(Error::Foreign { .. })), "{theirs}");
    }
}

#[test]
fn a_link_by_the_name_of_a_lock_or_a_draft_is_not_written_through() {
    let (root, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    let (dataset, theirs) = (root.path().join("data/cpu"), elsewhere.path().join("theirs"));
    fs::write(&theirs, "kept").unwrap();
    fs::create_dir_all(&dataset).unwrap();
    for name in [".lock", ".dataset.json.tmp"] {
        std::os::unix::fs::symlink(&theirs, dataset.join(name)).unwrap();
    }
    record(root.path(), metadata(), &[&[1]], &[]);
    assert_eq!(fs::read_to_string(theirs).unwrap(), "kept");
}

#[test]
fn a_count_that_is_no_number_is_stored_as_unknown_and_spares_its_batch() {
    let root = tempdir().unwrap();
    let mut counts = batch(&[1, 2]);
    counts.rows[0].counts[0] = Some(f64::NAN);
    resume(root.path(), metadata()).unwrap().0.write_batch(&counts).unwrap();
    let dataset = RunFolder::open(root.path()).unwrap().dataset("cpu").unwrap();
    assert_eq!(dataset.batches().unwrap()[0].read().unwrap().rows[0].counts, [None, Some(2.0)]);
}

#[test]
fn a_finished_dataset_that_has_lost_its_statuses_reads_as_partial() {
    let root = tempdir().unwrap();
    let dataset = record(root.path(), metadata(), &[&[1]], &[2]);
    let read = || RunFolder::open(root.path()).unwrap().dataset("cpu").unwrap();
    assert!(!read().metadata.partial);
    fs::remove_file(dataset.join("status.csv")).unwrap();
    assert!(read().metadata.partial);
}

#[test]
fn a_core_pmu_measures_again_the_events_whose_caveats_are_lost() {
    for is_core in [false, true] {
        let mut metadata = metadata();
        metadata.perf.get_or_insert_default().is_core = is_core;
        let root = tempdir().unwrap();
        let path = record(root.path(), metadata.clone(), &[&[1], &[2]], &[]).join("status.csv");
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("0x02,measured,,\n", ""))
            .unwrap();
        let (writer, _) = resume(root.path(), metadata).unwrap();
        let kept = if is_core { vec![1] } else { vec![1, 2] };
        assert_eq!((listed(&writer), counted(root.path())), (kept.clone(), kept));
        assert_eq!(writer.metadata.partial, is_core);
    }
}
