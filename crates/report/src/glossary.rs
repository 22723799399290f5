//! What the words of a report mean.

use pmuscope_dataset::Verdict;
use pmuscope_mappings::Outcome;

pub(crate) fn verdict(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Identified => "A sum of behaviours predicts held-out workloads, count for count.",
        Verdict::Related => {
            "It follows a behaviour, but not count for count: micro-ops, stall cycles, occupancy."
        }
        Verdict::Ambiguous => {
            "Different formulas fit equally well, or the level of a knee is unknown."
        }
        Verdict::Unexplained => "It counts something that no formula fits.",
        Verdict::Silent => {
            "It ran and never rose above the noise. It may be filtered, kernel-only, or need a workload that was not run."
        }
        Verdict::Unmeasured => {
            "The kernel refused it or never scheduled it, or its counts are lost."
        }
    }
}

pub(crate) fn outcome(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Reproduced => "The formula that was found gives the counts that the name implies.",
        Outcome::Consistent => {
            "It follows the behaviour that the name implies, but was not shown to count it."
        }
        Outcome::Contradicted => {
            "Workloads did what the name implies, and the event counted something else."
        }
        Outcome::Missing => "Workloads did what the name implies, and the event stayed silent.",
        Outcome::NotExercised => {
            "No workload is known to do what the name implies, so nothing was checked."
        }
        Outcome::NotMeasured => "This run did not sweep the event, or could not count it.",
        Outcome::Undocumented => "The event counts something, but the table does not list it.",
    }
}
