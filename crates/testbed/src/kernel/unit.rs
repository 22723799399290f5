//! One PMU: its driver's rules, and what its counters make of each event.

use std::collections::BTreeSet;

use pmuscope_dataset::Encoding;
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
    /// What an event with a `config1` counts, where the driver has Intel's second registers.
    pub second_meaning: Option<fn(Encoding) -> Meaning>,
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
            second_meaning: None,
        }
    }

    /// The counter of each of `events`, if they fit beside those that are `used`.
    pub(super) fn schedule(&self, events: &[Encoding], mut used: u32) -> Option<Vec<u32>> {
        if self.second_meaning.is_some() && !has_registers_for(events) {
            return None;
        }
        let configs: Vec<u64> = events.iter().map(|event| event.config).collect();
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

/// Two registers serve offcore events, one load latencies and one the front end.
fn has_registers_for(events: &[Encoding]) -> bool {
    let registers: [(&[u64], usize); 3] =
        [(&[0x2a, 0x2b, 0xb7, 0xbb], 2), (&[0xcd, 0xd0], 1), (&[0xad, 0xc2, 0xc6], 1)];
    registers.into_iter().all(|(codes, copies)| {
        let users = events.iter().filter(|event| codes.contains(&(event.config & 0xff)));
        let values = users.map(|event| event.config1).filter(|&value| value != 0);
        BTreeSet::from_iter(values).len() <= copies
    })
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
