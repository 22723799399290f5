//! The worker that runs under callgrind.

use pmuscope_dataset::Structure;
use pmuscope_workloads::{Arena, Catalogue, Entry, Loaded, Target};
use serde::{Deserialize, Serialize};

use super::client::{self, Request};
use crate::Error;
use crate::worker::Service;

pub(crate) struct SimulatedWorker {
    catalogue: Catalogue,
    arena: Arena,
}

/// Asks for two dumps for each repeat: one of `n` iterations, then one of `2n`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Windows {
    pub workload: String,
    pub repeats: u32,
}

impl Service for SimulatedWorker {
    const ROLE: &'static str = "valgrind";
    type Setup = Target;
    type Request = Windows;
    /// Why the workload cannot run, if it cannot.
    type Reply = Result<(), String>;

    fn start(target: Target) -> Result<Self, Error> {
        if client::send(Request::RunningOnValgrind) == 0 {
            return Err(Error::failed(
                "the `valgrind` on PATH did not run the worker under Valgrind",
            ));
        }
        let catalogue = Catalogue::new(&target).map_err(Error::failed)?;
        Ok(Self { catalogue, arena: Arena::new(&target).map_err(Error::failed)? })
    }

    fn handle(&mut self, Windows { workload, repeats }: Windows) -> Result<Self::Reply, Error> {
        let entry = self.catalogue.get(&workload);
        let entry =
            entry.ok_or_else(|| Error::failed(format!("there is no workload {workload}")))?;
        // Stopping throws away all translated code, which costs more than simulating a small build.
        if needs_empty_caches(entry, self.catalogue.target()) {
            client::send(Request::Stop);
        }
        let mut loaded = match self.arena.build(entry) {
            Err(pmuscope_workloads::Error::Unavailable { reason, .. }) => return Ok(Err(reason)),
            built => built.map_err(Error::failed)?,
        };
        client::send(Request::Start);
        loaded.warm();
        // The harness has its own cold misses, which would not cancel between the two lengths.
        window(&mut loaded, 1, Request::Zero);
        for _ in 0..repeats {
            window(&mut loaded, entry.iterations(), Request::Dump);
            window(&mut loaded, 2 * entry.iterations(), Request::Dump);
        }
        Ok(Ok(()))
    }
}

/// Building leaves dirty lines behind, and a workload that misses the last level would be charged
/// with writing them back. The margin is for a cache that is smaller than it is said to be.
pub(super) fn needs_empty_caches(entry: &Entry, target: &Target) -> bool {
    let footprint = entry.workload().footprint;
    let lines = footprint.data_lines.unwrap_or(0) + footprint.code_lines.unwrap_or(0);
    4 * lines * target.line_size > target.reported[&Structure::L2]
}

/// One copy of this code serves both lengths, so that its instructions cancel exactly.
#[inline(never)]
fn window(loaded: &mut Loaded<'_>, iterations: u64, ending: Request) {
    client::send(Request::Zero);
    loaded.run(iterations);
    client::send(ending);
}
