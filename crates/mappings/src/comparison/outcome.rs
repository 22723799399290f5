/// How a run bears on what a table says of an event.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// Identified, with a formula that predicts the same counts as the published meaning.
    Reproduced,
    /// It follows the right behaviour, but was not shown to count it.
    Consistent,
    /// The expected behaviour was exercised, and the event counts something else.
    Contradicted,
    /// The expected behaviour was exercised, yet the event was silent.
    Missing,
    /// No workload is known to do what the event is said to count.
    #[strum(serialize = "not exercised")]
    NotExercised,
    /// The run did not sweep it, or could not count it.
    #[strum(serialize = "not measured")]
    NotMeasured,
    /// Active, but not in the table.
    Undocumented,
}

impl Outcome {
    /// Every outcome, in the order in which reports list them.
    pub const ALL: [Self; 7] = [
        Self::Reproduced,
        Self::Consistent,
        Self::Contradicted,
        Self::Missing,
        Self::NotExercised,
        Self::NotMeasured,
        Self::Undocumented,
    ];

    /// The words that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
