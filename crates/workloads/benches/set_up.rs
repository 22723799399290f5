//! What it costs to describe, build and warm workloads.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pmuscope_workloads::{Arena, Catalogue, Preset, Target};

fn set_up(criterion: &mut Criterion) {
    let target = Target::host(Preset::Hardware, 0);
    let catalogue = Catalogue::new(&target).unwrap();
    let mut arena = Arena::new(&target).unwrap();
    let mut group = criterion.benchmark_group("set-up");
    group.sample_size(10);
    group.bench_function("describe the catalogue", |bencher| {
        bencher.iter(|| {
            let catalogue = Catalogue::new(&target).unwrap();
            catalogue.entries().iter().for_each(|entry| _ = black_box(entry.workload()));
        });
    });
    group.bench_function("load the catalogue", |bencher| {
        bencher.iter(|| catalogue.entries().iter().for_each(|entry| _ = arena.load(entry)));
    });
    for family in ["load-packed", "store-packed", "fetch-packed"] {
        let longest = catalogue.entries().iter().rfind(|entry| entry.workload().family == family);
        let longest = longest.unwrap();
        let footprint = longest.workload().footprint;
        group.throughput(Throughput::Elements(
            footprint.data_lines.max(footprint.code_lines).unwrap(),
        ));
        group.bench_function(longest.name(), |bencher| {
            bencher.iter(|| _ = arena.load(longest).unwrap());
        });
    }
    group.finish();
}

criterion_group!(benches, set_up);
criterion_main!(benches);
