//! The host's end of the conversation with the guest.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

use pmuscope_campaign::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::installation::{Installation, write};
use crate::process::{Gem5Process, Outcome, Patience};
use crate::protocol::{Description, Greeting, REPLY_FILE, Reply, Request, Setup};

/// First the guest's program, then each request in turn.
const READFILE: &str = "readfile";

/// A restored machine whose guest waits for a request.
pub(crate) struct Simulator {
    installation: Rc<Installation>,
    setup: Setup,
    /// For a request that runs workloads.
    patience: Patience,
    gem5: Gem5Process,
    /// How much of `stats.txt` has been handed out.
    statistics_read: u64,
    pub description: Description,
    /// From gem5's banner.
    pub version: String,
}

impl Simulator {
    pub(crate) fn start(
        installation: Rc<Installation>,
        setup: Setup,
        patience: Patience,
    ) -> Result<Self, Error> {
        let (readfile, booting) = (installation.file(READFILE), installation.boot_patience());
        write(&readfile, &installation.program)?;
        let mut gem5 = installation.restore(&readfile)?;
        let banner = gem5.wait(booting, || ())?.map_err(Error::failed)?;
        let Greeting { version } = receive(&installation)?;
        if version != env!("CARGO_PKG_VERSION") {
            return Err(mismatch(&format!("the guest runs version {version}")));
        }
        let description = exchange(&installation, &mut gem5, &setup, booting)?;
        let description = description.map_err(Error::failed)?;
        let version = banner.lines().find_map(|line| line.strip_prefix("gem5 version "));
        let version = version.unwrap_or_default().to_owned();
        Ok(Self { installation, setup, patience, gem5, statistics_read: 0, description, version })
    }

    /// Goes back to the checkpoint, after a crash or a hang.
    pub(crate) fn restart(&mut self) -> Result<(), Error> {
        let _ = self.gem5.process.reap();
        *self = Self::start(self.installation.clone(), self.setup.clone(), self.patience)?;
        Ok(())
    }

    pub(crate) fn ask(&mut self, request: &Request) -> Outcome<Reply> {
        let patience = match request {
            Request::Arrange(_) => self.installation.boot_patience(),
            _ => self.patience,
        };
        exchange(&self.installation, &mut self.gem5, request, patience)
    }

    /// What gem5 has added to `stats.txt` since the last call.
    pub(crate) fn take_statistics(&mut self) -> Result<String, Error> {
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
}

fn exchange<T: DeserializeOwned>(
    installation: &Installation,
    gem5: &mut Gem5Process,
    request: &impl Serialize,
    patience: Patience,
) -> Outcome<T> {
    write(&installation.file(READFILE), &serde_json::to_vec(request).map_err(Error::failed)?)?;
    gem5.process.send(b"\n");
    match gem5.wait(patience, || ())? {
        Ok(_) => receive(installation).map(Ok),
        Err(crash) => Ok(Err(crash)),
    }
}

fn receive<T: DeserializeOwned>(installation: &Installation) -> Result<T, Error> {
    let path = installation.file(&REPLY_FILE.to_string_lossy());
    let reply = fs::read(path).map_err(Error::io("read the guest's reply"))?;
    let reply: Result<T, String> = serde_json::from_slice(&reply)
        .map_err(|cause| mismatch(&format!("cannot read the guest's reply ({cause})")))?;
    reply.map_err(|message| Error::failed(format!("in the guest: {message}")))
}

pub(crate) fn mismatch(sign: &str) -> Error {
    Error::failed(format!("{sign}; build --gem5-collect from the same source as this program"))
}
