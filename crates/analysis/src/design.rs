//! The behaviours as columns over the workloads: what formulas are made of.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{Behaviour, Formula, Knowledge, Term, Workload};

use crate::capacity::{Access, Cause, Cell, Derived, Effect, Geometry, Kind};
use crate::model::Addend;
use crate::stats::{median, share};
use crate::threshold::{
    CAPACITY_TOLERANCE, COUNTS_PER_KERNEL_ENTRY, DECISIVE_ROWS, EXACT_TOLERANCE, FAINT_SHARE,
    MISPREDICT_TOLERANCE, ORDINARY_LENGTH, STRAY_MISPREDICTS, STRAY_MISSES,
};

pub(crate) struct Design {
    /// With the capacity behaviours filled in.
    pub workloads: Vec<Workload>,
    /// Only those that enough workloads exercise.
    pub columns: Vec<Column>,
    /// False for the workloads that are kept for confirmation.
    pub fitted: Vec<bool>,
    /// Each workload's family, as an index below `families`.
    pub family: Vec<usize>,
    pub families: usize,
    /// Each workload's largest known count.
    pub size: Vec<f32>,
    pub enters_kernel: Vec<bool>,
    /// 1 for workloads of ordinary length; less if the counts were normalised.
    pub unit: f32,
    /// For each column, those that it may not be added to.
    pub clashes: Vec<Vec<usize>>,
    neighbours: Vec<Vec<usize>>,
}

pub(crate) struct Column {
    pub behaviour: Behaviour,
    pub knowledge: Knowledge,
    /// What to tell the user if the column comes from a knee that has no name.
    pub doubt: Option<String>,
    /// NaN is unknown.
    pub values: Vec<f32>,
    /// The least and the most that an event may count and still agree. If unknown, the most is infinite.
    pub least: Vec<f32>,
    pub most: Vec<f32>,
    /// The fitted workloads in which it is positive, and those in which it is unknown.
    pub active: Vec<usize>,
    pub unknown: Vec<usize>,
    /// The fitted workloads in which it is zero, but for strays.
    pub straying: Vec<usize>,
}

impl Column {
    pub(crate) fn is_exact(&self) -> bool {
        matches!(self.knowledge, Knowledge::Exact | Knowledge::System)
    }
}

impl Design {
    pub(crate) fn new(stored: &[Workload], geometry: &Geometry, includes_kernel: bool) -> Self {
        let mut workloads = stored.to_vec();
        let fitted: Vec<_> = stored.iter().map(|workload| !workload.is_confirmation()).collect();
        let mut others: BTreeSet<_> =
            stored.iter().flat_map(|row| row.known.keys().cloned()).collect();
        let given = others.clone();
        let mut columns: Vec<_> = Behaviour::built_in()
            .filter(|behaviour| others.remove(behaviour))
            .collect::<Vec<_>>()
            .into_iter()
            .chain(others)
            .map(|behaviour| stated_column(behaviour, stored, &fitted, includes_kernel))
            .collect();
        for Derived { behaviour, doubt, cells } in geometry.derive(stored) {
            if given.contains(&behaviour) {
                continue;
            }
            for (workload, cell) in workloads.iter_mut().zip(&cells) {
                if let (Some(cell), None) = (cell, &doubt) {
                    workload.known.insert(behaviour.clone(), f64::from(cell.count));
                }
            }

            let mut derived =
                Column { doubt, ..column(behaviour, Knowledge::Capacity, &cells, &fitted) };
            for &row in &derived.unknown {
                derived.least[row] =
                    geometry.lower_bound(&derived.behaviour, &stored[row]).unwrap_or(0.0);
            }
            columns.push(derived);
        }
        columns.retain(|column| column.active.len() >= DECISIVE_ROWS);

        let mut families = BTreeMap::new();
        let family = (stored.iter())
            .map(|workload| {
                let next = families.len();
                *families.entry(&workload.family).or_insert(next)
            })
            .collect();
        let size: Vec<_> = stored
            .iter()
            .map(|row| row.known.values().fold(0.0_f32, |a, &b| a.max(b as f32)))
            .collect();
        let typical = median(size.iter().copied().filter(|size| *size > 0.0));
        Self {
            clashes: clashes(&columns),
            neighbours: columns.iter().map(|column| neighbours(column, &columns)).collect(),
            enters_kernel: stored.iter().map(|workload| workload.kernel_entries() > 0.0).collect(),
            unit: typical.map_or(1.0, |typical| (typical / ORDINARY_LENGTH).min(1.0)),
            families: families.len(),
            workloads,
            columns,
            fitted,
            family,
            size,
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.workloads.len()
    }

    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.behaviour.name() == name)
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

    /// The least and the most that agree with the terms in a workload.
    pub(crate) fn bounds(&self, terms: &[Addend], row: usize) -> (f32, f32) {
        terms.iter().fold((0.0, 0.0), |(least, most), &Addend { column, factor }| {
            let column = &self.columns[column];
            (least + factor * column.least[row], most + factor * column.most[row])
        })
    }

    /// Sorts terms by their shares of the predictions, summed over workloads. A workload in which
    /// the event is faint counts for less, or a term that fits only strays could come first.
    pub(crate) fn by_contribution(&self, terms: &[Addend]) -> Vec<Addend> {
        let length = |row: usize| self.size[row].max(self.unit);
        let peak =
            (0..self.rows()).map(|row| self.predict(terms, row) / length(row)).fold(0.0, f32::max);
        let contribution = |&Addend { column, factor }: &Addend| -> f32 {
            let column = &self.columns[column];
            let share = |&row: &usize| {
                let part = factor * column.values[row];
                part / self.predict(terms, row).max(part).max(FAINT_SHARE * peak * length(row))
            };
            column.active.iter().map(share).sum()
        };
        let mut weighed: Vec<_> = terms.iter().map(|term| (contribution(term), *term)).collect();
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        weighed.into_iter().map(|(_, term)| term).collect()
    }

    pub(crate) fn formula(&self, terms: &[Addend]) -> Formula {
        let term = |&Addend { column, factor }: &Addend| Term {
            coefficient: f64::from(factor),
            behaviour: self.columns[column].behaviour.clone(),
        };
        Formula::new(terms.iter().map(term).collect())
    }

    pub(crate) fn exercised(&self) -> BTreeSet<Behaviour> {
        let named = self.columns.iter().filter(|column| column.doubt.is_none());
        named.map(|column| column.behaviour.clone()).collect()
    }
}

/// A behaviour that `workloads.csv` states, with the slack that its kind of knowledge deserves.
fn stated_column(
    behaviour: Behaviour,
    workloads: &[Workload],
    fitted: &[bool],
    includes_kernel: bool,
) -> Column {
    let knowledge = behaviour.knowledge();
    let cells = workloads.iter().map(|workload| {
        let count = workload.count(behaviour.name()).filter(|count| *count >= 0.0)? as f32;
        let entries = workload.kernel_entries() as f32;
        let chances = || opportunities(&behaviour, workload);
        let slack = match knowledge {
            Knowledge::System => EXACT_TOLERANCE * count,
            Knowledge::Exact if entries == 0.0 || !includes_kernel => {
                EXACT_TOLERANCE * count + COUNTS_PER_KERNEL_ENTRY * entries
            }
            _ if entries > 0.0 => return None,
            Knowledge::Capacity => (CAPACITY_TOLERANCE * count).max(STRAY_MISSES * chances()),
            _ => (MISPREDICT_TOLERANCE * count).max(STRAY_MISPREDICTS * chances()),
        };
        Some(Cell { count, slack }).filter(|_| count.is_finite())
    });
    column(behaviour.clone(), knowledge, &cells.collect::<Vec<_>>(), fitted)
}

/// How many operations of a workload could have shown an estimated behaviour.
fn opportunities(behaviour: &Behaviour, workload: &Workload) -> f32 {
    let cause = Effect::of(behaviour).map(|effect| effect.cause);
    let operations = match (behaviour.name(), cause) {
        ("mispredicts_conditional", _) => "branches_conditional",
        ("mispredicts_indirect", _) => "branches_indirect",
        ("mispredicts_return", _) => "returns",
        ("wrong_path_load_misses", _) | (_, Some(Cause::Demand(Access::Load))) => "loads",
        (_, Some(Cause::Demand(Access::Store))) => "stores",
        _ => "branches_taken",
    };
    workload.count(operations).unwrap_or(0.0) as f32
}

fn column(
    behaviour: Behaviour,
    knowledge: Knowledge,
    cells: &[Option<Cell>],
    fitted: &[bool],
) -> Column {
    let values: Vec<_> =
        cells.iter().map(|cell| cell.map_or(f32::NAN, |cell| cell.count)).collect();
    let rows = |wanted: fn(f32) -> bool| -> Vec<usize> {
        (0..values.len()).filter(|&row| fitted[row] && wanted(values[row])).collect()
    };

    Column {
        behaviour,
        knowledge,
        doubt: None,
        least: cells.iter().map(|cell| cell.map_or(0.0, |cell| cell.count - cell.slack)).collect(),
        most: cells
            .iter()
            .map(|cell| cell.map_or(f32::INFINITY, |cell| cell.count + cell.slack))
            .collect(),
        active: rows(|value| value > 0.0),
        unknown: rows(f32::is_nan),
        straying: (rows(|value| value == 0.0).into_iter())
            .filter(|&row| {
                knowledge == Knowledge::Capacity && cells[row].is_some_and(|cell| cell.slack > 0.0)
            })
            .collect(),
        values,
    }
}

/// Two halves may not stand in for their whole, because they are unknown in more workloads and
/// known less exactly. A write-back that is told apart by its cause differs from that cause's
/// misses by less than the tolerance of any other capacity term, so it is never added to one.
/// What an event adds to mispredicts in long jump chains is branch-target misses, not L1I misses.
fn clashes(columns: &[Column]) -> Vec<Vec<usize>> {
    let halves: Vec<_> = (columns.iter().map(|whole| whole.behaviour.parts()))
        .chain([["l1d_load_hits", "l1d_load_misses"].map(Behaviour::new).to_vec()])
        .filter(|parts| parts.len() == 2)
        .collect();
    let is_by_cause = |column: &Column| {
        Effect::of(&column.behaviour)
            .is_some_and(|effect| effect.kind == Kind::Writeback && effect.cause != Cause::Any)
    };
    let clash = |a: &Column, b: &Column| {
        let are_capacities =
            a.knowledge == Knowledge::Capacity && b.knowledge == Knowledge::Capacity;
        halves.iter().any(|parts| parts.contains(&a.behaviour) && parts.contains(&b.behaviour))
            || (are_capacities && (is_by_cause(a) || is_by_cause(b)))
            || [(a, b), (b, a)].iter().any(|(a, b)| {
                a.knowledge == Knowledge::Probability && b.behaviour.name() == "l1i_misses"
            })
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
