//! What `stat` has to say, in either form.

use pmuscope_dataset::{Behaviour, Metadata};
use pmuscope_mappings::Metric;
use pmuscope_stat::{Counted, Figure};

/// A figure, or why there is none.
pub(super) type Outcome = Result<Figure, String>;

/// All that is printed.
pub(super) struct Results<'a> {
    pub command: Vec<String>,
    pub metadata: &'a Metadata,
    /// The title of each question, with the behaviour that answers it.
    pub answers: Vec<(&'a str, Behaviour, Outcome)>,
    /// The other behaviours that were counted.
    pub others: Vec<(Behaviour, Outcome)>,
    pub metrics: Vec<(&'a Metric, Outcome)>,
    pub counted: Counted,
}

impl Results<'_> {
    pub(super) fn counts(&self) -> impl Iterator<Item = (&Behaviour, &Outcome)> {
        let answers = self.answers.iter().map(|(_, behaviour, outcome)| (behaviour, outcome));
        answers.chain(self.others.iter().map(|(behaviour, outcome)| (behaviour, outcome)))
    }
}
