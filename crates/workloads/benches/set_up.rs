//! The CPU time that it takes to describe, build and warm workloads.

#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Bencher, Criterion, Throughput, criterion_group, criterion_main};
use pmuscope_workloads::{Arena, Catalogue, Preset, Target};
use rustix::time::{ClockId, clock_gettime};

/// Measures CPU time, which other processes on the machine do not add to.
fn time(bencher: &mut Bencher<'_>, mut work: impl FnMut()) {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    bencher.iter_custom(|iterations| {
        let start = now();
        (0..iterations).for_each(|_| work());
        now() - start
    });
}

fn set_up(criterion: &mut Criterion) {
    let target = Target::host(Preset::Hardware, 0);
    let catalogue = Catalogue::new(&target).unwrap();
    let mut arena = Arena::new(&target).unwrap();
    let mut group = criterion.benchmark_group("set-up");
    group.sample_size(10);
    group.bench_function("describe the catalogue", |bencher| {
        time(bencher, || {
            let catalogue = Catalogue::new(&target).unwrap();
            catalogue.entries().iter().for_each(|entry| _ = black_box(entry.workload()));
        });
    });
    group.bench_function("load the catalogue", |bencher| {
        time(bencher, || catalogue.entries().iter().for_each(|entry| _ = arena.load(entry)));
    });
    for family in ["load-packed", "store-packed", "fetch-packed"] {
        let longest = catalogue.entries().iter().rfind(|entry| entry.workload().family == family);
        let longest = longest.unwrap();
        let footprint = longest.workload().footprint;
        group.throughput(Throughput::Elements(
            footprint.data_lines.max(footprint.code_lines).unwrap(),
        ));
        group.bench_function(longest.name(), |bencher| {
            time(bencher, || _ = arena.load(longest).unwrap());
        });
    }
    group.finish();
}

criterion_group!(benches, set_up);
criterion_main!(benches);
