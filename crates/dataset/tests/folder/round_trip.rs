use std::collections::BTreeMap;

use pmuscope_dataset::{
    Batch, Caveat, DatasetWriter, EventId, EventStatus, Footprint, Row, RunFolder, Status, Workload,
};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::{num, option};

use crate::sample;

/// Text with everything that CSV has to quote.
const AWKWARD: &str = "[a-c0 ,;\"'#\r\né]{1,6}";

fn number() -> impl Strategy<Value = f64> {
    prop_oneof![(-9i64..1 << 53).prop_map(|count| count as f64), num::f64::NORMAL]
}

fn workloads() -> impl Strategy<Value = Vec<Workload>> {
    let details = (
        option::of(AWKWARD),
        btree_map("[a-c]", AWKWARD, 0..3),
        any::<[Option<u64>; 4]>(),
        btree_map("loads|stores|own_[a-c]", number(), 0..4),
    );
    btree_map(AWKWARD, details, 0..5).prop_map(|all| {
        let workloads = all.into_iter().map(|(name, (family, params, footprint, known))| {
            let mut workload = Workload::new(name, family.unwrap_or_default());
            workload.params = params;
            workload.footprint = Footprint::from_values(footprint);
            known.iter().for_each(|(behaviour, count)| workload.set_count(behaviour, *count));
            workload
        });
        workloads.collect()
    })
}

fn event() -> impl Strategy<Value = EventId> {
    prop_oneof![any::<u64>().prop_map(EventId::raw), AWKWARD.prop_map(EventId::from)]
}

fn batch() -> impl Strategy<Value = Batch> {
    (btree_set(event(), 1..6), any::<bool>()).prop_flat_map(|(events, is_timed)| {
        let counts = vec(option::of(number()), events.len());
        // Few values, so that neighbours often share a column of times.
        let times =
            vec(option::of((1..3).prop_map(f64::from)), usize::from(is_timed) * events.len());
        let row = (AWKWARD, any::<u32>(), counts, times).prop_map(
            |(workload, repeat, counts, nanoseconds)| Row { workload, repeat, counts, nanoseconds },
        );
        vec(row, 1..5)
            .prop_map(move |rows| Batch { events: events.iter().cloned().collect(), rows })
    })
}

fn statuses() -> impl Strategy<Value = BTreeMap<EventId, EventStatus>> {
    let status = prop::sample::select(&[
        Status::Measured,
        Status::Silent,
        Status::Refused,
        Status::Unscheduled,
    ]);
    let caveat = option::of(prop::sample::select(&[Caveat::Echo, Caveat::CounterDependent]));
    let known = (status, option::of(AWKWARD), caveat).prop_map(|(status, detail, caveat)| {
        let mut known = EventStatus::new(status, detail.unwrap_or_default());
        known.caveat = caveat;
        known
    });
    btree_map(event(), known, 0..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_written_reads_back_the_same(
        workloads in workloads(),
        batch in batch(),
        statuses in statuses(),
    ) {
        let root = tempfile::tempdir().unwrap();
        let folder = RunFolder::create(root.path()).unwrap();
        let mut writer = DatasetWriter::create(&folder, sample::metadata(), &workloads).unwrap();
        writer.write_batch(&batch).unwrap();
        statuses.into_iter().for_each(|(event, known)| writer.set_status(event, known));
        writer.save().unwrap();

        let mut dataset = RunFolder::open(root.path()).unwrap().dataset("cpu").unwrap();
        prop_assert_eq!(&dataset.workloads, &workloads);
        prop_assert_eq!(&dataset.statuses, writer.statuses());
        let is_lost = |(event, known): (&EventId, &EventStatus)| {
            known.status == Status::Measured && !batch.events.contains(event)
        };
        let losses = std::mem::take(&mut dataset.metadata.losses);
        prop_assert_eq!(losses.len(), usize::from(dataset.statuses.iter().any(is_lost)));
        prop_assert_eq!(dataset.batches().unwrap()[0].read().unwrap(), batch);
        writer.metadata.events = dataset.statuses.len();
        prop_assert_eq!(dataset.metadata, writer.metadata);
    }
}
