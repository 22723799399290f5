use std::io;
use std::path::{Path, PathBuf};

use crate::Table;

/// Why a table could not be read or exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// A table is not in a known format, or could mean two things.
    #[error("{}: {cause}", path.display())]
    Malformed {
        /// The file or folder.
        path: PathBuf,
        /// The line or entry, and what is wrong with it.
        cause: String,
    },
    /// The name is neither a file's nor a built-in table's.
    #[error("there is no mapping \"{0}\": it is neither a file nor a built-in table ({names})", names = built_in_list())]
    Unknown(String),
    /// A table would be held against two core types whose codes mean different things.
    #[error("{table} does not say whether it is for {} or {}, whose codes differ; choose one with --pmu", pmus[0], pmus[1])]
    WhichCore {
        /// The table's name or path.
        table: String,
        /// Two of the core types.
        pmus: [String; 2],
    },
    /// A given name cannot be used in perf's tables.
    #[error("cannot export {pmu}: {cause}")]
    BadName {
        /// The dataset's name.
        pmu: String,
        /// The event's name, and what is wrong with it.
        cause: String,
    },
    /// The dataset has no event that perf could use.
    #[error("nothing to export from {pmu}: {cause}")]
    NothingToExport {
        /// The dataset's name.
        pmu: String,
        /// Why not.
        cause: &'static str,
    },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |cause| Self::Io { path, cause }
    }

    pub(crate) fn malformed(path: &Path, cause: impl ToString) -> Self {
        Self::Malformed { path: path.to_owned(), cause: cause.to_string() }
    }
}

fn built_in_list() -> String {
    Table::built_in_names().collect::<Vec<_>>().join(", ")
}
