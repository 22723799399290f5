//! Takes one pass through the workloads.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use pmuscope_workloads::{Entry, Target};

use super::dump::{DumpFolder, Totals};
use super::journal::Outcome;
use super::pass::Pass;
use super::simulated::{SimulatedWorker, Windows, needs_empty_caches};
use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Worker;

/// Callgrind never forgets a block of code, and every dump visits them all. After this many, a
/// fresh process costs less than the dumps would.
const BLOCKS_BEFORE_RESTART: u64 = 20_000;
/// Workloads with fewer blocks than this hardly slow down the dumps of those after them.
const FEW_BLOCKS: u64 = 32;

/// One callgrind process at a time, set up for one pass.
pub(super) struct Simulation {
    pass: Pass,
    // Dropped in this order, so that nothing writes to the folder while it is removed.
    worker: Worker<SimulatedWorker>,
    dumps: DumpFolder,
    blocks: u64,
}

impl Simulation {
    pub(crate) fn new(valgrind: &Path, pass: Pass, target: &Target) -> Result<Self, Error> {
        let dumps = DumpFolder::new()?;
        let mut launcher = vec![OsString::from(valgrind)];
        launcher.extend(pass.arguments(target));
        launcher.push(dumps.argument());
        Ok(Self { pass, worker: Worker::new(target)?.under(launcher), dumps, blocks: 0 })
    }

    pub(crate) fn measure(
        &mut self,
        entry: &Entry,
        repeats: u32,
        patience: Duration,
    ) -> Result<Outcome, Error> {
        if self.blocks > BLOCKS_BEFORE_RESTART {
            self.worker.restart();
            self.blocks = 0;
        }
        self.blocks += blocks(entry);
        let request = Windows { workload: entry.name().to_owned(), repeats };
        let reply = match entry.user() {
            // Its threads, handlers and stray writes must not reach any other workload.
            Some(_) => self.worker.sibling().call(&request, patience),
            None => self.worker.call(&request, patience),
        };
        match reply? {
            Ok(Ok(())) => {}
            Ok(Err(reason)) => return Ok(Outcome::Failed(format!("cannot run ({reason})"))),
            Err(failure) => {
                self.dumps.clear()?;
                return Ok(Outcome::Failed(failure.to_string()));
            }
        }
        let dumps = self.dumps.take()?;
        if dumps.len() != 2 * repeats as usize {
            let (found, wanted) = (dumps.len(), 2 * repeats);
            return Err(Error::failed(format!(
                "callgrind wrote {found} dumps instead of {wanted}"
            )));
        }
        let counts = dumps.chunks(2).map(|pair| self.difference(&pair[0], &pair[1]));
        counts.collect::<Result<_, _>>().map(Outcome::Counted)
    }

    fn difference(&self, short: &Totals, long: &Totals) -> Result<Vec<i64>, Error> {
        let difference = |counter: &str| {
            let totals = short.get(counter).zip(long.get(counter));
            let totals = totals
                .ok_or_else(|| Error::failed(format!("this callgrind does not count {counter}")))?;
            Ok(totals.1.wrapping_sub(*totals.0) as i64)
        };
        self.pass.counters().map(difference).collect()
    }
}

/// Puts last the workloads that make others slower to simulate.
pub(super) fn sort_for_speed(entries: &mut [&Entry], target: &Target) {
    entries.sort_by_key(|entry| (blocks(entry).max(FEW_BLOCKS), needs_empty_caches(entry, target)));
}

fn blocks(entry: &Entry) -> u64 {
    entry.workload().footprint.code_lines.unwrap_or(0)
}
