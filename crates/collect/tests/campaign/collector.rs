//! Runs the binary on sweeps that take about a second, and inspects what it leaves.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pmuscope_dataset::{Dataset, EventId, RunFolder, Status};
use pmuscope_prerequisites::{program, require};
use pmuscope_workloads::{Catalogue, Entry, Preset, Target};
use rustix::process::{Pid, Signal};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_pmuscope-collect");
/// A launcher under which a script may mount file systems that no other process sees.
pub(crate) const IN_NAMESPACES: [&str; 3] = ["unshare", "--map-root-user", "--mount"];

/// A collect command and the folder that it writes.
pub(crate) struct Collector {
    pub scratch: TempDir,
    pub out: PathBuf,
    pub pmu: &'static str,
    flags: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Ending {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Collector {
    pub(crate) fn bare() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self { out: scratch.path().join("run"), scratch, pmu: "", flags: Vec::new() }
    }

    /// Software IDs 0 to 11, in four batches.
    pub(crate) fn software(workloads: usize) -> Option<Self> {
        let flags = ["--pmu=software", "--no-screen", "--batch-size=3"].map(str::to_owned);
        let flags = flags.into_iter().chain(small_workloads(Preset::Hardware, workloads)).collect();
        let collector = Self { pmu: "software", flags, ..Self::bare() };
        let is_denied = collector.run(&["--dry-run"]).stderr.contains("cannot count");
        require(!is_denied, "permission to call perf_event_open").then_some(collector)
    }

    /// As [`Self::software`], for a sweep in namespaces of its own. Being root there grants no counting.
    pub(crate) fn software_in_namespaces(workloads: usize) -> Option<Self> {
        program("unshare")?;
        let collector = Self::software(workloads)?;
        let trial = collector.run_under(&IN_NAMESPACES, &["--dry-run"]).stderr;
        let is_denied = trial.starts_with("unshare:") || trial.contains("cannot count");
        let needs = "user and mount namespaces, and a perf_event_paranoid of 2 or less";
        require(!is_denied, needs).then_some(collector)
    }

    pub(crate) fn valgrind(workloads: usize) -> Option<Self> {
        program("valgrind")?;
        let mut flags = small_workloads(Preset::Valgrind, workloads);
        flags.push("--source=valgrind".to_owned());
        Some(Self { pmu: "valgrind", flags, ..Self::bare() })
    }

    /// The command, run by the program and arguments of `launcher` if there are any.
    pub(crate) fn command_under(&self, launcher: &[&str], extra: &[&str]) -> Command {
        let mut words = launcher.iter().chain(&[BINARY, "collect"]).chain(extra);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(&self.flags).arg("--out").arg(&self.out);
        command.env("TMPDIR", self.scratch.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn start(&self, extra: &[&str]) -> Child {
        // The tests themselves may run under `nohup`.
        self.command_under(&["env", "--default-signal=HUP"], extra).spawn().unwrap()
    }

    pub(crate) fn run(&self, extra: &[&str]) -> Ending {
        wait(self.start(extra))
    }

    pub(crate) fn run_under(&self, launcher: &[&str], extra: &[&str]) -> Ending {
        wait(self.command_under(launcher, extra).spawn().unwrap())
    }

    /// Runs with a shell script in place of `valgrind`. In it, `$VALGRIND` is the real one.
    pub(crate) fn run_with_valgrind_script(&self, script: &str, extra: &[&str]) -> Ending {
        let folder = self.scratch.path().join("bin");
        fs::create_dir_all(&folder).unwrap();
        // A file that this process had open for writing could be busy, through another test's fork.
        let write = ["-c", r#"printf '#!/bin/bash\n%s\n' "$1" >"$0""#];
        let wrapper = folder.join("valgrind");
        assert!(
            Command::new("sh").args(write).arg(&wrapper).arg(script).status().unwrap().success()
        );
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
        let path = [folder.as_os_str(), &std::env::var_os("PATH").unwrap()].join(OsStr::new(":"));
        let mut command = self.command_under(&[], extra);
        wait(
            command
                .env("PATH", path)
                .env("VALGRIND", program("valgrind").unwrap())
                .spawn()
                .unwrap(),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.out.join("data").join(self.pmu).join(name)
    }

    pub(crate) fn dataset(&self) -> Dataset {
        RunFolder::open(&self.out).unwrap().dataset(self.pmu).unwrap()
    }

    /// The contents of each finished counts file.
    pub(crate) fn batches(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = snapshot(&self.path("counts"));
        files.retain(|path, _| path.extension().is_some_and(|extension| extension == "gz"));
        files
    }

    /// Each event's count in each workload, from the first repeat.
    pub(crate) fn counts(&self) -> BTreeMap<(String, String), Option<f64>> {
        let mut counts = BTreeMap::new();
        for batch in self.dataset().batches().unwrap().iter().map(|file| file.read().unwrap()) {
            for row in batch.rows.iter().filter(|row| row.repeat == 0) {
                for (event, count) in batch.events.iter().zip(&row.counts) {
                    counts.insert((event.to_string(), row.workload.clone()), *count);
                }
            }
        }
        counts
    }

    /// The dataset is finished, and each measured event is in exactly one sound counts file.
    #[track_caller]
    pub(crate) fn assert_complete(&self) {
        let dataset = self.dataset();
        assert!(!dataset.metadata.partial);
        assert_eq!(dataset.statuses.len(), if self.pmu == "software" { 12 } else { 30 });
        let batches = dataset.batches().unwrap();
        let mut counted: Vec<EventId> =
            batches.iter().flat_map(|file| file.read().unwrap().events).collect();
        counted.sort();
        // Older kernels refuse the last software ID or two.
        let opened = dataset.statuses.iter().filter(|(_, known)| known.status != Status::Refused);
        assert!(counted.len() >= 10 && opened.map(|(event, _)| event).eq(&counted), "{counted:?}");
        let leftovers = snapshot(&self.out).into_keys().filter(|path| {
            path.extension().is_some_and(|extension| extension == "tmp" || extension == "journal")
        });
        assert_eq!(leftovers.collect::<Vec<_>>(), [] as [PathBuf; 0]);
    }
}

impl Ending {
    #[track_caller]
    pub(crate) fn assert(&self, status: i32, words: &str) {
        let is_right = self.status == Some(status) && self.stderr.contains(words);
        assert!(
            is_right && !self.stderr.contains("panicked"),
            "not {status} with {words:?}: {self:#?}"
        );
    }
}

pub(crate) fn wait(child: Child) -> Ending {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ending {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Flags that choose quick workloads which stay in user mode.
fn small_workloads(preset: Preset, count: usize) -> Vec<String> {
    let catalogue = Catalogue::new(&Target::host(preset, 0)).unwrap();
    let is_small = |entry: &&Entry| {
        let lines = entry.workload().footprint.values().into_iter().flatten().max();
        entry.workload().kernel_entries() == 0.0 && lines.unwrap_or(0) <= 64
    };
    let chosen = catalogue.entries().iter().filter(is_small).take(count);
    chosen.map(|entry| format!("--workloads={}", glob::Pattern::escape(entry.name()))).collect()
}

/// Every file below `folder`, with its contents.
pub(crate) fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        match fs::read(&path) {
            Ok(contents) => drop(files.insert(path, contents)),
            Err(_) => files.extend(snapshot(&path)),
        }
    }
    files
}

pub(crate) fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(300), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub(crate) fn send(process: u32, signal: Signal) {
    rustix::process::kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

/// The worker of the sweep. That of the trial has gone by the time that the folder is there.
pub(crate) fn sweeping_worker(collector: &Collector, child: &Child) -> u32 {
    wait_for("the dataset", || {
        collector.out.join("data/software/status.csv").exists().then_some(())
    });
    wait_for("a worker", || workers(child).pop())
}

pub(crate) fn workers(collector: &Child) -> Vec<u32> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let processes = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parent = collector.id().to_string();
    let is_worker = |process: &u32| {
        status_field(*process, "PPid").as_ref() == Some(&parent)
            && fs::read_to_string(format!("/proc/{process}/cmdline"))
                .is_ok_and(|words| words.contains("__worker"))
    };
    processes.filter(is_worker).collect()
}

pub(crate) fn status_field(process: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}
