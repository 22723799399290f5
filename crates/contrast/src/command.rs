//! Runs one of the user's commands to its end.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process_group, pidfd_open, waitid,
};

use pmuscope_campaign::{Error, Patience, stop};

/// Waking takes the CPU from the command, so it is rare where a descriptor tells of the exit.
const NAP: Duration = Duration::from_millis(500);
const NAP_WITHOUT_PIDFD: Duration = Duration::from_millis(5);
const KEPT_STDERR_BYTES: usize = 400;

pub(super) struct Program {
    /// For messages: its side, and the command.
    name: String,
    words: Vec<String>,
}

impl Program {
    pub(crate) fn new(name: String, words: Vec<String>) -> Self {
        Self { name, words }
    }

    /// Runs it, under `launcher` if that is not empty. Any ending but success is an error.
    pub(crate) fn run(&self, launcher: &[OsString], patience: Patience) -> Result<(), Error> {
        let mut words = launcher.iter().cloned().chain(self.words.iter().map(OsString::from));
        let mut command = Command::new(words.next().unwrap_or_default());
        // In a group of its own, everything that it starts can be ended with it.
        command.args(words).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| self.cannot_start(cause))?;

        let mut last_words = Vec::new();
        let has_ended = wait(&mut child, patience.limit, &mut last_words);
        // It has not been reaped yet, so its group's number cannot have gone to another.
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        let status = child.wait().map_err(Error::io("wait for a command"))?;
        stop::check()?;
        let name = &self.name;
        let place = if launcher.is_empty() { "" } else { " under Valgrind" };
        if !has_ended.map_err(Error::io("wait for a command"))? {
            return Err(Error::failed(format!(
                "{name} hung{place}: it did not finish within {}. If it needs longer, raise {}",
                humantime::format_duration(patience.limit),
                patience.flag
            )));
        }
        if status.success() {
            return Ok(());
        }
        let verb = if status.code().is_some() { "failed" } else { "crashed" };
        let said = String::from_utf8_lossy(&last_words);
        let said = said.lines().map(str::trim).rfind(|line| line.contains(char::is_alphabetic));
        let said = said.map(|line| format!(": {}", line.replace(char::is_control, " ")));
        Err(Error::failed(format!("{name} {verb}{place} ({status}){}", said.unwrap_or_default())))
    }

    fn cannot_start(&self, cause: io::Error) -> Error {
        let program = &self.words[0];
        let advice = if !program.contains('/') && std::path::Path::new(program).is_file() {
            format!("; for the file in this folder, write ./{program}")
        } else if program.contains('=') {
            "; to set a variable, begin the command with `env`".to_owned()
        } else {
            String::new()
        };
        Error::failed(format!("cannot start {}: {cause}{advice}", self.name))
    }
}

/// Returns whether the child ended in time, without reaping it.
fn wait(child: &mut Child, patience: Duration, last_words: &mut Vec<u8>) -> io::Result<bool> {
    let pid = Pid::from_child(child);
    let exit = pidfd_open(pid, PidfdFlags::empty()).ok();
    let mut stderr = child.stderr.take();
    let mut waited = Duration::ZERO;
    while waited < patience && stop::check().is_ok() {
        let flags = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let has_ended = waitid(WaitId::Pid(pid), flags)?.is_some();
        let usual_nap = if exit.is_some() { NAP } else { NAP_WITHOUT_PIDFD };
        let nap = if has_ended { Duration::ZERO } else { usual_nap.min(patience - waited) };

        let before = Instant::now();
        let mut watched: Vec<_> =
            stderr.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        watched.extend(exit.iter().map(|exit| PollFd::new(exit, PollFlags::IN)));
        match poll(&mut watched, Some(&Timespec::try_from(nap).map_err(io::Error::other)?)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(cause) => return Err(cause.into()),
        }
        let is_readable = watched.first().is_some_and(|pipe| !pipe.revents().is_empty());
        if let Some(pipe) = stderr.as_mut().filter(|_| is_readable) {
            // One read empties a pipe of the usual size.
            let mut chunk = [0; 1 << 16];
            match pipe.read(&mut chunk)? {
                0 => stderr = None,
                length => last_words.extend(&chunk[..length]),
            }
            last_words.drain(..last_words.len().saturating_sub(KEPT_STDERR_BYTES));
        }
        if has_ended {
            return Ok(true);
        }
        // Time for which the whole job was suspended is not the command's fault.
        waited += before.elapsed().min(nap);
    }
    Ok(false)
}
