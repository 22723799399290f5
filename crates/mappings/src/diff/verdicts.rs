//! Whether two runs found the same event.

use pmuscope_dataset::{EventFinding, Findings, Formula, Verdict};

use super::counts::Pair;
use crate::agreement::{differences, exercised_part, list, overlap};

/// Why the event at these positions is not the same in both runs, if it is not. The reason may be
/// empty: the verdicts then say it.
pub(super) fn change(pair: &Pair, events: [usize; 2]) -> Option<String> {
    let runs = pair.runs.map(|run| run.findings());
    let [before, after] = [0, 1].map(|side| &runs[side].events[events[side]]);
    if reads_the_same(before, after, runs) {
        let has_no_meaning = matches!(before.verdict, Verdict::Unexplained | Verdict::Ambiguous);
        return (has_no_meaning && pair.follow_other_workloads(events))
            .then(|| "its counts follow other workloads".to_owned());
    }
    let [first, second] = &pair.names;
    let excuse = excuse(before, runs[1], second).or_else(|| excuse(after, runs[0], first));
    // A verdict is a threshold on noisy counts, so another verdict needs other counts to be a change.
    let is_noise = match (before.verdict, after.verdict) {
        (Verdict::Unmeasured, _) | (_, Verdict::Unmeasured) => false,
        (Verdict::Silent, Verdict::Identified) | (Verdict::Identified, Verdict::Silent) => false,
        (Verdict::Silent, _) | (_, Verdict::Silent) => {
            excuse.is_none() && pair.are_both_quiet(events)
        }
        (Verdict::Identified, Verdict::Identified) => {
            let formulas = before.formula.as_ref().zip(after.formula.as_ref());
            let deciding = formulas.and_then(|(one, other)| differences(one, other, runs[0]));
            pair.agree(events) && pair.agree_on(events, &deciding.unwrap_or_default())
        }
        _ => pair.agree(events),
    };
    (!is_noise).then(|| excuse.unwrap_or_default())
}

/// Coefficients of related events vary from run to run, so only their behaviour is compared.
fn reads_the_same(before: &EventFinding, after: &EventFinding, runs: [&Findings; 2]) -> bool {
    if before.verdict != after.verdict {
        return false;
    }
    match (before.verdict, before.formula.as_ref().zip(after.formula.as_ref())) {
        (Verdict::Identified, Some((one, other))) => {
            runs.iter().any(|run| cannot_tell(one, other, run))
        }
        (Verdict::Related, _) => mentions_main(before, after) && mentions_main(after, before),
        _ => true,
    }
}

/// Which term of a long formula contributes most can change with the noise.
fn mentions_main(one: &EventFinding, other: &EventFinding) -> bool {
    let mut terms = one.formula.iter().flat_map(Formula::terms);
    other.behaviour.as_ref().is_none_or(|main| terms.any(|term| overlap(&term.behaviour, main)))
}

/// If either run's workloads cannot tell two formulas apart, both runs may have seen the same event.
fn cannot_tell(one: &Formula, other: &Formula, run: &Findings) -> bool {
    let ((one_part, _), (other_part, _)) = (exercised_part(one, run), exercised_part(other, run));
    one.equals_by_definition(other)
        || !one_part.terms().is_empty()
            && differences(&one_part, &other_part, run).is_some_and(|rows| rows.is_empty())
}

fn excuse(found: &EventFinding, other: &Findings, which: &str) -> Option<String> {
    let (_, absent) = exercised_part(found.formula.as_ref()?, other);
    (!absent.is_empty()).then(|| format!("{which} did not exercise {}", list(&absent)))
}
