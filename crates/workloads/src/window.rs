//! How many iterations make a window.
//!
//! The length comes from a rough model and never from a clock, so that every machine of a kind,
//! and every resumed run, measures the same thing.

use crate::counts::{Counts, Kind::*};
use crate::recipe::{Data, Recipe};
use crate::scale::Hierarchy;
use crate::visit::Visit;
use crate::walk::Walk;
use crate::{Preset, Target};

/// About 55 µs at 3 GHz.
const HARDWARE_CYCLES: f64 = 160_000.0;
/// A quarter of that is long enough to refill what a system call evicts from L1 and the TLBs.
const BASELINE_SHARE: f64 = 0.25;

pub(crate) fn iterations(target: &Target, recipe: &Recipe, counts: &Counts) -> u64 {
    // The fewest occurrences that give a steady count, and the fewest entries into the kernel.
    let (occurrences, entries) = match target.preset {
        Preset::Hardware => (2000.0, 64.0),
        Preset::Valgrind => (2000.0, 32.0),
        Preset::Tiny => (192.0, 8.0),
    };
    let iterations = if counts[ContextSwitches] > 0.0 {
        entries / 2.0 / recipe.occurrences
    } else if counts.enters_kernel() {
        entries / recipe.occurrences
    } else {
        let filling = match target.preset {
            Preset::Hardware => HARDWARE_CYCLES / cycles(target, recipe, counts),
            Preset::Valgrind => 8000.0 / counts[Instructions],
            Preset::Tiny => 1000.0 / counts[Instructions],
        };
        // A flush between fences is the slowest thing in any loop, and among the steadiest.
        let share = if counts[CacheFlushes] > 0.0 { 0.5 } else { 1.0 };
        filling.max(share * occurrences / recipe.occurrences)
    };
    (iterations.ceil() as u64).max(2).next_multiple_of(recipe.period)
}

/// `counts` are those of all `iterations`.
pub(crate) fn baseline(target: &Target, recipe: &Recipe, counts: &Counts, iterations: u64) -> u64 {
    // A simulator's windows are so short that a fraction of one would still be starting up.
    if target.preset != Preset::Hardware {
        return iterations;
    }
    let share = BASELINE_SHARE * (HARDWARE_CYCLES / cycles(target, recipe, counts)).min(1.0);
    ((share * iterations as f64).ceil() as u64).next_multiple_of(recipe.period)
}

/// The cycles that `counts` take on a typical wide core.
fn cycles(target: &Target, recipe: &Recipe, counts: &Counts) -> f64 {
    let count = |kind| counts.known(kind).unwrap_or(0.0);
    let busiest = [
        count(Instructions) / 5.0,
        count(Loads) / 2.0,
        count(Stores),
        count(Taken),
        count(SimdOps) / 2.0,
        count(IntMultiplies),
        count(DependentOps),
    ];
    let slow = [
        (ConditionalMispredicts, 25.0),
        (IndirectMispredicts, 25.0),
        (ReturnMispredicts, 25.0),
        (IntDivides, 12.0),
        (Atomics, 15.0),
        (StoreExclusives, 15.0),
        (Barriers, 30.0),
        (Isb, 30.0),
        (SpeculationBarriers, 10.0),
        (StoreForwardFailures, 15.0),
        (AliasedLoads, 20.0),
        (NtStores, 20.0),
        (CacheFlushes, 400.0),
        (Latency, 1.0),
    ];
    let mut cycles = busiest.into_iter().fold(1.0, f64::max);
    cycles += slow.into_iter().map(|(kind, cost)| count(kind) * cost).sum::<f64>();
    if let Some(walk) = recipe.data.walk() {
        let overlap = match recipe.data {
            Data::Chase { chains, .. } => chains as f64,
            Data::Reordered { visit: Visit::LOAD, .. } => 1.0,
            Data::Streamed(_) => 24.0,
            _ => 6.0,
        };
        let accesses = count(DataLoads) + count(DataStores) + count(DataPrefetches);
        cycles += accesses * latency(&Hierarchy::data(target), walk) / overlap;
    }
    if let Some(chain) = &recipe.chain {
        cycles += count(CodeFetches) * (latency(&Hierarchy::code(target), &chain.walk) - 3.0);
    }
    cycles
}

fn latency(hierarchy: &Hierarchy, walk: &Walk) -> f64 {
    let (caches, tlbs) = hierarchy.outgrown(walk);
    let cache = if caches == hierarchy.caches.len() { 350.0 } else { [4.0, 14.0, 50.0][caches] };
    cache + [0.0, 7.0, 40.0][tlbs]
}
