//! What the commands print. The standard macros would panic if the reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

use pmuscope_text::layout::{WIDTH, columns, wrapping};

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

/// A wrapped paragraph, whose later lines are indented as far as `lead` is long.
pub(crate) fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.chars().count());
    textwrap::fill(&printable(text), wrapping(WIDTH, lead, &indent)) + "\n"
}

/// Indented rows, with their cells aligned.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    columns(rows).iter().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}

/// An error that ends the command with status 2.
pub(crate) fn bad_usage(message: String) -> anyhow::Error {
    pmuscope_collect::Error::Usage(printable(&message)).into()
}
