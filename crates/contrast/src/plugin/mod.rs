//! A shared object that exports `setup()` and `run(n)`. It is only ever loaded in a worker.

mod hook;
mod worker;

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use pmuscope_dataset::Encoding;
use pmuscope_pmu::GroupOptions;

use super::patience::Patience;
use pmuscope_campaign::Error;
use pmuscope_campaign::worker::{Failure, Worker};

pub use worker::PluginWorker;
use worker::{Reply, Request};

pub(super) struct Plugin {
    /// For messages: its side, and the file.
    name: String,
    path: PathBuf,
    pub iterations: u64,
}

/// A fresh process in which `setup()` has run.
///
/// Where its memory happens to lie changes its misses, so each repeat needs a process of its own.
/// Otherwise that accident would pass for a steady difference between the sides.
pub(super) struct Loaded<'a> {
    plugin: &'a Plugin,
    worker: Worker<PluginWorker>,
    patience: Patience,
}

impl Plugin {
    pub(crate) fn new(name: String, path: PathBuf) -> Result<Self, Error> {
        // Without a folder in its name, the loader would search the system's libraries for it.
        let path = path.canonicalize().map_err(Error::io(format!("find {name}")))?;
        Ok(Self { name, path, iterations: 1 })
    }

    pub(crate) fn load(
        &self,
        launcher: &[OsString],
        patience: Patience,
    ) -> Result<Loaded<'_>, Error> {
        let worker = Worker::new(&())?.under(launcher.to_vec());
        let mut loaded = Loaded { plugin: self, worker, patience };
        loaded.call("setup()", &Request::Load(self.path.clone()))?;
        Ok(loaded)
    }

    /// Doubles `n` from the start of `bounds` until `run(n)` lasts that long, or `bounds` end.
    pub(crate) fn iterations_lasting(
        &self,
        least: Duration,
        bounds: RangeInclusive<u64>,
        patience: Patience,
    ) -> Result<u64, Error> {
        let mut loaded = self.load(&[], patience)?;
        let mut iterations = *bounds.start();
        loop {
            let reply = loaded.call(&format!("run({iterations})"), &Request::Time(iterations))?;
            if iterations >= *bounds.end() || matches!(reply, Reply::Took(time) if time >= least) {
                return Ok(iterations);
            }
            iterations *= 2;
        }
    }
}

impl Loaded<'_> {
    /// The counts of one call; `None` if the group did not run for all of it.
    pub(crate) fn count(
        &mut self,
        pmu: &str,
        options: GroupOptions,
        events: &[Encoding],
    ) -> Result<Option<Vec<u64>>, Error> {
        let (iterations, pmu, events) = (self.plugin.iterations, pmu.to_owned(), events.to_vec());
        let request = Request::Count { iterations, pmu, options, events };
        Ok(match self.call(&format!("run({iterations})"), &request)? {
            Reply::Counted(counts) => Some(counts),
            _ => None,
        })
    }

    /// Has callgrind dump the counts of one call.
    pub(crate) fn simulate(&mut self) -> Result<(), Error> {
        let iterations = self.plugin.iterations;
        self.call(&format!("run({iterations}) under Valgrind"), &Request::Simulate(iterations))
            .map(drop)
    }

    fn call(&mut self, function: &str, request: &Request) -> Result<Reply, Error> {
        let name = &self.plugin.name;
        match self.worker.call(request, self.patience.limit)? {
            Ok(Reply::Unloadable(cause)) => {
                Err(Error::failed(format!("cannot load {name}: {cause}")))
            }
            Ok(reply) => Ok(reply),
            Err(crash @ Failure::Crashed(_)) => {
                Err(Error::failed(format!("{name} {crash} in {function}")))
            }
            Err(hang @ Failure::Hung(_)) => Err(Error::failed(format!(
                "{name} {hang} in {function}. If it needs longer, raise {}",
                self.patience.flag
            ))),
        }
    }
}
