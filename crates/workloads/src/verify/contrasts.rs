//! Pairs of workloads, of which the first should be slower for one reason.

use serde::Serialize;

use super::stopwatch::Times;
use crate::counts::Kind::{self, *};
use crate::scale::Hierarchy;
use crate::{Catalogue, Entry};

/// A smaller difference than this is within the noise of a shared machine.
const SLOWER: f64 = 1.2;
/// No pipeline refills faster. A cheaper mispredict means that most of them did not happen.
const MISPREDICT_CYCLES: f64 = 5.0;

/// A workload that should be slower than its twin.
#[derive(Clone, Debug, Serialize)]
pub struct Contrast {
    /// A few words on what should slow it down.
    pub effect: &'static str,
    /// The name of the slow workload.
    pub workload: String,
    /// What it is compared with.
    pub twin: String,
    /// The workload's time over its twin's.
    pub ratio: f64,
    /// The extra time for each occurrence of the effect.
    pub cost_ns: f64,
    /// Whether the difference is as large as the effect should make it.
    pub is_shown: bool,
}

/// What it means when a contrast shows no effect.
#[derive(Clone, Copy)]
enum Stake {
    /// A predictor has learnt the workload, and this kind is overstated.
    Mispredicts(Kind),
    /// A prefetcher hides the misses.
    Misses,
    /// A flush leaves the line in some cache.
    Flushes,
    /// Nothing: a core is free to do this at no cost.
    Nothing,
}

pub(super) struct Pair<'a> {
    effect: &'static str,
    workload: &'a Entry,
    twin: &'a Entry,
    stake: Stake,
}

#[rustfmt::skip]
const NAMED: &[(&str, &str, &str, Stake)] = &[
    ("conditional mispredict", "branch-random-p50-2-sites", "branch-predictable-p50", Stake::Mispredicts(ConditionalMispredicts)),
    ("indirect jump mispredict", "indirect-jump-16-targets-1-sites", "indirect-jump-1-targets-1-sites", Stake::Mispredicts(IndirectMispredicts)),
    ("indirect call mispredict", "indirect-call-16-targets-1-sites", "indirect-call-1-targets-1-sites", Stake::Mispredicts(IndirectMispredicts)),
    ("return mispredict", "return-diverted-8", "call-8-sites-1-deep", Stake::Mispredicts(ReturnMispredicts)),
    ("calls deeper than the return stack", "call-deep-160", "call-2-sites-4-deep", Stake::Nothing),
    ("taken branch", "branch-taken-14", "branch-not-taken-14", Stake::Nothing),
    ("dependent additions", "add-chain-32", "add-32", Stake::Nothing),
    ("dependent multiplications", "multiply-dependent-24", "multiply-independent-24", Stake::Nothing),
    ("dependent divisions", "divide-dependent-24", "divide-independent-24", Stake::Nothing),
    ("lines in one cache set", "cache-conflict-20", "cache-conflict-3", Stake::Nothing),
    ("load across a line", "split-line-load-20", "hit-load-32", Stake::Nothing),
    ("unaligned load inside a line", "unaligned-load-32", "hit-load-32", Stake::Nothing),
    ("unaligned store inside a line", "unaligned-store-32", "hit-store-32", Stake::Nothing),
    ("store across a line against inside one", "split-line-store-20", "unaligned-store-32", Stake::Nothing),
    ("load from a flushed line", "load-flushed-16", "flush-twin-load-16", Stake::Flushes),
    ("store to a flushed line", "store-flushed-16", "flush-twin-store-16", Stake::Flushes),
    ("store across a page", "split-page-store-20", "hit-store-32", Stake::Nothing),
    ("failed store forwarding", "forward-narrow-32", "forward-32", Stake::Nothing),
    ("4 KiB aliasing", "alias-4k-32", "forward-32", Stake::Nothing),
    ("load ahead of a late store", "late-store-4", "late-store-64", Stake::Nothing),
    ("atomic add", "atomic-add-32", "hit-store-32", Stake::Nothing),
    ("barrier", "barrier-32", "nop-32", Stake::Nothing),
];

/// The pairs of which the catalogue has both halves.
pub(super) fn pairs(catalogue: &Catalogue) -> Vec<Pair<'_>> {
    let (data, code) = (Hierarchy::data(catalogue.target()), Hierarchy::code(catalogue.target()));
    let lines = |entry: &Entry| {
        let walk =
            entry.recipe.data.walk().or(entry.recipe.chain.as_ref().map(|chain| &chain.walk));
        walk.map_or(0, |walk| walk.lines)
    };
    let sized = |family: &str, least: u64| {
        let is_wanted = |entry: &&Entry| entry.recipe.family == family && lines(entry) >= least;
        catalogue.entries().iter().find(is_wanted)
    };
    let memory = data.plateaus().last().map_or(0, |plateau| plateau[0]);
    let beyond_tlb = data.tlbs[0].high * 5 / 4;
    let [l1i, l2] = [code.caches[0], code.caches[1]];
    let (pages, dense) = (code.tlbs[0].high * 3 / 2, l1i.low * 3 / 4);
    let (beyond_l2, in_l2) = (data.caches[1].high * 2, data.caches[1].low / 4);
    // Just beyond the L2 if its lines are 128 bytes long, and inside it otherwise.
    let between = data.caches[1].high * 3 / 4;
    let (farthest, held) = (2 * data.outermost, beyond_l2.min(data.last_cache().low / 2));
    #[rustfmt::skip]
    let ladders = [
        ("changing order beyond L2", ("load-reordered", beyond_l2), ("load-reordered", in_l2), Stake::Misses),
        ("changing order beyond the last cache", ("load-reordered", farthest), ("load-reordered", held), Stake::Misses),
        ("changing against repeated order", ("load-reordered", beyond_l2), ("load-packed", beyond_l2), Stake::Nothing),
        ("128-byte strides beyond L2", ("load-spread", data.caches[1].high * 7 / 4), ("load-spread", in_l2), Stake::Misses),
        ("128-byte against 64-byte strides", ("load-spread", between), ("load-reordered", between), Stake::Nothing),
        ("one chase against eight", ("load-packed", memory), ("load-parallel", memory), Stake::Misses),
        ("random against sequential", ("load-packed", memory), ("load-sequential", memory), Stake::Misses),
        ("small against huge pages", ("load-packed", memory), ("load-huge", memory), Stake::Nothing),
        ("pages in one TLB set", ("tlb-conflict", beyond_tlb), ("load-paged", beyond_tlb), Stake::Nothing),
        ("stores beyond the caches", ("store-packed", memory), ("store-packed", 0), Stake::Nothing),
        ("fetches beyond L1", ("fetch-packed", (l1i.high * 8).min(l2.high)), ("fetch-packed", l1i.low / 2), Stake::Misses),
        ("fetches beyond L2", ("fetch-packed", l2.high * 2), ("fetch-packed", l2.low / 2), Stake::Misses),
        ("fetches beyond the instruction TLB", ("fetch-paged", pages), ("fetch-packed", pages), Stake::Misses),
        ("four jumps to a line against one", ("fetch-dense", dense), ("fetch-packed", dense), Stake::Nothing),
    ];
    let ladders =
        ladders.map(|(effect, a, b, stake)| (effect, sized(a.0, a.1), sized(b.0, b.1), stake));
    let named = NAMED
        .iter()
        .map(|&(effect, a, b, stake)| (effect, catalogue.get(a), catalogue.get(b), stake));
    let jumping = |jumps| {
        let has_jumps =
            |entry: &&Entry| entry.recipe.chain.is_some_and(|c| c.jumps_per_line == jumps);
        let mut series = catalogue.entries().iter().filter(|e| e.recipe.family == "branch-targets");
        series.rfind(has_jumps)
    };
    let targets = ("more branch targets in the same code", jumping(6), jumping(1), Stake::Nothing);
    named
        .chain(ladders)
        .chain([targets])
        .filter_map(|(effect, workload, twin, stake)| {
            Some(Pair { effect, workload: workload?, twin: twin?, stake })
        })
        .collect()
}

impl Pair<'_> {
    pub(super) fn uses(&self, name: &str) -> bool {
        [self.workload, self.twin].iter().any(|entry| entry.name() == name)
    }

    pub(super) fn judge(&self, times: &Times, warnings: &mut Vec<String>) -> Option<Contrast> {
        let (effect, workload, twin) = (self.effect, self.workload.name(), self.twin.name());
        // A chain is timed by the line. More jumps to a line would be slower on any core.
        let time = |entry: &Entry| {
            let jumps = entry.recipe.chain.map_or(1, |chain| chain.jumps_per_line);
            Some(times.get(entry.name())? / jumps as f64)
        };
        let (slow, fast) = (time(self.workload)?, time(self.twin)?);
        let (ratio, mut cost_ns) = (slow / fast, slow - fast);
        let mut is_shown = ratio >= SLOWER;
        let culprit = match self.stake {
            Stake::Mispredicts(kind) => {
                let occurrences =
                    self.workload.iterations() as f64 * self.workload.recipe.occurrences;
                cost_ns *= occurrences / self.workload.counts()[kind];
                is_shown = cost_ns >= MISPREDICT_CYCLES * times.cycle();
                Some("A predictor has learnt it, so mispredicts")
            }
            Stake::Misses => Some("A prefetcher runs ahead of it, so misses"),
            Stake::Flushes => Some("Its flushes leave lines in a cache, so misses"),
            Stake::Nothing => None,
        };
        if let Some(culprit) = culprit.filter(|_| !is_shown) {
            warnings.push(format!(
                "{workload} is hardly slower than {twin}. {culprit} may be fewer than declared."
            ));
        }
        let (workload, twin) = (workload.to_owned(), twin.to_owned());
        Some(Contrast { effect, workload, twin, ratio, cost_ns, is_shown })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::stopwatch::CLOCK;
    use crate::{Arch, Feature, Preset, Target};

    fn catalogue(arch: Arch) -> Catalogue {
        let mut target = Target::new(arch, Preset::Hardware);
        target.features = [Feature::Lse, Feature::HugePages].into();
        Catalogue::new(&target).unwrap()
    }

    #[test]
    fn both_halves_of_every_pair_are_in_the_catalogue() {
        for arch in [Arch::X86_64, Arch::Aarch64] {
            assert_eq!(pairs(&catalogue(arch)).len(), NAMED.len() + 15, "{arch}");
        }
    }

    #[test]
    fn a_learnt_branch_is_a_warning_and_a_mispredicted_one_has_a_cost() {
        let catalogue = catalogue(Arch::X86_64);
        let judge = |random: f64| {
            let (_, workload, twin, _) = NAMED[0];
            let mut times = Times::default();
            let measured = [(CLOCK, 0.25), (workload, random), (twin, 1.0)];
            times.fastest.extend(measured.map(|(name, time)| (name.to_owned(), time)));
            let mut warnings = Vec::new();
            let contrast = pairs(&catalogue)[0].judge(&times, &mut warnings).unwrap();
            (contrast.cost_ns, warnings.len())
        };
        assert_eq!(judge(3.5), (5.0, 0));
        assert_eq!(judge(1.25), (0.5, 1));
    }
}
