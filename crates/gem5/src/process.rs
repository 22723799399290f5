//! One gem5 process, watched for a panic in the guest, a signal and a timeout.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};

use super::error::Gem5Error;
use pmuscope_campaign::{Error, stop};

/// The line that `machine.py` prints before it waits for a line from us.
const PAUSED: &str = "pmuscope: paused";
const CONSOLE: &str = "system.terminal";
const LOG: &str = "gem5.log";

/// Short enough that Ctrl-C feels immediate.
pub(super) const POLL: Duration = Duration::from_millis(200);

/// What gem5 prints between a Python exception and its frames.
const PYTHON_FRAMES: &str = "\n\nAt:\n";

/// Enough of the log for an error that takes several lines.
const QUOTED_LINES: usize = 8;

/// How long to wait, and the flag that sets it.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub limit: Duration,
    pub flag: &'static str,
}

/// A running gem5, which is killed when this is dropped.
pub(super) struct Process {
    child: Child,
    lines: Receiver<String>,
    folder: PathBuf,
    /// From its banner, which comes before the first pause.
    pub version: String,
}

impl Process {
    /// `folder` must be the command's `--outdir`.
    pub(super) fn start(mut command: Command, folder: &Path) -> Result<Self, Error> {
        // An earlier process's panic must not be taken for this one's.
        let _ = fs::remove_file(folder.join(CONSOLE));
        let log = File::create(folder.join(LOG)).map_err(Error::io("create gem5's log"))?;
        // In a group of its own it misses the terminal's Ctrl-C, which would look like a crash.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).process_group(0);
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        #[allow(unsafe_code)]
        unsafe {
            // A guest that has panicked spins for ever, so gem5 must not outlive us.
            command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        let action = format!("run {}", command.get_program().display());
        let mut child = command.spawn().map_err(Error::io(action))?;
        let output = BufReader::new(child.stdout.take().expect("it was piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = output.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines, folder: folder.to_owned(), version: String::new() })
    }

    /// Waits until gem5 pauses. `tick` is called a few times a second.
    pub(super) fn wait(&mut self, patience: Patience, mut tick: impl FnMut()) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            stop::check()?;
            match self.lines.recv_timeout(POLL) {
                Ok(line) if line == PAUSED => return Ok(()),
                Ok(line) => {
                    if let Some(version) = line.strip_prefix("gem5 version ") {
                        version.clone_into(&mut self.version);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    tick();
                    // gem5 sees a panic only in a kernel with symbols; any other spins for ever.
                    self.guest_panic().map_or(Ok(()), Err)?;
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death().into()),
            }
            if started.elapsed() > patience.limit {
                return Err(
                    Gem5Error::Timeout { limit: patience.limit, flag: patience.flag }.into()
                );
            }
        }
    }

    /// Ends a pause. If gem5 is gone, the next [`Self::wait`] says why.
    pub(super) fn resume(&mut self) {
        if let Some(input) = &mut self.child.stdin {
            let _ = input.write_all(b"\n");
        }
    }

    pub(super) fn kill(&mut self) {
        // The whole group, because `--gem5` may be a script that starts the real one. Once the
        // child has been reaped, its ID may be another process's.
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    fn guest_panic(&self) -> Option<Gem5Error> {
        let console = self.text(CONSOLE);
        let (before, rest) = console.split_once("Kernel panic - not syncing: ")?;
        let mut reason = rest.split_once('\n')?.0.trim().to_owned();
        // If it was our program that panicked, its message is the line after Rust's heading.
        let mut earlier = before.lines().skip_while(|line| !line.contains("panicked at"));
        if let Some(message) = earlier.nth(1) {
            reason = format!("{reason}, after \"{}\"", message.trim());
        }
        Some(Gem5Error::Panic(reason))
    }

    fn cause_of_death(&mut self) -> Gem5Error {
        let status = self.child.wait().map_or_else(|cause| cause.to_string(), |s| s.to_string());
        self.guest_panic().unwrap_or_else(|| Gem5Error::Exited {
            status,
            last_words: last_words(&self.text(LOG)),
        })
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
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
