//! What a workload sends through the caches and TLBs.

use crate::{Access, Structure, Workload, param};

/// What a footprint is measured in: lines for caches, pages for TLBs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Lines,
    Pages,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::Load, Self::Store, Self::Fetch];

    pub fn plural(self) -> &'static str {
        match self {
            Self::Load => "loads",
            Self::Store => "stores",
            Self::Fetch => "instruction fetches",
        }
    }

    /// The behaviour that counts every access of this kind.
    pub fn operations(self) -> &'static str {
        match self {
            Self::Load => "loads",
            Self::Store => "stores",
            Self::Fetch => "branches_taken",
        }
    }

    /// The structures that this kind of access passes through, innermost first.
    pub fn path(self, axis: Axis) -> &'static [Structure] {
        match (self, axis) {
            (Self::Fetch, Axis::Lines) => &[Structure::L1i, Structure::L2, Structure::L3],
            (Self::Fetch, Axis::Pages) => &[Structure::Itlb, Structure::Stlb],
            (_, Axis::Lines) => &[Structure::L1d, Structure::L2, Structure::L3],
            (_, Axis::Pages) => &[Structure::Dtlb, Structure::Stlb],
        }
    }

    /// The footprint that it visits, and the other one, which shares the outer levels with it.
    pub fn footprints(self, workload: &Workload, axis: Axis) -> (Option<f64>, Option<f64>) {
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
pub struct Traffic {
    pub loads: Option<f64>,
    pub stores: Option<f64>,
    pub prefetches: Option<f64>,
    pub fetches: Option<f64>,
    /// The loads whose line is then written to.
    pub updates: f64,
}

impl Traffic {
    pub fn of(workload: &Workload) -> Self {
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

    pub fn by(self, access: Access) -> Option<f64> {
        match access {
            Access::Load => self.loads,
            Access::Store => self.stores,
            Access::Fetch => self.fetches,
        }
    }

    pub fn data(self) -> f64 {
        [self.loads, self.stores, self.prefetches].into_iter().flatten().sum()
    }
}
