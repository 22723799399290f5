//! Windows that a model has run once, to be counted as often as a sweep likes.
//!
//! A sweep repeats each workload for every group of events, which a model is too slow for. So the
//! model warms the workload and runs a few pairs of windows, and each later window is one of these.

use pmuscope_workloads::Entry;

use crate::Tally;
use crate::model::{Model, Untimed};
use crate::trace::Traced;

/// The misses of one pair are a sample, so cheap workloads get several.
const MOST_PAIRS: usize = 3;
const ENOUGH_INSTRUCTIONS: u64 = 100_000;
/// A longer window is cut to about this many instructions, and its counts are scaled up again.
/// That leaves several thousand accesses, as many as a window that waits for memory has.
const LONGEST_WINDOW: u64 = 40_000;
/// As in a sweep, a window this many times shorter comes first.
const LEAD_IN_DIVISOR: u64 = 16;

pub(crate) struct Replay {
    /// The `n` of the catalogue, and that of the recorded windows.
    iterations: u64,
    recorded: u64,
    /// Windows of `n` and of `2n` iterations.
    pairs: Vec<[Tally; 2]>,
}

impl Replay {
    pub(crate) fn record(model: &mut Model, entry: &Entry) -> Self {
        let (mut workload, iterations) = (Traced::new(entry), entry.iterations());
        workload.warm(&mut Untimed(model));
        let mut run = |length| model.window(|model| workload.run(length, model));
        let whole_periods = |length: u64| length.max(1).next_multiple_of(entry.period());
        let lead_in = whole_periods(iterations.div_ceil(LEAD_IN_DIVISOR));
        let n = whole_periods(LONGEST_WINDOW * lead_in / run(lead_in).instructions).min(iterations);
        let (mut pairs, mut instructions) = (Vec::new(), 0);
        while pairs.len() < MOST_PAIRS && instructions < ENOUGH_INSTRUCTIONS {
            let [short, long] = [n, 2 * n].map(&mut run);
            instructions += short.instructions + long.instructions;
            pairs.push([short, long]);
        }
        Self { iterations, recorded: n, pairs }
    }

    /// A recorded window for one of `iterations`, and what to multiply its counts by.
    pub(crate) fn window(&self, iterations: u64, turn: usize) -> (&Tally, f64) {
        let is_long = usize::from(iterations == 2 * self.iterations);
        let scale = iterations as f64 / (self.recorded << is_long) as f64;
        (&self.pairs[turn % self.pairs.len()][is_long], scale)
    }
}
