//! The parent's side: starts a worker, waits for its replies, and restarts it after a failure.

use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::process::Process;
use super::service::{Failure, MARKER, Service};
use crate::Error;

/// Starting may be slow under a simulator or on a cold network file system.
const START_PATIENCE: Duration = Duration::from_secs(300);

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

    /// A worker like this one, with a process of its own.
    pub fn sibling(&self) -> Self {
        let (setup, launcher) = (self.setup.clone(), self.launcher.clone());
        Self { setup, launcher, process: None, service: PhantomData }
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
        let reply = exchange(&mut process, &line(request)?, patience)?;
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
        command.args([MARKER, S::ROLE]).stderr(Stdio::piped());
        let mut process = Process::spawn(command).map_err(Error::io(format!("start {program}")))?;
        match exchange::<()>(&mut process, &self.setup, START_PATIENCE)? {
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

fn exchange<T: DeserializeOwned>(
    process: &mut Process,
    request: &[u8],
    patience: Duration,
) -> Result<Result<T, Failure>, Error> {
    process.send(request);
    let received = match process.read_until(patience, |received| received.ends_with(b"\n"))? {
        Ok(received) => received,
        Err(failure) => return Ok(Err(failure)),
    };
    let reply: Result<T, String> = serde_json::from_slice(&received).map_err(|cause| {
        let start: String = String::from_utf8_lossy(&received).chars().take(80).collect();
        Error::failed(format!("a worker sent {start:?}, which is no reply: {cause}"))
    })?;
    reply.map(Ok).map_err(Error::failed)
}
