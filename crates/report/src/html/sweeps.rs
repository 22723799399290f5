//! Finds the ladders in a catalogue: workloads that differ only in a footprint or a probability.
//!
//! They are found from footprints and parameters, not from names, so imported ladders plot too.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{Findings, Structure, Workload, param};
use serde::Serialize;

/// Fewer steps do not make a curve.
const LEAST_STEPS: usize = 3;
/// With more lines to a page than this, a ladder outgrows a cache before it outgrows a TLB.
const SPARSE_LINES_PER_PAGE: u64 = 2;

/// One chart of an event's page.
#[derive(Serialize)]
pub(super) struct Sweep {
    title: &'static str,
    /// `bytes`, `pages` or `probability`.
    unit: &'static str,
    /// What a count is divided by.
    per: &'static str,
    ladders: Vec<Ladder>,
    knees: Vec<Knee>,
}

#[derive(Serialize)]
struct Ladder {
    name: String,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    workload: usize,
    x: f64,
    accesses: f64,
}

#[derive(Serialize)]
struct Knee {
    label: String,
    x: u64,
    ramp: (u64, u64),
}

#[derive(Clone, Copy)]
enum Axis {
    DataBytes,
    DataPages,
    CodeBytes,
    CodePages,
    Probability,
}

impl Axis {
    const ALL: [Self; 5] =
        [Self::DataBytes, Self::DataPages, Self::CodeBytes, Self::CodePages, Self::Probability];

    fn labels(self) -> [&'static str; 3] {
        match self {
            Self::DataBytes => ["Data footprint", "bytes", "access"],
            Self::DataPages => ["Data pages", "pages", "access"],
            Self::CodeBytes => ["Code footprint", "bytes", "jump"],
            Self::CodePages => ["Code pages", "pages", "jump"],
            Self::Probability => {
                ["Probability that a random branch is taken", "probability", "conditional branch"]
            }
        }
    }

    fn structures(self) -> &'static [Structure] {
        use Structure::{Dtlb, DtlbStore, Itlb, L0d, L1d, L1i, L2, L3, Stlb, StlbFetch};
        match self {
            Self::DataBytes => &[L0d, L1d, L2, L3],
            Self::DataPages => &[Dtlb, DtlbStore, Stlb],
            Self::CodeBytes => &[L1i, L2, L3],
            Self::CodePages => &[Itlb, Stlb, StlbFetch],
            Self::Probability => &[],
        }
    }

    /// The workload's place on this axis, unless it belongs on another.
    fn position(self, workload: &Workload, line_size: u64) -> Option<f64> {
        let footprint = workload.footprint;
        let (lines, pages) = match self {
            Self::DataBytes | Self::DataPages => (footprint.data_lines, footprint.data_pages),
            Self::CodeBytes | Self::CodePages => (footprint.code_lines, footprint.code_pages),
            Self::Probability => return workload.number(param::PROBABILITY),
        };
        let is_sparse = pages.is_some_and(|pages| {
            lines.is_none_or(|lines| lines <= pages.saturating_mul(SPARSE_LINES_PER_PAGE))
        });
        let position = match self {
            Self::DataPages | Self::CodePages => pages.filter(|_| is_sparse)? as f64,
            _ => lines.filter(|_| !is_sparse)? as f64 * line_size as f64,
        };
        (position > 0.0).then_some(position)
    }

    /// The kind and number of the operations that walk the footprint.
    fn accesses(self, workload: &Workload) -> Option<(&'static str, f64)> {
        match self {
            Self::DataBytes | Self::DataPages => data_accesses(workload),
            Self::CodeBytes | Self::CodePages => Some((
                "",
                workload
                    .number(param::CODE_FETCHES)
                    .or_else(|| workload.count("branches_taken"))?,
            )),
            Self::Probability => Some(("", workload.count("branches_conditional")?)),
        }
    }
}

fn data_accesses(workload: &Workload) -> Option<(&'static str, f64)> {
    let stated = [
        ("updates", param::DATA_UPDATES),
        ("loads", param::DATA_LOADS),
        ("stores", param::DATA_STORES),
        ("prefetches", param::DATA_PREFETCHES),
    ];
    let mut kinds: Vec<_> =
        stated.iter().filter_map(|(kind, name)| Some((*kind, workload.number(name)?))).collect();
    if kinds.is_empty() {
        kinds.extend(
            ["loads", "stores"].iter().filter_map(|kind| Some((*kind, workload.count(kind)?))),
        );
    }
    kinds.into_iter().reduce(|most, next| if next.1 > most.1 { next } else { most })
}

pub(super) fn of(findings: &Findings) -> Vec<Sweep> {
    let sweep = |axis: Axis| {
        let [title, unit, per] = axis.labels();
        let found =
            findings.capacities.iter().filter(|found| axis.structures().contains(&found.structure));
        let knees = found.map(|found| Knee {
            label: format!(
                "{} {}",
                found.structure.name().to_uppercase(),
                found.structure.describe(found.capacity).trim_end_matches(" entries")
            ),
            x: found.capacity,
            ramp: found.ramp,
        });
        Sweep { title, unit, per, ladders: ladders(findings, axis), knees: knees.collect() }
    };
    Axis::ALL.into_iter().map(sweep).filter(|sweep| !sweep.ladders.is_empty()).collect()
}

fn ladders(findings: &Findings, axis: Axis) -> Vec<Ladder> {
    let line_size = findings.metadata.machine.line_bytes();
    let mut groups: BTreeMap<_, Vec<Step>> = BTreeMap::new();
    for (index, workload) in findings.workloads.iter().enumerate() {
        if !workload.is_confirmation()
            && let Some(x) = axis.position(workload, line_size)
            && let Some((kind, accesses)) =
                axis.accesses(workload).filter(|(_, accesses)| *accesses > 0.0)
        {
            let step = Step { workload: index, x, accesses };
            groups
                .entry((workload.family.as_str(), traits(workload, kind)))
                .or_default()
                .push(step);
        }
    }
    groups.retain(|_, steps| {
        steps.iter().map(|step| step.x.to_bits()).collect::<BTreeSet<_>>().len() >= LEAST_STEPS
    });
    let keys: Vec<_> = groups.keys().cloned().collect();
    let ladder = |((family, traits), mut steps): ((&str, Vec<String>), Vec<Step>)| {
        steps.sort_by(|a, b| a.x.total_cmp(&b.x));
        // A name holds only what sets the ladder apart from the others of its family.
        let siblings = || keys.iter().filter(|(other, _)| *other == family);
        let telling = traits.iter().filter(|own| !siblings().all(|(_, other)| other.contains(own)));
        let words: Vec<_> = [family]
            .into_iter()
            .chain(telling.map(String::as_str))
            .filter(|word| !word.is_empty())
            .collect();
        Ladder { name: words.join(", "), steps }
    };
    groups.into_iter().map(ladder).collect()
}

/// What stays the same along a ladder: its kind of access, its text parameters and its layout.
fn traits(workload: &Workload, kind: &str) -> Vec<String> {
    let layout = [param::STRIDE, param::CHAINS, param::LOADS_PER_LINE];
    let constant = workload.params.iter().filter_map(|(name, value)| match workload.number(name) {
        None => Some(value.clone()),
        Some(_) => layout.contains(&name.as_str()).then(|| format!("{name} {value}")),
    });
    [kind.to_owned()].into_iter().chain(constant).collect()
}
