//! What a PMU does when its events are really opened.

use std::hint::black_box;

use serde::Serialize;

use super::{Permissions, Problem, Severity};
use crate::access::{check_read_mode, group_limit};
use crate::probe::{known_event, try_open};
use crate::{
    EventSpace, Family, Group, GroupOptions, Kernel, Pinned, Pmu, Privilege, ReadMode, Request,
    ranges, tracepoints,
};

/// More than any core has.
const MOST_COUNTERS: usize = 64;
/// Another user's events take turns with ours, so one failure to run proves little.
const ATTEMPTS: usize = 3;

/// One PMU's part of a diagnosis.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PmuReport {
    /// Its name in sysfs.
    pub name: String,
    /// Which driver serves it.
    pub family: Family,
    /// Whether it counts what a CPU core does.
    pub is_core: bool,
    /// As a range list; `None` for all.
    pub cpus: Option<String>,
    /// Whether an event opened and, on a core PMU, counted. `None` if no event is known to try.
    pub usable: Option<bool>,
    /// Why it is not usable.
    pub obstacle: Option<Problem>,
    /// The most general-purpose events that ran together, on a core PMU.
    pub counters: Option<usize>,
    /// How many of cycles and instructions ran beside those, on counters of their own.
    pub fixed_counters: Option<usize>,
    /// Whether reads from user space work, and agree with `read`.
    pub user_reads: bool,
    /// Events that every core of this family counts, and that stayed at zero.
    pub dead_controls: Vec<String>,
    /// The size of the default event space, if there is one.
    pub events: Option<usize>,
    /// What that space holds, or why there is none.
    pub event_space: String,
}

impl PmuReport {
    pub(super) fn of(kernel: &dyn Kernel, pmu: &Pmu, permissions: &Permissions) -> Self {
        let space = EventSpace::of(kernel, pmu);
        let mut report = Self {
            name: pmu.name().to_owned(),
            family: pmu.family(),
            is_core: pmu.is_core(),
            cpus: pmu.cpus().map(ranges::print),
            usable: None,
            obstacle: None,
            counters: None,
            fixed_counters: None,
            user_reads: false,
            dead_controls: Vec::new(),
            events: space.as_ref().ok().map(EventSpace::size),
            event_space: match space {
                Ok(space) => space.description().to_owned(),
                Err(crate::Error::NoDefaultSpace { reason, .. }) => reason,
                Err(error) => error.to_string(),
            },
        };
        report.obstacle = report.try_out(kernel, pmu, permissions).err();
        report.usable = match pmu.family() {
            _ if report.obstacle.is_some() => Some(false),
            Family::Tracepoint => opens_a_tracepoint(kernel, pmu),
            Family::Breakpoint => Some(opens_a_breakpoint(kernel, pmu)),
            _ => (pmu.is_core() || known_event(pmu).is_some()).then_some(true),
        };
        report
    }

    fn try_out(
        &mut self,
        kernel: &dyn Kernel,
        pmu: &Pmu,
        permissions: &Permissions,
    ) -> Result<(), Problem> {
        let opens = |privilege| {
            try_open(kernel, pmu, privilege)
                .map_err(|refusal| permissions.explain(pmu, refusal, privilege))
        };
        if pmu.family() == Family::Other {
            return opens(Privilege::User).or_else(|_| opens(Privilege::UserAndKernel));
        }
        if !pmu.is_core() {
            return opens(Privilege::User);
        }
        let name = pmu.name();
        let pinned = pmu.choose_cpu(kernel, None).and_then(|cpu| Pinned::to(kernel, cpu));
        let _pinned = pinned.map_err(|_| out_of_reach(pmu))?;
        opens(Privilege::User)?;
        let Some(general) = general_event(pmu) else { return Ok(()) };
        self.count_counters(kernel, pmu, general);
        if self.counters == Some(0) {
            return Err(Severity::Error.problem(
                "counters_taken",
                format!("events of `{name}` open but never run, so something holds every counter"),
                "Stop other profilers and monitoring agents that count system-wide.",
            ));
        }
        let controls = positive_controls(pmu);
        let is_dead = |config: &&u64| run(kernel, pmu, &[**config]) == Some(0);
        self.dead_controls = controls.iter().filter(is_dead).map(|c| format!("{c:#04x}")).collect();
        if self.dead_controls.len() == controls.len() {
            return Err(Severity::Error.problem(
                "counts_nothing",
                format!("events of `{name}` run, but even instructions and cycles stay at zero"),
                "A hypervisor or the firmware withholds the counters: allow them there, or use another machine.",
            ));
        }
        let options = GroupOptions::new(Privilege::User, ReadMode::User);
        self.user_reads = check_read_mode(kernel, pmu, options).is_ok();
        Ok(())
    }

    fn count_counters(&mut self, kernel: &dyn Kernel, pmu: &Pmu, general: u64) {
        let limit = group_limit(kernel, pmu).unwrap_or(MOST_COUNTERS);
        let fits = |group: &[u64]| run(kernel, pmu, group).is_some();
        let counters = (1..=limit).take_while(|&size| fits(&vec![general; size])).count();
        let mut group = vec![general; counters];
        for control in [pmu.cycles(), pmu.instructions()].into_iter().flatten() {
            let larger = [&[control.config], &group[..]].concat();
            if control.has_own_counter && fits(&larger) {
                group = larger;
            }
        }
        (self.counters, self.fixed_counters) = (Some(counters), Some(group.len() - counters));
    }
}

fn out_of_reach(pmu: &Pmu) -> Problem {
    let fix = match pmu.cpus() {
        _ if pmu.is_offline() => {
            "They are all offline: bring one online with `sudo chcpu --enable CPU`.".to_owned()
        }
        Some(cpus) => format!("Add one of CPUs {} to its affinity or cpuset.", ranges::print(cpus)),
        None => "Allow it to call sched_getaffinity and sched_setaffinity.".to_owned(),
    };
    let cause = format!("this process may not run on any CPU of `{}`", pmu.name());
    Severity::Error.problem("affinity", cause, fix)
}

fn opens_a_tracepoint(kernel: &dyn Kernel, pmu: &Pmu) -> Option<bool> {
    let id = *tracepoints(kernel).get("sched:sched_switch")?;
    Some(Group::open(kernel, pmu, &[id], &GroupOptions::default()).is_ok())
}

fn opens_a_breakpoint(kernel: &dyn Kernel, pmu: &Pmu) -> bool {
    let (watched, options) = (0u64, GroupOptions::default());
    let request = Request {
        bp_type: perf_event_open_sys::bindings::HW_BREAKPOINT_W,
        config1: &raw const watched as u64,
        config2: size_of_val(&watched) as u64,
        ..options.request(pmu, 0.into())
    };
    Group::from_requests(kernel, &[request], &options).is_ok()
}

/// An event that any general counter takes, and no fixed one.
fn general_event(pmu: &Pmu) -> Option<u64> {
    match pmu.family() {
        Family::Apple => Some(0x05),
        Family::Intel => Some(0xc4),
        Family::Amd => Some(0xc2),
        Family::ArmV3 => Some(0x10),
        _ => known_event(pmu),
    }
}

/// Events that [`exercise`] must move. Hypervisors tend to let the first two through.
fn positive_controls(pmu: &Pmu) -> Vec<u64> {
    let others: &[u64] = match pmu.family() {
        // Branches.
        Family::Apple => &[0x8d],
        // Branches, loads and stores.
        Family::Intel => &[0xc4, 0x81d0, 0x82d0],
        // Branches, taken branches, operations, and dispatched loads and stores.
        Family::Amd => &[0xc2, 0xc4, 0xc1, 0x0729],
        // Data-cache accesses and predictable branches.
        Family::ArmV3 => &[0x04, 0x12],
        _ => &[],
    };
    let basic = [pmu.instructions(), pmu.cycles()].into_iter().flatten().map(|c| c.config);
    let controls: Vec<u64> = basic.chain(others.iter().copied()).collect();
    if controls.is_empty() { known_event(pmu).into_iter().collect() } else { controls }
}

/// The leader's count, if the group opens and runs.
fn run(kernel: &dyn Kernel, pmu: &Pmu, configs: &[u64]) -> Option<u64> {
    let mut group = Group::open(kernel, pmu, configs, &GroupOptions::default()).ok()?;
    (0..ATTEMPTS).find_map(|_| {
        let reading = group.measure(exercise).ok()?;
        reading.is_complete().then(|| reading.counts[0])
    })
}

/// Loads, stores and branches.
fn exercise() {
    let mut sum = 0u32;
    for step in 0..2000 {
        sum = black_box(sum.wrapping_add(step));
    }
}
