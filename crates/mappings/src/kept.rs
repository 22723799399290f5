//! A table as it is kept with a run, so that its comparison can be brought up to date anywhere.
//!
//! Only what a comparison uses is kept: no description, comment or path of the user's files.

use pmuscope_dataset::{Encoding, EventId};
use serde::{Deserialize, Serialize};

use crate::{Entry, Table};

#[derive(Serialize, Deserialize)]
struct KeptTable {
    name: String,
    /// Absent for a built-in table, so that a later release's corrections reach it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    events: Option<Vec<KeptEntry>>,
}

#[derive(Serialize, Deserialize)]
struct KeptEntry {
    #[serde(flatten)]
    entry: Entry,
    /// Early releases kept the second register apart from the IDs.
    #[serde(default, skip_serializing)]
    config1: u64,
}

impl From<KeptEntry> for Entry {
    fn from(KeptEntry { mut entry, config1 }: KeptEntry) -> Self {
        for id in entry.alternatives.iter_mut().chain([&mut entry.event]) {
            if let Some(config) = id.config() {
                *id = EventId::from(Encoding { config, config1 });
            }
        }
        entry
    }
}

impl Table {
    /// The table as JSON that [`Self::from_kept`] reads.
    pub fn to_kept(&self) -> String {
        let is_built_in =
            Self::built_in(self.name()).is_ok_and(|own| own.entries() == self.entries());
        let keep = |entry: &Entry| KeptEntry { entry: entry.clone(), config1: 0 };
        let events = (!is_built_in).then(|| self.entries().iter().map(keep).collect());
        let kept = KeptTable { name: self.name().to_owned(), events };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_that_an_early_release_stored_takes_its_second_register_into_its_ids() {
        let stored = r#"{"name": "mine.csv", "events": [{"name": "A", "event": "0x8d",
            "alternatives": ["0x8e"], "config1": 1, "pmu": null, "expected": {"inferred": false,
            "terms": [[2.0, "loads"]], "may_include": ["atomics"], "count_for_count": true}}]}"#;
        let table = Table::from_kept(stored.as_bytes()).unwrap();
        assert_eq!(table.entries()[0].expected.as_ref().unwrap().to_string(), "2*loads");
        let json = |text: &str| text.parse::<serde_json::Value>().unwrap();
        let today = stored
            .replace(r#" "config1": 1,"#, "")
            .replace("0x8d", "0x8d_0x1")
            .replace("0x8e", "0x8e_0x1");
        assert_eq!(json(&table.to_kept()), json(&today));
    }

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
