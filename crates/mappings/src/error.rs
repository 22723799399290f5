use std::io;
use std::path::{Path, PathBuf};

use crate::Table;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("there is no mapping \"{0}\": it is neither a file nor a built-in table ({names})", names = built_in_list())]
    Unknown(String),
    #[error("cannot export {pmu}: {cause}")]
    BadName { pmu: String, cause: String },
    #[error("nothing to export from {pmu}: {cause}")]
    NothingToExport { pmu: String, cause: &'static str },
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
