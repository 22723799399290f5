//! One PMU: its driver's rules, and what its counters make of each event.

use pmuscope_pmu::{Errno, Request};
use pmuscope_workloads::Entry;

/// Fixed counters are numbered from this bit of a mask.
pub(crate) const FIXED: u32 = 1 << 16;

/// What the silicon does with an event on a counter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Meaning {
    /// It stays at zero.
    #[default]
    Nothing,
    /// So many times what a workload declares of a behaviour.
    Counts(&'static str, f64),
    /// Instructions, give or take up to a half.
    Noisy,
    /// Only the starting and stopping of a window.
    HarnessOnly,
    /// The counter keeps its previous event.
    Echo,
    /// What the model core behind the kernel counts for this config.
    Modelled(u64),
}

/// How Linux gives counters to the members of a group.
#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    /// x86: the most constrained member first, fixed counters before general ones.
    ByWeight,
    /// Arm and Apple: the lowest free counter, in the order of opening. A disabled leader escapes
    /// the check at opening, unless it will be enabled on exec.
    FirstFit,
    /// The same, but a disabled leader always escapes.
    FirstFitWithHole,
}

/// One PMU.
#[derive(Clone, Copy)]
pub struct Unit {
    /// Its folder in sysfs.
    pub name: &'static str,
    /// The number in its `type` file.
    pub pmu_type: u32,
    /// The CPUs that have it, if sysfs lists any.
    pub cpus: Option<&'static [usize]>,
    /// Its driver.
    pub driver: Driver,
    /// The counters that the driver allows an event.
    pub allowed: fn(u64) -> u32,
    /// Whether an event takes the next counter too.
    pub takes_pair: fn(u64) -> bool,
    /// Why an event does not open, if it does not.
    pub refuses: fn(&Request) -> Option<Errno>,
    /// What a config counts on a counter.
    pub meaning: fn(u64, u32) -> Meaning,
}

impl Unit {
    /// Six counters on every CPU, which take any event and count nothing.
    pub const fn new(name: &'static str, pmu_type: u32) -> Self {
        Self {
            name,
            pmu_type,
            cpus: None,
            driver: Driver::ByWeight,
            allowed: |_| 0b11_1111,
            takes_pair: |_| false,
            refuses: |_| None,
            meaning: |_, _| Meaning::Nothing,
        }
    }

    /// The counter of each of `configs`, if they fit beside those that are `used`.
    pub(super) fn schedule(&self, configs: &[u64], mut used: u32) -> Option<Vec<u32>> {
        let mut members: Vec<usize> = (0..configs.len()).collect();
        if self.driver == Driver::ByWeight {
            members.sort_by_key(|&member| (self.allowed)(configs[member]).count_ones());
        }
        let mut counters = vec![0; configs.len()];
        for member in members {
            let width = if (self.takes_pair)(configs[member]) { 0b11 } else { 0b01 };
            let allowed = (self.allowed)(configs[member]);
            let mut in_order = (FIXED.ilog2()..20).chain(0..FIXED.ilog2());
            counters[member] =
                in_order.find(|at| allowed >> at & 1 == 1 && used & width << at == 0)?;
            used |= width << counters[member];
        }
        Some(counters)
    }
}

impl Meaning {
    /// The true count over `iterations`, where a workload's declared counts decide it.
    pub fn count(self, entry: &Entry, iterations: u64) -> u64 {
        let (behaviour, factor) = match self {
            Self::Counts(behaviour, factor) => (behaviour, factor),
            Self::Noisy => ("instructions", 1.0),
            _ => return 0,
        };
        let whole = factor * entry.workload().count(behaviour).unwrap_or(0.0);
        (whole * iterations as f64 / entry.iterations() as f64).ceil() as u64
    }
}
