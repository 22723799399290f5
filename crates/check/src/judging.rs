//! Holds each checked event against what is said of it.

use pmuscope_campaign::Error;
use pmuscope_dataset::{EventFinding, EventId, Findings, Generic, Verdict};
use pmuscope_mappings::{Entry, Examiner, Example, Outcome, Table};

use crate::plan::{Plan, Sweep};

/// The result of a check.
#[derive(Clone, Debug)]
pub struct Checklist<'a> {
    /// In the order in which they were asked for, PMU by PMU.
    pub events: Vec<Checked<'a>>,
    /// Whether the user named the events.
    pub is_explicit: bool,
}

/// One event on one PMU.
#[derive(Clone, Debug)]
pub struct Checked<'a> {
    /// As it was asked for.
    pub text: &'a str,
    /// Its PMU's findings and its own, unless it needs a PMU that cannot be used.
    pub found: Option<(&'a Findings, &'a EventFinding)>,
    /// What it was held against, if anything is said of it.
    pub claim: Option<Claim>,
    /// How the counts bear on the claim.
    pub outcome: Outcome,
    /// The reason for the outcome; may be empty.
    pub note: String,
    /// The workloads that bear most on the outcome.
    pub examples: Vec<Example>,
}

/// What is said of an event.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Its name, and what it should count.
    pub entry: Entry,
    /// The table that says so. `None` is the promise of one of perf's generic names.
    pub table: Option<String>,
}

impl Checklist<'_> {
    /// The number of events with this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.events.iter().filter(|event| event.outcome == outcome).count()
    }

    /// No event is contradicted or missing, and none that was named went unmeasured. A kernel need not
    /// offer every generic event, but at least one must then have been confirmed.
    pub fn passes(&self) -> bool {
        let is_enough = match self.is_explicit {
            true => self.count(Outcome::NotMeasured) == 0,
            false => self.count(Outcome::Reproduced) + self.count(Outcome::Consistent) > 0,
        };
        is_enough && self.count(Outcome::Contradicted) + self.count(Outcome::Missing) == 0
    }
}

impl Plan {
    /// Judges the events by the findings of this plan's sweeps.
    pub fn judge<'a>(&'a self, findings: &'a [Findings]) -> Result<Checklist<'a>, Error> {
        let offer = |sweep: &Sweep| Some((sweep.pmu().to_owned(), sweep.given_table.clone()?));
        let offers: Vec<_> = self.sweeps.iter().filter_map(offer).collect();
        let given = Table::match_up(&offers, findings).map_err(Error::failed)?;
        let mut events = Vec::new();
        for sweep in &self.sweeps {
            let is_own = |findings: &Findings| findings.metadata.pmu == sweep.pmu();
            let given = given.iter().find(|(found, _)| is_own(found)).map(|(_, table)| *table);
            let table = given.or(sweep.own_table.as_ref());
            let findings = findings.iter().find(|found| is_own(found));
            let examiner = findings.map(Examiner::new);
            for (text, event) in &sweep.asked {
                let found = findings.and_then(|all| Some((all, all.event(event)?)));
                events.push(match (found, &examiner) {
                    (Some(found), Some(examiner)) => {
                        judge(text, found, claims(text, event, found.0, table), examiner)
                    }
                    _ => unmeasured(text, "the sweep left it out"),
                });
            }
        }
        events.extend(self.out_of_reach.iter().map(|(text, why)| unmeasured(text, why)));
        Ok(Checklist { events, is_explicit: self.is_explicit })
    }
}

/// The readings of an event's name, of which one must hold.
fn claims(text: &str, event: &EventId, findings: &Findings, table: Option<&Table>) -> Vec<Claim> {
    let pmu = &findings.metadata.pmu;
    let published = table.and_then(|table| {
        // One code may have two names, with two meanings.
        let named = table.entry_named(pmu, text).filter(|entry| entry.is_for(event));
        let entry = named.or_else(|| table.entries_for(pmu).find(|entry| entry.is_for(event)))?;
        Some(vec![Claim { entry: entry.clone(), table: Some(table.name().to_owned()) }])
    });
    published.unwrap_or_else(|| {
        let generic = Generic::named(&event.to_string());
        let promises =
            generic.into_iter().flat_map(|name| Table::promises(name, &findings.metadata));
        promises.map(|entry| Claim { entry, table: None }).collect()
    })
}

fn judge<'a>(
    text: &'a str,
    found: (&'a Findings, &'a EventFinding),
    claims: Vec<Claim>,
    examiner: &Examiner,
) -> Checked<'a> {
    let event = found.1;
    let judged = claims.into_iter().map(|claim| (examiner.judge(&claim.entry, event), claim));
    // A reading that the counts refute counts for more than one that they say nothing of.
    let ((outcome, note), claim) = match judged.min_by_key(|((outcome, _), _)| *outcome) {
        Some((judgement, claim)) => (judgement, Some(claim)),
        None if event.verdict == Verdict::Unmeasured => {
            ((Outcome::NotMeasured, event.note.clone()), None)
        }
        None => {
            let note = "no table says what it counts, so nothing was checked; see --mapping";
            ((Outcome::Undocumented, note.to_owned()), None)
        }
    };
    let expected = claim.as_ref().and_then(|claim| claim.entry.expected.as_ref());
    let examples = examiner.examples(event, expected, outcome);
    Checked { text, found: Some(found), claim, outcome, note, examples }
}

fn unmeasured<'a>(text: &'a str, why: &str) -> Checked<'a> {
    let (outcome, note) = (Outcome::NotMeasured, why.to_owned());
    Checked { text, found: None, claim: None, outcome, note, examples: Vec::new() }
}
