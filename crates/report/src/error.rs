use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Write(#[from] pmuscope_dataset::Error),
    #[error("cannot remove the outdated {}: {cause}", path.display())]
    Outdated { path: PathBuf, cause: io::Error },
    #[error("cannot lay out the report: {0}")]
    Layout(#[from] io::Error),
    #[error("no event or behaviour in this folder matches \"{query}\". {advice}")]
    NoMatch { query: String, advice: String },
}
