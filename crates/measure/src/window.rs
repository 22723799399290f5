//! Windows, and the guards that decide whether to believe them.

use std::collections::BTreeMap;

use pmuscope_dataset::Quality;
use pmuscope_pmu::{Group, Kernel};
use pmuscope_workloads::{Entry, Subject};
use serde::{Deserialize, Serialize};

use crate::{Error, Sample};

/// A group that fails to run this often in a row has lost a counter.
const SCHEDULING_ATTEMPTS: u32 = 4;
/// A window that is preempted this often is longer than a time slice, and would never get through.
const QUIET_ATTEMPTS: u32 = 6;
/// Another task's time slice can evict a footprint of this many lines (4 MiB) for good. A larger
/// one misses the private caches anyway, and takes too long to warm between two slices.
const MOST_LINES_TO_REWARM: u64 = 1 << 16;

const NOT_RUNNING: &str = "not_running";
const PREEMPTED: &str = "preempted";
const TICKED: &str = "timer tick";

/// The windows of one request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub windows: u64,
    /// Spent inside the windows that were kept.
    pub nanoseconds: u64,
    pub rejected: BTreeMap<String, u64>,
    /// Windows that were kept although every attempt was preempted.
    pub disturbed: u64,
}

impl Tally {
    pub fn reject(&mut self, reason: &str, windows: u64) {
        *self.rejected.entry(reason.to_owned()).or_default() += windows;
    }

    pub fn add_to(&self, quality: &mut Quality) {
        quality.windows += self.windows;
        for (reason, windows) in &self.rejected {
            *quality.rejected_windows.entry(reason.clone()).or_default() += windows;
        }
    }
}

/// Counts one workload.
pub struct Windows<'a> {
    kernel: &'a dyn Kernel,
    pub(crate) entry: &'a Entry,
    subject: &'a mut dyn Subject,
    tally: &'a mut Tally,
    /// In iterations: the lead-in, the short window and the long one.
    lengths: [u64; 3],
    counts: [Vec<u64>; 2],
    last_tick: Option<fn() -> u64>,
}

impl<'a> Windows<'a> {
    pub fn new(
        kernel: &'a dyn Kernel,
        entry: &'a Entry,
        subject: &'a mut dyn Subject,
        tally: &'a mut Tally,
    ) -> Self {
        let counts = [(); 2].map(|()| Vec::with_capacity(64));
        let lengths = [entry.lead_in(), entry.baseline(), entry.baseline() + entry.iterations()];
        Self { kernel, entry, subject, tally, lengths, counts, last_tick: None }
    }

    /// For a simulated machine, whose small caches a system call would empty. Groups stay held, and
    /// a change of `last_tick` takes the place of the kernel's count of preemptions.
    pub fn avoid_system_calls(&mut self, last_tick: fn() -> u64) {
        self.last_tick = Some(last_tick);
    }

    /// Makes pairs about a third as long, for a comparison that needs no count of `n` iterations.
    pub fn shorten_pairs(&mut self) {
        let [lead_in, short, _] = self.lengths;
        if short < self.entry.iterations() {
            self.lengths = [lead_in, lead_in, lead_in + short];
        }
    }

    /// One window, harness included, for each member of the group. `None` if it would not run.
    pub fn single(&mut self, group: &mut Group, shorten_by: u64) -> Result<Option<&[u64]>, Error> {
        let iterations = self.entry.iterations().div_ceil(shorten_by);
        let time = until_scheduled(|| {
            let time = self.window(group, iterations, 0)?;
            self.tally.windows += 1;
            if time.is_none() {
                self.tally.reject(NOT_RUNNING, 1);
            }
            Ok::<_, Error>(time)
        })?;
        self.tally.nanoseconds += time.unwrap_or(0);
        Ok(time.map(|_| &self.counts[0][..]))
    }

    /// The members at `positions` over a long window less a short one. `None` if they would not run.
    ///
    /// Whatever is left of a cold start falls on the first window, so callers vary `long_first`.
    pub fn difference(
        &mut self,
        group: &mut Group,
        positions: &[usize],
        long_first: bool,
    ) -> Result<Option<Sample>, Error> {
        let (mut unscheduled, mut preempted) = (0, 0);
        let times = loop {
            let preemptions = self.interruptions();
            let times = self.pair(group, long_first)?;
            let was_preempted = self.interruptions() != preemptions && !self.entry.sleeps();
            self.tally.windows += 2;
            match times {
                Some(times) if !was_preempted => break times,
                Some(times) if preempted + 1 == QUIET_ATTEMPTS => {
                    self.tally.disturbed += 2;
                    break times;
                }
                Some(_) => {
                    preempted += 1;
                    self.tally.reject(self.last_tick.map_or(PREEMPTED, |_| TICKED), 2);
                    self.rewarm();
                }
                None => {
                    unscheduled += 1;
                    self.tally.reject(NOT_RUNNING, 2);
                    if unscheduled == SCHEDULING_ATTEMPTS {
                        return Ok(None);
                    }
                }
            }
        };
        self.tally.nanoseconds += times[0] + times[1];
        let [short, long] = &self.counts;
        Ok(Some(Sample {
            order: 0,
            counts: positions.iter().map(|&at| long[at].wrapping_sub(short[at]) as i64).collect(),
            gross: positions.iter().map(|&at| long[at]).collect(),
            nanoseconds: times[1].wrapping_sub(times[0]) as i64,
        }))
    }

    /// The times of the short and the long window, if the group ran throughout both.
    fn pair(&mut self, group: &mut Group, long_first: bool) -> Result<Option<[u64; 2]>, Error> {
        let [lead_in, short, long] = self.lengths;
        let mut times = [None; 2];
        group.hold()?;
        self.window(group, lead_in, 0)?;
        for which in if long_first { [1, 0] } else { [0, 1] } {
            times[which] = self.window(group, [short, long][which], which)?;
        }
        if self.last_tick.is_none() {
            group.release()?;
        }
        Ok(times[0].zip(times[1]).map(Into::into))
    }

    fn window(&mut self, group: &mut Group, n: u64, slot: usize) -> Result<Option<u64>, Error> {
        window(group, &mut || self.subject.run(n), &mut self.counts[slot])
    }

    fn interruptions(&self) -> u64 {
        self.last_tick.map_or_else(|| self.kernel.preemptions(), |read| read())
    }

    fn rewarm(&mut self) {
        let footprint = self.entry.workload().footprint;
        if footprint.data_lines.max(footprint.code_lines).unwrap_or(0) <= MOST_LINES_TO_REWARM {
            self.subject.warm();
        }
    }
}

/// Counts `work` into `counts`. Returns the window's time, if the group ran throughout.
#[inline(never)] // The harness cancels only if every window runs the very same instructions.
pub fn window(
    group: &mut Group,
    work: &mut dyn FnMut(),
    counts: &mut Vec<u64>,
) -> Result<Option<u64>, Error> {
    let reading = group.measure(work)?;
    counts.clear();
    counts.extend_from_slice(reading.counts);
    Ok(reading.is_complete().then_some(reading.running))
}

/// Repeats an attempt that gives `None` because its group lost the counters for a moment.
pub fn until_scheduled<T, E>(
    mut attempt: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    (0..SCHEDULING_ATTEMPTS).find_map(|_| attempt().transpose()).transpose()
}
