//! Fine distinctions, each settled by a contrast of its own. Without the contrast there is none.

use pmuscope_dataset::{Knowledge, Qualifier, Workload, param};

use crate::design::{Column, Design, Terms};
use crate::related::Model;
use crate::signal::Target;
use crate::stats::median;
use crate::threshold::DECISIVE_ROWS;

/// Retired events count none of the wrong path; speculative ones at least this share of it.
const WRONG_PATH_SHARE: (f32, f32) = (0.03, 0.1);
/// No miss costs fewer cycles than this, and no event counts one miss this many times.
const CYCLES_PER_MISS: f32 = 3.5;

pub fn settle(
    design: &Design,
    target: &Target,
    model: &Model,
    is_identified: bool,
) -> Vec<Qualifier> {
    let event = Event { design, target, model, main: &design.columns[model.terms[0].0] };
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

    fn counts_load_misses(&self) -> bool {
        let name = self.main.behaviour.name();
        let is_miss =
            name.ends_with("_load_misses") || matches!(name, "l2_load_hits" | "l3_load_hits");
        self.main.knowledge == Knowledge::Capacity && (is_miss || name == "l1d_fills")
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
        let name = self.main.behaviour.name();
        let wrong_path = match name {
            "instructions" | "loads" | "int_loads" | "l1d_load_hits" => "wrong_path_loads",
            "branches" | "branches_conditional" => "wrong_path_branches",
            _ if self.counts_load_misses() => "wrong_path_load_misses",
            _ => return None,
        };
        let wrong_path = &self.design.column(wrong_path)?.values;
        let retires = |term: &(usize, f32)| {
            !matches!(
                self.design.columns[term.0].knowledge,
                Knowledge::Probability | Knowledge::Nominal
            )
        };
        let retired: Terms = self.model.terms.iter().copied().filter(retires).collect();
        let excess = self.typical(|row, _| {
            // Capacity behaviours are unknown here, but the loads that retire all hit.
            let excess = self.net(row)
                - retired
                    .iter()
                    .map(|term| self.design.predict(&[*term], row).max(0.0))
                    .sum::<f32>();
            (wrong_path[row] > 0.0).then_some(excess / (self.model.terms[0].1 * wrong_path[row]))
        })?;
        // A loose fit says nothing about a small excess, unless the same error is absent elsewhere.
        let error_elsewhere = self.typical(|row, _| {
            let predicted = self.design.predict(&retired, row);
            self.target.is_telling(predicted).then(|| (self.net(row) / predicted - 1.0).abs())
        })?;
        match excess {
            _ if error_elsewhere > 0.05 && self.main.is_exact() => None,
            // The wrong path is only sure to miss the first level.
            excess if excess.abs() <= WRONG_PATH_SHARE.0 => (!self.counts_load_misses()
                || name.starts_with("l1d_"))
            .then_some(Qualifier::Retired),
            excess if excess >= WRONG_PATH_SHARE.1 => Some(Qualifier::Speculative),
            _ => None,
        }
    }

    /// Looks at software prefetches that miss, and at sequential loads that hardware can prefetch.
    fn prefetches(&self) -> Option<Qualifier> {
        if !self.counts_load_misses() {
            return None;
        }
        let level = self.main.behaviour.name().split('_').next()?;
        let misses = &self.design.column(&format!("{level}_prefetch_misses"))?.values;
        let software = self.typical(|row, _| {
            (misses[row] > 0.0).then(|| self.net(row) / (self.model.terms[0].1 * misses[row]))
        })?;
        if software > 0.5 {
            return Some(Qualifier::WithPrefetches);
        }
        // Sequential loads that still count may be misses or may be hardware prefetches.
        let sequential = self.typical(|row, workload| {
            self.against_plain_chase(row)
                .filter(|_| workload.param(param::PATTERN) == Some(param::PATTERN_SEQUENTIAL))
        });
        (software < 0.1 && sequential.is_some_and(|share| share < 0.6)).then_some(Qualifier::Demand)
    }

    /// Several loads to each missing line are several misses, but one fill.
    fn granularity(&self) -> Option<Qualifier> {
        let extra_loads_counted = self.typical(|row, workload| {
            let loads = workload.number(param::LOADS_PER_LINE).filter(|loads| *loads > 1.0)? as f32;
            Some((self.against_plain_chase(row)? - 1.0) / (loads - 1.0))
        });
        let is_a_cache = !self.main.behaviour.name().contains("tlb");
        match extra_loads_counted.filter(|_| is_a_cache && self.counts_load_misses())? {
            share if share.abs() < 0.15 => Some(Qualifier::PerLine),
            share if share > 0.5 => Some(Qualifier::PerAccess),
            _ => None,
        }
    }

    /// Misses that overlap share their stall cycles, but each still occupies a buffer.
    fn quantity(&self, is_identified: bool) -> Option<Qualifier> {
        let overlapped = self.typical(|row, workload| {
            workload.number(param::CHAINS).filter(|chains| *chains > 1.0)?;
            self.against_plain_chase(row)
        });
        let is_slow = !is_identified && self.model.terms[0].1 >= CYCLES_PER_MISS;
        match overlapped.filter(|_| self.counts_load_misses())? {
            share if is_slow && share < 0.6 => Some(Qualifier::Cycles),
            share if is_slow && share > 0.8 => Some(Qualifier::Occupancy),
            share if !is_slow && (share - 1.0).abs() < 0.2 => Some(Qualifier::Occurrences),
            _ => None,
        }
    }
}
