//! One PMU's findings, with all that the tables, the page and the terminal say about it alike.

use std::collections::{BTreeMap, HashMap};

use pmuscope_dataset::{EventFinding, EventId, Findings, Source, Verdict};
use pmuscope_mappings::{Comparison, ComparisonRow, UnitMasks};
use pmuscope_text::distinct;

use crate::answer::Answer;
use crate::wording;

pub(crate) struct Pmu<'a> {
    pub findings: &'a Findings,
    pub comparison: Option<Comparison>,
    pub masks: UnitMasks,
    pub answers: Vec<Answer<'a>>,
    published: HashMap<EventId, usize>,
    clusters: BTreeMap<u32, Vec<&'a EventFinding>>,
}

/// Where the counts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Hardware,
    Kernel,
    Simulated,
    Imported,
}

impl Origin {
    /// Its class in the page's style sheet.
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Simulated => "simulated",
            Self::Kernel | Self::Imported => "other",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Hardware => "real hardware counters",
            Self::Kernel => "real counters, not a core PMU",
            Self::Simulated => "simulated counters",
            Self::Imported => "imported counts",
        }
    }
}

impl<'a> Pmu<'a> {
    pub(crate) fn new(findings: &'a Findings, comparison: Option<Comparison>) -> Self {
        let mut published = HashMap::new();
        for (index, row) in comparison.iter().flat_map(|all| &all.rows).enumerate() {
            if let Some(id) = &row.id {
                // Several names may share a code. The one that the run bears out best stands.
                let best = published.entry(id.clone()).or_insert(index);
                if comparison.as_ref().is_some_and(|all| row.outcome < all.rows[*best].outcome) {
                    *best = index;
                }
            }
        }
        let mut clusters: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for event in &findings.events {
            if let Some(cluster) = event.cluster {
                clusters.entry(cluster).or_default().push(event);
            }
        }
        let (masks, answers) = (UnitMasks::of(findings), Answer::all(findings));
        Self { findings, comparison, masks, answers, published, clusters }
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.findings.metadata.pmu
    }

    pub(crate) fn origin(&self) -> Origin {
        let metadata = &self.findings.metadata;
        match metadata.source {
            _ if metadata.simulated => Origin::Simulated,
            Source::Valgrind | Source::Gem5 => Origin::Simulated,
            Source::Perf if metadata.perf.as_ref().is_some_and(|perf| perf.is_core) => {
                Origin::Hardware
            }
            Source::Perf => Origin::Kernel,
            Source::Import => Origin::Imported,
        }
    }

    /// Ends a sentence on what was not found, which in a partial run may still be.
    pub(crate) fn so_far(&self) -> &'static str {
        if self.findings.metadata.partial { " yet" } else { "" }
    }

    /// The verdicts that occur, with their numbers of events.
    pub(crate) fn totals(&self) -> Vec<(Verdict, usize)> {
        let total = |verdict| (verdict, self.findings.count(verdict));
        Verdict::ALL.into_iter().map(total).filter(|(_, total)| *total > 0).collect()
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = &'a EventFinding> + use<'a> {
        self.findings.events.iter().filter(|event| event.verdict.is_active())
    }

    /// The event's row in the comparison with a published table.
    pub(crate) fn published(&self, event: &EventId) -> Option<&ComparisonRow> {
        self.comparison.as_ref()?.rows.get(*self.published.get(event)?)
    }

    /// The first member of the event's cluster, which may be the event itself.
    pub(crate) fn leader(&self, event: &EventFinding) -> Option<&'a EventFinding> {
        self.clusters.get(&event.cluster?)?.first().copied()
    }

    /// The other members of the event's cluster.
    pub(crate) fn aliases(&self, event: &EventFinding) -> impl Iterator<Item = &'a EventFinding> {
        let members = event.cluster.and_then(|cluster| self.clusters.get(&cluster));
        members.into_iter().flatten().copied().filter(|other| other.event != event.event)
    }

    /// What a reader must know before trusting any verdict.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let metadata = &self.findings.metadata;
        let mut warnings = Vec::new();
        warnings
            .extend(metadata.why_partial().map(|why| format!("This folder is partial: {why}.")));
        if self.origin() == Origin::Simulated {
            let simulator = match metadata.source {
                Source::Valgrind => "Valgrind",
                Source::Gem5 => "gem5",
                _ => "an emulator",
            };
            warnings.push(format!(
                "These counters are simulated by {simulator}. The verdicts and capacities describe its model, not a real processor."
            ));
        }
        warnings
    }

    /// What the collection and the analysis said about their own limits.
    pub(crate) fn notes(&self) -> Vec<String> {
        let notes = self.findings.metadata.notes.iter().chain(&self.findings.notes);
        distinct(notes.map(|note| wording::sentence(note)))
    }
}

/// What the event counts, to follow its name.
pub(crate) fn meaning(event: &EventFinding) -> &str {
    match event.verdict {
        _ if !event.meaning.is_empty() => &event.meaning,
        Verdict::Identified => "is predicted by its formula, count for count",
        Verdict::Related => "follows its formula, but not count for count",
        Verdict::Ambiguous => "has several explanations that fit equally well",
        Verdict::Unexplained => "counts something that no formula fits",
        Verdict::Silent => "ran and never rose above the noise",
        Verdict::Unmeasured => "was not measured",
    }
}

pub(crate) fn formula(event: &EventFinding) -> String {
    event.formula.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub(crate) fn qualifiers(event: &EventFinding) -> String {
    let names: Vec<_> = event.qualifiers.iter().map(|qualifier| qualifier.name()).collect();
    names.join(", ")
}
