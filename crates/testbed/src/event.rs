//! An event of a model core: what it counts, and what may rightly be said of it.

use crate::{Part, Question, Tally};

/// An event, in its vendor's encoding.
#[derive(Clone, Debug)]
pub struct Event {
    /// The raw perf config.
    pub config: u64,
    /// The vendor's name for it. That of an undocumented event is made up.
    pub name: &'static str,
    /// What the model counts for it.
    pub meaning: &'static str,
    /// A formula for it must name one of these.
    pub about: &'static [Part],
    /// A formula may name these too: it counts their traffic as well, or their hits and misses.
    pub also: &'static [Part],
    /// The questions that it can answer, alone or with other events.
    pub answers: &'static [Question],
    count: fn(&Tally) -> u64,
}

impl Event {
    pub(crate) fn new(
        config: u64,
        name: &'static str,
        meaning: &'static str,
        about: &'static [Part],
        count: fn(&Tally) -> u64,
    ) -> Self {
        Self { config, name, meaning, about, also: &[], answers: &[], count }
    }

    pub(crate) fn also(self, also: &'static [Part]) -> Self {
        Self { also, ..self }
    }

    pub(crate) fn answers(self, answers: &'static [Question]) -> Self {
        Self { answers, ..self }
    }

    /// Its count in a window, without noise.
    pub fn count(&self, tally: &Tally) -> u64 {
        (self.count)(tally)
    }

    /// Whether a formula over these behaviours links it to the right structure, and to no other.
    ///
    /// Retired instructions are no structure, so they may be further terms of any formula.
    pub fn may_be_linked_to<'a>(&self, behaviours: impl IntoIterator<Item = &'a str>) -> bool {
        let parts: Vec<_> = behaviours.into_iter().map(Part::of).collect();
        let is_allowed = |part: &Part| {
            *part == Part::Instructions || self.about.contains(part) || self.also.contains(part)
        };
        parts.iter().all(is_allowed) && parts.iter().any(|part| self.about.contains(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traffic_that_an_event_also_counts_is_no_link_by_itself() {
        let refills = Event::new(3, "", "", &[Part::L1d], |_| 0).also(&[Part::Stlb]);
        assert!(refills.may_be_linked_to(["l1d_load_misses", "page_walks", "atomics"]));
        assert!(!refills.may_be_linked_to(["page_walks"]));
        assert!(!refills.may_be_linked_to(["loads"]));
        assert!(!refills.may_be_linked_to(["l1d_load_misses", "dtlb_load_misses"]));
    }
}
