use pmuscope_text::InputError;

/// Why a table could not be read or exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("there is no mapping \"{name}\": it is neither a file nor a built-in table ({})", built_in.join(", "))]
    Unknown { name: String, built_in: Vec<&'static str> },
    #[error("{table} does not say whether it is for {} or {}, whose codes differ; choose one with --pmu", pmus[0], pmus[1])]
    WhichCore { table: String, pmus: [String; 2] },
    /// A given name cannot be used in perf's tables.
    #[error("cannot export {pmu}: {cause}")]
    BadName { pmu: String, cause: String },
    #[error("nothing to export from {pmu}: {cause}")]
    NothingToExport { pmu: String, cause: &'static str },
}
