use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_dataset::{
    Dataset, Error, EventId, Merged, Metadata, RunFolder, Status, Structure, Versions,
};
use tempfile::tempdir;

use crate::sample::{batch, counted, metadata, record, resume, snapshot};

fn with(setting: &str, value: &str) -> Metadata {
    let mut metadata = metadata();
    metadata.settings.insert(setting.to_owned(), value.into());
    metadata
}

/// Shard `index` of 3 has counts for event `index`, and finds event `10 + index` silent.
fn shards(root: &Path) -> [PathBuf; 3] {
    [1, 2, 3].map(|index| {
        let folder = root.join(format!("shard-{index}"));
        record(&folder, with("shard", &format!("{index}/3")), &[&[index]], &[10 + index]);
        folder
    })
}

fn merge(parts: &[&PathBuf], out: &Path) -> Result<Merged, Error> {
    let parts: Vec<_> = parts.iter().map(|part| RunFolder::open(part).unwrap()).collect();
    Ok(RunFolder::merge(&parts, out, Versions::Same)?.remove(0))
}

fn open(root: &Path) -> Dataset {
    RunFolder::open(root).unwrap().dataset("cpu").unwrap()
}

#[test]
fn all_shards_make_a_finished_whole_and_merging_again_changes_nothing() {
    let root = tempdir().unwrap();
    let ([a, b, c], out) = (shards(root.path()), root.path().join("out"));
    let merged = merge(&[&c, &a, &b], &out).unwrap();
    assert_eq!((merged.events, merged.duplicates, merged.gaps.len()), (6, 0, 0));
    assert_eq!(counted(&out), [1, 2, 3]);
    assert_eq!(open(&out).metadata.timing.elapsed_seconds, 6.0);

    let before = snapshot(&out);
    merge(&[&a, &b, &c], &out).unwrap();
    let (whole, _) = resume(&out, metadata()).unwrap();
    assert!(!whole.metadata.partial);
    assert_eq!(snapshot(&out), before);
}

#[test]
fn a_missing_shard_is_named_and_can_be_added_later() {
    let root = tempdir().unwrap();
    let ([a, b, c], early, late) =
        (shards(root.path()), root.path().join("1"), root.path().join("2"));
    assert_eq!(merge(&[&a, &c], &early).unwrap().gaps, ["shard 2/3 is missing"]);
    assert!(open(&early).metadata.partial);

    assert!(merge(&[&early, &b], &late).unwrap().gaps.is_empty());
    assert!(merge(&[&b], &early).unwrap().gaps.is_empty());
    for out in [early, late] {
        assert!(!open(&out).metadata.partial);
        assert_eq!(open(&out).metadata.timing.elapsed_seconds, 6.0);
        assert_eq!(counted(&out), [1, 2, 3]);
    }
}

#[test]
fn an_unfinished_or_damaged_shard_is_a_gap() {
    let root = tempdir().unwrap();
    let ([a, b, c], out) = (shards(root.path()), root.path().join("out"));
    fs::write(a.join("data/cpu/counts/00000.csv.gz"), "rubbish").unwrap();
    fs::remove_dir_all(&b).unwrap();
    resume(&b, with("shard", "2/3")).unwrap().0.write_batch(&batch(&[2])).unwrap();

    let gaps = merge(&[&a, &b, &c], &out).unwrap().gaps;
    assert_eq!(gaps[..2], ["shard 1/3 is unfinished", "shard 2/3 is unfinished"]);
    assert!(gaps[2].contains("00000.csv.gz"), "{gaps:?}");
    assert_eq!(counted(&out), [2, 3]);
    assert!(!open(&out).statuses.contains_key(&EventId::raw(1)));
}

#[test]
fn an_event_in_two_runs_is_kept_once_and_counts_beat_silence() {
    let root = tempdir().unwrap();
    let [a, b, out] = ["a", "b", "out"].map(|name| root.path().join(name));
    record(&a, with("events", "1-4"), &[&[1, 2, 3]], &[4]);
    record(&b, with("events", "2-5"), &[&[2, 4, 5]], &[3]);
    let merged = merge(&[&a, &b], &out).unwrap();
    assert_eq!((merged.events, merged.duplicates, merged.gaps.len()), (5, 3, 0));
    assert_eq!(counted(&out), [1, 2, 3, 4, 5]);
    assert!(open(&out).statuses.values().all(|known| known.status == Status::Measured));
}

#[test]
fn parts_that_do_not_fit_are_refused_before_anything_is_written() {
    let root = tempdir().unwrap();
    let ([a, b, _], out) = (shards(root.path()), root.path().join("out"));
    let mut other_cpu = with("shard", "2/3");
    other_cpu.machine.cpuid = "AuthenticAMD-25-1-1".to_owned();
    let mut other_events = with("shard", "2/3");
    other_events.settings.insert("events".to_owned(), "0x00-0x0f".into());
    let changed = |change: fn(&mut Metadata)| {
        let mut metadata = with("shard", "2/3");
        change(&mut metadata);
        metadata
    };
    for (odd, expected) in [
        (changed(|odd| odd.machine.line_size = Some(128)), "line size: 64 against 128"),
        (changed(|odd| odd.reported = [(Structure::L2, 1024)].into()), "stated size of l2"),
        (changed(|odd| odd.machine.hypervisor = "KVM".into()), "hypervisor"),
        (changed(|odd| odd.machine.microcode = "0x2b".into()), "microcode"),
        (changed(|odd| odd.machine.kernel = "6.12".into()), "--mixed-versions"),
        (changed(|odd| (odd.pmu, odd.machine.arch) = ("arm".into(), "aarch64".into())), "aarch64"),
        (other_cpu, "AuthenticAMD-25-1-1"),
        (other_events, "events: not set against"),
        (with("shard", "2/4"), "3 shards against 4"),
        (with("seed", "2"), "seed"),
    ] {
        let part = tempdir().unwrap();
        record(part.path(), odd, &[&[2]], &[]);
        let message = merge(&[&a, &part.path().to_owned()], &out).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(matches!(merge(&[&a, &b], &a), Err(Error::Mismatch { .. })));

    let table = b.join("data/cpu/workloads.csv");
    fs::write(&table, fs::read_to_string(&table).unwrap().replace("1000", "999")).unwrap();
    assert!(merge(&[&a, &b], &out).unwrap_err().to_string().contains("checksum"));
    assert!(!out.exists());
}

#[test]
fn mixed_versions_are_joined_on_request_but_never_for_tracepoints() {
    for (pmu, is_joined) in [("cpu", true), ("tracepoint", false)] {
        let root = tempdir().unwrap();
        let parts = [1, 2].map(|index| {
            let (mut metadata, part) = (with("shard", &format!("{index}/2")), format!("{index}"));
            (metadata.pmu, metadata.machine.kernel) = (pmu.to_owned(), format!("6.{index}"));
            record(&root.path().join(&part), metadata, &[&[index]], &[]);
            RunFolder::open(&root.path().join(part)).unwrap()
        });
        let out = root.path().join("out");
        assert_eq!(RunFolder::merge(&parts, &out, Versions::Mixed).is_ok(), is_joined);
        assert!(!is_joined || open(&out).metadata.notes.concat().contains("kernel 6.2"));
    }
}
