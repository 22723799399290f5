//! Times workloads. Interference only ever slows a window down, so the fastest one is kept.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::{Arena, Catalogue, Entry, Error};

/// A workload whose every operation takes one cycle.
pub(super) const CLOCK: &str = "add-chain-128";

/// A neighbour on the same core can halve a cache for a second, so the rounds are spread out.
const ROUNDS: usize = 5;
const WINDOWS: usize = 12;

/// Nanoseconds for each occurrence of what a workload is about, by its name.
#[derive(Default)]
pub(super) struct Times {
    pub(super) fastest: BTreeMap<String, f64>,
    pub(super) failures: Vec<String>,
}

impl Times {
    /// Times the workloads for whose name and family `is_needed` holds.
    pub(super) fn measure(
        catalogue: &Catalogue,
        is_needed: impl Fn(&str, &str) -> bool,
    ) -> Result<Self, Error> {
        let mut arena = Arena::new(catalogue.target())?;
        let mut times = Self::default();
        let is_needed = |entry: &&Entry| is_needed(entry.name(), entry.recipe.family);
        for round in 0..ROUNDS {
            for entry in catalogue.entries().iter().filter(is_needed) {
                let mut loaded = match arena.load(entry) {
                    Err(error @ Error::Unavailable { .. }) => {
                        times.failures.extend((round == 0).then(|| format!("{error}.")));
                        continue;
                    }
                    loaded => loaded?,
                };
                let occurrences = entry.iterations() as f64 * entry.recipe.occurrences;
                let time = fastest(|| loaded.run(entry.iterations())) / occurrences;
                let best = times.fastest.entry(entry.name().to_owned()).or_insert(time);
                *best = best.min(time);
            }
        }
        Ok(times)
    }

    pub(super) fn get(&self, name: &str) -> Option<f64> {
        self.fastest.get(name).copied()
    }

    pub(super) fn cycle(&self) -> f64 {
        self.get(CLOCK).expect("every catalogue has the chain of additions")
    }
}

/// The nanoseconds of the fastest of several windows.
pub(super) fn fastest(mut window: impl FnMut()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        window();
        start.elapsed().as_nanos().max(1) as f64
    };
    (0..WINDOWS).map(timed).fold(f64::INFINITY, f64::min)
}
