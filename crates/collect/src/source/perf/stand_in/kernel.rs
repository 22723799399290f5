//! A model of perf_event: opening, scheduling and reading groups on a few counters.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use pmuscope_pmu::{Descriptor, Errno, Kernel, Request};
use pmuscope_workloads::Entry;

/// What starting and stopping a window adds to every event that counts anything.
const HARNESS: u64 = 37;
/// What the first window after a switch of groups, or a preempted one, adds on top.
const POLLUTION: u64 = 5000;

/// What the silicon does with an event on a counter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Nothing,
    Counts(&'static str, f64),
    /// Instructions, give or take up to a half.
    Noisy,
    HarnessOnly,
    /// The counter keeps its previous event.
    Echo,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Driver {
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
pub(super) struct Unit {
    pub name: &'static str,
    pub pmu_type: u32,
    pub cpus: &'static [usize],
    pub driver: Driver,
    /// The counters that the driver allows an event.
    pub allowed: fn(u64) -> u32,
    /// Whether an event takes the next counter too.
    pub takes_pair: fn(u64) -> bool,
    pub refuses: fn(&Request) -> Option<Errno>,
    pub meaning: fn(u64, u32) -> Meaning,
}

#[derive(Default)]
struct OpenGroup {
    unit: usize,
    configs: Vec<u64>,
    is_leader_checked: bool,
    /// Enabled, running, then the counts.
    words: Vec<u64>,
}

#[derive(Default)]
pub(super) struct State {
    /// Counters that the watchdog or another user holds.
    pub taken: u32,
    /// Whether every counter stands still, as when a host takes the PMU from its guest.
    pub is_frozen: bool,
    /// Every so many windows, one is preempted.
    pub preempt_every: Option<u64>,
    /// How many times slower the clock says that workloads are.
    pub slowdown: u32,
    pub cpus: Vec<usize>,
    pub files: BTreeMap<String, String>,
    pub most_open: usize,
    /// How often each PMU type and config has been opened.
    pub opened: BTreeMap<(u32, u64), usize>,
    windows: u64,
    preemptions: u64,
    open: usize,
    next_descriptor: i32,
    groups: BTreeMap<i32, OpenGroup>,
    /// The enabled group, with its members' counters if it was scheduled.
    enabled: Option<(i32, Option<Vec<u32>>)>,
    last_leader: i32,
    selected: [Meaning; 32],
}

pub(super) struct StandIn {
    pub units: Vec<Unit>,
    pub state: RefCell<State>,
}

impl Unit {
    fn schedule(&self, configs: &[u64], mut used: u32) -> Option<Vec<u32>> {
        let mut members: Vec<usize> = (0..configs.len()).collect();
        if self.driver == Driver::ByWeight {
            members.sort_by_key(|&member| (self.allowed)(configs[member]).count_ones());
        }
        let mut counters = vec![0; configs.len()];
        for member in members {
            let width = if (self.takes_pair)(configs[member]) { 0b11 } else { 0b01 };
            let allowed = (self.allowed)(configs[member]);
            // Fixed counters are numbered from 16 here.
            let mut in_order = (16..20).chain(0..16);
            counters[member] =
                in_order.find(|at| allowed >> at & 1 == 1 && used & width << at == 0)?;
            used |= width << counters[member];
        }
        Some(counters)
    }
}

impl Meaning {
    /// The true count over `iterations`.
    pub(crate) fn count(self, entry: &Entry, iterations: u64) -> u64 {
        let (behaviour, factor) = match self {
            Self::Counts(behaviour, factor) => (behaviour, factor),
            Self::Noisy => ("instructions", 1.0),
            _ => return 0,
        };
        let whole = factor * entry.workload().count(behaviour).unwrap_or(0.0);
        (whole * iterations as f64 / entry.iterations() as f64).ceil() as u64
    }
}

impl StandIn {
    /// What happens to the counters while a workload runs.
    pub(crate) fn run(&self, entry: &Entry, iterations: u64) {
        let state = &mut *self.state.borrow_mut();
        let Some((leader, counters)) = &state.enabled else {
            let nanoseconds = 20_000 * u64::from(state.slowdown);
            return std::thread::sleep(std::time::Duration::from_nanos(nanoseconds));
        };
        state.windows += 1;
        let is_preempted = state.preempt_every.is_some_and(|n| state.windows.is_multiple_of(n));
        state.preemptions += u64::from(is_preempted);
        let is_cold = std::mem::replace(&mut state.last_leader, *leader) != *leader;
        let words = &mut state.groups.get_mut(leader).unwrap().words;
        words[0] += 10 * iterations;
        let Some(counters) = counters else { return };
        words[1] += 10 * iterations;
        for (word, &counter) in words[2..].iter_mut().zip(counters).filter(|_| !state.is_frozen) {
            let meaning = state.selected[counter as usize];
            let count = meaning.count(entry, iterations);
            *word += match meaning {
                Meaning::Noisy => count + fastrand::Rng::with_seed(state.windows).u64(..=count / 2),
                Meaning::Counts("loads", _) if is_cold || is_preempted => count + POLLUTION,
                _ => count,
            };
        }
    }
}

impl Kernel for StandIn {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.state.borrow().files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let files = &self.state.borrow().files;
        let name = |file: &String| Some(file.strip_prefix(path)?.split('/').nth(1)?.to_owned());
        Ok(files.keys().filter_map(name).collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let state = &mut *self.state.borrow_mut();
        let index = self.units.iter().position(|unit| unit.pmu_type == request.pmu_type);
        let (index, unit) = index.map(|index| (index, self.units[index])).ok_or(Errno::NOENT)?;
        if let Some(errno) = (unit.refuses)(request) {
            return Err(errno);
        }
        state.next_descriptor += 1;
        let key = leader.map_or(state.next_descriptor, |leader| leader.0);
        let group = state.groups.entry(key).or_insert_with(|| OpenGroup {
            unit: index,
            configs: Vec::new(),
            is_leader_checked: match unit.driver {
                Driver::ByWeight => true,
                Driver::FirstFit => request.enable_on_exec || !request.disabled,
                Driver::FirstFitWithHole => !request.disabled,
            },
            words: vec![0, 0],
        });
        assert!(leader.is_none() || !request.disabled, "a disabled sibling would read zero");
        group.configs.push(request.config);
        // Drivers check a group against an empty PMU.
        let checked = &group.configs[usize::from(!group.is_leader_checked)..];
        if group.unit != index || unit.schedule(checked, 0).is_none() {
            group.configs.pop();
            return Err(Errno::INVAL);
        }
        group.words.push(0);
        *state.opened.entry((request.pmu_type, request.config)).or_default() += 1;
        state.open += 1;
        state.most_open = state.most_open.max(state.open);
        Ok(Descriptor(state.next_descriptor))
    }

    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        let state = &mut *self.state.borrow_mut();
        let group = state.groups.get_mut(&event.0).ok_or(Errno::BADF)?;
        if !enabled {
            state.enabled = None;
            return Ok(());
        }
        assert!(state.enabled.is_none(), "two groups are enabled at once");
        let unit = self.units[group.unit];
        let is_on_its_cpu = state.cpus.iter().all(|cpu| unit.cpus.contains(cpu));
        let counters = unit.schedule(&group.configs, state.taken).filter(|_| is_on_its_cpu);
        group.words[0] += 100;
        group.words[1] += if counters.is_some() { 100 } else { 0 };
        for (member, &counter) in counters.iter().flatten().enumerate() {
            let selected = &mut state.selected[counter as usize];
            match (unit.meaning)(group.configs[member], counter) {
                Meaning::Echo => {}
                meaning => *selected = meaning,
            }
            if *selected != Meaning::Nothing && !state.is_frozen {
                group.words[2 + member] += HARNESS;
            }
        }
        state.enabled = Some((event.0, counters));
        Ok(())
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let state = self.state.borrow();
        let group = state.groups.get(&leader.0).ok_or(Errno::BADF)?;
        let words = words.get_mut(..=group.words.len()).ok_or(Errno::NOSPC)?;
        words[0] = group.configs.len() as u64;
        words[1..].copy_from_slice(&group.words);
        Ok(words.len())
    }

    fn close(&self, event: Descriptor) {
        let state = &mut *self.state.borrow_mut();
        state.groups.remove(&event.0);
        state.open -= 1;
    }

    fn allowed_cpus(&self) -> Vec<usize> {
        self.state.borrow().cpus.clone()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        self.state.borrow_mut().cpus = cpus.to_vec();
        Ok(())
    }

    fn preemptions(&self) -> u64 {
        self.state.borrow().preemptions
    }
}
