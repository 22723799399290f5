//! The groups that stay open from one workload to the next.

use std::collections::{HashMap, HashSet};

use pmuscope_pmu::{Group, GroupOptions, Kernel, Pmu};

use super::super::opening::{open_accepted, open_group};
use super::super::planner::{Lineup, Order, Rejection};
use crate::Error;

/// The groups that were opened, and the events that were not.
type Filled = (Vec<Lineup>, Vec<(u64, Rejection)>);

pub(super) struct OpenGroups<'k> {
    kernel: &'k dyn Kernel,
    pmu: Pmu,
    options: GroupOptions,
    by_members: HashMap<Vec<u64>, Group<'k>>,
}

impl<'k> OpenGroups<'k> {
    pub(crate) fn new(kernel: &'k dyn Kernel, pmu: Pmu) -> Self {
        Self { kernel, pmu, options: GroupOptions::default(), by_members: HashMap::new() }
    }

    /// Leaves open every order of `lineups` that the kernel still accepts, and nothing else.
    pub(crate) fn open(&mut self, lineups: &[Lineup], options: GroupOptions) -> Result<(), Error> {
        let orders = || lineups.iter().flat_map(|lineup| &lineup.orders);
        let wanted: HashSet<_> = orders().map(|order| &order.members).collect();
        let is_same_mode = std::mem::replace(&mut self.options, options) == options;
        self.by_members.retain(|members, _| is_same_mode && wanted.contains(members));
        for Order { members, .. } in orders() {
            if !self.by_members.contains_key(members)
                && let Ok(group) = open_group(self.kernel, &self.pmu, members, &options)?
            {
                self.by_members.insert(members.clone(), group);
            }
        }
        Ok(())
    }

    /// Groups events that need no counters, opening each just once: the last close of a tracepoint
    /// takes tens of milliseconds.
    pub(crate) fn fill(
        &mut self,
        events: &[u64],
        limit: usize,
        options: GroupOptions,
    ) -> Result<Filled, Error> {
        self.close();
        self.options = options;
        let (mut lineups, mut rejected) = (Vec::new(), Vec::new());
        for configs in events.chunks(limit) {
            let accepted = open_accepted(self.kernel, &self.pmu, configs, &options)?;
            rejected.extend(accepted.rejected);
            if let Some(group) = accepted.group {
                self.by_members.insert(accepted.members.clone(), group);
                lineups.push(Lineup::in_order(accepted.members));
            }
        }
        Ok((lineups, rejected))
    }

    pub(crate) fn get(&mut self, order: &Order) -> Option<&mut Group<'k>> {
        self.by_members.get_mut(&order.members)
    }

    pub(crate) fn close(&mut self) {
        self.by_members.clear();
    }
}
