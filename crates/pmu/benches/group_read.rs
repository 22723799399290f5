//! The cost of an empty window: one group in each read mode, against one event at a time.
//!
//! It uses a core PMU where one works, and software events otherwise.

#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use pmuscope_pmu::{Diagnosis, Group, GroupOptions, Host, Pinned, Pmu, Privilege, ReadMode};

fn group_reads(criterion: &mut Criterion) {
    let diagnosis = Diagnosis::of(&Host);
    let core = diagnosis.usable_core_pmus().into_iter().find(|pmu| pmu.instructions().is_some());
    let pmu = core.unwrap_or_else(|| Pmu::named(&Host, "software").expect("always present"));
    let report = diagnosis.pmus.iter().find(|report| report.name == pmu.name());
    let size = report.and_then(|report| report.counters).unwrap_or(8);
    // Any counter takes cycles; among software events, page faults need no timer.
    let event = pmu.cycles().filter(|_| pmu.is_core()).map_or(0x02, |cycles| cycles.config);
    let _pinned = pmu.choose_cpu(&Host, None).and_then(|cpu| Pinned::to(&Host, cpu));
    let open = |members, read| {
        let options = GroupOptions::new(Privilege::User, read);
        Group::open(&Host, &pmu, &vec![event; members], &options).expect("see `pmuscope doctor`")
    };
    let window = |group: &mut Group| black_box(group.measure(|| ()).unwrap().counts[0]);

    let mut benchmarks = criterion.benchmark_group(format!("{} x{size}", pmu.name()));
    benchmarks.bench_function("one event at a time", |bencher| {
        let mut singles: Vec<_> = (0..size).map(|_| open(1, ReadMode::Syscall)).collect();
        bencher.iter(|| singles.iter_mut().map(window).sum::<u64>());
    });
    for read in [ReadMode::Syscall, ReadMode::User, ReadMode::Sample] {
        benchmarks.bench_function(read.to_string(), |bencher| {
            let mut group = open(size, read);
            group.hold().unwrap();
            bencher.iter(|| window(&mut group));
        });
    }
}

criterion_group!(benches, group_reads);
criterion_main!(benches);
