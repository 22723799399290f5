use std::io;

/// Why a report could not be written, or a question answered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file of the report could not be written.
    #[error(transparent)]
    Write(#[from] pmuscope_dataset::Error),
    /// The page or a table could not be put together.
    #[error("cannot lay out the report: {0}")]
    Layout(#[from] io::Error),
    /// Nothing answers to a query of [`Report::explain`](crate::Report::explain).
    #[error("no event or behaviour in this folder matches \"{query}\". {advice}")]
    NoMatch { query: String, advice: String },
}
