//! A published event table, whatever format it came in.

use std::collections::BTreeSet;
use std::path::Path;

use pmuscope_dataset::{EventId, Metadata, last_part};

use crate::cpu::{Architecture, is_core, is_core_name};
use crate::{Decoder, Entry, Error, built_in, format, inference};

/// A published list of events, with their names and what they are said to count.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    entries: Vec<Entry>,
}

impl Table {
    pub(crate) fn new(name: impl Into<String>, entries: Vec<Entry>) -> Self {
        Self { name: name.into(), entries }
    }

    /// The names that [`Self::built_in`] takes.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        built_in::names()
    }

    /// A table that is compiled in, such as `apple-m1`.
    pub fn built_in(name: &str) -> Result<Self, Error> {
        let unknown =
            || Error::Unknown { name: name.into(), built_in: built_in::names().collect() };
        let entries = built_in::entries(name).ok_or_else(unknown)?;
        Ok(Self::new(name.to_ascii_lowercase(), entries.to_vec()))
    }

    /// The built-in table for the CPU or simulator that a dataset was recorded on.
    pub fn for_dataset(metadata: &Metadata) -> Option<Self> {
        Self::built_in(built_in::choose(metadata)?).ok()
    }

    fn read(path: &Path, architecture: Option<Architecture>) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        if built_in::entries(&name).is_some() || !path.exists() && !name.contains(['/', '.']) {
            return Self::built_in(&name);
        }
        let mut entries = format::read(path, architecture)?;
        inference::fill(&mut entries);
        Ok(Self::new(last_part(path), entries))
    }

    /// Opens a built-in table by name, or else a file or folder in any known format. It encodes
    /// events as the recorded CPU does, and in a folder of Linux's tables picks that CPU's own.
    pub fn open_for(name_or_path: impl AsRef<Path>, metadata: &Metadata) -> Result<Self, Error> {
        let path = name_or_path.as_ref();
        let chosen = format::mapfile::folder_for(path, &metadata.machine.cpuid)?;
        let architecture = Architecture::of(metadata).filter(|_| is_core(metadata));
        let mut table = Self::read(chosen.as_deref().unwrap_or(path), architecture)?;
        let decoder = Decoder::new(metadata);
        for entry in &mut table.entries {
            if let Some(config) = entry.event.config() {
                entry.event = EventId::raw(decoder.effective(config));
            }
        }
        Ok(table)
    }

    /// The built-in name, or the last part of its path: reports show it, and they get shared.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its events, in its own order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Every event that can be counted with no second register, sorted, each once.
    pub fn events(&self) -> Vec<EventId> {
        let plain = self.entries.iter().filter(|entry| entry.config1 == 0);
        let events: BTreeSet<_> = plain.map(|entry| entry.event.clone()).collect();
        events.into_iter().collect()
    }

    /// Like [`Self::events`], without those that the table gives to another core type.
    pub fn events_of(&self, pmu: &str) -> Vec<EventId> {
        self.names_for(pmu).events()
    }

    /// The first name that the table gives to exactly this config.
    pub fn name_of(&self, event: &EventId) -> Option<&str> {
        let mut named = self.entries.iter().filter(|entry| !entry.name.is_empty());
        let entry = named.find(|entry| entry.config1 == 0 && entry.ids().any(|id| id == event))?;
        Some(&entry.name)
    }

    /// The table that names one PMU's events in an export, where a name may stand for one code only.
    pub(crate) fn names_for(&self, pmu: &str) -> Self {
        let first_code = |entry: &Entry| Entry { alternatives: Vec::new(), ..entry.clone() };
        Self::new(&self.name, self.entries_for(pmu).map(first_code).collect())
    }

    /// The entries for one PMU. A hybrid CPU with its small cores turned off has a plain `cpu`.
    pub(crate) fn entries_for(&self, pmu: &str) -> impl Iterator<Item = &Entry> {
        let owners: BTreeSet<_> =
            self.entries.iter().filter_map(|entry| entry.pmu.as_deref()).collect();
        // Beside rows that name no PMU, those of another unit are not the core's.
        let is_aside = self.entries.iter().any(|entry| entry.pmu.is_none())
            && !owners.iter().any(|owner| is_core_name(owner));
        let owner = match owners.get(pmu) {
            None if owners.len() == 1 && !is_aside => owners.first().copied(),
            None => Some("cpu_core"),
            exact => exact.copied(),
        };
        self.entries
            .iter()
            .filter(move |entry| entry.pmu.is_none() || entry.pmu.as_deref() == owner)
    }
}
