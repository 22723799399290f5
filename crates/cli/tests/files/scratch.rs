//! A working folder with a small made-up recording in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pmuscope_prerequisites::{checkout, require};
use tempfile::TempDir;

use crate::binary::{PMUSCOPE, stdout};

/// Imports the recording, given `--out`. Events 6, 7 and 0x21 count loads, stores and branches.
pub(crate) const IMPORT: &str =
    "import table --workloads w.csv --counts c.csv --cpuid 0x00000000410fd0c0";
pub(crate) const CONTRAST: &str = "contrast true true --pmu software --events 2 --repeats 2";

pub(crate) type Snapshot = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(TempDir::with_prefix("private-folder-").unwrap());
        scratch.write_tables(1, 0);
        scratch
    }

    /// With the recording imported into `run`.
    pub(crate) fn imported() -> Self {
        let scratch = Self::new();
        scratch.run(&format!("{IMPORT} --out run"), 0);
        scratch
    }

    /// With one of `datasets/` in `run`.
    pub(crate) fn with_copy_of(recording: &str) -> Self {
        let (scratch, data) =
            (Self::new(), checkout().join("datasets").join(recording).join("data"));
        fs::create_dir(scratch.path("run")).unwrap();
        stdout(Command::new("cp").arg("-r").arg(data).arg(scratch.path("run")));
        scratch
    }

    /// `None` without permission to count.
    pub(crate) fn counting() -> Option<Self> {
        let scratch = Self::new();
        let plan = scratch.shell("", &format!("{CONTRAST} --dry-run")).output().unwrap();
        require(plan.status.success(), "permission to count software events").then_some(scratch)
    }

    /// Writes `w.csv` and `c.csv`, with `more` events after the first three that count loads too.
    pub(crate) fn write_tables(&self, seed: u64, more: usize) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut workloads = "workload,loads,stores,branches\n".to_owned();
        let names: String = (0..more).map(|index| format!(",{:#x}", 0x1000 + index)).collect();
        let mut counts = format!("workload,0x06,0x07,0x21{names}\n");
        for index in 0..40 {
            let [loads, stores, branches] =
                [(); 3].map(|()| random.u32(0..3) * random.u32(5_000..50_000));
            let row = format!("w{index},{loads},{stores},{branches}");
            workloads += &format!("{row}\n");
            counts += &format!("{row}{}\n", format!(",{loads}").repeat(more));
        }
        self.write("w.csv", workloads);
        self.write("c.csv", counts);
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A shell that runs `before`, and then becomes pmuscope with the arguments in `line`.
    pub(crate) fn shell(&self, before: &str, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{before} exec \"$0\" {line}"), PMUSCOPE]);
        command.current_dir(self.0.path());
        command
    }

    /// All that pmuscope printed, after checking its exit status.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> String {
        printed(self.shell("", line).output().unwrap(), status)
    }

    /// Every file below a folder, hidden ones too, by its path from there.
    pub(crate) fn snapshot(&self, folder: &str) -> Snapshot {
        let mut files = Snapshot::new();
        add_files(&self.path(folder), Path::new(""), &mut files);
        files
    }
}

#[track_caller]
pub(crate) fn printed(output: Output, status: i32) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

fn add_files(folder: &Path, place: &Path, files: &mut Snapshot) {
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let place = place.join(entry.file_name());
        if entry.path().is_dir() {
            add_files(&entry.path(), &place, files);
        } else {
            files.insert(place, fs::read(entry.path()).unwrap());
        }
    }
}
