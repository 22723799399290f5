//! The worker that runs under callgrind.

use pmuscope_dataset::Structure;
use pmuscope_workloads::{Arena, Catalogue, Entry, Loaded, Target};
use serde::{Deserialize, Serialize};

use super::client::{self, Request};
use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Service;

pub struct SimulatedWorker {
    catalogue: Catalogue,
    arena: Arena,
}

/// Asks for two dumps for each repeat: one of `n` iterations, then one of `2n`.
#[derive(Serialize, Deserialize)]
pub struct Windows {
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
        let n = entry.iterations();
        // Each ending zeroes the counts, but skips a block that is running for the first time:
        // hence the empty window. The next one warms the predictor.
        let mut windows = vec![(0, Request::Zero), (n, Request::Zero)];
        windows.extend([(n, Request::Dump), (2 * n, Request::Dump)].repeat(repeats as usize));
        client::send(Request::Start);
        loaded.warm();
        run_windows(&mut loaded, &windows);
        Ok(Ok(()))
    }
}

/// Building leaves dirty lines behind, and a workload that misses the last level would be charged
/// with writing them back. The margin is for a cache that is smaller than it is said to be.
pub(crate) fn needs_empty_caches(entry: &Entry, target: &Target) -> bool {
    let footprint = entry.workload().footprint;
    let lines = footprint.data_lines.unwrap_or(0) + footprint.code_lines.unwrap_or(0);
    4 * lines * target.line_size > target.reported[&Structure::L2]
}

/// The same instructions lie between any two endings, so they cancel exactly.
#[inline(never)]
fn run_windows(loaded: &mut Loaded<'_>, windows: &[(u64, Request)]) {
    for &(iterations, ending) in windows {
        if iterations > 0 {
            loaded.run(iterations);
        }
        client::send(ending);
    }
}
