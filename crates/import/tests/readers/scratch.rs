//! A folder in which to write files, import them and read the result back.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use pmuscope_dataset::{Dataset, EventId, EventStatus, RunFolder, Workload};
use pmuscope_import::{Error, Import, Options, read_cat, read_perf_stat, read_table};
use tempfile::TempDir;

pub(crate) struct Scratch(TempDir);

pub(crate) struct Imported {
    pub warnings: String,
    pub datasets: Vec<Dataset>,
    /// By event and workload, in order of repeat.
    pub counts: BTreeMap<(String, String), Vec<Option<f64>>>,
    _folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }
}

pub(crate) fn table(
    workloads: impl AsRef<[u8]>,
    counts: impl AsRef<[u8]>,
) -> Result<Imported, String> {
    let scratch = Scratch::new();
    let (workloads, counts) = (scratch.file("w.csv", workloads), scratch.file("c.csv", counts));
    Imported::new(read_table(&workloads, &counts, &Options::default()))
}

pub(crate) fn cat(files: &[(&str, &str)]) -> Result<Imported, String> {
    let scratch = Scratch::new();
    let files: Vec<_> = files.iter().map(|(name, text)| scratch.file(name, text)).collect();
    Imported::new(read_cat(&files, &Options::default()))
}

/// Imports one file, as the workload `job`.
pub(crate) fn perf_stat(output: impl AsRef<[u8]>) -> Result<Imported, String> {
    let scratch = Scratch::new();
    let workloads = scratch.file("w.csv", "workload,loads\njob,1\n");
    Imported::new(read_perf_stat(
        &workloads,
        &[scratch.file("job.txt", output)],
        &Options::default(),
    ))
}

pub(crate) fn refusal(outcome: Result<Imported, String>) -> String {
    outcome.map(|imported| imported.counts).unwrap_err()
}

impl Imported {
    pub(crate) fn new(import: Result<Import, Error>) -> Result<Self, String> {
        let import = import.map_err(|error| error.to_string())?;
        let warnings = import.warnings.join("\n");
        let folder = TempDir::new().unwrap();
        import.write(folder.path()).unwrap();
        let datasets = RunFolder::open(folder.path()).unwrap().datasets().unwrap();
        let mut counts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in datasets.iter().flat_map(|dataset| dataset.batches().unwrap()) {
            let batch = file.read().unwrap();
            for row in batch.rows {
                for (event, count) in batch.events.iter().zip(row.counts) {
                    counts
                        .entry((event.to_string(), row.workload.clone()))
                        .or_default()
                        .push(count);
                }
            }
        }
        Ok(Self { warnings, datasets, counts, _folder: folder })
    }

    pub(crate) fn repeats(&self, event: &str, workload: &str) -> &[Option<f64>] {
        &self.counts[&(event.to_owned(), workload.to_owned())]
    }

    /// The only count of an event in the workload `job`.
    pub(crate) fn count(&self, event: &str) -> f64 {
        let &[Some(count)] = self.repeats(event, "job") else {
            panic!("{event}: {:?}", self.counts)
        };
        count
    }

    pub(crate) fn status(&self, event: &str) -> &EventStatus {
        let event = EventId::new(event);
        self.datasets.iter().find_map(|dataset| dataset.statuses.get(&event)).unwrap()
    }

    /// Each dataset's name and number of events.
    pub(crate) fn sizes(&self) -> Vec<(&str, usize)> {
        self.datasets
            .iter()
            .map(|dataset| (&*dataset.metadata.pmu, dataset.statuses.len()))
            .collect()
    }

    pub(crate) fn workload(&self, name: &str) -> &Workload {
        self.datasets[0].workloads.iter().find(|workload| workload.name == name).unwrap()
    }
}
