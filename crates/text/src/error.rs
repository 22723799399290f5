use std::io;
use std::path::{Path, PathBuf};

/// Why a user's file cannot be used. Each cause says what is wrong, and what to do.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{}, line {line}: {cause}", path.display())]
    Line { path: PathBuf, line: usize, cause: String },
}

impl InputError {
    /// For `map_err`.
    pub fn read(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read { path: path.to_owned(), cause }
    }

    pub fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    /// Lines are counted from 1.
    pub fn line(path: &Path, line: usize, cause: impl ToString) -> Self {
        Self::Line { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

/// Quotes a user's text for a message: on one line, and not at any length.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let start: String = text.chars().take(LONGEST).collect();
    let ellipsis = if start.len() < text.len() { "..." } else { "" };
    let doubt = if text.contains(char::REPLACEMENT_CHARACTER) { " (not UTF-8)" } else { "" };
    format!("\"{}{ellipsis}\"{doubt}", start.replace(char::is_control, " "))
}

/// Refuses a name that lost a character in [`decode`](crate::decode). A remark may lose any.
pub fn require_utf8(name: &str) -> Result<(), String> {
    if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("the name {} cannot be read; save the file as UTF-8", quoted(name)));
    }
    Ok(())
}
