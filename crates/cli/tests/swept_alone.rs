//! An event is judged the same whether it was swept alone or with all the others.

use std::fs;

use pmuscope_dataset::{Batch, Dataset, DatasetWriter, EventId, Findings, Row, RunFolder};
use pmuscope_mappings::{Outcome, Table, compare};
use pmuscope_prerequisites::checkout;

const CLAIMS: [&str; 13] = [
    "l1d_load_misses",
    "l1d_store_misses",
    "l1i_misses",
    "l2_load_hits",
    "l2_load_misses",
    "l2_store_misses",
    "l2_fetch_misses",
    "l2_store_writebacks",
    "dtlb_load_misses",
    "itlb_misses",
    "stlb_load_misses",
    "stlb_store_misses",
    "stlb_fetch_misses",
];

/// The findings of a run that had swept only this event.
fn alone(full: &Dataset, event: &EventId) -> Findings {
    let path = tempfile::tempdir().unwrap();
    let folder = RunFolder::create(path.path()).unwrap();
    let mut writer =
        DatasetWriter::create(&folder, full.metadata.clone(), &full.workloads).unwrap();
    for file in full.batches().unwrap() {
        let batch = file.read().unwrap();
        let Some(column) = batch.events.iter().position(|other| other == event) else { continue };
        let row =
            |row: Row| Row { counts: vec![row.counts[column]], nanoseconds: Vec::new(), ..row };
        let rows = batch.rows.into_iter().map(row).collect();
        writer.write_batch(&Batch { events: vec![event.clone()], rows }).unwrap();
    }
    writer.set_status(event.clone(), full.statuses[event].clone());
    writer.save().unwrap();
    pmuscope_analysis::analyze(&folder.dataset("valgrind").unwrap()).unwrap()
}

#[test]
fn a_claim_of_misses_fails_alone_if_and_only_if_it_fails_in_a_full_sweep() {
    let run = RunFolder::open(&checkout().join("datasets/valgrind")).unwrap();
    let dataset = run.dataset("valgrind").unwrap();
    let full = pmuscope_analysis::analyze(&dataset).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let mut differing = Vec::new();
    for event in [
        "cache.Ir",
        "cache.D1mr",
        "cache.DLmr",
        "cache.I1mr",
        "cache.ILmr",
        "cache.DLdmw",
        "tlb.D1mr",
        "tlb.DLmr",
        "tlb.ILmr",
    ] {
        let path = scratch.path().join("claims.csv");
        let rows = CLAIMS.map(|claim| format!("{event},{claim},{claim}\n"));
        fs::write(&path, format!("code,name,formula\n{}", rows.concat())).unwrap();
        let table = Table::open_for(&path, &full.metadata).unwrap();
        let [together, apart] =
            [&full, &alone(&dataset, &EventId::new(event))].map(|run| compare(run, &table).rows);
        assert!(together.iter().any(|row| row.outcome == Outcome::Contradicted));
        for (together, apart) in together.iter().zip(&apart) {
            if (together.outcome == Outcome::Contradicted)
                != (apart.outcome == Outcome::Contradicted)
            {
                differing.push(format!(
                    "{event} as {}: {}, but alone {} ({})",
                    apart.name, together.outcome, apart.outcome, apart.note
                ));
            }
        }
    }
    assert!(differing.is_empty(), "{differing:#?}");
}
