//! What `assets/spelling.js` needs to find an event by any of perf's spellings of it.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{Encoding, EventId};
use pmuscope_mappings::{Decoder, Key};
use pmuscope_pmu::syntax::{Generic, Layout, PerfEvent};
use serde::Serialize;

use crate::pmu::Pmu;
use crate::spelling;

/// Words of 64 bits are text here, since a script's numbers cannot hold them.
#[derive(Serialize)]
pub(super) struct Spellings<'a> {
    /// Each field's bits in `config` and in `config1`.
    fields: BTreeMap<String, [String; 2]>,
    /// Whether the PMU stated no fields, so that these are x86's.
    guessed: bool,
    /// The bits of `config` that select an event.
    selecting: String,
    /// By `config/config1`, the events whose IDs are not just that config.
    encodings: BTreeMap<String, Vec<&'a EventId>>,
    /// By their own, published and generic names.
    names: BTreeMap<String, BTreeSet<&'a EventId>>,
}

impl<'a> Spellings<'a> {
    pub(super) fn of(pmu: &'a Pmu) -> Self {
        let decoder = Decoder::new(&pmu.findings.metadata);
        let guessed = decoder.layout().is_empty();
        let fields = if guessed { Layout::x86() } else { decoder.layout() }.fields();
        let fields = fields.map(|(name, field)| {
            (name.to_owned(), [field.config_mask(), field.config1_mask()].map(|it| it.to_string()))
        });
        let mut spellings = Self {
            fields: fields.collect(),
            guessed,
            selecting: decoder.effective(u64::MAX).to_string(),
            encodings: BTreeMap::new(),
            names: BTreeMap::new(),
        };
        for id in pmu.findings.events.iter().map(|found| &found.event) {
            spellings.add_own(&decoder, id);
        }
        for row in pmu.comparison.iter().flat_map(|comparison| &comparison.rows) {
            spellings.add_name(&row.name, &row.id);
        }
        for name in Generic::names() {
            let events = name.parse().map(|asked| spellings.meant_by(pmu, &decoder, &asked));
            spellings.add_name(&name, events.unwrap_or_default());
        }
        spellings
    }

    fn add_own(&mut self, decoder: &Decoder, id: &'a EventId) {
        let identity = decoder.identify(id);
        if let Key::Name(name) = &identity.key {
            self.add_name(name, [id]);
        }
        let is_news = |bits: &Encoding| bits.config1 != 0 || id.config() != Some(bits.config);
        if let Some(encoding) = decoder.encoding(&identity).filter(is_news) {
            self.encodings.entry(key(encoding)).or_default().push(id);
        }
    }

    fn add_name(&mut self, name: &str, events: impl IntoIterator<Item = &'a EventId>) {
        for event in events.into_iter().filter(|_| !name.is_empty()) {
            self.names.entry(name.to_owned()).or_default().insert(event);
        }
    }

    /// The event that the driver opens for a generic name, and those that measure what it asks for.
    fn meant_by(&self, pmu: &'a Pmu, decoder: &Decoder, asked: &PerfEvent) -> Vec<&'a EventId> {
        let identity = decoder.identify_parsed(asked);
        let mut events = Vec::new();
        if let Key::Name(name) = &identity.key {
            events.extend(self.names.get(name).into_iter().flatten());
        }
        if let Some(encoding) = decoder.encoding(&identity) {
            events.extend(self.encodings.get(&key(encoding)).into_iter().flatten());
            events.extend(pmu.findings.event(&EventId::raw(encoding.config)).map(|it| &it.event));
        }
        let behaviours = spelling::behaviours(asked);
        let answers = pmu.answers.iter().filter(|answer| behaviours.contains(&answer.behaviour));
        let ways = answers.filter_map(|answer| answer.best.as_ref());
        events.extend(ways.flat_map(|way| &way.recipe.terms).map(|(_, event)| event));
        events
    }
}

fn key(Encoding { config, config1 }: Encoding) -> String {
    format!("{config}/{config1}")
}
