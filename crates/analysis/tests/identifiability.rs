//! The catalogue must tell every two behaviours apart, on every geometry that it is meant for.

#[allow(dead_code)]
mod synthetic;

use fastrand::Rng;
use pmuscope_dataset::{Behaviour, Findings, Knowledge, Term, Verdict, Workload};
use synthetic::core::{Core, GEOMETRIES, Geometry};
use synthetic::pmu::{self, Kind};

/// Analyses a PMU with one clean event for each behaviour.
fn analyze(geometry: &Geometry) -> (Vec<Behaviour>, Findings) {
    let mut rng = Rng::with_seed(1);
    let core = Core::new(geometry, 0.0, &mut rng);
    let behaviours = core.behaviours();
    let events: Vec<_> = (behaviours.iter().cloned())
        .map(|behaviour| {
            pmu::event(&core, Kind::Plain, vec![Term { coefficient: 1.0, behaviour }], &mut rng)
        })
        .map(|event| pmu::Event { noise: 0.0, ..event })
        .collect();
    let scratch = tempfile::tempdir().unwrap();
    let dataset = pmu::record(scratch.path(), geometry, &core, &events, 0, &mut rng);
    (behaviours, pmuscope_analysis::analyze(&dataset).unwrap())
}

fn fitted(findings: &Findings) -> impl Iterator<Item = &Workload> {
    findings.workloads.iter().filter(|workload| !workload.is_confirmation())
}

#[test]
fn three_workloads_separate_each_pair_of_behaviours() {
    let mut twins = Vec::new();
    for geometry in &GEOMETRIES {
        let (_, findings) = analyze(geometry);
        let behaviours: Vec<_> = findings.exercised.iter().collect();
        assert!(behaviours.len() > 80, "{}: {}", geometry.name, behaviours.len());
        for (index, first) in behaviours.iter().enumerate() {
            for second in &behaviours[..index] {
                let separates = |workload: &&Workload| {
                    let pair = workload.count(first.name()).zip(workload.count(second.name()));
                    pair.is_some_and(|(a, b)| (a - b).abs() > 0.3 * a.max(b))
                };
                let is_nominal =
                    [first, second].iter().any(|one| one.knowledge() == Knowledge::Nominal);
                if fitted(&findings).filter(separates).count() < 3 && !is_nominal {
                    twins.push(format!("{}: {first} and {second}", geometry.name));
                }
            }
        }
    }
    assert!(twins.is_empty(), "{twins:#?}");
}

#[test]
fn an_event_for_each_behaviour_is_identified_as_that_behaviour() {
    let mut failures = Vec::new();
    for geometry in &GEOMETRIES {
        let (behaviours, findings) = analyze(geometry);
        for (behaviour, found) in behaviours.iter().zip(&findings.events) {
            let formula = found.formula.as_ref().map(ToString::to_string).unwrap_or_default();
            if found.verdict != Verdict::Identified || formula != behaviour.name() {
                failures.push(format!(
                    "{}: {behaviour} is {} {formula} {}",
                    geometry.name, found.verdict, found.note
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_capacity_is_found_although_no_tlb_is_reported() {
    for geometry in &GEOMETRIES {
        let (_, findings) = analyze(geometry);
        let found: Vec<_> = findings.capacities.iter().map(|found| found.structure).collect();
        assert_eq!(found, geometry.sizes().into_keys().collect::<Vec<_>>(), "{}", geometry.name);
        for (found, size) in findings.capacities.iter().zip(geometry.sizes().into_values()) {
            assert!(
                (found.capacity as f64 / size as f64 - 1.0).abs() <= 0.25,
                "{}: {found:?}",
                geometry.name
            );
        }
    }
}

#[test]
fn every_kind_of_access_both_hits_and_misses() {
    let kinds = [
        ("int_loads", "l1d_load_misses", "dtlb_load_misses"),
        ("simd_loads", "l1d_load_misses", "dtlb_load_misses"),
        ("int_stores", "l1d_store_misses", "dtlb_store_misses"),
        ("simd_stores", "l1d_store_misses", "dtlb_store_misses"),
        ("prefetches", "l1d_prefetch_misses", "dtlb_prefetch_misses"),
        ("branches_taken", "l1i_misses", "itlb_misses"),
    ];
    for geometry in &GEOMETRIES {
        let (_, findings) = analyze(geometry);
        let pairs = kinds.iter().flat_map(|kind| [(kind.0, kind.1), (kind.0, kind.2)]);
        for (access, misses) in pairs.chain([("atomics", "l1d_fills")]) {
            let rates: Vec<f64> = fitted(&findings)
                .filter_map(|workload| {
                    Some(
                        workload.count(misses)?
                            / workload.count(access).filter(|count| *count >= 500.0)?,
                    )
                })
                .collect();
            assert!(rates.contains(&0.0), "{}: {access} never hit", geometry.name);
            assert!(
                rates.iter().any(|rate| *rate >= 0.4),
                "{}: {access} never have {misses}",
                geometry.name
            );
        }
    }
}
