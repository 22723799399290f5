//! The parent's side: starts a worker, waits for its replies, and restarts it after a failure.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::service::{Failure, MARKER, Service};
use crate::{Error, stop};

/// Starting may be slow under a simulator or on a cold network file system.
const START_PATIENCE: Duration = Duration::from_secs(300);
/// How long to sleep before looking for a signal that another thread took. Waking more often could
/// disturb a measurement that shares the CPU.
const WAKE_INTERVAL: Duration = Duration::from_millis(500);
const KEPT_STDERR_BYTES: usize = 2048;

/// A worker that is started by its first call, and killed when dropped.
///
/// The kernel kills a worker when the thread that started it ends, so keep it on one thread.
pub struct Worker<S: Service> {
    setup: Vec<u8>,
    launcher: Vec<OsString>,
    process: Option<Process>,
    service: PhantomData<fn(S)>,
}

impl<S: Service> Worker<S> {
    pub fn new(setup: &S::Setup) -> Result<Self, Error> {
        Ok(Self { setup: line(setup)?, launcher: Vec::new(), process: None, service: PhantomData })
    }

    /// Runs the worker under another program, given with its arguments.
    pub fn under(self, launcher: Vec<OsString>) -> Self {
        Self { launcher, ..self }
    }

    /// The outer error ends the collection. After a [`Failure`], the next call starts a new worker.
    pub fn call(
        &mut self,
        request: &S::Request,
        patience: Duration,
    ) -> Result<Result<S::Reply, Failure>, Error> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.start()?,
        };
        let reply = process.exchange(&line(request)?, patience)?;
        if reply.is_ok() {
            self.process = Some(process);
        }
        Ok(reply)
    }

    /// Ends the worker, so that the next call starts a fresh one.
    pub fn restart(&mut self) {
        self.process = None;
    }

    fn start(&self) -> Result<Process, Error> {
        let mut command = match self.launcher.split_first() {
            Some((program, arguments)) => {
                let mut command = Command::new(program);
                command.args(arguments).arg(own_path()?);
                command
            }
            None => Command::new(own_path()?),
        };
        let program = command.get_program().display().to_string();
        command.args([MARKER, S::ROLE]);
        let mut process = Process::spawn(command).map_err(Error::io(format!("start {program}")))?;
        match process.exchange::<()>(&self.setup, START_PATIENCE)? {
            Ok(()) => Ok(process),
            Err(failure) => Err(Error::failed(format!("cannot start {program}: it {failure}"))),
        }
    }
}

/// If the binary has been replaced during the night, `/proc` still leads to the running one.
fn own_path() -> Result<PathBuf, Error> {
    let path = std::env::current_exe().map_err(Error::io("find this program through /proc"))?;
    Ok(if path.exists() { path } else { format!("/proc/{}/exe", std::process::id()).into() })
}

fn line(message: &impl Serialize) -> Result<Vec<u8>, Error> {
    let mut line = serde_json::to_vec(message).map_err(Error::failed)?;
    line.push(b'\n');
    Ok(line)
}

/// Empty lines, a panic's hint, and the lines that Valgrind marks with `==PID==` or `--PID--`.
fn is_chatter(line: &str) -> bool {
    line.trim().is_empty() || ["note:", "==", "--"].iter().any(|start| line.starts_with(start))
}

struct Process {
    child: Child,
    requests: ChildStdin,
    replies: ChildStdout,
    /// `None` once it has been closed.
    stderr: Option<ChildStderr>,
    last_words: Vec<u8>,
    is_reaped: bool,
}

impl Process {
    fn spawn(mut command: Command) -> io::Result<Self> {
        // In a group of its own, Ctrl-C reaches only the parent, and a wrapper's children can be killed.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = child.stderr.take();
        Ok(Self { child, requests, replies, stderr, last_words: Vec::new(), is_reaped: false })
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &[u8],
        patience: Duration,
    ) -> Result<Result<T, Failure>, Error> {
        self.last_words.clear();
        // If the worker has gone, the end of its replies says so.
        let _ = self.requests.write_all(request);
        let mut received = Vec::new();
        let mut waited = Duration::ZERO;
        while received.last() != Some(&b'\n') {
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
        let reply: Result<T, String> = serde_json::from_slice(&received).map_err(|cause| {
            let start: String = String::from_utf8_lossy(&received).chars().take(80).collect();
            Error::failed(format!("a worker sent {start:?}, which is no reply: {cause}"))
        })?;
        reply.map(Ok).map_err(Error::failed)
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

    /// A process that is already exiting keeps its own status.
    fn reap(&mut self) -> io::Result<std::process::ExitStatus> {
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
