//! What a workload sends through the caches and TLBs.

use pmuscope_dataset::{Structure, Workload, param};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
    Fetch,
}

/// What a footprint is measured in: lines for caches, pages for TLBs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Lines,
    Pages,
}

impl Access {
    pub(crate) const ALL: [Self; 3] = [Self::Load, Self::Store, Self::Fetch];

    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Load => "loads",
            Self::Store => "stores",
            Self::Fetch => "instruction fetches",
        }
    }

    /// The structures that this kind of access passes through, innermost first.
    pub(crate) fn path(self, axis: Axis) -> &'static [Structure] {
        match (self, axis) {
            (Self::Fetch, Axis::Lines) => &[Structure::L1i, Structure::L2, Structure::L3],
            (Self::Fetch, Axis::Pages) => &[Structure::Itlb, Structure::Stlb],
            (_, Axis::Lines) => &[Structure::L1d, Structure::L2, Structure::L3],
            (_, Axis::Pages) => &[Structure::Dtlb, Structure::Stlb],
        }
    }

    /// The footprint that it visits, and the other one, which shares the outer levels with it.
    pub(crate) fn footprints(self, workload: &Workload, axis: Axis) -> (Option<f64>, Option<f64>) {
        let footprint = workload.footprint;
        let (data, code) = match axis {
            Axis::Lines => (footprint.data_lines, footprint.code_lines),
            Axis::Pages => (footprint.data_pages, footprint.code_pages),
        };
        let (own, other) = if self == Self::Fetch { (code, data) } else { (data, code) };
        (own.map(|size| size as f64), other.map(|size| size as f64))
    }
}

/// The accesses that step to another line of a footprint. `None` is unknown.
#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    pub loads: Option<f64>,
    pub stores: Option<f64>,
    pub prefetches: Option<f64>,
    pub fetches: Option<f64>,
    /// The loads whose line is then written to.
    pub updates: f64,
}

impl Traffic {
    pub(crate) fn of(workload: &Workload) -> Self {
        let data =
            [param::DATA_LOADS, param::DATA_STORES, param::DATA_PREFETCHES, param::DATA_UPDATES];
        let is_stated = data.iter().any(|name| workload.param(name).is_some());
        let accesses = |name, behaviour| match is_stated {
            true => Some(workload.number(name).unwrap_or(0.0)),
            false => workload.count(behaviour),
        };
        Self {
            loads: accesses(param::DATA_LOADS, "loads"),
            stores: accesses(param::DATA_STORES, "stores"),
            prefetches: accesses(param::DATA_PREFETCHES, "prefetches"),
            fetches: workload
                .number(param::CODE_FETCHES)
                .or_else(|| workload.count("branches_taken")),
            updates: workload.number(param::DATA_UPDATES).unwrap_or(0.0),
        }
    }

    pub(crate) fn by(self, access: Access) -> Option<f64> {
        match access {
            Access::Load => self.loads,
            Access::Store => self.stores,
            Access::Fetch => self.fetches,
        }
    }

    pub(crate) fn data(self) -> f64 {
        [self.loads, self.stores, self.prefetches].into_iter().flatten().sum()
    }
}

pub(crate) fn pattern(workload: &Workload) -> &str {
    workload.param(param::PATTERN).unwrap_or(param::PATTERN_RANDOM)
}

/// Whether a pattern leaves a prefetcher nothing to follow.
pub(crate) fn defeats_prefetchers(pattern: &str) -> bool {
    use param::{PATTERN_CACHE_CONFLICT, PATTERN_FLUSHED, PATTERN_RANDOM, PATTERN_TLB_CONFLICT};
    [PATTERN_RANDOM, PATTERN_CACHE_CONFLICT, PATTERN_TLB_CONFLICT, PATTERN_FLUSHED]
        .contains(&pattern)
}

/// Whether the kernel, or loads that never retire, make misses that no footprint accounts for.
pub(crate) fn is_disturbed(workload: &Workload) -> bool {
    workload.kernel_entries() > 0.0 || workload.count("wrong_path_load_misses").unwrap_or(0.0) > 0.0
}

pub(crate) fn repeats_lines(workload: &Workload) -> bool {
    workload.number(param::LOADS_PER_LINE).unwrap_or(1.0) > 1.0
}

pub(crate) fn walks_with_atomics(workload: &Workload) -> bool {
    let count = |name| workload.count(name).unwrap_or(0.0);
    count("atomics") > 0.0
        && Traffic::of(workload).loads.is_some_and(|visits| visits > count("loads"))
}
