//! The behaviours as columns over the workloads: what formulas are made of.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_capacity::cell::{Cells, sum};
use pmuscope_capacity::stats::{median, share};
use pmuscope_capacity::threshold::TINY_LINES;
use pmuscope_capacity::{Derived, Geometry};
use pmuscope_dataset::{
    Access, Behaviour, Formula, Kind, Knowledge, Outcome, Structure, Term, Workload,
};

use crate::column::{self, Addend, Column};
use crate::threshold::qualifier::COUNTED;
use crate::threshold::{DECISIVE_ROWS, FAINT_SHARE, ORDINARY_LENGTH};

/// The behaviours that are sums over kinds, which a recording need not state.
const TOTALS: [&str; 7] = [
    "unaligned_accesses",
    "mispredicts",
    "l1d_misses",
    "l2_misses",
    "l3_misses",
    "dtlb_misses",
    "page_walks",
];

pub struct Design {
    /// With the capacity behaviours filled in.
    pub workloads: Vec<Workload>,
    /// Only those that enough workloads exercise.
    pub columns: Vec<Column>,
    /// Totals of which the workloads lack a part. They may have a recipe, but explain no event.
    pub(crate) partial_totals: Vec<Column>,
    /// Each ladder's sizes, each size's workloads, and their accesses.
    pub(crate) ladders: Vec<Vec<Vec<(usize, f32)>>>,
    /// False for the workloads that are kept for confirmation.
    pub fitted: Vec<bool>,
    /// Each workload's family, as an index below `families`.
    pub family: Vec<usize>,
    pub families: usize,
    /// Each workload's largest known count, or for a user's an estimate of it.
    pub size: Vec<f32>,
    pub enters_kernel: Vec<bool>,
    pub includes_kernel: bool,
    /// The reciprocal of the size of each workload's family.
    weight: Vec<f32>,
    /// 1 for workloads of ordinary length; less if the counts were normalised.
    pub unit: f32,
    /// For each column, those that it may not be added to.
    pub(crate) clashes: Vec<Vec<usize>>,
    neighbours: Vec<Vec<usize>>,
}

impl Design {
    pub fn new(mut workloads: Vec<Workload>, geometry: &Geometry, includes_kernel: bool) -> Self {
        let stored = &workloads;
        let fitted: Vec<_> = stored.iter().map(|workload| !workload.is_confirmation()).collect();
        let mut others: BTreeSet<_> =
            stored.iter().flat_map(|row| row.known.keys().cloned()).collect();
        let given = others.clone();
        let stated = |behaviour: Behaviour| {
            let cells = column::stated(&behaviour, stored, includes_kernel);
            Column::new(behaviour, None, cells, &fitted)
        };
        let built_in: Vec<_> = Behaviour::built_in().filter(|known| others.remove(known)).collect();
        let mut columns: Vec<_> = built_in.into_iter().chain(others).map(stated).collect();
        for Derived { behaviour, doubt, topic, cells } in geometry.derive(stored) {
            if !given.contains(&behaviour) {
                let mut derived = Column { topic, ..Column::new(behaviour, doubt, cells, &fitted) };
                for row in (0..stored.len()).filter(|&row| derived.cells[row].is_none()) {
                    derived.least[row] =
                        geometry.lower_bound(&derived.behaviour, &stored[row]).unwrap_or(0.0);
                }
                columns.push(derived);
            }
        }
        let mut partial_totals = Vec::new();
        for total in TOTALS.map(Behaviour::new).into_iter().filter(|total| !given.contains(total)) {
            if let Some((cells, is_whole)) = add_up(&total, &columns) {
                let list = if is_whole { &mut columns } else { &mut partial_totals };
                list.push(Column::new(total, None, cells, &fitted));
            }
        }

        let size: Vec<_> = stored.iter().map(largest_count).collect();
        for column in columns.iter().filter(|column| column.doubt.is_none()) {
            for (row, workload) in workloads.iter_mut().enumerate() {
                if column.is_firm(row) && !given.contains(&column.behaviour) {
                    workload.known.insert(column.behaviour.clone(), f64::from(column.values[row]));
                }
            }
        }
        let typical = median(size.iter().copied().filter(|size| *size > 0.0));
        let unit = typical.map_or(1.0, |typical| (typical / ORDINARY_LENGTH).min(1.0));
        partial_totals.retain(|column| column.active.len() >= DECISIVE_ROWS);
        let ladders = geometry.ladders();
        Self {
            partial_totals,
            ladders,
            ..Self::of(workloads, columns, size, unit, includes_kernel)
        }
    }

    /// Keeps the columns that enough workloads exercise, in their order.
    pub(crate) fn of(
        workloads: Vec<Workload>,
        mut columns: Vec<Column>,
        size: Vec<f32>,
        unit: f32,
        includes_kernel: bool,
    ) -> Self {
        let mut families = BTreeMap::new();
        let family: Vec<usize> = (workloads.iter())
            .map(|workload| {
                let next = families.len();
                *families.entry(&workload.family).or_insert(next)
            })
            .collect();
        let families = families.len();
        let mut members = vec![0.0; families];
        family.iter().for_each(|&own| members[own] += 1.0);
        columns.retain(|column| column.active.len() >= DECISIVE_ROWS);
        Self {
            partial_totals: Vec::new(),
            ladders: Vec::new(),
            weight: family.iter().map(|&own| 1.0 / members[own]).collect(),
            clashes: clashes(&columns),
            neighbours: columns.iter().map(|column| neighbours(column, &columns)).collect(),
            fitted: workloads.iter().map(|workload| !workload.is_confirmation()).collect(),
            enters_kernel: workloads.iter().map(|it| it.kernel_entries() > 0.0).collect(),
            includes_kernel,
            unit,
            families,
            workloads,
            columns,
            family,
            size,
        }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.workloads.len()
    }

    /// Whether a workload is a chain of jumps that may overflow something.
    pub(crate) fn is_long_chain(&self, row: usize) -> bool {
        self.workloads[row].footprint.code_lines > Some(TINY_LINES as u64)
    }

    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.behaviour.name() == name)
    }

    /// The columns of a behaviour's parts, as far as the workloads exercise them.
    pub(crate) fn parts_of(&self, whole: &Behaviour) -> Vec<usize> {
        let parts = whole.parts();
        (0..self.columns.len())
            .filter(|&index| parts.contains(&self.columns[index].behaviour))
            .collect()
    }

    /// Whether the terms hold a total of misses and one of its own parts.
    pub(crate) fn counts_twice(&self, terms: &[Addend]) -> bool {
        let totals = terms.iter().map(|term| &self.columns[term.column]);
        let mut totals =
            totals.filter(|total| !total.is_exact() && TOTALS.contains(&total.behaviour.name()));
        totals.any(|total| {
            let parts = self.parts_of(&total.behaviour);
            terms.iter().any(|term| parts.contains(&term.column))
        })
    }

    /// The few columns that are most easily mistaken for this one.
    pub(crate) fn neighbours(&self, column: usize) -> &[usize] {
        &self.neighbours[column]
    }

    /// NaN if a term is unknown in that workload.
    pub(crate) fn predict(&self, terms: &[Addend], row: usize) -> f32 {
        terms
            .iter()
            .map(|&Addend { column, factor }| factor * self.columns[column].values[row])
            .sum()
    }

    /// As [`Self::predict`], with the unknown terms left out.
    pub(crate) fn known_part(&self, terms: &[Addend], row: usize) -> f32 {
        terms.iter().map(|term| self.predict(&[*term], row).max(0.0)).sum()
    }

    /// The least and the most that agree with the terms in a workload.
    pub(crate) fn bounds(&self, terms: &[Addend], row: usize) -> (f32, f32) {
        terms.iter().fold((0.0, 0.0), |(least, most), &Addend { column, factor }| {
            let column = &self.columns[column];
            (least + factor * column.least[row], most + factor * column.most[row])
        })
    }

    /// Sorts terms by their shares of the predictions, summed over workloads. Every family weighs the
    /// same, or a rare instruction with many variants would come first. A workload in which the event
    /// is faint counts for less, or a term that fits only strays could.
    pub(crate) fn by_contribution(&self, terms: &[Addend]) -> Vec<Addend> {
        let length = |row: usize| self.size[row].max(self.unit);
        let peak =
            (0..self.rows()).map(|row| self.predict(terms, row) / length(row)).fold(0.0, f32::max);
        let contribution = |&Addend { column, factor }: &Addend| -> f32 {
            let column = &self.columns[column];
            let share = |&row: &usize| {
                let part = factor * column.values[row];
                self.weight[row] * part
                    / self.predict(terms, row).max(part).max(FAINT_SHARE * peak * length(row))
            };
            column.active.iter().map(share).sum()
        };
        let mut weighed: Vec<_> = terms.iter().map(|term| (contribution(term), *term)).collect();
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut terms: Vec<_> = weighed.into_iter().map(|(_, term)| term).collect();
        // To many cores a miss of the branch-target buffer is one more kind of mispredict, and
        // code ladders have far more workloads than random branches do.
        let behaviour = |term: &Addend| &self.columns[term.column].behaviour;
        let is_btb = |term: &Addend| self.columns[term.column].structure() == Some(Structure::Btb);
        let counts_mispredicts = |term: &Addend| {
            ["mispredicts", "mispredicts_conditional"].contains(&behaviour(term).name())
                && term.factor > COUNTED
        };
        if let (true, Some(index)) =
            (terms.first().is_some_and(is_btb), terms.iter().position(counts_mispredicts))
        {
            terms[..=index].rotate_right(1);
        }
        terms
    }

    pub(crate) fn formula(&self, terms: &[Addend]) -> Formula {
        let term = |&Addend { column, factor }: &Addend| Term {
            coefficient: f64::from(factor),
            behaviour: self.columns[column].behaviour.clone(),
        };
        Formula::new(terms.iter().map(term).collect())
    }

    pub fn exercised(&self) -> BTreeSet<Behaviour> {
        let named = self.columns.iter().filter(|column| column.doubt.is_none());
        named.map(|column| column.behaviour.clone()).collect()
    }
}

pub(crate) fn largest_count(workload: &Workload) -> f32 {
    workload.known.values().fold(0.0, |largest, &count| largest.max(count as f32))
}

/// A total's cells, and whether it has all its parts. `None` unless two of them are exercised.
fn add_up(total: &Behaviour, columns: &[Column]) -> Option<(Cells, bool)> {
    let parts = total.parts();
    let is_known =
        |part: &&Column| 2 * part.unknown.len() < part.values.len() || !part.active.is_empty();
    let known: Vec<_> = columns
        .iter()
        .filter(|column| parts.contains(&column.behaviour))
        .filter(is_known)
        .collect();
    let exercised = known.iter().filter(|part| part.active.len() >= DECISIVE_ROWS).count();
    let cells = known.iter().map(|part| part.cells.clone()).reduce(|a, b| sum(&a, &b))?;
    (exercised > 1).then_some((cells, known.len() == parts.len()))
}

/// Two halves may not stand in for their whole, because they are unknown in more workloads and
/// known less exactly. Nor may first-level hits and any misses pass for a noisy count of accesses. A write-back that is told apart by its cause differs from that cause's
/// misses by less than the tolerance of any other capacity term, so it is never added to one.
/// What an event adds to mispredicts in long jump chains is branch-target misses, not L1I misses.
fn clashes(columns: &[Column]) -> Vec<Vec<usize>> {
    let halves: Vec<_> = (columns.iter().map(|whole| whole.behaviour.parts()))
        .chain(columns.iter().filter_map(|rest| {
            let [_, part] = rest.behaviour.difference()?;
            Some(vec![part, rest.behaviour.clone()])
        }))
        .filter(|parts| parts.len() == 2)
        .collect();
    let is_by_cause = |column: &Column| {
        (column.effect)
            .is_some_and(|effect| effect.outcome == Outcome::Writeback && effect.kind != Kind::Any)
    };
    let is_about_fetches = |column: &Column| {
        (column.effect)
            .is_some_and(|it| it.kind == Kind::Demand(Access::Fetch) && it.structure.is_cache())
    };
    let is_a_first_hit =
        |column: &Column| column.effect.is_some() && column.behaviour.difference().is_some();
    let is_no_hit = |column: &Column| {
        column.effect.is_some_and(|it| it.structure.is_cache() && it.outcome != Outcome::Hit)
    };
    let clash = |a: &Column, b: &Column| {
        let are_capacities =
            a.knowledge == Knowledge::Capacity && b.knowledge == Knowledge::Capacity;
        halves.iter().any(|parts| parts.contains(&a.behaviour) && parts.contains(&b.behaviour))
            || [(a, b), (b, a)].iter().any(|(a, b)| is_a_first_hit(a) && is_no_hit(b))
            || (are_capacities && (is_by_cause(a) || is_by_cause(b)))
            || [(a, b), (b, a)]
                .iter()
                .any(|(a, b)| a.knowledge == Knowledge::Probability && is_about_fetches(b))
    };
    let clashing = |a| (0..columns.len()).filter(|&b| clash(a, &columns[b])).collect();
    columns.iter().map(clashing).collect()
}

fn neighbours(of: &Column, columns: &[Column]) -> Vec<usize> {
    const KEPT: usize = 5;
    let likeness = |other: &Column| {
        let agrees = |&&row: &&usize| (of.least[row]..=of.most[row]).contains(&other.values[row]);
        let shared = of.active.iter().filter(agrees).count();
        share(shared, of.active.len() + other.active.len() - shared.min(other.active.len()))
    };
    let mut alike: Vec<_> = (columns.iter().enumerate())
        .filter(|(_, other)| other.behaviour != of.behaviour && other.doubt.is_none())
        .map(|(index, other)| (index, likeness(other)))
        .filter(|(_, likeness)| *likeness > 0.0)
        .collect();
    alike.sort_by(|a, b| b.1.total_cmp(&a.1));
    alike.into_iter().take(KEPT).map(|(index, _)| index).collect()
}
