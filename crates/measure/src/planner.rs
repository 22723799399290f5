//! Sorts events into as few groups as will really run.
//!
//! The planner trusts no table and no counter count. It learns how many counters each event may
//! use by running copies of it, then packs the choosiest events first and runs every group it
//! proposes. It keeps nothing between calls, so counters that come and go need no special case.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Errno, GroupOptions, Kernel, Pmu};

use crate::lineup::{Rejection, Runnable};
use crate::{Arranged, Error, Lineup, Order, open_group, packing};

/// More than any PMU has counters.
pub(crate) const MOST_COUNTERS: usize = 32;
/// A coarse clock may not tick in an empty window, so a trial tries microseconds, then milliseconds.
const TRIAL_SPINS: [u32; 3] = [0, 1 << 12, 1 << 22];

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
    pub(crate) fn survey(&self, events: &[Encoding]) -> Result<Arranged, Error> {
        let mut survey = Arranged::default();
        for &config in events {
            let allowed = self.pmu.allowed_counters(config);
            match self.count_counters(config)? {
                Ok(counters) => survey.runnable.push(Runnable { config, counters, allowed }),
                Err(rejection) => survey.rejected.push((config, rejection)),
            }
        }
        Ok(survey)
    }

    /// Puts each event in exactly one group, and finds up to `orders` ways to open each group.
    pub(crate) fn pack(&self, events: &[Runnable], orders: usize) -> Result<Vec<Lineup>, Error> {
        let kind = Runnable::kind;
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

    fn count_counters(&self, config: Encoding) -> Result<Result<usize, Rejection>, Error> {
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
    fn arranged(&self, group: &[Runnable]) -> Vec<Encoding> {
        let mut members: Vec<Encoding> = group.iter().map(|event| event.config).collect();
        self.pmu.arrange(&mut members);
        members
    }

    fn runs(&self, members: &[Encoding]) -> Result<bool, Error> {
        Ok(self.pmu.has_registers_for(members) && matches!(self.trial(members)?, Trial::Ran))
    }

    /// Opening proves little: drivers test a group against an empty PMU, some without its leader.
    fn trial(&self, members: &[Encoding]) -> Result<Trial, Error> {
        let mut group = match open_group(self.kernel, self.pmu, members, &self.options)? {
            Ok(group) => group,
            Err(refusal) => return Ok(Trial::Refused(refusal)),
        };
        for spins in TRIAL_SPINS {
            let spin = || (0..spins).for_each(|spin: u32| _ = std::hint::black_box(spin));
            let reading = group.measure(spin)?;
            if reading.enabled > 0 {
                return Ok(if reading.is_complete() { Trial::Ran } else { Trial::NeverRan });
            }
        }
        Ok(Trial::NeverRan)
    }
}
