//! The thresholds that decide verdicts, each with its reason.
//!
//! Constants that only bound the work, such as the width of a search, stay beside their code.

pub mod qualifier;
pub(crate) mod recipe;
pub(crate) mod regression;

pub(crate) use pmuscope_capacity::threshold::{CAPACITY_TOLERANCE, DECISIVE_ROWS, STRAY_MISSES};

/// With fewer active workloads than this, the note says that the support is thin.
pub(crate) const THIN_SUPPORT: usize = 10;
/// A behaviour that is known in this many workloads is fitted without those where it is a range.
pub(crate) const FIRM_ROWS: usize = 2 * DECISIVE_ROWS;
/// More terms than this can fit almost anything, and explain nothing.
pub(crate) const MAX_TERMS: usize = 5;
/// Held-out predictions come from fits to the other four fifths of the workloads.
pub(crate) const FOLDS: usize = 5;

/// Retired-instruction counters on real cores are off by a few interrupts, never by percents.
pub const EXACT_TOLERANCE: f32 = 0.02;
/// A real predictor does somewhat worse on random branches than always guessing the likelier way.
pub(crate) const MISPREDICT_TOLERANCE: f32 = 0.25;
/// The share of predictable branches that may be mispredicted all the same.
pub(crate) const STRAY_MISPREDICTS: f32 = 0.02;
/// Entering and leaving the kernel retires a few extra instructions and branches in user mode.
pub(crate) const COUNTS_PER_KERNEL_ENTRY: f32 = 4.0;

/// Starting and stopping a counter adds or loses this many counts, in workloads of ordinary length.
pub(crate) const HARNESS_COUNTS: f32 = 2.5;
/// Workloads with fewer counts than this are taken to be normalised, and the harness's share with them.
pub(crate) const ORDINARY_LENGTH: f32 = 1000.0;
/// An event is quiet where it counts less than this share of what it does when weakly active.
pub(crate) const QUIET_SHARE: f32 = 0.01;
/// A count can judge a formula once it is this many times what a quiet event may count.
pub const TELLING_FLOORS: f32 = 3.0;
/// A prediction whose allowances span more than this factor cannot support a formula.
pub(crate) const WIDEST_BOUNDS: f32 = 3.0;
/// A count is clear of the noise at this many standard deviations of its repeats.
pub(crate) const SIGNAL_DEVIATIONS: f32 = 4.0;
/// A constant offset from the harness wanders by up to this share from one workload to the next.
pub(crate) const OFFSET_WANDER: f32 = 0.05;
/// Taking an offset away leaves its noise behind, which stays within this many deviations.
pub(crate) const OFFSET_DEVIATIONS: f32 = 3.0;
/// What noise may add to a count. Two deviations of one repeat are nearly four of the median of five.
pub const NOISE_DEVIATIONS: f32 = 2.0;
/// This quantile stands for an event's lowest count, so that a few lost windows do not set it.
pub(crate) const LOWEST_QUANTILE: f32 = 0.05;
/// Below this share of its highest rate an event is faint, and a workload says little about which
/// term is the main one.
pub(crate) const FAINT_SHARE: f32 = 0.05;

/// A count refutes a formula once it is outside the bounds by this many floors...
pub(crate) const REFUTING_FLOORS: f32 = 2.0;
/// ...and by this share of the tolerance again, so that a count at the edge is only a stray.
pub(crate) const REFUTING_EXCESS: f32 = 0.25;
/// The tolerance of a prediction that has only a lower bound: the widest that any term has.
pub(crate) const OPEN_TOLERANCE: f32 = MISPREDICT_TOLERANCE;
/// A stray costs a formula this share of a refutation, because noise alone makes some.
pub(crate) const STRAY_WEIGHT: f32 = 0.25;
/// The weight of a formula's relative error, too small to outweigh one stray.
pub(crate) const TIE_BREAK: f32 = 0.1;
/// A sum is worth judging if it misses at most this share of the active workloads.
pub(crate) const PLAUSIBLE_FAILURES: f32 = 0.15;

/// An identified event gets a note if it counts this much more or less than its formula.
pub(crate) const NOTED_FACTOR: f32 = 0.05;
/// No noise or replacement policy puts a count this many times below its prediction.
pub(crate) const GROSS_FACTOR: f32 = 3.0;

/// The share of its active workloads that an exact formula must predict.
pub const EXACT_AGREEMENT: f32 = 0.95;
/// The same for a formula with an estimated term, whose knees are not equally sharp in every layout.
pub(crate) const ESTIMATED_AGREEMENT: f32 = 0.9;
/// Decisive failures veto a formula once they are this share of their family. Below it, they are
/// mislabelled workloads in a large family, such as one odd instruction among hundreds.
pub(crate) const FAMILY_VETO_SHARE: f32 = 0.03;
/// Scattered failures veto an exact formula once they are this share of all workloads.
pub(crate) const SCATTERED_VETO_SHARE: f32 = 0.01;
/// The share of confirmation workloads that a formula may miss. A mixture near a knee can be off.
pub(crate) const CONFIRMATION_FAILURES: f32 = 0.15;

/// Frequency scaling moves cycles against time by about this much.
pub(crate) const TIME_TOLERANCE: f32 = 0.2;
/// The share of user-mode workloads in which an event must follow time.
pub(crate) const TIME_AGREEMENT: f32 = 0.85;
/// A core-cycle counter is this close on chains of one-cycle operations.
pub(crate) const CYCLE_TOLERANCE: f32 = 0.05;
