//! What the commands print. A closed stream is never a panic.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use pmuscope_campaign::{Error, Progress};
use pmuscope_text::layout::{WIDTH, wrapping};
use textwrap::WordSeparator;
use textwrap::core::Word;

/// Prints a command's result as JSON or as text.
pub(crate) fn print_as<T: serde::Serialize>(
    json: bool,
    result: &T,
    as_text: fn(&mut dyn Write, &T) -> io::Result<()>,
) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    let printed = if json {
        writeln!(out, "{}", serde_json::to_string_pretty(result)?)
    } else {
        as_text(&mut out, result)
    };
    check_printed(printed).map(|()| ExitCode::SUCCESS)
}

/// Judges a write to standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn check_printed(outcome: io::Result<()>) -> anyhow::Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Prints the error that ends a command, and returns the status to exit with.
pub fn report_failure(error: &anyhow::Error) -> ExitCode {
    let ours = error.downcast_ref::<Error>();
    if matches!(ours, Some(Error::Stopped(_))) {
        Progress::default().note(format_args!("{error:#}"));
    } else {
        let _ = writeln!(io::stderr(), "error: {error:#}");
    }
    ours.map_or(ExitCode::FAILURE, Error::exit_code)
}

/// Fills lines of at most 100 columns, never breaking a `command` that may be copied.
pub(crate) fn wrap(text: &str, indent: usize) -> String {
    let words = WordSeparator::Custom(|text| {
        let mut in_command = false;
        let ends_word = move |letter| {
            in_command ^= letter == '`';
            letter == ' ' && !in_command
        };
        Box::new(text.split_inclusive(ends_word).map(Word::from))
    });
    let lines = textwrap::wrap(text, wrapping(WIDTH - indent, "", "").word_separator(words));
    lines.join(&format!("\n{:indent$}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_never_broken_across_lines() {
        assert_eq!(
            wrap("Run `sudo sysctl a=1` now.", 82).lines().map(str::trim).collect::<Vec<_>>(),
            ["Run", "`sudo sysctl a=1`", "now."]
        );
    }
}
