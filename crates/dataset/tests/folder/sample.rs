//! A small made-up sweep.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_dataset::{
    Batch, DatasetWriter, Error, EventId, EventStatus, Metadata, Row, RunFolder, Source, Status,
    Workload,
};

pub(crate) fn metadata() -> Metadata {
    let mut metadata = Metadata::new("cpu", Source::Perf);
    metadata.machine.cpuid = "GenuineIntel-6-97-2".to_owned();
    metadata.settings.insert("seed".to_owned(), 1.into());
    metadata.partial = true;
    metadata
}

pub(crate) fn workloads() -> Vec<Workload> {
    let workload = |(name, loads)| {
        let mut workload = Workload::new(name, "load");
        workload.set_count("loads", loads);
        workload
    };
    [("few", 10.0), ("many", 1000.0)].map(workload).to_vec()
}

/// Each event counts its own number, in a window of that many nanoseconds.
pub(crate) fn batch(events: &[u64]) -> Batch {
    let counts: Vec<_> = events.iter().map(|&event| Some(event as f64)).collect();
    let row = |workload: Workload| Row {
        workload: workload.name,
        repeat: 0,
        counts: counts.clone(),
        nanoseconds: counts.clone(),
    };
    let events = events.iter().copied().map(EventId::raw).collect();
    Batch { events, rows: workloads().into_iter().map(row).collect() }
}

pub(crate) fn resume(
    root: &Path,
    metadata: Metadata,
) -> Result<(DatasetWriter, Vec<String>), Error> {
    DatasetWriter::resume(&RunFolder::create(root)?, metadata, &workloads())
}

/// A finished dataset with these batches and silent events. Returns its folder.
pub(crate) fn record(
    root: &Path,
    metadata: Metadata,
    batches: &[&[u64]],
    silent: &[u64],
) -> PathBuf {
    let (mut writer, _) = resume(root, metadata).unwrap();
    for events in batches {
        writer.write_batch(&batch(events)).unwrap();
    }
    for &event in silent {
        writer.set_status(EventId::raw(event), EventStatus::new(Status::Silent, ""));
    }
    writer.metadata.partial = false;
    writer.metadata.timing.elapsed_seconds = 2.0;
    writer.save().unwrap();
    writer.path().to_owned()
}

/// The events of all counts files, sorted, after checking their counts and times.
pub(crate) fn counted(root: &Path) -> Vec<u64> {
    let mut all = Vec::new();
    for file in RunFolder::open(root).unwrap().dataset("cpu").unwrap().batches().unwrap() {
        let stored = file.read().unwrap();
        let events: Vec<_> = stored.events.iter().map(|event| event.config().unwrap()).collect();
        assert_eq!(stored, batch(&events));
        all.extend(events);
    }
    all.sort_unstable();
    all
}

/// Every file below `folder`, with its contents.
pub(crate) fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(snapshot(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}
