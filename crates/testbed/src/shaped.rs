//! For benchmarks: a PMU with a real core's shape, whose groups are real groups of software events.
//!
//! A [`StandIn`] gives the files and the driver's rules. Every group that it accepts is also opened
//! in the running kernel, which switches and reads it around the real workloads. The counts are made
//! up, but for the tenth of events that count the real clock and so have real noise.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;

use fastrand::Rng;
use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Descriptor, Errno, Host, Kernel, Request};
use pmuscope_workloads::{Arena, Entry, Error, Stage, Subject};

use crate::StandIn;

const SOFTWARE_PMU: u32 = 1;
const TASK_CLOCK: u64 = 1;
const PAGE_FAULTS: u64 = 2;
const MASK_BITS: u64 = 0xff00;
const X86_CODE_BITS: u64 = 0xf_0000_00ff;
const COUNTER_MASK_OF_ONE: u64 = 1 << 24;
/// The words of a group read before its counts.
const HEADER: usize = 3;

/// What one bit of a mask can count: a behaviour, in the workloads with more data lines than this.
/// Instructions come first.
const OCCURRENCES: [(&str, u64); 18] = [
    ("instructions", 0),
    ("loads", 0),
    ("stores", 0),
    ("branches", 0),
    ("branches_taken", 0),
    ("calls", 0),
    ("returns", 0),
    ("int_multiplies", 0),
    ("fp_vector_ops", 0),
    ("atomics", 0),
    ("line_splits", 0),
    ("mispredicts_conditional", 0),
    ("mispredicts_indirect", 0),
    ("loads", 512),
    ("loads", 8192),
    ("loads", 262_144),
    ("stores", 512),
    ("stores", 8192),
];
/// Of those with a footprint, as the width of an even spread.
const MISS_NOISE: f64 = 0.015;

pub struct Shaped {
    rules: StandIn,
    published: BTreeSet<Encoding>,
    /// The bits of each event code that some published mask has.
    live_bits: BTreeMap<u64, u64>,
    /// The configs of instructions and of cycles.
    controls: [u64; 2],
    open: RefCell<Open>,
}

#[derive(Default)]
struct Open {
    /// The stand-in's descriptor for each real one.
    twins: HashMap<i32, Descriptor>,
    groups: HashMap<i32, Vec<Member>>,
    enabled: Option<i32>,
}

#[derive(Default)]
struct Member {
    /// Places in `OCCURRENCES`, each with a factor.
    parts: Vec<(usize, f64)>,
    /// How many times it counts the real clock.
    clocks: f64,
    total: u64,
}

impl Shaped {
    /// Every mask is live that shares a bit with a published one, and counts the sum of those bits.
    /// One bit in three counts less with `cmask=1`. Each other published event counts something else.
    pub fn new(rules: StandIn, published: BTreeSet<Encoding>, controls: [u64; 2]) -> Self {
        let mut live_bits = BTreeMap::new();
        for event in &published {
            *live_bits.entry(event.config & X86_CODE_BITS).or_default() |= event.config & MASK_BITS;
        }
        Self { rules, published, live_bits, controls, open: RefCell::default() }
    }

    fn member(&self, event: Encoding) -> Member {
        let mut member = Member::default();
        let mut add = |key: u64, factor: f64| {
            let mut random = Rng::with_seed(key);
            let factor = factor * f64::from(random.u8(1..=4));
            match random.u8(..10) {
                0 => member.clocks += factor,
                _ => member.parts.push((random.usize(..OCCURRENCES.len()), factor)),
            }
        };
        let plain = event.config & (X86_CODE_BITS | MASK_BITS);
        let (code, is_plain) = (plain & X86_CODE_BITS, event == plain.into());
        if event == self.controls[0].into() {
            member.parts.push((0, 1.0));
        } else if event == self.controls[1].into() {
            member.clocks = 1.0;
        } else if self.published.contains(&event) && (!is_plain || plain == code) {
            add(event.config ^ event.config1.rotate_left(40), 1.0);
        } else if is_plain || event == (plain | COUNTER_MASK_OF_ONE).into() {
            let live = plain & self.live_bits.get(&code).unwrap_or(&0);
            for bit in (8..16).filter(|bit| live >> bit & 1 == 1) {
                add(code | 1 << bit, if is_plain || (code + bit) % 3 != 0 { 1.0 } else { 0.6 });
            }
        }
        member
    }

    pub fn stage(&self, arena: Arena) -> impl Stage + '_ {
        Counting { kernel: self, arena }
    }
}

impl Kernel for Shaped {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.rules.read_file(path)
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        self.rules.list_folder(path)
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let open = &mut *self.open.borrow_mut();
        let twin = self.rules.open(request, leader.map(|leader| open.twins[&leader.0]))?;
        self.rules.state.borrow_mut().opened.clear();
        let member = self.member(Encoding { config: request.config, config1: request.config1 });
        let config = if member.clocks > 0.0 { TASK_CLOCK } else { PAGE_FAULTS };
        let real =
            Host.open(&Request { pmu_type: SOFTWARE_PMU, config, config1: 0, ..*request }, leader)?;
        open.twins.insert(real.0, twin);
        open.groups.entry(leader.unwrap_or(real).0).or_default().push(member);
        Ok(real)
    }

    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        self.open.borrow_mut().enabled = enabled.then_some(event.0);
        Host.set_enabled(event, enabled)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let length = Host.read(leader, words)?;
        for (word, member) in words[HEADER..].iter_mut().zip(&self.open.borrow().groups[&leader.0])
        {
            *word = member.total + (member.clocks * *word as f64) as u64;
        }
        Ok(length)
    }

    fn close(&self, event: Descriptor) {
        let open = &mut *self.open.borrow_mut();
        open.groups.remove(&event.0);
        open.twins.remove(&event.0).into_iter().for_each(|twin| self.rules.close(twin));
        Host.close(event);
    }

    fn allowed_cpus(&self) -> Vec<usize> {
        self.rules.allowed_cpus()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        // The stand-in has four CPUs, and this machine at least two.
        Host.set_allowed_cpus(&Vec::from_iter(cpus.iter().map(|cpu| cpu % 2)))?;
        self.rules.set_allowed_cpus(cpus)
    }

    fn preemptions(&self) -> u64 {
        Host.preemptions()
    }
}

struct Counting<'k> {
    kernel: &'k Shaped,
    arena: Arena,
}

struct Running<'a> {
    kernel: &'a Shaped,
    real: Box<dyn Subject + 'a>,
    /// Of each of `OCCURRENCES`, in one iteration.
    rates: Vec<f64>,
    random: Rng,
}

impl Stage for Counting<'_> {
    fn load(&mut self, entry: &Entry) -> Result<Box<dyn Subject + '_>, Error> {
        let workload = entry.workload();
        let rate = |&(behaviour, lines): &(&str, u64)| {
            let is_beyond = lines == 0 || workload.footprint.data_lines > Some(lines);
            workload.count(behaviour).filter(|_| is_beyond).unwrap_or(0.0)
                / entry.iterations() as f64
        };
        let (real, rates) =
            (Stage::load(&mut self.arena, entry)?, OCCURRENCES.iter().map(rate).collect());
        Ok(Box::new(Running { kernel: self.kernel, real, rates, random: Rng::new() }))
    }
}

impl Subject for Running<'_> {
    fn run(&mut self, iterations: u64) {
        self.real.run(iterations);
        let open = &mut *self.kernel.open.borrow_mut();
        for member in
            open.enabled.and_then(|leader| open.groups.get_mut(&leader)).into_iter().flatten()
        {
            for &(at, factor) in &member.parts {
                let noise = if OCCURRENCES[at].1 > 0 {
                    MISS_NOISE * (self.random.f64() - 0.5)
                } else {
                    0.0
                };
                member.total +=
                    (factor * self.rates[at] * iterations as f64 * (1.0 + noise)).round() as u64;
            }
        }
    }

    fn warm(&mut self) {
        self.real.warm();
    }
}
