//! A published event table, whatever format it came in.

use std::collections::BTreeSet;
use std::path::Path;

use pmuscope_dataset::{Encoding, EventId, Metadata, last_part};

use crate::cpu::{Architecture, is_core, is_core_name};
use crate::entry::normalise;
use crate::{Decoder, Entry, Error, built_in, format, inference, installed};

/// What a table is called that came from the swept machine's own perf.
pub(crate) const INSTALLED: &str = "perf list";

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
        built_in::named(name).map(Self::chosen).ok_or_else(unknown)
    }

    fn chosen(choice: built_in::Choice) -> Self {
        Self::new(choice.table, choice.entries().cloned().collect())
    }

    /// The table for the CPU or simulator that a dataset was recorded on: the built-in one, or else
    /// what [`Self::for_machine`] kept.
    pub fn for_dataset(metadata: &Metadata) -> Option<Self> {
        if let Some(choice) = built_in::choose(metadata) {
            return Some(Self::chosen(choice));
        }
        let listed = metadata.perf.iter().flat_map(|perf| &perf.listed);
        let mut entries: Vec<_> =
            listed.map(|(name, &event)| Entry::new(name, event.into())).collect();
        inference::fill(&mut entries);
        (!entries.is_empty()).then(|| Self::new(INSTALLED, entries))
    }

    /// The table for a PMU of this machine. For a core with no built-in one, it asks the installed
    /// perf, and keeps the answer in `metadata`.
    pub fn for_machine(metadata: &mut Metadata) -> Option<Self> {
        if is_core(metadata) && Self::for_dataset(metadata).is_none() {
            let table = Self::new(INSTALLED, installed::entries(metadata)?);
            let named = |entry: &Entry| Some((entry.name.clone(), entry.event.encoding()?));
            metadata.perf.as_mut()?.listed =
                table.entries_for(&metadata.pmu).filter_map(named).collect();
        }
        Self::for_dataset(metadata)
    }

    fn read(path: &Path, architecture: Option<Architecture>) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        if built_in::named(&name).is_some() || !path.exists() && !name.contains(['/', '.']) {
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
        if let Some(own) = built_in::choose(metadata)
            .filter(|own| path.as_os_str().eq_ignore_ascii_case(own.table))
        {
            return Ok(Self::chosen(own));
        }
        let chosen = format::mapfile::folder_for(path, &metadata.machine.cpuid)?;
        let architecture = Architecture::of(metadata).filter(|_| is_core(metadata));
        let mut table = Self::read(chosen.as_deref().unwrap_or(path), architecture)?;
        let decoder = Decoder::new(metadata);
        for entry in &mut table.entries {
            if let Some(encoding) = entry.event.encoding() {
                entry.event =
                    Encoding { config: decoder.effective(encoding.config), ..encoding }.into();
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

    /// Its events, sorted, each once.
    pub fn events(&self) -> Vec<EventId> {
        let events: BTreeSet<_> = self.entries.iter().map(|entry| entry.event.clone()).collect();
        events.into_iter().collect()
    }

    /// Like [`Self::events`], without those that the table gives to another core type.
    pub fn events_of(&self, pmu: &str) -> Vec<EventId> {
        self.names_for(pmu).events()
    }

    /// The encodings of [`Self::events_of`], for a sweep.
    pub fn encodings_of(&self, pmu: &str) -> Vec<Encoding> {
        self.events_of(pmu).iter().filter_map(EventId::encoding).collect()
    }

    /// The first name that the table gives to exactly this event.
    pub fn name_of(&self, event: &EventId) -> Option<&str> {
        let mut named = self.entries.iter().filter(|entry| !entry.name.is_empty());
        let entry = named.find(|entry| entry.ids().any(|id| id == event))?;
        Some(&entry.name)
    }

    /// The table that names one PMU's events in an export, where a name may stand for one code only.
    pub(crate) fn names_for(&self, pmu: &str) -> Self {
        let first_code = |entry: &Entry| Entry { alternatives: Vec::new(), ..entry.clone() };
        Self::new(&self.name, self.entries_for(pmu).map(first_code).collect())
    }

    /// One PMU's entry of this name, in any letter case and punctuation.
    pub fn entry_named(&self, pmu: &str, name: &str) -> Option<&Entry> {
        let name = normalise(name);
        self.entries_for(pmu).find(|entry| !name.is_empty() && normalise(&entry.name) == name)
    }

    /// The entries for one PMU. A hybrid CPU with its small cores turned off has a plain `cpu`.
    pub fn entries_for(&self, pmu: &str) -> impl Iterator<Item = &Entry> {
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
