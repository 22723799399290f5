//! The catalogue can tell every two behaviours apart, on each core that it is designed for.

use pmuscope_dataset::{Workload, param};
use pmuscope_workloads::Catalogue;

use crate::cores::cores;

/// The fewest workloads on which the analysis lets a conclusion rest.
const DECISIVE: usize = 3;

/// The workloads in which `a` differs from `scale` times `b` by more than any tolerance allows.
fn separating(a: &[Option<f64>], b: &[Option<f64>], scale: f64) -> usize {
    let differs = |(a, b): (f64, f64)| (a - scale * b).abs() > 0.3 * a.max(scale * b);
    a.iter().zip(b).filter_map(|(a, b)| a.zip(*b)).filter(|&pair| differs(pair)).count()
}

#[test]
fn three_workloads_show_each_behaviour_and_three_separate_each_pair() {
    let mut faults = Vec::new();
    for core in cores() {
        let columns = core.columns(&core.workloads());
        assert!(columns.len() > 80, "{} has only {} behaviours", core.name, columns.len());
        for (index, (first, a)) in columns.iter().enumerate() {
            if a.iter().flatten().filter(|&&count| count > 0.0).count() < DECISIVE {
                faults.push(format!("{}: {first} is too rare", core.name));
            }
            for (second, b) in columns.iter().skip(index + 1) {
                // A formula may put a coefficient of 2 on either.
                if [0.5, 1.0, 2.0].into_iter().any(|scale| separating(a, b, scale) < DECISIVE) {
                    faults.push(format!("{}: {first} and {second} look alike", core.name));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_kind_of_access_both_hits_and_misses_at_every_level() {
    let kinds = [
        ("int_loads", "load"),
        ("simd_loads", "load"),
        ("atomics", "load"),
        ("int_stores", "store"),
        ("simd_stores", "store"),
        ("prefetches", "prefetch"),
    ];
    for core in cores() {
        let columns = core.columns(&core.workloads());
        for (kind, access) in kinds {
            for level in ["l1d", "l2", "l3", "dtlb", "stlb"] {
                let Some(misses) = columns.get(&format!("{level}_{access}_misses")) else {
                    assert_eq!(level, "l3", "{}", core.name);
                    continue;
                };
                let rates = columns[kind]
                    .iter()
                    .zip(misses)
                    .filter_map(|(all, misses)| Some((*misses)? / all.filter(|&all| all > 0.0)?));
                let rates: Vec<_> = rates.collect();
                let (hits, misses) = (rates.contains(&0.0), rates.iter().any(|&rate| rate >= 0.2));
                assert!(hits && misses, "{}: {kind} at {level}", core.name);
            }
        }
    }
}

#[test]
fn the_screening_set_is_short_and_triggers_every_behaviour() {
    for core in cores() {
        let catalogue = Catalogue::new(&core.target).unwrap();
        let screening = catalogue.entries().iter().filter(|entry| entry.is_screening());
        let screening: Vec<_> = screening.map(|entry| entry.workload().clone()).collect();
        assert!(screening.len() <= 80, "{}: {}", core.name, screening.len());
        let triggered = core.columns(&screening);
        let mut missed: Vec<_> = core.columns(&core.workloads()).into_keys().collect();
        missed.retain(|name| !triggered.contains_key(name));
        assert!(missed.is_empty(), "{}: {missed:?}", core.name);
    }
}

#[test]
fn ladders_have_three_steps_on_each_side_of_every_knee() {
    for core in cores() {
        let workloads = core.workloads();
        for (&structure, &size) in &core.sizes {
            assert_brackets(&workloads, structure, size, core.name);
        }
    }
}

/// Checks the load, store and fetch ladders that should show `structure`'s knee at `size`.
pub(crate) fn assert_brackets(
    workloads: &[Workload],
    structure: pmuscope_dataset::Structure,
    size: u64,
    on: &str,
) {
    use pmuscope_dataset::Structure::*;
    let accesses: &[&str] = match structure {
        L1i | Itlb => &["fetch"],
        L1d | Dtlb | L3 => &["load", "store"],
        _ => &["load", "store", "fetch"],
    };
    for access in accesses {
        let family = format!("{access}-{}", if structure.is_cache() { "packed" } else { "paged" });
        let ladder = workloads.iter().filter(|workload| workload.family == family);
        let sizes: Vec<_> = ladder
            .inspect(|workload| assert!(workload.param(param::ROLE).is_none()))
            .filter_map(|workload| workload.footprint.data_lines.max(workload.footprint.code_lines))
            .collect();
        let (below, above) = sizes.split_at(sizes.partition_point(|&step| step <= size));
        let place = format!("{on}: {family} around {structure} of {size}");
        assert!(below.len() >= DECISIVE && above.len() >= DECISIVE, "{place}");
        assert!(above[0] * 4 <= below[below.len() - 1] * 5, "{place} is too coarse");
    }
}
