//! A child that is spoken to through pipes, and watched for a crash, a hang and a signal.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::service::Failure;
use crate::{Error, stop};

/// How long to sleep before looking for a signal that another thread took. Waking more often could
/// disturb a measurement that shares the CPU.
const WAKE_INTERVAL: Duration = Duration::from_millis(500);
const KEPT_STDERR_BYTES: usize = 2048;

/// Empty lines, a panic's hint, and the lines that Valgrind marks with `==PID==` or `--PID--`.
fn is_chatter(line: &str) -> bool {
    line.trim().is_empty() || ["note:", "==", "--"].iter().any(|start| line.starts_with(start))
}

/// It is killed when dropped, together with its own children.
pub struct Process {
    child: Child,
    requests: ChildStdin,
    replies: ChildStdout,
    /// `None` once it has been closed.
    stderr: Option<ChildStderr>,
    last_words: Vec<u8>,
    is_reaped: bool,
}

impl Process {
    /// If the command's standard error is piped, a crash is reported with its first words.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // In a group of its own, Ctrl-C reaches only the parent, and a wrapper's children can be killed.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = child.stderr.take();
        Ok(Self { child, requests, replies, stderr, last_words: Vec::new(), is_reaped: false })
    }

    /// If the child has gone, the end of its replies says so.
    pub fn send(&mut self, request: &[u8]) {
        self.last_words.clear();
        let _ = self.requests.write_all(request);
    }

    /// Reads its output until `is_enough`, which is asked at least twice a second.
    pub fn read_until(
        &mut self,
        patience: Duration,
        mut is_enough: impl FnMut(&[u8]) -> bool,
    ) -> Result<Result<Vec<u8>, Failure>, Error> {
        let mut received = Vec::new();
        let mut waited = Duration::ZERO;
        while !is_enough(&received) {
            stop::check()?;
            if waited >= patience {
                return Ok(Err(Failure::Hung(patience)));
            }
            let nap = WAKE_INTERVAL.min(patience - waited);
            let before = Instant::now();
            if !self.receive(&mut received, nap).map_err(Error::io("wait for a worker"))? {
                return self.post_mortem().map(Err);
            }
            // Time for which the whole job was suspended is not the worker's fault.
            waited += before.elapsed().min(nap);
        }
        Ok(Ok(received))
    }

    /// Takes in whatever arrives within `nap`. Returns false when the replies have ended.
    fn receive(&mut self, received: &mut Vec<u8>, nap: Duration) -> io::Result<bool> {
        let mut pipes = vec![PollFd::new(&self.replies, PollFlags::IN)];
        pipes.extend(self.stderr.iter().map(|stderr| PollFd::new(stderr, PollFlags::IN)));
        let timeout = Timespec::try_from(nap).map_err(io::Error::other)?;
        match poll(&mut pipes, Some(&timeout)) {
            Err(rustix::io::Errno::INTR) => return Ok(true),
            other => other?,
        };
        let is_ready = |pipe: usize| pipes.get(pipe).is_some_and(|pipe| !pipe.revents().is_empty());
        let (has_reply, has_words) = (is_ready(0), is_ready(1));
        let mut chunk = [0; 1 << 16];
        if has_words && let Some(stderr) = &mut self.stderr {
            match stderr.read(&mut chunk)? {
                0 => self.stderr = None,
                length => self.last_words.extend(&chunk[..length]),
            }
            self.last_words.truncate(KEPT_STDERR_BYTES);
        }
        if has_reply {
            let length = self.replies.read(&mut chunk)?;
            received.extend(&chunk[..length]);
            return Ok(length > 0);
        }
        Ok(true)
    }

    fn post_mortem(&mut self) -> Result<Failure, Error> {
        use std::os::unix::process::ExitStatusExt;

        let status = self.reap().map_err(Error::io("wait for a worker"))?;
        // A job scheduler signals every process of a job at once. That is no crash.
        stop::check()?;
        match status.signal() {
            Some(libc::SIGTERM) => return Err(Error::Stopped("SIGTERM")),
            Some(libc::SIGINT) => return Err(Error::Stopped("SIGINT")),
            _ => {}
        }
        let words = String::from_utf8_lossy(&self.last_words);
        let lines = words.lines().filter(|line| !is_chatter(line));
        let words: Vec<_> = lines.map(str::trim).take(2).collect();
        let separator = if words.is_empty() { "" } else { "; " };
        Ok(Failure::Crashed(format!("{status}{separator}{}", words.join(" "))))
    }

    /// Kills it. A process that is already exiting keeps its own status.
    pub fn reap(&mut self) -> io::Result<std::process::ExitStatus> {
        if !std::mem::replace(&mut self.is_reaped, true) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}
