//! Fine distinctions, each settled by a contrast of its own. Without the contrast there is none.

use pmuscope_capacity::stats::median;
use pmuscope_dataset::{Effect, Kind, Knowledge, Outcome, Qualifier, Structure, Workload, param};

use crate::column::{Addend, Column};
use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::qualifier::{
    COUNTED, CYCLES_PER_MISS, HIDDEN, IGNORED_LOADS, IGNORED_PREFETCHES, LOOSE_FIT,
    RETIRED_WRONG_PATH, SPECULATIVE_WRONG_PATH, UNCHANGED,
};

pub(crate) fn settle(
    design: &Design,
    target: &Target,
    model: &Model,
    is_identified: bool,
) -> Vec<Qualifier> {
    let Addend { column, factor } = model.terms[0];
    let main = &design.columns[column];
    let missed =
        main.effect.filter(|effect| effect.follows_load_misses()).map(|effect| effect.structure);
    let event = Event { design, target, model, main, factor, missed };
    let quantity = event.quantity(is_identified);
    let mut qualifiers = Vec::new();
    if !matches!(quantity, Some(Qualifier::Cycles | Qualifier::Occupancy)) {
        qualifiers.extend(
            [event.speculation(), event.prefetches(), event.granularity()].into_iter().flatten(),
        );
    }
    qualifiers.extend(quantity);
    qualifiers
}

struct Event<'a> {
    design: &'a Design,
    target: &'a Target<'a>,
    model: &'a Model,
    main: &'a Column,
    /// The counts for each occurrence of the main behaviour.
    factor: f32,
    /// The structure that the main behaviour is about, if it follows the misses of loads.
    missed: Option<Structure>,
}

impl Event<'_> {
    /// The median of a value over the workloads that have one, if there are enough.
    fn typical(&self, value: impl Fn(usize, &Workload) -> Option<f32>) -> Option<f32> {
        let rows = self.design.workloads.iter().enumerate();
        let values: Vec<_> = rows
            .filter_map(|(row, workload)| value(row, workload))
            .filter(|value| value.is_finite())
            .collect();
        median(values.iter().copied()).filter(|_| values.len() >= DECISIVE_ROWS)
    }

    fn net(&self, row: usize) -> f32 {
        self.target.counts[row] - self.model.intercept
    }

    /// The count for each visit to a line, against that of the plain random chase of the same size.
    fn against_plain_chase(&self, row: usize) -> Option<f32> {
        let workloads = &self.design.workloads;
        let per_visit =
            |row: usize| Some(self.net(row) / workloads[row].number(param::DATA_LOADS)? as f32);
        let is_plain = |workload: &Workload| {
            [param::CHAINS, param::LOADS_PER_LINE]
                .iter()
                .all(|name| workload.number(name).unwrap_or(1.0) <= 1.0)
                && [param::DATA_STORES, param::DATA_UPDATES]
                    .iter()
                    .all(|name| workload.number(name).unwrap_or(0.0) == 0.0)
        };
        let plain = self.main.active.iter().copied().find(|&plain| {
            let (ours, theirs) = (workloads[row].footprint, workloads[plain].footprint);
            plain != row
                && (ours.data_lines, ours.data_pages) == (theirs.data_lines, theirs.data_pages)
                && is_plain(&workloads[plain])
        })?;
        Some(per_visit(row)? / per_visit(plain)?)
    }

    /// Compares slow mispredicted branches that have work on the wrong path with what retires.
    fn speculation(&self) -> Option<Qualifier> {
        let wrong_path = match self.main.behaviour.name() {
            "instructions" | "loads" | "int_loads" | "l1d_load_hits" => "wrong_path_loads",
            "branches" | "branches_conditional" => "wrong_path_branches",
            _ if self.missed.is_some() => "wrong_path_load_misses",
            _ => return None,
        };
        let wrong_path = &self.design.column(wrong_path)?.values;
        let retires = |term: &Addend| {
            !matches!(
                self.design.columns[term.column].knowledge,
                Knowledge::Probability | Knowledge::Nominal
            )
        };
        let retired: Vec<_> = self.model.terms.iter().copied().filter(retires).collect();
        let excess = self.typical(|row, _| {
            // Capacity behaviours are unknown here, but the loads that retire all hit.
            let excess = self.net(row) - self.design.known_part(&retired, row);
            (wrong_path[row] > 0.0).then_some(excess / (self.factor * wrong_path[row]))
        })?;
        // A loose fit says nothing about a small excess, unless the same error is absent elsewhere.
        let error_elsewhere = self.typical(|row, _| {
            let predicted = self.design.predict(&retired, row);
            self.target.is_telling(predicted).then(|| (self.net(row) / predicted - 1.0).abs())
        })?;
        match excess {
            _ if error_elsewhere > LOOSE_FIT && self.main.is_exact() => None,
            // The wrong path is only sure to miss the first level.
            excess if excess.abs() <= RETIRED_WRONG_PATH => {
                matches!(self.missed, None | Some(Structure::L1d)).then_some(Qualifier::Retired)
            }
            excess if excess >= SPECULATIVE_WRONG_PATH => Some(Qualifier::Speculative),
            _ => None,
        }
    }

    /// Looks at software prefetches that miss, and at sequential loads that hardware can prefetch.
    fn prefetches(&self) -> Option<Qualifier> {
        let misses =
            Effect { structure: self.missed?, kind: Kind::Prefetch, outcome: Outcome::Miss };
        let misses = &self.design.columns.iter().find(|it| it.effect == Some(misses))?.values;
        let software = self.typical(|row, _| {
            (misses[row] > 0.0).then(|| self.net(row) / (self.factor * misses[row]))
        })?;
        if software > COUNTED {
            return Some(Qualifier::WithPrefetches);
        }
        // Sequential loads that still count may be misses or may be hardware prefetches.
        let sequential = self.typical(|row, workload| {
            self.against_plain_chase(row)
                .filter(|_| workload.param(param::PATTERN) == Some(param::PATTERN_SEQUENTIAL))
        });
        (software < IGNORED_PREFETCHES && sequential.is_some_and(|share| share < HIDDEN))
            .then_some(Qualifier::Demand)
    }

    /// Several loads to each missing line are several misses, but one fill.
    fn granularity(&self) -> Option<Qualifier> {
        let extra_loads_counted = self.typical(|row, workload| {
            let loads = workload.number(param::LOADS_PER_LINE).filter(|loads| *loads > 1.0)? as f32;
            Some((self.against_plain_chase(row)? - 1.0) / (loads - 1.0))
        });

        match extra_loads_counted.filter(|_| self.missed.is_some_and(Structure::is_cache))? {
            share if share.abs() < IGNORED_LOADS => Some(Qualifier::PerLine),
            share if share > COUNTED => Some(Qualifier::PerAccess),
            _ => None,
        }
    }

    /// Misses that overlap share their stall cycles, but each still occupies a buffer.
    fn quantity(&self, is_identified: bool) -> Option<Qualifier> {
        let overlapped = self.typical(|row, workload| {
            workload.number(param::CHAINS).filter(|chains| *chains > 1.0)?;
            self.against_plain_chase(row)
        });
        let is_slow = !is_identified && self.factor >= CYCLES_PER_MISS;
        match overlapped.filter(|_| self.missed.is_some())? {
            share if is_slow && share < HIDDEN => Some(Qualifier::Cycles),
            share if is_slow && share > 1.0 - UNCHANGED => Some(Qualifier::Occupancy),
            share if !is_slow && (share - 1.0).abs() < UNCHANGED => Some(Qualifier::Occurrences),
            _ => None,
        }
    }
}
