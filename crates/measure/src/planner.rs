//! Sorts events into as few groups as will really run.
//!
//! The planner trusts no table and no counter count. It learns how many counters each event may
//! use by running copies of it, then packs the choosiest events first and runs every group it
//! proposes. It keeps nothing between calls, so counters that come and go need no special case.

mod packing;
mod placed;

use pmuscope_dataset::{EventStatus, Status};
use pmuscope_pmu::{Errno, Family, GroupOptions, Kernel, Pmu};
use serde::{Deserialize, Serialize};

use super::opening::open_group;
use crate::Error;

pub(super) use placed::{Placed, place};

/// More than any PMU has counters.
pub(crate) const MOST_COUNTERS: usize = 32;
/// A coarse clock may not tick in an empty window, so a trial tries microseconds, then milliseconds.
const TRIAL_SPINS: [u32; 3] = [0, 1 << 12, 1 << 22];

/// An event that runs alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Runnable {
    pub config: u64,
    /// How many copies of it run together: the counters that are open to it now.
    pub counters: usize,
}

/// Why an event cannot be counted, even alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Rejection {
    Refused(String),
    Unscheduled,
}

impl From<Rejection> for EventStatus {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Refused(cause) => Self::new(Status::Refused, cause),
            Rejection::Unscheduled => Self::new(
                Status::Unscheduled,
                "it opens, but does not run even alone; something else may hold its counter",
            ),
        }
    }
}

/// What each event does alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub runnable: Vec<Runnable>,
    pub rejected: Vec<(u64, Rejection)>,
}

/// Events that are counted together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineup {
    pub events: Vec<u64>,
    /// The ways to open it, each of which gives the events other counters.
    pub orders: Vec<Order>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Order {
    /// What is opened, the leader first.
    pub members: Vec<u64>,
    /// For each event of the lineup, the member that counts it.
    pub positions: Vec<usize>,
}

impl Lineup {
    /// Opens `events` just as they are.
    pub(crate) fn in_order(events: Vec<u64>) -> Self {
        let order = Order { members: events.clone(), positions: (0..events.len()).collect() };
        Self { events, orders: vec![order] }
    }

    /// One event on every counter that it may use.
    pub(crate) fn copies_of(event: Runnable) -> Self {
        Self::in_order(vec![event.config; event.counters])
    }
}

/// Whether events compete for counters. The kernel's own events do not.
pub(crate) fn has_counters(pmu: &Pmu) -> bool {
    !matches!(pmu.family(), Family::Software | Family::Tracepoint)
}

/// Plans groups of at most `limit` events. The calling thread must be on one of the PMU's CPUs.
pub(crate) struct Planner<'a> {
    pub kernel: &'a dyn Kernel,
    pub pmu: &'a Pmu,
    pub options: GroupOptions,
    pub limit: usize,
}

enum Trial {
    Ran,
    NeverRan,
    Refused(pmuscope_pmu::Refusal),
}

impl Planner<'_> {
    /// Runs each event alone, and on as many counters as it will take.
    pub(crate) fn survey(&self, events: &[u64]) -> Result<Survey, Error> {
        let mut survey = Survey::default();
        for &config in events {
            match self.count_counters(config)? {
                Ok(counters) => survey.runnable.push(Runnable { config, counters }),
                Err(rejection) => survey.rejected.push((config, rejection)),
            }
        }
        Ok(survey)
    }

    /// Puts each event in exactly one group, and finds up to `orders` ways to open each group.
    pub(crate) fn pack(&self, events: &[Runnable], orders: usize) -> Result<Vec<Lineup>, Error> {
        let kind = |event: &Runnable| (event.counters, self.pmu.allowed_counters(event.config));
        let fits = |group: &[Runnable]| self.runs(&self.arranged(group));
        let groups = packing::pack(events, self.limit, kind, fits)?;
        let lineup = |mut group: Vec<Runnable>| {
            let mut lineup = Lineup::in_order(self.arranged(&group));
            for _ in 1..orders {
                // Drivers serve events with the same constraint in the order of opening.
                for alike in group.chunk_by_mut(|a, b| kind(a) == kind(b)) {
                    alike.rotate_left((alike.len() / orders).max(1));
                }
                let members = self.arranged(&group);
                let is_new = lineup.orders.iter().all(|order| order.members != members);
                if is_new && self.runs(&members)? {
                    let position = |event| members.iter().position(|member| member == event);
                    let positions = lineup.events.iter().filter_map(position).collect();
                    lineup.orders.push(Order { members, positions });
                }
            }
            Ok(lineup)
        };
        groups.into_iter().map(lineup).collect()
    }

    fn count_counters(&self, config: u64) -> Result<Result<usize, Rejection>, Error> {
        let mut copies = self.limit.min(MOST_COUNTERS);
        while copies > 0 {
            copies = match self.trial(&vec![config; copies])? {
                Trial::Ran => return Ok(Ok(copies)),
                Trial::NeverRan => copies - 1,
                Trial::Refused(refusal) if refusal.member > 0 => refusal.member,
                Trial::Refused(refusal) if refusal.errno == Errno::BUSY => 0,
                Trial::Refused(refusal) => return Ok(Err(Rejection::Refused(refusal.to_string()))),
            };
        }
        Ok(Err(Rejection::Unscheduled))
    }

    /// `group` comes choosiest first, which suits any first-fit driver. A known one may know better.
    fn arranged(&self, group: &[Runnable]) -> Vec<u64> {
        let mut members: Vec<u64> = group.iter().map(|event| event.config).collect();
        self.pmu.arrange(&mut members);
        members
    }

    fn runs(&self, members: &[u64]) -> Result<bool, Error> {
        Ok(matches!(self.trial(members)?, Trial::Ran))
    }

    /// Opening proves little: drivers test a group against an empty PMU, some without its leader.
    fn trial(&self, members: &[u64]) -> Result<Trial, Error> {
        let mut group = match open_group(self.kernel, self.pmu, members, &self.options)? {
            Ok(group) => group,
            Err(refusal) => return Ok(Trial::Refused(refusal)),
        };
        for spins in TRIAL_SPINS {
            let spin = || (0..spins).for_each(|spin: u32| _ = std::hint::black_box(spin));
            let reading = group.measure(spin).map_err(Error::failed)?;
            if reading.enabled > 0 {
                return Ok(if reading.is_complete() { Trial::Ran } else { Trial::NeverRan });
            }
        }
        Ok(Trial::NeverRan)
    }
}
