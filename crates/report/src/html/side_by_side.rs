//! Core types next to each other: where the same ID means different things.

use std::collections::BTreeSet;

use pmuscope_dataset::{EventFinding, EventId, Recipe, Structure, Verdict};
use pmuscope_text::distinct;

use super::listing::SHORT_ROWS;
use crate::pmu::{Origin, Pmu};

pub(super) struct SideBySide<'a> {
    pub pmus: Vec<&'a Pmu<'a>>,
    pub capacities: Vec<(Structure, Vec<String>)>,
    pub recipes: Vec<(&'a str, Vec<Cell<'a, Recipe>>)>,
    pub differences: Vec<(&'a EventId, Vec<Cell<'a, EventFinding>>)>,
    pub differing: usize,
    pub agreeing: usize,
}

type Cell<'a, T> = (&'a Pmu<'a>, Option<&'a T>);

impl<'a> SideBySide<'a> {
    /// Present if several PMUs describe cores and have an event in common.
    pub(crate) fn of(all: &'a [Pmu<'a>]) -> Option<Self> {
        let cores: Vec<_> = all.iter().filter(|pmu| pmu.origin() != Origin::Kernel).collect();
        let shares_events = |pmu: &&Pmu| {
            let mut others = cores.iter().filter(|other| other.name() != pmu.name());
            others.any(|other| {
                pmu.findings.events.iter().any(|event| other.findings.event(&event.event).is_some())
            })
        };
        let pmus: Vec<_> = cores.iter().copied().filter(shares_events).collect();
        if pmus.is_empty() {
            return None;
        }
        let active: BTreeSet<_> =
            pmus.iter().flat_map(|pmu| pmu.active()).map(|event| &event.event).collect();
        let row = |id: &'a EventId| {
            (id, pmus.iter().map(|pmu| (*pmu, pmu.findings.event(id))).collect::<Vec<_>>())
        };
        let mut differences: Vec<_> =
            active.iter().copied().map(row).filter(|(_, cells)| differ(cells)).collect();
        let differing = differences.len();
        differences.sort_by_cached_key(|(id, cells)| {
            let best = cells.iter().filter_map(|(_, event)| Some((*event)?.verdict)).min();
            (pmus.iter().any(|pmu| pmu.masks.fold(id).is_some()), best)
        });
        differences.truncate(SHORT_ROWS);
        let (capacities, recipes) = (capacities(&pmus), recipes(&pmus));
        Some(Self {
            pmus,
            capacities,
            recipes,
            differences,
            differing,
            agreeing: active.len() - differing,
        })
    }
}

/// Fitted coefficients always differ a little, so only whole ones are compared.
fn differ(cells: &[Cell<EventFinding>]) -> bool {
    cells.windows(2).any(|pair| match (pair[0].1, pair[1].1) {
        (Some(one), Some(other)) if one.verdict == other.verdict => {
            match (&one.formula, &other.formula) {
                (Some(a), Some(b)) if one.verdict == Verdict::Identified => {
                    !a.equals_by_definition(b)
                }
                _ => one.behaviour != other.behaviour,
            }
        }
        (None, None) => false,
        _ => true,
    })
}

fn capacities(pmus: &[&Pmu]) -> Vec<(Structure, Vec<String>)> {
    let structures: BTreeSet<_> =
        pmus.iter().flat_map(|pmu| &pmu.findings.capacities).map(|found| found.structure).collect();
    let size = |pmu: &Pmu, structure: Structure| {
        let found = pmu.findings.capacities.iter().find(|found| found.structure == structure);
        found.map_or_else(
            || format!("not found{}", pmu.so_far()),
            |found| structure.describe(found.capacity),
        )
    };
    structures
        .into_iter()
        .map(|structure| (structure, pmus.iter().map(|pmu| size(pmu, structure)).collect()))
        .collect()
}

fn recipes<'a>(pmus: &[&'a Pmu<'a>]) -> Vec<(&'a str, Vec<Cell<'a, Recipe>>)> {
    let measurable =
        pmus.iter().flat_map(|pmu| &pmu.answers).filter(|answer| answer.best.is_some());
    let cell = |pmu: &'a Pmu<'a>, name: &str| {
        let answer = pmu.answers.iter().find(|answer| answer.behaviour.name() == name);
        (pmu, answer.and_then(|answer| Some(&answer.best.as_ref()?.recipe)))
    };
    let names = distinct(measurable.map(|answer| answer.behaviour.name()));
    names.into_iter().map(|name| (name, pmus.iter().map(|pmu| cell(pmu, name)).collect())).collect()
}
