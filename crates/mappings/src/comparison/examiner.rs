//! One event against one claim, with the workloads that show the outcome.

use std::collections::BTreeSet;

use pmuscope_dataset::{EventFinding, Findings, Workload};

use super::Outcome;
use super::judgement::Judge;
use super::lookup::Match;
use crate::agreement::{exercised_part, slack};
use crate::{Decoder, Entry, Expectation};

const EXAMPLES: usize = 3;

/// Judges chosen events of one run, as [`compare`](crate::compare) judges a whole table.
pub struct Examiner<'a> {
    findings: &'a Findings,
    judge: Judge<'a>,
}

/// An event's count on one workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// The name of the workload.
    pub workload: String,
    /// What the claim predicts, if there is one.
    pub expected: Option<f64>,
    /// What the event counted.
    pub measured: f64,
}

impl<'a> Examiner<'a> {
    /// For the events of these findings.
    pub fn new(findings: &'a Findings) -> Self {
        Self { findings, judge: Judge::new(findings) }
    }

    /// The outcome, and the reason for it.
    pub fn judge(&self, entry: &Entry, found: &EventFinding) -> (Outcome, String) {
        let modifiers = Decoder::new(&self.findings.metadata).identify(&found.event).modifiers;
        self.judge.judge(entry, Some(&Match { found, modifiers }))
    }

    /// A few workloads of different families. For a claim that failed, they are those on which it is
    /// furthest off; for one that held, those that show it most; with none, the event's busiest.
    pub fn examples(
        &self,
        found: &EventFinding,
        expected: Option<&Expectation>,
        outcome: Outcome,
    ) -> Vec<Example> {
        let known = self.judge.implied();
        let formula = expected.map(|expected| exercised_part(&expected.formula, known).0);
        let formula = formula.filter(|formula| !formula.terms().is_empty());
        let has_failed = matches!(outcome, Outcome::Contradicted | Outcome::Missing);
        let measured = |row: usize| match &found.response {
            Some(response) => response.measured.get(row).copied().filter(|count| count.is_finite()),
            None => (outcome == Outcome::Missing).then_some(0.0),
        };
        let example = |(row, workload): (usize, &'_ Workload)| {
            let (measured, expected) =
                (measured(row)?, formula.as_ref().and_then(|it| it.predict(workload)));
            let weight = match expected {
                Some(expected) if has_failed => (expected - measured).abs(),
                Some(expected) => expected,
                None if has_failed => return None,
                None => measured,
            };
            let rate = weight / workload.count("instructions").unwrap_or(1.0).max(1.0);
            let example = Example { workload: workload.name.clone(), expected, measured };
            (weight > slack(workload)).then(|| (rate, workload.family.clone(), example))
        };
        let mut examples: Vec<_> = known.workloads.iter().enumerate().filter_map(example).collect();
        // Those with a prediction say more than those without.
        examples.sort_by(|a, b| {
            b.2.expected.is_some().cmp(&a.2.expected.is_some()).then(b.0.total_cmp(&a.0))
        });
        // A claim may fail both ways, by what the event leaves out and by what else it counts.
        let is_short = |example: &Example| example.expected > Some(example.measured);
        let other_way = examples.iter().position(|it| is_short(&it.2) != is_short(&examples[0].2));
        if let Some(place) = other_way.filter(|_| has_failed) {
            examples[1..=place].rotate_right(1);
        }
        let mut families = BTreeSet::new();
        examples.retain(|(_, family, _)| families.insert(family.clone()));
        examples.into_iter().map(|(.., example)| example).take(EXAMPLES).collect()
    }
}
