//! The steps of the load ladders, and whether a prefetcher sees through their order.

use std::hint::black_box;

use pmuscope_dataset::Structure::{self, Dtlb, L1d, L2, L3, Stlb};
use serde::Serialize;

use super::contrasts::Contrast;
use super::steps::rises;
use super::stopwatch::{Times, fastest};
use crate::Catalogue;
use crate::scale::Hierarchy;

const PACKED: &str = "load-packed";
const PAGED: &str = "load-paged";
pub(super) const FAMILIES: [&str; 2] = [PACKED, PAGED];

/// A chase that takes less than this share of a truly random one's time is being prefetched.
const PREFETCHED: f64 = 0.5;

/// A rise in the time of a load, as its footprint outgrows a cache or a TLB.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The cache or TLB that the step is taken for.
    pub structure: Structure,
    /// The largest footprint before the rise, in the structure's unit.
    pub capacity: u64,
    /// The capacity that the system states, if it does.
    pub reported: Option<u64>,
    /// The time of a load before the rise.
    pub below_ns: f64,
    /// The time of a load after it.
    pub above_ns: f64,
}

pub(super) fn steps(catalogue: &Catalogue, times: &Times, warnings: &mut Vec<String>) -> Vec<Step> {
    let target = catalogue.target();
    let packed = curve(catalogue, times, PACKED);
    let hit = packed.iter().map(|point| point.1).fold(f64::INFINITY, f64::min);
    // The same lines take longer one to a page only by what the TLBs add.
    let translation = |(pages, time): (u64, f64)| {
        let (_, packed) = packed.iter().find(|point| point.0 == pages)?;
        Some((pages, hit + (time - packed).max(0.0)))
    };
    let paged: Vec<_> =
        curve(catalogue, times, PAGED).into_iter().filter_map(translation).collect();
    let ladders: [(_, &[Structure], _); 2] =
        [(&packed, &[L1d, L2, L3], target.line_size), (&paged, &[Dtlb, Stlb], 1)];
    let mut steps = Vec::new();
    for (curve, structures, unit) in ladders {
        let mut rises = rises(curve).into_iter().peekable();
        for &structure in structures {
            let reported = target.reported.get(&structure).copied();
            // A step far beyond a private cache's size belongs to the next level.
            let is_within =
                |size| structure == L3 || reported.is_none_or(|bytes| size * unit <= 3 * bytes);
            match rises.next_if(|rise| is_within(rise.size)) {
                Some(rise) => {
                    let (capacity, below_ns, above_ns) = (rise.size * unit, rise.below, rise.above);
                    steps.push(Step { structure, capacity, reported, below_ns, above_ns });
                }
                None if structure == L3 && reported.is_none() => {}
                None => warnings.push(format!(
                    "no {structure} step was found. A prefetcher hides its misses, or the ladder is too \
                     short: events of that level may come out ambiguous or unexplained."
                )),
            }
        }
    }
    for step in steps.iter().filter(|step| step.structure != L3) {
        let is_far = |&bytes: &u64| !(bytes / 2..=bytes * 2).contains(&step.capacity);
        if let Some(reported) = step.reported.filter(is_far) {
            let [found, reported] =
                [step.capacity, reported].map(|size| step.structure.describe(size));
            warnings.push(format!(
                "the {} step is at {found}, but {reported} is reported. The report is wrong, or \
                 something else is using this core.",
                step.structure
            ));
        }
    }
    steps
}

/// Compares the catalogue's computed order with a shuffled one, at each level beyond the first.
pub(super) fn against_shuffled(
    catalogue: &Catalogue,
    times: &Times,
    warnings: &mut Vec<String>,
) -> Vec<Contrast> {
    let target = catalogue.target();
    let plateaus = Hierarchy::data(target).plateaus();
    let levels = [
        ("prefetcher defeated beyond L1", plateaus.get(1)),
        ("prefetcher defeated in memory", plateaus.last()),
    ];
    let hit = curve(catalogue, times, PACKED).first().map_or(0.0, |point| point.1);
    let compare = |(effect, plateau): (&'static str, Option<&Vec<u64>>)| {
        let lines = plateau?[0];
        let workload = format!("{PACKED}-{lines}");
        let time = times.get(&workload)?;
        let ratio = time / shuffled_chase(lines as usize, target.line_size as usize, target.seed);
        let is_shown = ratio >= PREFETCHED;
        if !is_shown {
            warnings.push(format!(
                "{workload} takes {:.0}% of the time of a shuffled chase. A prefetcher follows its \
                 order, so demand misses will be fewer than declared.",
                100.0 * ratio
            ));
        }
        let twin = "a shuffled chase".to_owned();
        Some(Contrast { effect, workload, twin, ratio, cost_ns: time - hit, is_shown })
    };
    levels.into_iter().filter_map(compare).collect()
}

fn curve(catalogue: &Catalogue, times: &Times, family: &str) -> Vec<(u64, f64)> {
    let ladder = catalogue.entries().iter().filter(|entry| entry.recipe.family == family);
    ladder
        .filter_map(|entry| Some((entry.recipe.data.walk()?.lines, times.get(entry.name())?)))
        .collect()
}

/// Nanoseconds a load, on a chase in an order with no structure at all.
fn shuffled_chase(lines: usize, line_size: usize, seed: u64) -> f64 {
    const LOADS: usize = 4096;
    let words = line_size / size_of::<u32>();
    let mut order: Vec<_> = (0..lines).map(|line| line * words).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut order);
    let mut memory = vec![0_u32; lines * words];
    for (&here, &next) in order.iter().zip(order.iter().cycle().skip(1)) {
        memory[here] = next as u32;
    }
    let mut at = order[0];
    let time = fastest(|| {
        (0..LOADS).for_each(|_| at = memory[at] as usize);
        black_box(at);
    });
    time / LOADS as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arch, Preset, Target};

    fn judged(load: impl Fn(u64) -> f64) -> (Vec<(Structure, u64)>, Vec<String>) {
        let mut target = Target::new(Arch::X86_64, Preset::Hardware);
        target.reported = [(L1d, 32 << 10), (L2, 512 << 10), (L3, 16 << 20)].into();
        let catalogue = Catalogue::new(&target).unwrap();
        let mut times = Times::default();
        for entry in catalogue.entries().iter().filter(|e| FAMILIES.contains(&e.recipe.family)) {
            let walk = entry.recipe.data.walk().unwrap();
            let translation = match (entry.recipe.family, walk.lines) {
                (PAGED, 2049..) => 20.0,
                (PAGED, 65..) => 2.0,
                _ => 0.0,
            };
            times.fastest.insert(entry.name().to_owned(), load(walk.lines) + translation);
        }
        let mut warnings = Vec::new();
        let steps = steps(&catalogue, &times, &mut warnings);
        (steps.iter().map(|step| (step.structure, step.capacity)).collect(), warnings)
    }

    #[test]
    fn each_step_is_named_for_its_structure() {
        let levels = |lines| [512, 8192, 262_144].iter().filter(|&&size| lines > size).count();
        let (steps, warnings) = judged(|lines| [1.0, 3.0, 12.0, 80.0][levels(lines)]);
        let caches = [(L1d, 32 << 10), (L2, 512 << 10), (L3, 16 << 20)];
        assert_eq!(steps, [&caches[..], &[(Dtlb, 64), (Stlb, 2048)]].concat());
        assert_eq!(warnings, [] as [&str; 0]);
    }

    #[test]
    fn a_step_that_a_prefetcher_hides_is_a_warning_and_misnames_no_other() {
        let levels = |lines| [8192, 262_144].iter().filter(|&&size| lines > size).count();
        let (steps, warnings) = judged(|lines| [1.0, 12.0, 80.0][levels(lines)]);
        assert_eq!(steps[..2], [(L2, 512 << 10), (L3, 16 << 20)]);
        assert!(matches!(&warnings[..], [only] if only.starts_with("no l1d step")), "{warnings:?}");
    }
}
