/// Whether an event gave the same raw count on every trial of the determinism pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Determinism {
    /// Whether every trial gave the same count.
    pub deterministic: bool,
    /// The number of trials.
    pub trials: usize,
    /// The largest distance of a trial from the undisturbed count.
    pub worst_deviation: f64,
    /// Names the disturbance that adds counts, and any difference of two events that is exact.
    pub note: String,
}
