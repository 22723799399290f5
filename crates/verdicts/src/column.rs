//! One behaviour over all workloads, in the form that the fits read.

use pmuscope_capacity::cell::{Cell, Cells};
use pmuscope_dataset::{Behaviour, Effect, Kind, Knowledge, Structure, Topic, Workload};

use crate::threshold::{
    CAPACITY_TOLERANCE, COUNTS_PER_KERNEL_ENTRY, EXACT_TOLERANCE, FIRM_ROWS, MISPREDICT_TOLERANCE,
    STRAY_MISPREDICTS, STRAY_MISSES,
};

pub struct Column {
    pub behaviour: Behaviour,
    pub knowledge: Knowledge,
    pub topic: Option<Topic>,
    pub effect: Option<Effect>,
    /// What to tell the user if the column comes from a knee that has no name.
    pub doubt: Option<String>,
    /// Whether it is a new behaviour that a user's workload brought.
    pub is_users: bool,
    pub cells: Cells,
    /// NaN is unknown. So is a loose cell, unless the column has too few others to be fitted by.
    pub values: Vec<f32>,
    /// The least and the most that an event may count and still agree. If unknown, the most is infinite.
    pub least: Vec<f32>,
    pub most: Vec<f32>,
    /// The fitted workloads in which it is positive, and those in which it is unknown.
    pub active: Vec<usize>,
    pub unknown: Vec<usize>,
    /// The fitted workloads in which it is loose, or zero but for strays.
    pub(crate) yielding: Vec<Give>,
}

/// One column of the design, times a coefficient.
#[derive(Clone, Copy, Debug)]
pub struct Addend {
    pub column: usize,
    pub factor: f32,
}

/// How far a count may lie below and above a column's value in one workload.
#[derive(Clone, Copy)]
pub(crate) struct Give {
    pub row: usize,
    pub below: f32,
    pub above: f32,
}

impl Column {
    pub(crate) fn new(
        behaviour: Behaviour,
        doubt: Option<String>,
        cells: Cells,
        fitted: &[bool],
    ) -> Self {
        let knowledge = if doubt.is_some() { Knowledge::Capacity } else { behaviour.knowledge() };
        let known = || {
            (0..cells.len()).filter(|&row| fitted[row]).filter_map(|row| Some((row, cells[row]?)))
        };
        let is_firm = |(_, cell): &(usize, Cell)| cell.count > 0.0 && !cell.is_loose();
        let needs_loose_cells = known().filter(is_firm).count() < FIRM_ROWS;
        let value = |cell: &Option<Cell>| {
            cell.filter(|cell| needs_loose_cells || !cell.is_loose())
                .map_or(f32::NAN, |cell| cell.count)
        };
        let values: Vec<_> = cells.iter().map(value).collect();
        let rows = |wanted: fn(f32) -> bool| -> Vec<usize> {
            (0..values.len()).filter(|&row| fitted[row] && wanted(values[row])).collect()
        };
        let give = |(row, cell): (usize, Cell)| {
            let strays = if cell.count == 0.0 && knowledge == Knowledge::Capacity {
                cell.slack
            } else {
                0.0
            };
            let (below, above) = (cell.count - cell.low, cell.high - cell.count + strays);
            (values[row].is_finite() && below + above > 0.0).then_some(Give { row, below, above })
        };
        let bound = |unknown: f32, of: fn(Cell) -> f32| -> Vec<f32> {
            cells.iter().map(|cell| cell.map_or(unknown, of)).collect()
        };
        Self {
            least: bound(0.0, |cell| cell.low - cell.slack),
            most: bound(f32::INFINITY, |cell| cell.high + cell.slack),
            active: rows(|value| value > 0.0),
            unknown: rows(f32::is_nan),
            yielding: known().filter_map(give).collect(),
            topic: Some(Topic::of(&behaviour)),
            effect: behaviour.effect(),
            behaviour,
            knowledge,
            doubt,
            is_users: false,
            values,
            cells,
        }
    }

    pub(crate) fn structure(&self) -> Option<Structure> {
        self.effect.map(|effect| effect.structure)
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.knowledge, Knowledge::Exact | Knowledge::System)
    }

    /// Whether it happens in a workload, or is not known not to.
    pub fn may_happen(&self, row: usize) -> bool {
        self.cells[row].is_none_or(|cell| !cell.is_never())
    }

    /// Whether its count in a workload is known as a number, and not only as a range.
    pub(crate) fn is_firm(&self, row: usize) -> bool {
        self.cells[row].is_some_and(|cell| !cell.is_loose())
    }
}

/// A behaviour that `workloads.csv` states, with the slack that its kind of knowledge deserves.
pub(crate) fn stated(
    behaviour: &Behaviour,
    workloads: &[Workload],
    includes_kernel: bool,
) -> Cells {
    let (knowledge, operations) = (behaviour.knowledge(), opportunities(behaviour));
    let cells = workloads.iter().map(|workload| {
        let count = workload.count(behaviour.name()).filter(|count| *count >= 0.0)? as f32;
        let entries = workload.kernel_entries() as f32;
        let chances = || workload.count(operations).unwrap_or(0.0) as f32;
        let slack = match knowledge {
            Knowledge::System => EXACT_TOLERANCE * count,
            Knowledge::Exact if entries == 0.0 || !includes_kernel => {
                EXACT_TOLERANCE * count + COUNTS_PER_KERNEL_ENTRY * entries
            }
            _ if entries > 0.0 => return None,
            Knowledge::Capacity => (CAPACITY_TOLERANCE * count).max(STRAY_MISSES * chances()),
            _ => (MISPREDICT_TOLERANCE * count).max(STRAY_MISPREDICTS * chances()),
        };
        Some(Cell::new(count, slack)).filter(|_| count.is_finite())
    });
    cells.collect()
}

/// The operations that could have shown an estimated behaviour.
fn opportunities(behaviour: &Behaviour) -> &'static str {
    if let Some(Effect { kind: Kind::Demand(access), .. }) = behaviour.effect() {
        return access.operations();
    }
    match behaviour.name() {
        _ if behaviour.is_within(&Behaviour::new("mispredicts_conditional")) => {
            "branches_conditional"
        }
        "mispredicts" => "branches",
        "mispredicts_indirect" => "branches_indirect",
        "mispredicts_return" => "returns",
        "wrong_path_load_misses" => "loads",
        _ => "branches_taken",
    }
}
