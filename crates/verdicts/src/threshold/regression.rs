//! Thresholds of the regression behind `related` verdicts.

/// Latencies and micro-op counts vary this much between workloads that do the same thing.
pub(crate) const RELATED_TOLERANCE: f32 = 0.25;
/// The share of its active workloads that a `related` formula must predict.
pub(crate) const RELATED_AGREEMENT: f32 = 0.7;
/// Or it may predict this smaller share within a tenth: a micro-op count is exact for most
/// instructions and several times as large for the rest.
pub(crate) const CLOSE_AGREEMENT: f32 = 0.6;
/// The tenth of [`CLOSE_AGREEMENT`].
pub(crate) const CLOSE_TOLERANCE: f32 = 0.1;
/// An event that follows a behaviour less often than this only happens to fire in its workloads.
pub(crate) const FAINTEST_RELATION: f32 = 0.01;
/// A related formula may have at most this share of the failures of a constant, or it has found
/// only that workloads are of similar length.
pub(crate) const RELATED_GAIN: f32 = 0.7;
/// A rung on which count and prediction are this many times apart lies on the wrong side of a knee.
pub(crate) const WRONG_LEVEL_FACTOR: f32 = 4.0;
/// A short ladder has few rungs between two knees. This share of its active sizes then refutes.
pub(crate) const DECISIVE_SIZES: f32 = 0.15;
/// With more workloads than this, no unrelated event passes the other tests by chance.
pub(crate) const FEW_WORKLOADS: usize = 40;
/// The chance of a lucky fit that is accepted. A sweep has thousands of events.
pub(crate) const LUCKY_FIT: f32 = 1e-4;
/// A count of mispredicts meets the stated number in this share of the workloads, even if the
/// predictor learns the others.
pub(crate) const UNLEARNED_SHARE: f32 = 0.25;
/// A term matters in a workload where it gives this share of the prediction.
pub(crate) const TERM_SHARE: f32 = 0.2;

/// Each term must cut the loss by this factor, and by [`TERM_PRICE`].
pub(crate) const TERM_PENALTY: f64 = 1.04;
/// Less than mending three workloads gains, more than mending two does.
pub(crate) const TERM_PRICE: f64 = 12.5;

/// The relative error at which the Cauchy loss turns from quadratic to logarithmic.
pub(crate) const LOSS_SCALE: f32 = 0.05;
/// What a workload with an unknown term costs at most: as much as an error of a fifth. Free, and a
/// column would be picked to hide awkward rows; dearer, and no capacity behaviour would ever be.
pub(crate) const UNKNOWN_COST: f32 = 17.0;
/// The same where stray misses, or the range of a loose cell, can account for the count.
pub(crate) const STRAY_COST: f32 = 5.0;
/// Counts within this many floors of zero are judged by their absolute error.
pub(crate) const ABSOLUTE_FLOORS: f32 = 10.0;
