use std::io;
use std::path::{Path, PathBuf};

use crate::metadata::FORMAT;

/// Why a run folder could not be read, written or merged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused. The action is a verb, such as "read".
    #[error("cannot {action} {}: {cause}{}", path.display(), advice(action, cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// A library that the analysis calls has failed.
    #[error("cannot analyse the counts: {0}")]
    Analysis(String),
    #[error("{} is not a run folder: it has no data/<pmu>/dataset.json", .0.display())]
    NotARunFolder(PathBuf),
    #[error("{} holds files that pmuscope did not write ({entry}); choose a new or empty folder", path.display())]
    Foreign { path: PathBuf, entry: String },
    #[error("{} has been edited, or pmuscope has no record of writing it, so it is not replaced; move it away, or choose another folder with --out", .0.display())]
    NotOurs(PathBuf),
    #[error("{} holds the results of another experiment, so they are not replaced; move them away, or choose another folder with --out", .0.display())]
    OtherResults(PathBuf),
    /// An import never replaces a dataset.
    #[error("{} already holds a dataset named {pmu}, with other contents; choose another folder, or another name with --pmu", path.display())]
    Exists { path: PathBuf, pmu: String },
    #[error("{} has format {found}, but this pmuscope reads up to format {FORMAT}; upgrade pmuscope", path.display())]
    NewerFormat { path: PathBuf, found: u64 },
    #[error("another process is writing {}", .0.display())]
    Locked(PathBuf),
    #[error("another process has claimed this dataset, and the file system cannot tell whether it still runs; if it has ended, remove {}", .0.display())]
    Claimed(PathBuf),
    #[error("{} was recorded differently ({difference}); repeat the first command or choose another folder", path.display())]
    Mismatch { path: PathBuf, difference: String },
    #[error("cannot merge {} with {}: {difference}", first.display(), second.display())]
    Unmergeable { first: PathBuf, second: PathBuf, difference: String },
    #[error("{0:?} cannot name a dataset: use letters, digits, `_`, `-` and `.`, but no `.` first")]
    BadPmuName(String),
    #[error("{} names the PMU {pmu:?}, which is not its folder's name; make the two the same", path.display())]
    Misnamed { path: PathBuf, pmu: String },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |cause| Self::Io { action, path, cause }
    }

    pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }
}

fn advice(action: &str, cause: &io::Error) -> &'static str {
    use io::ErrorKind::{
        FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
    };
    match cause.kind() {
        StorageFull | QuotaExceeded => "; make room, then repeat the command",
        // Without a number, it is a limit of pmuscope's own, which no room would lift.
        FileTooLarge if cause.raw_os_error().is_some() => "; make room, then repeat the command",
        PermissionDenied | ReadOnlyFilesystem if matches!(action, "create" | "write") => {
            "; choose a folder that you may write to"
        }
        _ => "",
    }
}
