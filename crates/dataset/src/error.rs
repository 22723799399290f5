use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot {action} {}: {cause}{}", path.display(), advice(action, cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} is not a run folder: it has no data/<pmu>/dataset.json", .0.display())]
    NotARunFolder(PathBuf),
    #[error("{} holds files that pmuscope did not write ({entry}); choose a new or empty folder", path.display())]
    Foreign { path: PathBuf, entry: String },
    #[error("{} has format {found}, but this pmuscope reads up to format {}; upgrade pmuscope", path.display(), crate::FORMAT)]
    NewerFormat { path: PathBuf, found: u64 },
    #[error("another process is writing {}", .0.display())]
    Locked(PathBuf),
    #[error("a process on {owner} has claimed this dataset, and the file system cannot tell whether it still runs; if it has ended, remove {}", path.display())]
    Claimed { path: PathBuf, owner: String },
    #[error("{} was recorded differently ({difference}); repeat the first command or choose another folder", path.display())]
    Mismatch { path: PathBuf, difference: String },
    #[error("cannot merge {} with {}: {difference}", first.display(), second.display())]
    Unmergeable { first: PathBuf, second: PathBuf, difference: String },
    #[error("\"{0}\" cannot name a dataset: use letters, digits, `_`, `-` and `.`")]
    BadPmuName(String),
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
        StorageFull | QuotaExceeded | FileTooLarge => "; make room, then repeat the command",
        PermissionDenied | ReadOnlyFilesystem if matches!(action, "create" | "write") => {
            "; choose a folder that you may write to"
        }
        _ => "",
    }
}
