//! Findings against a published table.

mod choice;
mod examiner;
mod footprints;
mod judgement;
mod lookup;
mod outcome;
mod trend;

use std::collections::BTreeSet;

use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};

use crate::{Entry, Table, UnitMasks};
pub use examiner::{Examiner, Example};
use judgement::Judge;
pub(crate) use lookup::Lookup;
use lookup::Match;
pub use outcome::Outcome;

/// One PMU's findings against one table.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The dataset's name.
    pub pmu: String,
    /// The table's name or path.
    pub mapping: String,
    /// The table's events in its own order, then the undocumented ones.
    pub rows: Vec<ComparisonRow>,
}

/// One published or undocumented event.
#[derive(Clone, Debug)]
pub struct ComparisonRow {
    /// The event as the run knows it, or else the table's whole encoding.
    pub event: String,
    /// Present if the run has the event.
    pub id: Option<EventId>,
    /// The published name.
    pub name: String,
    /// How the run bears on the published meaning.
    pub outcome: Outcome,
    /// The formula that the published meaning implies; empty if none is known.
    pub expected: String,
    /// Whether `expected` was taken from the name alone.
    pub inferred: bool,
    /// Present if the run has the event.
    pub verdict: Option<Verdict>,
    /// The formula that the analysis found.
    pub found: String,
    /// The reason for the outcome; may be empty.
    pub note: String,
}

/// Judges every event of the table, and lists the active events that it lacks.
pub fn compare(findings: &Findings, table: &Table) -> Comparison {
    let (lookup, judge) = (Lookup::new(findings), Judge::new(findings));
    let mut rows = Vec::new();
    let mut documented = BTreeSet::new();
    for entry in table.entries_for(&findings.metadata.pmu) {
        let found = lookup.find(entry);
        documented.extend(found.iter().map(|matched| &matched.found.event));
        rows.push(published_row(entry, found.first().copied(), &judge));
    }
    let masks = UnitMasks::of(findings);
    for found in &findings.events {
        if found.verdict.is_active() && !documented.contains(&found.event) {
            let note = masks.fold(&found.event).map(ToString::to_string).unwrap_or_default();
            rows.push(ComparisonRow::new(Some(found), Outcome::Undocumented, note));
        }
    }
    Comparison { pmu: findings.metadata.pmu.clone(), mapping: table.name().to_owned(), rows }
}

fn published_row(entry: &Entry, matched: Option<&Match>, judge: &Judge) -> ComparisonRow {
    let (outcome, note) = judge.judge(entry, matched);
    let found = matched.map(|matched| matched.found);
    let mut row = ComparisonRow::new(found, outcome, note);
    if found.is_none() {
        row.event = entry.event.to_string();
    }
    row.name.clone_from(&entry.name);
    if let Some(expected) = &entry.expected {
        row.expected = expected.to_string();
        row.inferred = expected.inferred;
    }
    row
}

impl ComparisonRow {
    fn new(found: Option<&EventFinding>, outcome: Outcome, note: String) -> Self {
        let formula = found.and_then(|found| found.formula.as_ref());
        Self {
            event: found.map(|found| found.event.to_string()).unwrap_or_default(),
            id: found.map(|found| found.event.clone()),
            name: String::new(),
            outcome,
            expected: String::new(),
            inferred: false,
            verdict: found.map(|found| found.verdict),
            found: formula.map(ToString::to_string).unwrap_or_default(),
            note,
        }
    }
}

impl Comparison {
    /// The header of `comparison.csv`.
    pub const COLUMNS: &[&str] = &[
        "pmu", "event", "name", "outcome", "expected", "inferred", "verdict", "formula", "mapping",
        "note",
    ];

    /// The number of rows with this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.rows.iter().filter(|row| row.outcome == outcome).count()
    }

    /// The totals in one sentence.
    pub fn summary(&self) -> String {
        let undocumented = self.count(Outcome::Undocumented);
        let others = Outcome::ALL
            .into_iter()
            .filter(|outcome| !matches!(outcome, Outcome::Reproduced | Outcome::Undocumented))
            .map(|outcome| format!("{} {outcome}", self.count(outcome)));
        format!(
            "{} reproduced of {} published events; {}; {undocumented} undocumented.",
            self.count(Outcome::Reproduced),
            self.rows.len() - undocumented,
            others.collect::<Vec<_>>().join(", ")
        )
    }

    /// The cells of each row, under [`Self::COLUMNS`].
    pub fn records(&self) -> Vec<Vec<String>> {
        let record = |row: &ComparisonRow| {
            let inferred = match (row.expected.is_empty(), row.inferred) {
                (true, _) => "",
                (false, true) => "yes",
                (false, false) => "no",
            };
            let verdict = row.verdict.map_or("", Verdict::name);
            [
                &self.pmu,
                &row.event,
                &row.name,
                row.outcome.name(),
                &row.expected,
                inferred,
                verdict,
                &row.found,
                &self.mapping,
                &row.note,
            ]
            .map(str::to_owned)
            .to_vec()
        };
        self.rows.iter().map(record).collect()
    }
}
