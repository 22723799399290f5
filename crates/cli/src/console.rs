//! What the commands print. The standard macros would panic if the reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    pmuscope_collect::check_printed(io::stdout().write_all(text.as_bytes()))
}

/// Writes one line to standard error. The work goes on whether or not anyone can read it.
pub(crate) fn remark(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

/// Names come from files, and must not drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A word as a shell must be given it.
pub(crate) fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
