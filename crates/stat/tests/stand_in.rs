//! `stat`'s use of counters, on an M1 that stands in for one with a PMU.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;

use pmuscope_dataset::{EventId, Metadata};
use pmuscope_pmu::{Descriptor, Errno, Kernel, Pmu, Request};
use pmuscope_stat::{Counted, Meter, Program, Runs};
use pmuscope_testbed::{StandIn, machines};

/// Gives the inherited groups that are open equal turns. An event counts its config each nanosecond.
struct TakingTurns {
    machine: StandIn,
    inherited: RefCell<BTreeMap<Descriptor, Vec<u64>>>,
    cpus_while_counting: RefCell<Vec<usize>>,
}

const NANOSECONDS: u64 = 600;

impl Kernel for TakingTurns {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.machine.read_file(path)
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        self.machine.list_folder(path)
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let event = self.machine.open(request, leader)?;
        if request.inherit {
            assert!(request.exclude_kernel, "the sweep counted user mode only");
            let mut groups = self.inherited.borrow_mut();
            groups.entry(leader.unwrap_or(event)).or_default().push(request.config);
            self.cpus_while_counting.replace(self.allowed_cpus());
        }
        Ok(event)
    }

    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        self.machine.set_enabled(event, enabled)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let groups = self.inherited.borrow();
        let Some(configs) = groups.get(&leader) else { return self.machine.read(leader, words) };
        let running = NANOSECONDS / groups.len() as u64;
        let counts = configs.iter().map(|config| config * running);
        let header = [configs.len() as u64, NANOSECONDS, running];
        words.copy_from_slice(&header.into_iter().chain(counts).collect::<Vec<_>>());
        Ok(words.len())
    }

    fn close(&self, event: Descriptor) {
        self.inherited.borrow_mut().remove(&event);
        self.machine.close(event);
    }

    fn allowed_cpus(&self) -> Vec<usize> {
        self.machine.allowed_cpus()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        self.machine.set_allowed_cpus(cpus)
    }
}

fn swept(machine: &StandIn) -> Metadata {
    pmuscope_pmu::metadata(machine, &Pmu::named(machine, "apple_firestorm_pmu").unwrap(), 3)
}

/// Two pairs of events that all need counters 5 to 7, and one event that fits anywhere.
fn count(runs: Runs) -> Counted {
    let (inherited, cpus_while_counting) = Default::default();
    let kernel = TakingTurns { machine: machines::m1(), inherited, cpus_while_counting };
    let sets = [&[0xbf, 0xc0][..], &[0xc5, 0xcb], &[0x06]];
    let sets = sets.map(|set| set.iter().copied().map(EventId::raw).collect());
    let meter = Meter::new(&kernel, &swept(&kernel.machine)).unwrap();
    let counted = meter.count(&sets, &mut Program::new(vec!["true".into()]), runs).unwrap();
    assert_eq!(*kernel.cpus_while_counting.borrow(), [2, 3]);
    for set in &sets {
        let has_set = |group: &&pmuscope_stat::GroupCount| {
            set.iter().all(|event| group.counts.contains_key(event))
        };
        let group = counted.groups.iter().find(has_set).unwrap();
        for event in set {
            assert_eq!(group.counts[event], (event.config().unwrap() * NANOSECONDS) as f64);
        }
    }
    counted
}

fn shares(counted: &Counted) -> Vec<f64> {
    counted.groups.iter().map(|group| group.share).collect()
}

#[test]
fn events_that_do_not_fit_one_group_take_turns_on_the_swept_core_type() {
    let counted = count(Runs::Fewest);
    assert_eq!((counted.runs, shares(&counted)), (1, vec![0.5, 0.5]));
}

#[test]
fn or_get_a_run_for_each_group() {
    let counted = count(Runs::EachGroup);
    assert_eq!((counted.runs, shares(&counted)), (2, vec![1.0, 1.0]));
}

#[test]
fn another_revision_of_the_core_will_do_and_another_model_will_not() {
    let machine = machines::m1();
    let mut metadata = swept(&machine);
    metadata.machine.cpuid = "0x00000000612f0230".to_owned();
    assert!(Meter::new(&machine, &metadata).is_ok());
    metadata.machine.cpuid = "0x00000000611f0331".to_owned();
    let refusal = Meter::new(&machine, &metadata).err().unwrap().to_string();
    assert!(
        refusal.contains("0x00000000611f0331") && refusal.contains("another model"),
        "{refusal}"
    );
}
