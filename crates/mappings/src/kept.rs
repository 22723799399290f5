//! A table as it is kept with a run, so that its comparison can be brought up to date anywhere.
//!
//! Only what a comparison uses is kept: no description, comment or path of the user's files.

use pmuscope_dataset::{Behaviour, EventId, Formula, Term};
use serde::{Deserialize, Serialize};

use crate::{Entry, Expectation, Table, built_in};

#[derive(Serialize, Deserialize)]
struct KeptTable {
    name: String,
    /// Absent for a built-in table, so that a later release's corrections reach it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    events: Option<Vec<KeptEntry>>,
}

#[derive(Serialize, Deserialize)]
struct KeptEntry {
    name: String,
    event: EventId,
    alternatives: Vec<EventId>,
    config1: u64,
    pmu: Option<String>,
    expected: Option<KeptExpectation>,
}

#[derive(Serialize, Deserialize)]
struct KeptExpectation {
    terms: Vec<(f64, Behaviour)>,
    may_include: Vec<Behaviour>,
    count_for_count: bool,
    inferred: bool,
}

impl Table {
    /// The table as JSON that [`Self::from_kept`] reads.
    pub fn to_kept(&self) -> String {
        let is_built_in =
            built_in::table(self.name()).is_some_and(|table| table.entries() == self.entries());
        let entries = || self.entries().iter().cloned().map(KeptEntry::from).collect();
        let kept = KeptTable { name: self.name().to_owned(), events: (!is_built_in).then(entries) };
        format!("{}\n", serde_json::json!(kept))
    }

    /// Reads what [`Self::to_kept`] wrote, or says what is wrong with it.
    pub fn from_kept(json: &[u8]) -> Result<Self, String> {
        match serde_json::from_slice(json).map_err(|cause| cause.to_string())? {
            KeptTable { name, events: Some(entries) } => {
                Ok(Self::new(name, entries.into_iter().map(Entry::from).collect()))
            }
            KeptTable { name, events: None } => {
                Self::built_in(&name).map_err(|cause| cause.to_string())
            }
        }
    }
}

impl From<Entry> for KeptEntry {
    fn from(Entry { name, event, alternatives, config1, pmu, expected }: Entry) -> Self {
        let keep = |Expectation { formula, may_include, count_for_count, inferred }| {
            let terms = formula.terms().iter();
            let terms = terms.map(|term| (term.coefficient, term.behaviour.clone())).collect();
            KeptExpectation { terms, may_include, count_for_count, inferred }
        };
        Self { name, event, alternatives, config1, pmu, expected: expected.map(keep) }
    }
}

impl From<KeptEntry> for Entry {
    fn from(KeptEntry { name, event, alternatives, config1, pmu, expected }: KeptEntry) -> Self {
        let restore = |KeptExpectation { terms, may_include, count_for_count, inferred }| {
            let terms =
                terms.into_iter().map(|(coefficient, behaviour)| Term { coefficient, behaviour });
            Expectation {
                formula: Formula::new(terms.collect()),
                may_include,
                count_for_count,
                inferred,
            }
        };
        Self { name, event, alternatives, config1, pmu, expected: expected.map(restore) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_table_reads_back_the_same() {
        for name in Table::built_in_names() {
            let built_in = Table::built_in(name).unwrap();
            assert_eq!(built_in.to_kept(), format!("{{\"name\":\"{name}\"}}\n"));
            for table in [Table::new("mine.csv", built_in.entries().to_vec()), built_in] {
                let read = Table::from_kept(table.to_kept().as_bytes()).unwrap();
                assert_eq!((read.name(), read.entries()), (table.name(), table.entries()));
            }
        }
    }
}
