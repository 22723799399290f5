//! Finds a table's entry among a run's events, which may be configs, perf strings or names.

use std::collections::HashMap;

use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};
use pmuscope_pmu::syntax::Modifiers;

use crate::Entry;
use crate::entry::normalise;
use crate::identity::{Decoder, Key};

/// An event of the run, and the modes in which it was counted.
#[derive(Clone)]
pub(crate) struct Match<'a> {
    pub found: &'a EventFinding,
    pub modifiers: Modifiers,
}

pub(crate) struct Lookup<'a> {
    decoder: Decoder<'a>,
    events: HashMap<Key, Vec<Match<'a>>>,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(findings: &'a Findings) -> Self {
        let decoder = Decoder::for_events_of(findings);
        let mut events: HashMap<_, Vec<_>> = HashMap::new();
        for found in &findings.events {
            let identity = decoder.identify(&found.event);
            if !decoder.is_own(&identity) {
                continue;
            }
            let by_name =
                decoder.encoding(&identity).map(Key::Encoding).filter(|key| *key != identity.key);
            let matched = Match { found, modifiers: identity.modifiers };
            for key in by_name.into_iter().chain([identity.key]) {
                events.entry(key).or_default().push(matched.clone());
            }
        }
        Self { decoder, events }
    }

    /// Every event that is this entry, the one with the most to say about user-mode work first.
    pub(crate) fn find(&self, entry: &Entry) -> Vec<&Match<'a>> {
        let own_key = |id: &EventId| self.decoder.identify(id).key;
        let keys = entry.ids().map(own_key).chain([Key::Name(normalise(&entry.name))]);
        let mut found: Vec<_> = keys.filter_map(|key| self.events.get(&key)).flatten().collect();
        found.sort_by_key(|Match { found, modifiers }| {
            let is_unmeasured = found.verdict == Verdict::Unmeasured;
            (!modifiers.counts_user(), is_unmeasured, modifiers.counts_kernel())
        });
        found
    }
}
