use pmuscope_text::{InputError, quoted};

/// Why files could not be imported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("none of the files holds counts of an event")]
    NoCounts,
    #[error(transparent)]
    Folder(#[from] pmuscope_dataset::Error),
}

/// The first few of many names, for a message.
pub(crate) fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    pmuscope_text::some_of(names.iter().map(|name| quoted(name.as_ref())), 3)
}
