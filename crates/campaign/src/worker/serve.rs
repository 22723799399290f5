//! The worker's side.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, Signal};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::service::{MARKER, Service};
use super::streams::take_standard_streams;
use crate::Error;

/// If this process was started as that worker, serves its parent and returns the status to exit with.
pub fn serve_as<S: Service>() -> Option<ExitCode> {
    std::env::args_os().skip(1).eq([MARKER, S::ROLE]).then(serve::<S>)
}

fn serve<S: Service>() -> ExitCode {
    // A hung workload must not outlive a killed parent, nor a crash fill the disk with a core file.
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let _ =
        rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let Ok((requests, replies)) = take_standard_streams() else { return ExitCode::FAILURE };
    match answer_requests::<S>(&mut BufReader::new(requests), &replies) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = send::<()>(&replies, Err(error.to_string()));
            ExitCode::FAILURE
        }
    }
}

fn answer_requests<S: Service>(requests: &mut impl BufRead, replies: &File) -> Result<(), Error> {
    let Some(setup) = receive(requests)? else { return Ok(()) };
    let mut service = S::start(setup)?;
    send(replies, Ok(()))?;
    while let Some(request) = receive(requests)? {
        send(replies, Ok(service.handle(request)?))?;
    }
    Ok(())
}

fn receive<T: DeserializeOwned>(requests: &mut impl BufRead) -> Result<Option<T>, Error> {
    let mut line = String::new();
    requests.read_line(&mut line).map_err(Error::io("read a request"))?;
    (!line.is_empty()).then(|| serde_json::from_str(&line).map_err(Error::failed)).transpose()
}

fn send<T: Serialize>(mut replies: &File, reply: Result<T, String>) -> Result<(), Error> {
    let mut line = serde_json::to_vec(&reply).map_err(Error::failed)?;
    line.push(b'\n');
    replies.write_all(&line).map_err(Error::io("send a reply"))
}
