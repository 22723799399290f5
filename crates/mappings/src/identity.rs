//! Which event a text stands for, on the CPU that a dataset was recorded on.

use std::cell::OnceCell;
use std::collections::HashMap;

use pmuscope_dataset::{Encoding, EventId, Findings, Metadata, Source};
use pmuscope_pmu::syntax::{Generic, Layout, Modifiers, PerfEvent, Selection, is_word};

use crate::built_in;
use crate::cpu::{Architecture, generic_config, is_core, is_core_name};
use crate::entry::normalise;

/// What selects an event. All its spellings have the same one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    /// Its bits.
    Encoding(Encoding),
    /// Its name, without letter case or punctuation.
    Name(String),
}

/// An event's text, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The PMU that the text names, unless that is plain `cpu`.
    pub pmu: Option<String>,
    /// What selects it.
    pub key: Key,
    /// Present if it goes by one of perf's generic names.
    pub generic: Option<Generic>,
    /// Only those that bear on what is counted.
    pub modifiers: Modifiers,
}

/// Reads events' texts as one dataset's PMU would.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    metadata: &'a Metadata,
    architecture: Option<Architecture>,
    layout: Layout,
    /// The one PMU whose events a table is held against, where the texts name several.
    main_pmu: Option<String>,
    /// The events of the CPU's own table, by name.
    published: OnceCell<HashMap<String, Encoding>>,
}

impl<'a> Decoder<'a> {
    /// Uses the PMU's own fields if they were recorded, or else those of the CPU's architecture.
    pub fn new(metadata: &'a Metadata) -> Self {
        let architecture = Architecture::of(metadata).filter(|_| is_core(metadata));
        let layout = match (Layout::of(metadata), architecture) {
            (own, Some(architecture)) if own.is_empty() => architecture.layout(),
            (own, _) => own,
        };
        Self { metadata, architecture, layout, main_pmu: None, published: OnceCell::new() }
    }

    /// Like [`Self::new`], for an imported table whose columns may be of several PMUs.
    pub(crate) fn for_events_of(findings: &'a Findings) -> Self {
        let decoder = Self::new(&findings.metadata);
        let named = findings.events.iter().filter(|found| found.event.encoding().is_none());
        let pmus = named.filter_map(|found| decoder.identify(&found.event).pmu);
        let main_pmu = pmus
            .filter(|pmu| is_core_name(pmu))
            .min_by_key(|pmu| (*pmu != findings.metadata.pmu, pmu != "cpu_core"));
        Self { main_pmu, ..decoder }
    }

    /// An event of the dataset. An encoding was counted in the modes of the whole dataset.
    pub fn identify(&self, event: &EventId) -> Identity {
        let Some(encoding) = event.encoding() else {
            let text = event.to_string();
            let parsed = text.parse().ok().filter(|_| !is_word(&text));
            return parsed.map_or_else(|| plain(&text), |event| self.identify_parsed(&event));
        };
        let modes = Modifiers::parse(if self.metadata.includes_kernel { "" } else { "u" });
        Identity {
            pmu: None,
            key: self.key(encoding),
            generic: None,
            modifiers: modes.unwrap_or_default(),
        }
    }

    /// An event as perf or the user wrote it.
    pub fn identify_parsed(&self, event: &PerfEvent) -> Identity {
        let (key, generic) = match self.layout.select(event) {
            Ok(Selection::Encoded(encoding)) => (self.key(encoding), None),
            Ok(Selection::Named(name)) => match Generic::named(name) {
                Some(
                    generic @ (Generic::Hardware(first)
                    | Generic::Software(first, _)
                    | Generic::Time(first)),
                ) => (Key::Name(normalise(first)), Some(generic)),
                generic => (Key::Name(normalise(name)), generic),
            },
            Err(_) => {
                let bare = PerfEvent { modifiers: Modifiers::default(), ..event.clone() };
                (Key::Name(normalise(&bare.to_string())), None)
            }
        };
        let pmu = event.named_pmu.clone().filter(|pmu| pmu != "cpu");
        Identity { pmu, key, generic, modifiers: event.modifiers.essentials() }
    }

    /// Its bits: as written, as this CPU's driver chooses them for a generic name, or as the CPU's
    /// own table gives them for a published name.
    pub fn encoding(&self, identity: &Identity) -> Option<Encoding> {
        let config = match (&identity.key, identity.generic) {
            (Key::Encoding(encoding), _) => return Some(*encoding),
            (_, Some(Generic::Hardware(name))) => generic_config(self.metadata, name)?,
            (_, Some(Generic::Software(_, config))) if self.metadata.pmu == "software" => config,
            (Key::Name(name), _) => return self.published().get(name).copied(),
        };
        Some(config.into())
    }

    fn published(&self) -> &HashMap<String, Encoding> {
        self.published.get_or_init(|| {
            let built_in =
                built_in::choose(self.metadata).into_iter().flat_map(built_in::Choice::entries);
            let built_in =
                built_in.filter_map(|entry| Some((&entry.name, entry.event.encoding()?)));
            let listed = self.metadata.perf.iter().flat_map(|perf| &perf.listed);
            let all = listed.map(|(name, &encoding)| (name, encoding)).chain(built_in);
            all.map(|(name, encoding)| (normalise(name), encoding)).collect()
        })
    }

    /// The fields that it reads terms by; empty if none are known.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether the dataset's events are a core's, not the kernel's, a simulator's or another unit's.
    pub fn is_core(&self) -> bool {
        is_core(self.metadata)
    }

    /// Whether it belongs to the PMU that the dataset stands for.
    pub(crate) fn is_own(&self, identity: &Identity) -> bool {
        let own = self.metadata.perf.as_ref().and_then(|perf| perf.name.as_ref());
        identity.pmu.as_ref().is_none_or(|pmu| {
            [Some(&self.metadata.pmu), own, self.main_pmu.as_ref()].contains(&Some(pmu))
        })
    }

    pub(crate) fn key(&self, encoding: Encoding) -> Key {
        Key::Encoding(Encoding { config: self.effective(encoding.config), ..encoding })
    }

    /// A config without the bits that the kernel ignores.
    pub fn effective(&self, config: u64) -> u64 {
        // Where the CPU is not stated, all four bits at once are the mark of libpfm on x86.
        let has_all = !config & Encoding::X86_CONTROL_BITS == 0;
        let is_x86 = match self.architecture {
            Some(architecture) => architecture == Architecture::X86,
            None => has_all && self.metadata.source == Source::Import && is_core(self.metadata),
        };
        if is_x86 { config & !Encoding::X86_CONTROL_BITS } else { config }
    }
}

fn plain(name: &str) -> Identity {
    let key = Key::Name(normalise(name));
    Identity { pmu: None, key, generic: None, modifiers: Modifiers::default() }
}
