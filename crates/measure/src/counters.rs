//! A pinned thread, and the groups that stay open from one workload to the next.

use std::collections::{HashMap, HashSet};

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Control, Group, GroupOptions, Kernel, Pinned, Pmu, ReadMode};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use crate::lineup::Rejection;
use crate::planner::Planner;
use crate::{Arranged, Arrangement, Error, Lineup, Order, Reads, open_group};

/// Open events make every context switch dearer, so more at once would gain nothing.
pub(crate) const MOST_DESCRIPTORS: u64 = 2048;
/// For a worker's pipes, the workloads and the echo test's primers.
pub(crate) const SPARE_DESCRIPTORS: u64 = 40;

/// All that another process needs to open a session's groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub pmu: String,
    pub cpu: usize,
    pub options: GroupOptions,
}

/// While this lives, the thread stays on its CPU, and so do the processes that it starts.
pub struct Counters<'k> {
    pub kernel: &'k dyn Kernel,
    pub pmu: Pmu,
    setup: Setup,
    reads: Reads,
    by_members: HashMap<Vec<Encoding>, Group<'k>>,
    /// When the last event closes, Intel's driver frees buffers on every CPU, and it allocates them
    /// again at the next open. This one is never started, and so takes no counter.
    _keeper: Option<Group<'k>>,
    _pinned: Pinned<'k>,
}

impl<'k> Counters<'k> {
    pub fn new(kernel: &'k dyn Kernel, setup: &Setup) -> Result<Self, Error> {
        // Every event is a descriptor, and the usual soft limit of 1,024 is only a default.
        let files = getrlimit(Resource::Nofile);
        let wanted = files.maximum.unwrap_or(u64::MAX).min(MOST_DESCRIPTORS + SPARE_DESCRIPTORS);
        let current = files.current.map(|soft| soft.max(wanted));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..files });
        let pmu = Pmu::named(kernel, &setup.pmu)?;
        let plain = GroupOptions { read: ReadMode::Syscall, ..setup.options };
        let keep = |control: Control| Group::open(kernel, &pmu, &[control.config], &plain).ok();
        Ok(Self {
            kernel,
            _keeper: pmu.instructions().and_then(keep),
            pmu,
            _pinned: Pinned::to(kernel, setup.cpu)?,
            setup: setup.clone(),
            reads: Reads::Plain,
            by_members: HashMap::new(),
        })
    }

    /// Returns whether the thread had been let go, as when its cpuset changes.
    pub fn return_to_cpu(&self) -> Result<bool, Error> {
        let own = [self.setup.cpu];
        if self.kernel.allowed_cpus() == own {
            return Ok(false);
        }
        match self.kernel.set_allowed_cpus(&own) {
            Ok(()) if self.kernel.allowed_cpus() == own => Ok(true),
            _ => Err(Error::CpuTaken(self.setup.cpu)),
        }
    }

    pub fn arrange(&mut self, request: &Arrangement) -> Result<Arranged, Error> {
        self.by_members.clear();
        match *request {
            Arrangement::Survey { ref events, limit, reads } => {
                self.planner(limit, reads).survey(events)
            }
            Arrangement::Pack { ref events, limit, reads, orders } => {
                let lineups = self.planner(limit, reads).pack(events, orders)?;
                Ok(Arranged { lineups, ..Arranged::default() })
            }
            Arrangement::Fill { ref events, limit, reads } => self.fill(events, limit, reads),
            Arrangement::Close => Ok(Arranged::default()),
        }
    }

    /// Leaves open every order of `lineups` that the kernel still accepts, and nothing else.
    pub fn open(&mut self, lineups: &[Lineup], reads: Reads) -> Result<(), Error> {
        let orders = || lineups.iter().flat_map(|lineup| &lineup.orders);
        let wanted: HashSet<_> = orders().map(|order| &order.members).collect();
        let options = self.options(reads);
        let is_same_mode = options == self.options(self.reads);
        self.reads = reads;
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

    pub fn get(&mut self, order: &Order) -> Option<&mut Group<'k>> {
        self.by_members.get_mut(&order.members)
    }

    pub(crate) fn planner(&self, limit: usize, reads: Reads) -> Planner<'_> {
        Planner { kernel: self.kernel, pmu: &self.pmu, options: self.options(reads), limit }
    }

    pub(crate) fn options(&self, reads: Reads) -> GroupOptions {
        match reads {
            Reads::Plain => GroupOptions { read: ReadMode::Syscall, ..self.setup.options },
            Reads::Chosen => self.setup.options,
        }
    }

    /// Opens each event just once: the last close of a tracepoint takes tens of milliseconds.
    fn fill(&mut self, events: &[Encoding], limit: usize, reads: Reads) -> Result<Arranged, Error> {
        self.reads = reads;
        let mut arranged = Arranged::default();
        for configs in events.chunks(limit) {
            let (group, refusals) =
                Group::open_accepted(self.kernel, &self.pmu, configs, &self.options(reads));
            let mut members = configs.to_vec();
            for refusal in refusals.into_iter().rev() {
                if refusal.is_environmental() {
                    return Err(Error::Exhausted(refusal));
                }
                let config = members.remove(refusal.member);
                arranged.rejected.push((config, Rejection::Refused(refusal.to_string())));
            }
            if let Some(group) = group {
                self.by_members.insert(members.clone(), group);
                arranged.lineups.push(Lineup::in_order(members));
            }
        }
        Ok(arranged)
    }
}
