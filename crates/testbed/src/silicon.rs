//! A model core as a kernel's counters see it: window by window, and with noise.

use std::collections::HashMap;

use fastrand::Rng;
use pmuscope_workloads::Entry;

use crate::model::Model;
use crate::replay::Replay;
use crate::{Core, Part, Tally};

/// Standard deviations, as shares of a count.
const TIME_NOISE: f64 = 0.008;
const MISS_NOISE: f64 = 0.004;
/// The most counts that interrupts add to a window.
const STRAY_CYCLES: u64 = 40;
const STRAY_MISSES: u64 = 3;

pub(crate) struct Silicon {
    pub core: Core,
    model: Model,
    replays: HashMap<String, Replay>,
    /// Masks that are no event of the core, with the configs of the events that each adds up.
    pub unions: HashMap<u64, Vec<u64>>,
    /// Configs that count more in one family of workloads.
    pub planted: HashMap<u64, String>,
    random: Rng,
    /// Chooses among a workload's recorded pairs.
    turn: usize,
    last_length: u64,
}

/// One window, whose every reading has noise of its own.
pub(crate) struct Window<'a> {
    core: &'a Core,
    unions: &'a HashMap<u64, Vec<u64>>,
    planted: &'a HashMap<u64, String>,
    family: &'a str,
    tally: &'a Tally,
    scale: f64,
    random: &'a mut Rng,
}

impl Silicon {
    pub(crate) fn new(core: &Core, seed: u64) -> Self {
        let (model, random) = (Model::new(&core.design), Rng::with_seed(seed));
        Self {
            core: core.clone(),
            model,
            replays: HashMap::new(),
            unions: HashMap::new(),
            planted: HashMap::new(),
            random,
            turn: 0,
            last_length: 0,
        }
    }

    pub(crate) fn load(&mut self, entry: &Entry) {
        if !self.replays.contains_key(entry.name()) {
            self.model.reshare(&mut self.random);
            self.replays.insert(entry.name().to_owned(), Replay::record(&mut self.model, entry));
        }
    }

    /// Runs a workload that has been loaded.
    pub(crate) fn run<'a>(&'a mut self, entry: &'a Entry, iterations: u64) -> Window<'a> {
        // The two windows of a pair come from one recorded pair.
        let follows_another = std::mem::replace(&mut self.last_length, iterations) != iterations;
        if iterations < entry.iterations() && !(follows_another && iterations == entry.baseline()) {
            self.turn = self.random.u8(..).into();
        }
        let (tally, scale) = self.replays[entry.name()].window(iterations, self.turn);
        let (unions, planted, family) = (&self.unions, &self.planted, &entry.workload().family);
        Window { core: &self.core, unions, planted, family, tally, scale, random: &mut self.random }
    }

    pub(crate) fn counts(&self, config: u64) -> bool {
        self.unions.contains_key(&config) || self.core.event(config).is_some()
    }

    /// Makes each other mask of an x86 code count the largest of the code's events that it covers.
    pub(crate) fn combine_masks(&mut self) {
        const MASK: u64 = 0xff00;
        let mut events = Vec::from_iter(self.core.events.iter().map(|event| event.config));
        events.retain(|config| config & MASK != 0);
        let covers = |whole: u64, part: u64| whole & !MASK == part & !MASK && part & !whole == 0;
        for config in
            events.iter().flat_map(|event| (0..=0xff).map(move |mask| event & !MASK | mask << 8))
        {
            let covered =
                Vec::from_iter(events.iter().copied().filter(|&part| covers(config, part)));
            let is_largest =
                |part: &u64| covered.iter().all(|other| other == part || !covers(*other, *part));
            if !covered.is_empty() && !events.contains(&config) {
                self.unions.insert(config, covered.iter().copied().filter(is_largest).collect());
            }
        }
    }
}

impl Window<'_> {
    pub(crate) fn nanoseconds(&mut self) -> u64 {
        let cycles = self.tally.cycles + self.tally.kernel_cycles;
        self.disturb(cycles as f64 / self.core.design.gigahertz, TIME_NOISE, STRAY_CYCLES)
    }

    pub(crate) fn count(&mut self, config: u64) -> u64 {
        let Some(event) = self.core.event(config) else {
            let sum: u64 = self.unions[&config].iter().map(|&part| self.count(part)).sum();
            let is_planted = self.planted.get(&config).is_some_and(|family| family == self.family);
            let more = sum / 2 + (self.tally.instructions as f64 * self.scale / 20.0) as u64;
            return if is_planted { sum + more } else { sum };
        };
        let (noise, strays) = match event.about {
            [Part::Time, ..] => (TIME_NOISE, STRAY_CYCLES),
            [Part::Instructions] if event.also.is_empty() => (0.0, 0),
            [Part::Alignment | Part::Split | Part::Forwarding | Part::System] => (0.0, 0),
            _ => (MISS_NOISE, STRAY_MISSES),
        };
        self.disturb(event.count(self.tally) as f64, noise, strays)
    }

    fn disturb(&mut self, count: f64, noise: f64, strays: u64) -> u64 {
        let normal = 2.0 * (self.random.f64() + self.random.f64() + self.random.f64() - 1.5);
        (count * self.scale * (1.0 + noise * normal)).round() as u64 + self.random.u64(..=strays)
    }
}
