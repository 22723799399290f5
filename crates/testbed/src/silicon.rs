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
    random: Rng,
    /// Chooses among a workload's recorded pairs.
    turn: usize,
}

/// One window, whose every reading has noise of its own.
pub(crate) struct Window<'a> {
    core: &'a Core,
    tally: &'a Tally,
    scale: f64,
    random: &'a mut Rng,
}

impl Silicon {
    pub(crate) fn new(core: &Core, seed: u64) -> Self {
        let (model, random) = (Model::new(&core.design), Rng::with_seed(seed));
        Self { core: core.clone(), model, replays: HashMap::new(), random, turn: 0 }
    }

    pub(crate) fn load(&mut self, entry: &Entry) {
        if !self.replays.contains_key(entry.name()) {
            self.model.reshare(&mut self.random);
            self.replays.insert(entry.name().to_owned(), Replay::record(&mut self.model, entry));
        }
    }

    /// Runs a workload that has been loaded.
    pub(crate) fn run(&mut self, entry: &Entry, iterations: u64) -> Window<'_> {
        // A shorter window leads in each pair.
        if iterations < entry.iterations() {
            self.turn = self.random.u8(..).into();
        }
        let (tally, scale) = self.replays[entry.name()].window(iterations, self.turn);
        Window { core: &self.core, tally, scale, random: &mut self.random }
    }
}

impl Window<'_> {
    pub(crate) fn nanoseconds(&mut self) -> u64 {
        let cycles = self.tally.cycles + self.tally.kernel_cycles;
        self.disturb(cycles as f64 / self.core.design.gigahertz, TIME_NOISE, STRAY_CYCLES)
    }

    pub(crate) fn count(&mut self, config: u64) -> u64 {
        let Some(event) = self.core.event(config) else { return 0 };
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
