//! Which of a run's events go into the table, and under which code.

use std::collections::{BTreeMap, HashMap};

use pmuscope_dataset::{Encoding, EventFinding, EventId, Findings, Verdict};

use crate::comparison::Lookup;
use crate::{Decoder, Table, UnitMasks};

/// One exported event.
pub(super) struct Exported<'a> {
    pub name: String,
    pub encoding: Encoding,
    pub found: &'a EventFinding,
    /// Why it does not have its published name.
    pub withheld: Option<String>,
}

/// The code of every event that counted user-mode work and has one. An event that is known only by
/// name has the code that a table gives it.
pub(super) fn encodings<'a>(
    findings: &'a Findings,
    names: Option<&Table>,
) -> HashMap<&'a EventId, Encoding> {
    let mut by_name = HashMap::new();
    let lookup = Lookup::new(findings);
    for entry in names.iter().flat_map(|table| table.entries()) {
        let Some(encoding) = entry.event.encoding() else { continue };
        for matched in lookup.find(entry) {
            by_name.entry(&matched.found.event).or_insert(encoding);
        }
    }
    let decoder = Decoder::for_events_of(findings);
    let encoded = |found: &'a EventFinding| {
        let identity = decoder.identify(&found.event);
        (decoder.is_own(&identity) && identity.modifiers.counts_user()).then_some(())?;
        let encoding = decoder.encoding(&identity).or(by_name.get(&found.event).copied())?;
        Some((&found.event, encoding))
    };
    findings.events.iter().filter_map(encoded).collect()
}

/// One event for each code, in order of code. `wanted` events are kept even if they fold.
pub(super) fn chosen<'a>(
    findings: &'a Findings,
    encodings: &HashMap<&EventId, Encoding>,
    verdicts: &[Verdict],
    mut wanted: Vec<EventId>,
) -> Vec<Exported<'a>> {
    let (masks, decoder) = (UnitMasks::of(findings), Decoder::new(&findings.metadata));
    wanted.sort();
    // A fold must not hide an event behind ones that are less well understood.
    let stands_alone = |found: &EventFinding| {
        let Some(fold) = masks.fold(&found.event) else { return true };
        let mut basis = fold.basis().iter().filter_map(|basis| findings.event(basis));
        found.verdict == Verdict::Identified && basis.any(|basis| basis.verdict != found.verdict)
    };
    let mut events: Vec<_> = (findings.events.iter())
        .filter(|found| verdicts.contains(&found.verdict))
        .filter(|found| stands_alone(found) || wanted.binary_search(&found.event).is_ok())
        .collect();
    events.sort_by_cached_key(|found| {
        (decoder.identify(&found.event).modifiers.counts_kernel(), found.verdict)
    });
    let mut by_code = BTreeMap::new();
    for found in events {
        if let Some(&encoding) = encodings.get(&found.event) {
            let exported = Exported { name: String::new(), encoding, found, withheld: None };
            by_code.entry(encoding).or_insert(exported);
        }
    }
    by_code.into_values().collect()
}
