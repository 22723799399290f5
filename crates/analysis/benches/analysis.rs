//! Regression and clustering over a synthetic PMU.

#![allow(missing_docs, reason = "criterion declares a public function")]

#[allow(dead_code)]
#[path = "../tests/synthetic/mod.rs"]
mod synthetic;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pmuscope_analysis::stages::Stages;
use synthetic::core::{Core, GEOMETRIES};
use synthetic::pmu;

const EVENTS: usize = 500;

fn analysis(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(1);
    let geometry = &GEOMETRIES[2];
    let core = Core::new(geometry, 1.0, &mut rng);
    let events = pmu::random_events(&core, EVENTS, &mut rng);
    let scratch = tempfile::tempdir().unwrap();
    let dataset = pmu::record(scratch.path(), geometry, &core, &events, 0, &mut rng);
    let (_, stages) = Stages::load(&dataset).unwrap();

    let mut group = criterion.benchmark_group("analysis");
    group.throughput(Throughput::Elements(EVENTS as u64)).sample_size(10);
    group.bench_function("load and find knees", |bencher| bencher.iter(|| Stages::load(&dataset)));
    group.bench_function("regression", |bencher| bencher.iter(|| stages.explain()));
    let explanations = stages.explain();
    group.bench_function("clusters and leads", |bencher| {
        bencher.iter(|| stages.relate(&explanations))
    });
    group.finish();
}

criterion_group!(benches, analysis);
criterion_main!(benches);
