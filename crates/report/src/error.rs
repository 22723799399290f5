use std::io;

/// Why a report could not be written, or a question answered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Write(#[from] pmuscope_dataset::Error),
    #[error("cannot lay out the report: {0}")]
    Layout(#[from] io::Error),
    #[error("no event or behaviour in this folder matches \"{query}\". {advice}")]
    NoMatch { query: String, advice: String },
}
