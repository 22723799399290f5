//! What the analysis concludes about one dataset.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::{Behaviour, Determinism, EventId, Formula, Leads, Metadata, Structure, Workload};

/// The verdicts, capacities and recipes of one PMU.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The dataset's own.
    pub metadata: Metadata,
    /// As stored, with the capacity behaviours filled in from `capacities`.
    pub workloads: Vec<Workload>,
    /// Every event that has a status, in order of ID.
    pub events: Vec<EventFinding>,
    /// The caches and TLBs whose knees were found.
    pub capacities: Vec<Capacity>,
    /// The behaviours that enough workloads showed for an event to be found by them.
    pub exercised: BTreeSet<Behaviour>,
    /// Ways to measure each behaviour, best first within a behaviour. One that no event measures has none.
    pub recipes: Vec<Recipe>,
    /// For behaviours that have no recipe, the event that comes closest.
    pub nearest: BTreeMap<Behaviour, Nearest>,
    /// Sentences about the limits of these findings.
    pub notes: Vec<String>,
}

impl Findings {
    /// The finding for one event.
    pub fn event(&self, event: &EventId) -> Option<&EventFinding> {
        let index = self.events.binary_search_by(|found| found.event.cmp(event)).ok()?;
        self.events.get(index)
    }

    /// The measured size of a structure, if its knee was found.
    pub fn capacity(&self, structure: Structure) -> Option<u64> {
        self.capacities
            .iter()
            .find(|found| found.structure == structure)
            .map(|found| found.capacity)
    }

    /// Every measured size: "l1d 48 KiB, dtlb 64 entries".
    pub fn describe_capacities(&self) -> String {
        let size = |&Capacity { structure, capacity, .. }| {
            format!("{structure} {}", structure.describe(capacity))
        };
        self.capacities.iter().map(size).collect::<Vec<_>>().join(", ")
    }

    /// The number of events with this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.events.iter().filter(|found| found.verdict == verdict).count()
    }
}

/// How far an event was explained.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// A sum of behaviours predicts held-out workloads, count for count.
    Identified,
    /// It follows a behaviour, but not count for count.
    Related,
    /// Different formulas fit equally well, or the level of a knee is unknown.
    Ambiguous,
    /// It counts something that no formula fits.
    #[default]
    Unexplained,
    /// It ran and never rose above the noise.
    Silent,
    /// The kernel refused it or never scheduled it.
    Unmeasured,
}

impl Verdict {
    /// Every verdict, from the best explained to the least.
    pub const ALL: [Self; 6] = [
        Self::Identified,
        Self::Related,
        Self::Ambiguous,
        Self::Unexplained,
        Self::Silent,
        Self::Unmeasured,
    ];

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the event counted anything.
    pub fn is_active(self) -> bool {
        !matches!(self, Self::Silent | Self::Unmeasured)
    }
}

/// One event's verdict, and the evidence for it.
#[derive(Clone, Debug)]
pub struct EventFinding {
    /// The event.
    pub event: EventId,
    /// How far it was explained.
    pub verdict: Verdict,
    /// Present for `identified` and `related` events, and for `ambiguous` ones with rival formulas.
    pub formula: Option<Formula>,
    /// The term that contributes most; only for `identified` and `related` events.
    pub behaviour: Option<Behaviour>,
    /// The share of the held-out workloads, among those where it is active, that the formula predicts.
    pub agreement: Option<f64>,
    /// The number of workloads on which it is active.
    pub workloads: usize,
    /// Shared by events that agree up to a scale factor.
    pub cluster: Option<u32>,
    /// The fine distinctions that the workloads settled.
    pub qualifiers: Vec<Qualifier>,
    /// What it counts, to follow its name: "counts retired loads that miss the 128 KiB L1 data cache".
    pub meaning: String,
    /// The reason for the verdict, or a doubt about it; may be empty.
    pub note: String,
    /// Other formulas that came close.
    pub rivals: Vec<Rival>,
    /// The median relative error on the confirmation workloads where it is active.
    pub confirmation_error: Option<f64>,
    /// What else the counts say about it.
    pub leads: Leads,
    /// Present for every active event.
    pub response: Option<Response>,
    /// Present if the event went through the determinism pass.
    pub determinism: Option<Determinism>,
}

impl EventFinding {
    /// A finding with no evidence yet.
    pub fn new(event: EventId, verdict: Verdict) -> Self {
        Self {
            event,
            verdict,
            formula: None,
            behaviour: None,
            agreement: None,
            workloads: 0,
            cluster: None,
            qualifiers: Vec::new(),
            meaning: String::new(),
            note: String::new(),
            rivals: Vec::new(),
            confirmation_error: None,
            leads: Leads::default(),
            response: None,
            determinism: None,
        }
    }
}

/// A fine distinction, each settled by a contrast of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Qualifier {
    /// It leaves out work on mispredicted paths.
    Retired,
    /// It includes work on mispredicted paths.
    Speculative,
    /// It leaves out prefetches.
    Demand,
    /// It includes prefetches.
    #[strum(serialize = "with prefetches")]
    WithPrefetches,
    /// Several accesses to one missing line each count.
    #[strum(serialize = "per access")]
    PerAccess,
    /// Several accesses to one missing line count once.
    #[strum(serialize = "per line")]
    PerLine,
    /// It counts how often something happens.
    Occurrences,
    /// It counts the cycles in which something is under way.
    Cycles,
    /// In each cycle, it adds the number of things that are under way.
    Occupancy,
}

impl Qualifier {
    /// The words that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Another formula that came close.
#[derive(Clone, Debug, PartialEq)]
pub struct Rival {
    /// Its terms.
    pub formula: Formula,
    /// The workload that rules it out most clearly; `None` if nothing does.
    pub refuted_by: Option<String>,
}

/// An event's counts, in the order of [`Findings::workloads`]. NaN is unknown.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// The robust centre of the repeats.
    pub measured: Vec<f64>,
    /// Their robust standard deviation.
    pub spread: Vec<f32>,
    /// What the formula predicts when fitted without that workload; empty if there is no formula.
    pub predicted: Vec<f64>,
}

/// A capacity, measured from a knee in the counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Capacity {
    /// The cache or TLB.
    pub structure: Structure,
    /// In the structure's unit, as are the other sizes.
    pub capacity: u64,
    /// The last footprint that fits and the first that always misses.
    pub ramp: (u64, u64),
    /// The size that the system or the user stated.
    pub reported: Option<u64>,
}

/// A signed sum of events that measures a behaviour.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// What it measures.
    pub behaviour: Behaviour,
    /// Each event with its factor, such as 1, -1 or 0.5.
    pub terms: Vec<(f64, EventId)>,
    /// The share of the workloads, among those where it is active, that it predicts.
    pub agreement: f64,
    /// Its relative error, on workloads that nothing in it was fitted to.
    pub error: f64,
    /// How it differs from the behaviour, if it is only approximate: "also counts table walks".
    pub approximation: Option<String>,
}

/// An event that is too far from a behaviour to measure it, but closer than any other.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    /// The event.
    pub event: EventId,
    /// The mean relative error of reading it as that behaviour, where either is active.
    pub error: f64,
}

impl fmt::Display for Recipe {
    /// Prints the arithmetic: `cache.D1mr - cache.DLmr`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (factor, event)) in self.terms.iter().enumerate() {
            match (index, *factor < 0.0) {
                (0, false) => {}
                (0, true) => f.write_str("-")?,
                (_, false) => f.write_str(" + ")?,
                (_, true) => f.write_str(" - ")?,
            }
            if factor.abs() != 1.0 {
                write!(f, "{}*", factor.abs())?;
            }
            write!(f, "{event}")?;
        }
        Ok(())
    }
}
