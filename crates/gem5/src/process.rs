//! One gem5 process, and what its files say when it crashes.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use humantime::format_duration;
use pmuscope_campaign::Error;
use pmuscope_campaign::worker::{Failure, Process};
use rustix::process::{Signal, set_parent_process_death_signal};

/// The line that `machine.py` prints before it waits for a line from us.
const PAUSED: &str = "pmuscope: paused\n";
const CONSOLE: &str = "system.terminal";
const LOG: &str = "gem5.log";

/// What gem5 prints between a Python exception and its frames.
const PYTHON_FRAMES: &str = "\n\nAt:\n";

/// Enough of the log for an error that takes several lines.
const QUOTED_LINES: usize = 8;

/// How long to wait, and the flag that sets it.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub limit: Duration,
    pub flag: &'static str,
}

/// The outer error ends the collection. The inner one says how the machine died or hung, which a
/// workload may have caused.
pub(crate) type Outcome<T> = Result<Result<T, String>, Error>;

/// A running gem5, which is killed when this is dropped.
pub(crate) struct Gem5Process {
    pub process: Process,
    folder: PathBuf,
}

impl Gem5Process {
    /// `folder` must be the command's `--outdir`.
    pub(crate) fn start(mut command: Command, folder: &Path) -> Result<Self, Error> {
        // An earlier process's panic must not be taken for this one's.
        let _ = fs::remove_file(folder.join(CONSOLE));
        command.stderr(File::create(folder.join(LOG)).map_err(Error::io("create gem5's log"))?);
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        #[allow(unsafe_code)]
        unsafe {
            // A guest that has panicked spins for ever, so gem5 must not outlive us.
            command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        let action = format!("run {}", command.get_program().display());
        Ok(Self {
            process: Process::spawn(command).map_err(Error::io(action))?,
            folder: folder.into(),
        })
    }

    /// Returns what gem5 prints until it pauses. `tick` is called a few times a second.
    pub(crate) fn wait(&mut self, patience: Patience, mut tick: impl FnMut()) -> Outcome<String> {
        let text = |name| {
            let bytes = fs::read(self.folder.join(name)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        // gem5 sees a panic only in a kernel with symbols; any other spins for ever.
        let output = self.process.read_until(patience.limit, |output| {
            tick();
            String::from_utf8_lossy(output).contains(PAUSED) || panic(&text(CONSOLE)).is_some()
        })?;
        Ok(Err(match (panic(&text(CONSOLE)), output) {
            (Some(reason), _) => format!("the guest kernel panicked: {reason}"),
            (_, Ok(output)) => return Ok(Ok(String::from_utf8_lossy(&output).into_owned())),
            (_, Err(Failure::Crashed(status))) => {
                format!("gem5 stopped ({status}): {}", last_words(&text(LOG)))
            }
            (_, Err(Failure::Hung(limit))) => {
                let (limit, flag) = (format_duration(limit), patience.flag);
                format!("the guest timed out after {limit}; {flag} allows it longer")
            }
        }))
    }
}

fn panic(console: &str) -> Option<String> {
    let (before, rest) = console.split_once("Kernel panic - not syncing: ")?;
    let reason = rest.split_once('\n')?.0.trim();
    // If it was our program that panicked, its message is the line after Rust's heading.
    Some(match before.lines().skip_while(|line| !line.contains("panicked at")).nth(1) {
        Some(message) => format!("{reason}, after \"{}\"", message.trim()),
        None => reason.to_owned(),
    })
}

/// gem5's own verdict or Python's exception, since a long backtrace follows either; otherwise the
/// log's end.
fn last_words(log: &str) -> String {
    let verdict =
        |line: &str| Some(line[line.find("fatal: ").or(line.find("panic: "))?..].to_owned());
    log.lines().rev().find_map(verdict).unwrap_or_else(|| {
        let before_frames = log.rsplit_once(PYTHON_FRAMES).map_or(log, |(before, _)| before);
        let lines: Vec<_> = before_frames.lines().collect();
        match &lines[lines.len().saturating_sub(QUOTED_LINES)..] {
            [] => "it gave no reason".to_owned(),
            last => last.join("\n"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_exception_is_quoted_instead_of_the_frames_that_follow_it() {
        let frames = "  m5/SimObject.py(1187): getCCParams\n".repeat(2 * QUOTED_LINES);
        let log = format!("AttributeError: no CfiMemoryParams\n\nAt:\n{frames}");
        assert_eq!(last_words(&log), "AttributeError: no CfiMemoryParams");
    }
}
