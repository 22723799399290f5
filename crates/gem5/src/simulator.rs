//! The host's end of the conversation with the guest.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Gem5Error;
use super::installation::{Installation, write};
use super::process::{Patience, Process};
use super::protocol::{Description, Greeting, REPLY_FILE, Request, Setup};
use pmuscope_campaign::Error;

/// First the guest's program, then each request in turn.
const READFILE: &str = "readfile";

/// A restored machine whose guest waits for a request.
pub(super) struct Simulator {
    installation: Rc<Installation>,
    setup: Setup,
    patience: Patience,
    process: Process,
    /// How much of `stats.txt` has been handed out.
    statistics_read: u64,
    pub description: Description,
}

impl Simulator {
    /// `patience` is for each later request.
    pub(super) fn start(
        installation: Rc<Installation>,
        setup: Setup,
        patience: Patience,
    ) -> Result<Self, Error> {
        let readfile = installation.file(READFILE);
        write(&readfile, &installation.program)?;
        let process = installation.restore(&readfile)?;
        let mut simulator = Self {
            setup: setup.clone(),
            patience: installation.boot_patience(),
            installation,
            process,
            statistics_read: 0,
            description: Description::default(),
        };
        let Greeting { version } = simulator.receive()?;
        if version != env!("CARGO_PKG_VERSION") {
            return Err(Gem5Error::Mismatch(format!("the guest runs version {version}")).into());
        }
        simulator.description = simulator.exchange(&setup)?;
        simulator.patience = patience;
        Ok(simulator)
    }

    /// Goes back to the checkpoint, after a crash or a hang.
    pub(super) fn restart(&mut self) -> Result<(), Error> {
        self.process.kill();
        *self = Self::start(self.installation.clone(), self.setup.clone(), self.patience)?;
        Ok(())
    }

    pub(super) fn version(&self) -> &str {
        &self.process.version
    }

    /// Each [`Request`] names the type of its reply.
    pub(super) fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Error> {
        self.exchange(request)
    }

    /// What gem5 has added to `stats.txt` since the last call.
    pub(super) fn take_statistics(&mut self) -> Result<String, Error> {
        let mut take = || -> io::Result<String> {
            let path = self.installation.file("stats.txt");
            let mut file = File::options().read(true).write(true).open(path)?;
            file.seek(SeekFrom::Start(self.statistics_read))?;
            let mut text = Vec::new();
            self.statistics_read += file.read_to_end(&mut text)? as u64;
            // A run writes hundreds of megabytes. gem5 carries on at its own offset, after a hole.
            file.set_len(0)?;
            Ok(String::from_utf8_lossy(&text).into_owned())
        };
        take().map_err(Error::io("read gem5's stats.txt"))
    }

    fn exchange<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T, Error> {
        let request = serde_json::to_vec(request).map_err(Error::failed)?;
        write(&self.installation.file(READFILE), &request)?;
        self.process.resume();
        self.receive()
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        self.process.wait(self.patience, || ())?;
        let path = self.installation.file(&REPLY_FILE.to_string_lossy());
        let reply = fs::read(path).map_err(Error::io("read the guest's reply"))?;
        let reply: Result<T, String> = serde_json::from_slice(&reply).map_err(|cause| {
            Gem5Error::Mismatch(format!("cannot read the guest's reply ({cause})"))
        })?;
        Ok(reply.map_err(Gem5Error::Guest)?)
    }
}
