//! A published event table, whatever format it came in.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use pmuscope_dataset::{Behaviour, EventId, Findings, Formula, Metadata, last_part};

use crate::cpu::{Architecture, HYBRID_PMUS, is_core, is_core_name, is_kernels_own, is_uncore};
use crate::{Decoder, Error, built_in, format, inference};

/// A published list of events, with their names and what they are said to count.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    entries: Vec<Entry>,
}

/// One published event.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Empty if the table describes the code without naming it.
    pub name: String,
    /// The whole raw config, with unit mask, counter mask, edge and invert.
    pub event: EventId,
    /// Other configs that select the same event, such as Intel's second offcore code.
    pub alternatives: Vec<EventId>,
    /// The value that the event needs in a second register, or 0.
    pub config1: u64,
    /// The one PMU that the event belongs to, in a table that covers several core types.
    pub pmu: Option<String>,
    /// What it should count, where that is known.
    pub expected: Option<Expectation>,
}

/// What an event's published meaning implies that it counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The sum of behaviours.
    pub formula: Formula,
    /// Behaviours that the meaning neither includes nor rules out, such as atomics among loads.
    pub may_include: Vec<Behaviour>,
    /// False if the event need only follow the formula, as micro-ops and stall cycles do.
    pub count_for_count: bool,
    /// Whether it was taken from the event's name, because the table gives no formula.
    pub inferred: bool,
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
        built_in::table(name).cloned().ok_or_else(|| Error::Unknown(name.to_owned()))
    }

    /// The built-in table for the CPU or simulator that a dataset was recorded on.
    pub fn for_dataset(metadata: &Metadata) -> Option<Self> {
        built_in::table(built_in::choose(metadata)?).cloned()
    }

    /// Opens a built-in table by name, or else a file or folder in any known format.
    pub fn open(name_or_path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(name_or_path.as_ref(), None)
    }

    fn read(path: &Path, architecture: Option<Architecture>) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        if let Some(table) = built_in::table(&name) {
            return Ok(table.clone());
        }
        if !path.exists() && !name.contains(['/', '.']) {
            return Err(Error::Unknown(name.into_owned()));
        }
        let mut entries = format::read(path, architecture)?;
        inference::fill(&mut entries);
        Ok(Self::new(last_part(path), entries))
    }

    /// Like [`Self::open`], but encodes events as the recorded CPU does, and in a folder of Linux's
    /// tables picks that CPU's own.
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

    /// Of tables offered for the datasets named beside them, those that suit their dataset best.
    ///
    /// Codes mean different things on each PMU of a run, so a core's table must not be held against
    /// the software PMU, nor one core type's against another's.
    pub fn match_up<'a>(
        offers: &'a [(String, Self)],
        findings: &'a [Findings],
    ) -> Result<Vec<(&'a Findings, &'a Self)>, Error> {
        let pair = |(pmu, table): &'a (String, Self)| {
            Some((findings.iter().find(|found| found.metadata.pmu == *pmu)?, table))
        };
        let mut pairs: Vec<_> = offers.iter().filter_map(pair).collect();
        let best = pairs.iter().map(|(found, table)| table.suitability(found)).max();
        pairs.retain(|(found, table)| Some(table.suitability(found)) == best);
        let mut undecided = pairs.iter().filter(|(found, table)| {
            HYBRID_PMUS.contains(&&*found.metadata.pmu) && !table.suitability(found).0
        });
        match (undecided.next(), undecided.next()) {
            (Some((one, table)), Some((other, _))) => Err(Error::WhichCore {
                table: table.name.clone(),
                pmus: [one, other].map(|found| found.metadata.pmu.clone()),
            }),
            _ => Ok(pairs),
        }
    }

    fn suitability(&self, findings: &Findings) -> (bool, bool, bool) {
        let pmu = &findings.metadata.pmu;
        let is_own = built_in::choose(&findings.metadata) == Some(&self.name)
            || self.entries.iter().any(|entry| entry.pmu.as_ref() == Some(pmu));
        let shares_events = crate::comparison::shares_events(findings, self);
        (
            is_own,
            is_own || shares_events,
            is_own || !is_kernels_own(&findings.metadata) && !is_uncore(&findings.metadata),
        )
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

impl Entry {
    pub(crate) fn new(name: impl Into<String>, event: EventId) -> Self {
        Self {
            name: name.into(),
            event,
            alternatives: Vec::new(),
            config1: 0,
            pmu: None,
            expected: None,
        }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &EventId> {
        std::iter::once(&self.event).chain(&self.alternatives)
    }
}

impl Expectation {
    pub(crate) fn new(formula: Formula) -> Self {
        Self { formula, may_include: Vec::new(), count_for_count: true, inferred: false }
    }
}

impl fmt::Display for Expectation {
    /// Prints the formula, after "follows" if it need not hold count for count.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.count_for_count { "" } else { "follows " };
        write!(f, "{verb}{}", self.formula)
    }
}
