//! Finds a table's entry among a run's events, which may be configs, perf strings or names.

use std::collections::HashMap;

use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};

use crate::Entry;
use crate::encoding::{Encoding, Layout, parse_raw};
use crate::inference::normalise;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Encoding(Encoding),
    Name(String),
}

pub(super) struct Lookup<'a>(HashMap<Key, Vec<&'a EventFinding>>);

impl<'a> Lookup<'a> {
    pub(super) fn new(findings: &'a Findings) -> Self {
        let layout = Layout::of(&findings.metadata);
        let mut events: HashMap<_, Vec<_>> = HashMap::new();
        for found in &findings.events {
            events.entry(key(&found.event, &layout)).or_default().push(found);
        }
        Self(events)
    }

    /// Every event that is this entry, the one with the most to say first.
    pub(super) fn find(&self, entry: &Entry) -> Vec<&'a EventFinding> {
        let own_key = |id: &EventId| match id.config() {
            Some(config) => Key::Encoding(Encoding { config, config1: entry.config1 }),
            None => key(id, &Layout::default()),
        };
        let keys = entry.ids().map(own_key).chain([Key::Name(normalise(&entry.name))]);
        let mut found: Vec<_> =
            keys.filter_map(|key| self.0.get(&key)).flatten().copied().collect();
        found.sort_by_key(|found| found.verdict == Verdict::Unmeasured);
        found
    }
}

fn key(event: &EventId, layout: &Layout) -> Key {
    if let Some(config) = event.config() {
        return Key::Encoding(Encoding { config, config1: 0 });
    }
    let text = event.to_string();
    let body = without_pmu_and_modifiers(&text);
    let raw = parse_raw(body).map(|config| Encoding { config, config1: 0 });
    let encoded = || layout.encode_text(body).ok().filter(|_| body.contains('='));
    raw.or_else(encoded).map_or_else(|| Key::Name(normalise(body)), Key::Encoding)
}

/// `cpu/event=0x3c/u` and `cycles:u` name the same events as `event=0x3c` and `cycles`.
fn without_pmu_and_modifiers(text: &str) -> &str {
    let is_modifiers = |tail: &str| tail.chars().all(|letter| "ukhpPGHIDW".contains(letter));
    match (&text.split('/').collect::<Vec<_>>()[..], text.rsplit_once(':')) {
        ([_, body, tail], _) if is_modifiers(tail) => body,
        (_, Some((body, tail))) if is_modifiers(tail) => body,
        _ => text,
    }
}
