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
const ENOUGH_INSTRUCTIONS: u64 = 50_000;
/// A longer window is cut to about this many instructions, and its counts are scaled up again.
/// That leaves several thousand accesses, as many as a window that waits for memory has.
const LONGEST_WINDOW: u64 = 40_000;

pub(crate) struct Replay {
    /// The iterations of the catalogue's long window.
    long: u64,
    /// Those of the short and the long recorded window.
    recorded: [u64; 2],
    pairs: Vec<[Tally; 2]>,
}

impl Replay {
    pub(crate) fn record(model: &mut Model, entry: &Entry) -> Self {
        let (mut workload, iterations) = (Traced::new(entry), entry.iterations());
        workload.warm(&mut Untimed(model));
        let mut run = |length| model.window(|model| workload.run(length, model));
        let whole_periods = |length: u64| length.max(1).next_multiple_of(entry.period());
        let lead_in = entry.lead_in();
        let n = whole_periods(LONGEST_WINDOW * lead_in / run(lead_in).instructions).min(iterations);
        let baseline = whole_periods(n * entry.baseline() / iterations);
        let recorded = [baseline, baseline + n];
        let (mut pairs, mut instructions) = (Vec::new(), 0);
        while pairs.len() < MOST_PAIRS && instructions < ENOUGH_INSTRUCTIONS {
            let [short, long] = recorded.map(&mut run);
            instructions += short.instructions + long.instructions;
            pairs.push([short, long]);
        }
        Self { long: entry.baseline() + iterations, recorded, pairs }
    }

    /// A recorded window for one of `iterations`, and what to multiply its counts by.
    pub(crate) fn window(&self, iterations: u64, turn: usize) -> (&Tally, f64) {
        let is_long = usize::from(iterations == self.long);
        let scale = iterations as f64 / self.recorded[is_long] as f64;
        (&self.pairs[turn % self.pairs.len()][is_long], scale)
    }
}
