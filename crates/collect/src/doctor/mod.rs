//! The `doctor` command.

mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use pmuscope_pmu::{Diagnosis, Host};

/// Says what this machine can count, and how to fix what it cannot
///
/// It decides by opening and running events, and changes no setting. It succeeds whatever it finds.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pmuscope doctor
  pmuscope doctor --json | jq -r '.problems[].fix'")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    print_as(args.json, &Diagnosis::of_every_pmu(&Host), text::write)
}

/// Prints a command's result as JSON or as text. A reader that leaves early is no failure.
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
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Fills lines of at most 100 columns, never breaking a `command` that may be copied.
pub(crate) fn wrap(text: &str, indent: usize) -> String {
    const WIDTH: usize = 100;
    let mut in_command = false;
    let words = text.split(|letter| {
        in_command ^= letter == '`';
        letter == ' ' && !in_command
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if indent + line.len() + 1 + word.len() <= WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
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
