//! A model of perf_event: opening, scheduling and reading groups on a few counters.

mod files;
mod running;
mod unit;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Descriptor, Errno, Kernel, Request};

use crate::silicon::Silicon;
pub(crate) use files::{CPUS, SOFTWARE};
pub(crate) use unit::FIXED;
pub use unit::{Driver, Meaning, Unit};

/// What starting and stopping a window adds to every event that counts anything.
const HARNESS: u64 = 37;

#[derive(Default)]
struct OpenGroup {
    unit: usize,
    events: Vec<Encoding>,
    is_leader_checked: bool,
    /// Enabled, running, then the counts.
    words: Vec<u64>,
}

/// What a test may look at, or change in the middle of a run.
#[derive(Default)]
pub struct State {
    /// Counters that the watchdog or another user holds.
    pub taken: u32,
    /// How many counters a hypervisor's host can back at once. Any more read zero.
    pub backed: Option<usize>,
    /// Whether every counter stands still, as when a host takes the PMU from its guest.
    pub is_frozen: bool,
    /// Every so many windows, one is preempted.
    pub preempt_every: Option<u64>,
    /// How many times slower the clock says that workloads are.
    pub slowdown: u32,
    /// The CPUs that the thread may run on.
    pub cpus: Vec<usize>,
    /// The text of each file, by its path.
    pub files: BTreeMap<String, String>,
    /// The most events that have been open at once.
    pub most_open: usize,
    /// Every request that was granted.
    pub opened: Vec<Request>,
    windows: u64,
    preemptions: u64,
    /// The events that are open now.
    pub open: usize,
    next_descriptor: i32,
    groups: BTreeMap<i32, OpenGroup>,
    /// The enabled group, with its members' counters if it was scheduled.
    enabled: Option<(i32, Option<Vec<u32>>)>,
    last_leader: i32,
    selected: [Meaning; 32],
}

/// A kernel that cannot be booted here. A reference to it is also the stage for its workloads.
pub struct StandIn {
    /// Its PMUs.
    pub units: Vec<Unit>,
    /// What the `cpuid` instruction answers, by leaf and subleaf.
    pub cpuid: BTreeMap<(u32, u32), [u32; 4]>,
    /// The config that its driver opens for the `type` and `config` of a generic event.
    pub(crate) wiring: BTreeMap<(u32, u64), u64>,
    /// What changes while it runs.
    pub state: RefCell<State>,
    /// A model core, whose events count on any PMU that takes their configs.
    pub(crate) silicon: Option<RefCell<Silicon>>,
}

impl StandIn {
    /// Makes every unit mask of a model core live that covers one of its events. Each `planted`
    /// mask counts half as much again in its family of workloads, and one instruction in twenty.
    #[must_use]
    pub fn with_every_mask(self, planted: impl IntoIterator<Item = (u64, String)>) -> Self {
        if let Some(silicon) = &self.silicon {
            silicon.borrow_mut().combine_masks();
            silicon.borrow_mut().planted.extend(planted);
        }
        self
    }

    /// The raw event behind a generic one, whose config may name a PMU in its upper half.
    fn translated(&self, request: &Request) -> Option<Request> {
        if !matches!(request.pmu_type, 0 | 3) {
            return Some(*request);
        }
        let config = *self.wiring.get(&(request.pmu_type, request.config & 0xffff_ffff))?;
        let named = Some((request.config >> 32) as u32).filter(|&pmu_type| pmu_type != 0);
        let mut cores = self.units.iter().filter(|unit| unit.name != SOFTWARE.name);
        Some(Request { pmu_type: named.or(Some(cores.next()?.pmu_type))?, config, ..*request })
    }

    fn meaning(&self, unit: &Unit, event: Encoding, counter: u32) -> Meaning {
        if let Some(meaning) = unit.second_meaning.filter(|_| event.config1 != 0) {
            return meaning(event);
        }
        let config = event.config;
        match &self.silicon {
            Some(silicon) if silicon.borrow().counts(config) => Meaning::Modelled(config),
            _ => (unit.meaning)(config, counter),
        }
    }
}

impl Kernel for StandIn {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.state.borrow().files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let files = &self.state.borrow().files;
        let name = |file: &String| {
            Some(file.strip_prefix(path)?.strip_prefix('/')?.split('/').next()?.to_owned())
        };
        Ok(files.keys().filter_map(name).collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let request = &self.translated(request).ok_or(Errno::NOENT)?;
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
            events: Vec::new(),
            is_leader_checked: match unit.driver {
                Driver::ByWeight => true,
                Driver::FirstFit => request.enable_on_exec || !request.disabled,
                Driver::FirstFitWithHole => !request.disabled,
            },
            words: vec![0, 0],
        });
        assert!(leader.is_none() || !request.disabled, "a disabled sibling would read zero");
        group.events.push(Encoding { config: request.config, config1: request.config1 });
        // Drivers check a group against an empty PMU.
        let checked = &group.events[usize::from(!group.is_leader_checked)..];
        if group.unit != index || unit.schedule(checked, 0).is_none() {
            group.events.pop();
            return Err(Errno::INVAL);
        }
        group.words.push(0);
        state.opened.push(*request);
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
        let is_on_its_cpu =
            unit.cpus.is_none_or(|own| state.cpus.iter().all(|cpu| own.contains(cpu)));
        let counters = unit.schedule(&group.events, state.taken).filter(|_| is_on_its_cpu);
        group.words[0] += 100;
        group.words[1] += if counters.is_some() { 100 } else { 0 };
        for (member, &counter) in counters.iter().flatten().enumerate() {
            let selected = &mut state.selected[counter as usize];
            match self.meaning(&unit, group.events[member], counter) {
                Meaning::Echo => {}
                meaning => *selected = meaning,
            }
            if *selected != Meaning::Nothing
                && !state.is_frozen
                && state.backed.is_none_or(|most| member < most)
            {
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
        words[0] = group.events.len() as u64;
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

    fn page_size(&self) -> u64 {
        self.silicon.as_ref().map_or(4096, |silicon| silicon.borrow().core.design.page_size)
    }

    fn cpuid(&self, leaf: u32, subleaf: u32) -> Option<[u32; 4]> {
        self.cpuid.get(&(leaf, subleaf)).copied()
    }
}
