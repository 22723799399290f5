//! The parent's side of a shared object.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use pmuscope_campaign::worker::{Failure, Worker};
use pmuscope_campaign::{Error, Patience};
use pmuscope_dataset::Encoding;
use pmuscope_pmu::GroupOptions;

use crate::worker::{PluginWorker, Reply, Request};

pub struct Plugin {
    /// For messages: its side, and the file.
    name: String,
    path: PathBuf,
    pub iterations: u64,
}

/// A fresh process in which `setup()` has run.
///
/// Where its memory happens to lie changes its misses, so each repeat needs a process of its own.
/// Otherwise that accident would pass for a steady difference between the sides.
pub struct Loaded<'a> {
    plugin: &'a Plugin,
    worker: Worker<PluginWorker>,
    patience: Patience,
}

impl Plugin {
    pub fn new(name: String, path: PathBuf) -> Result<Self, Error> {
        // Without a folder in its name, the loader would search the system's libraries for it.
        let path = path.canonicalize().map_err(Error::io(format!("find {name}")))?;
        Ok(Self { name, path, iterations: 1 })
    }

    pub fn load(&self, launcher: &[OsString], patience: Patience) -> Result<Loaded<'_>, Error> {
        let worker = Worker::new(&())?.under(launcher.to_vec());
        let mut loaded = Loaded { plugin: self, worker, patience };
        for request in [Request::Open(self.path.clone().into()), Request::SetUp] {
            loaded.call(&request)?;
        }
        Ok(loaded)
    }

    /// Doubles `n` from the start of `bounds` until `run(n)` lasts that long, or `bounds` end.
    pub fn iterations_lasting(
        &self,
        least: Duration,
        bounds: RangeInclusive<u64>,
        patience: Patience,
    ) -> Result<u64, Error> {
        let mut loaded = self.load(&[], patience)?;
        let mut iterations = *bounds.start();
        loop {
            let reply = loaded.call(&Request::Time(iterations))?;
            if iterations >= *bounds.end() || matches!(reply, Reply::Took(time) if time >= least) {
                return Ok(iterations);
            }
            iterations *= 2;
        }
    }
}

impl Loaded<'_> {
    /// The counts of one call; `None` if the group did not run for all of it.
    pub fn count(
        &mut self,
        pmu: &str,
        options: GroupOptions,
        events: &[Encoding],
    ) -> Result<Option<Vec<u64>>, Error> {
        let (iterations, pmu, events) = (self.plugin.iterations, pmu.to_owned(), events.to_vec());
        let request = Request::Count { iterations, pmu, options, events };
        Ok(match self.call(&request)? {
            Reply::Counted(counts) => Some(counts),
            _ => None,
        })
    }

    /// Has callgrind dump the counts of one call.
    pub fn simulate(&mut self) -> Result<(), Error> {
        self.call(&Request::Simulate(self.plugin.iterations)).map(drop)
    }

    fn call(&mut self, request: &Request) -> Result<Reply, Error> {
        let name = &self.plugin.name;
        match self.worker.call(request, self.patience.limit)? {
            Ok(Reply::Unusable(cause)) => {
                Err(Error::failed(format!("cannot load {name}: {cause}")))
            }
            Ok(reply) => Ok(reply),
            Err(crash @ Failure::Crashed(_)) => {
                Err(Error::failed(format!("{name} {crash} {request}")))
            }
            Err(hang @ Failure::Hung(_)) => Err(Error::failed(format!(
                "{name} {hang} {request}. If it needs longer, raise {}",
                self.patience.flag
            ))),
        }
    }
}
