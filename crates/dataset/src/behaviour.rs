use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::vocabulary::{DEFINITIONS, DIFFERENCES, ENTRIES, Entry};
use crate::{Effect, Knowledge, Topic};

/// Something that a workload does a known number of times, such as `loads` or `l1d_load_misses`.
///
/// The vocabulary is open: an imported table may bring behaviours of its own, which count as exact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Behaviour(Arc<str>);

impl Behaviour {
    /// The behaviour of this name, built in or not.
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// Every behaviour that pmuscope itself knows, in the order in which formulas list them.
    pub fn built_in() -> impl Iterator<Item = Self> {
        ENTRIES.iter().map(|entry| Self::new(entry.name))
    }

    /// The behaviour with this structure, kind and outcome, if the vocabulary has one.
    pub fn with_effect(effect: Effect) -> Option<Self> {
        ENTRIES.iter().find(|entry| entry.effect == Some(effect)).map(|entry| Self::new(entry.name))
    }

    /// Its name in formulas and in `workloads.csv`.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// How its count is known.
    pub fn knowledge(&self) -> Knowledge {
        self.entry().map_or(Knowledge::Exact, |entry| entry.knowledge)
    }

    /// Its structure, kind and outcome, if it depends on a capacity.
    pub fn effect(&self) -> Option<Effect> {
        self.entry()?.effect
    }

    /// A plural noun phrase, such as "loads that miss the L1 data cache".
    pub fn phrase(&self) -> &str {
        self.entry().map_or(self.name(), |entry| entry.phrase)
    }

    /// The behaviours that this one is the sum of by definition; empty if it has no such parts.
    pub fn parts(&self) -> Vec<Self> {
        DEFINITIONS
            .iter()
            .find(|(whole, _)| *whole == self.name())
            .map(|(_, parts)| parts.iter().copied().map(Self::new).collect())
            .unwrap_or_default()
    }

    /// Whether it is `whole`, or by definition a part of it.
    pub fn is_within(&self, whole: &Self) -> bool {
        self == whole || whole.parts().iter().any(|part| self.is_within(part))
    }

    /// The two behaviours that this one is the difference of by definition, the larger first.
    pub fn difference(&self) -> Option<[Self; 2]> {
        let found = DIFFERENCES.iter().find(|(name, _)| *name == self.name());
        found.map(|(_, sides)| sides.map(Self::new))
    }

    /// This behaviour as a signed sum of those that no definition takes further apart.
    pub fn elements(&self) -> BTreeMap<Self, f64> {
        let mut sum = BTreeMap::new();
        self.add_elements(1.0, &mut sum);
        sum
    }

    pub(crate) fn add_elements(&self, factor: f64, sum: &mut BTreeMap<Self, f64>) {
        let parts = self.parts();
        if let Some([whole, rest]) = self.difference() {
            whole.add_elements(factor, sum);
            rest.add_elements(-factor, sum);
        } else if parts.is_empty() {
            *sum.entry(self.clone()).or_default() += factor;
        }
        parts.iter().for_each(|part| part.add_elements(factor, sum));
    }

    fn entry(&self) -> Option<&'static Entry> {
        ENTRIES.iter().find(|entry| entry.name == self.name())
    }
}

impl Topic {
    /// An imported behaviour counts as a kind of instruction.
    pub fn of(behaviour: &Behaviour) -> Self {
        behaviour.entry().map_or(Self::Instructions, |entry| entry.topic)
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl std::borrow::Borrow<str> for Behaviour {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<String> for Behaviour {
    fn from(name: String) -> Self {
        Self::new(&name)
    }
}

impl From<Behaviour> for String {
    fn from(behaviour: Behaviour) -> Self {
        behaviour.to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_are_unique_and_definitions_use_only_known_names() {
        let names: BTreeSet<_> = ENTRIES.iter().map(|entry| entry.name).collect();
        assert_eq!(names.len(), ENTRIES.len());
        let differences = DIFFERENCES.iter().map(|(name, sides)| (*name, &sides[..]));
        for (whole, parts) in DEFINITIONS.iter().copied().chain(differences) {
            assert!(names.contains(whole), "{whole}");
            assert!(parts.iter().all(|part| names.contains(part)), "{whole}");
        }
    }
}
