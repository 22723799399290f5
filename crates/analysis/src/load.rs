//! Reads the counts and reduces each workload's repeats.

use std::collections::BTreeMap;
use std::sync::Arc;

use pmuscope_dataset::{BatchFile, Dataset, Error, EventId};
use polars::prelude::PolarsResult;
use rayon::prelude::*;

use crate::frames::batch::{BatchFrame, BatchReader, counted_twice, damaged};
use crate::signal::{Signal, reduce};

/// Every event that has counts, in order of ID.
pub(crate) fn signals(dataset: &Dataset) -> Result<BTreeMap<EventId, Signal>, Error> {
    let reader = BatchReader::new(dataset);
    let mut signals = BTreeMap::new();
    // A few files at a time, so that the raw counts of only those are in memory.
    for files in dataset.batches()?.chunks(4 * rayon::current_num_threads()) {
        let batches: Vec<_> = files.par_iter().map(|file| read_batch(file, &reader)).collect();
        for (file, batch) in files.iter().zip(batches) {
            for (event, mut signal) in batch? {
                signal.caveat = dataset.statuses.get(&event).and_then(|status| status.caveat);
                if signals.insert(event.clone(), signal).is_some() {
                    return Err(counted_twice(file, &event));
                }
            }
        }
    }
    Ok(signals)
}

fn read_batch(file: &BatchFile, reader: &BatchReader) -> Result<Vec<(EventId, Signal)>, Error> {
    let reduce =
        |text| reader.read(text).and_then(reduce_frame).map_err(|cause| damaged(file, cause));
    let (names, signals) = reduce(file.counts_csv()?)?;
    let (time_names, times) = file.times_csv()?.map(reduce).transpose()?.unwrap_or_default();
    let times: Vec<Arc<[f32]>> = times.into_iter().map(|time| time.counts.into()).collect();
    let time_columns = BatchFile::time_columns(&time_names, names.len());
    let events = names.iter().zip(signals).zip(time_columns).map(|((name, signal), column)| {
        let nanoseconds = column.map(|column| times[column].clone());
        (EventId::new(name), Signal { nanoseconds, ..signal })
    });
    Ok(events.collect())
}

/// The names and the reduced values of the columns after `workload` and `repeat`.
fn reduce_frame(frame: BatchFrame) -> PolarsResult<(Vec<String>, Vec<Signal>)> {
    let mut repeats = Vec::new();
    let signals = frame.columns().map(|cells| {
        let cells = cells?;
        let (exact, spread): (Vec<f64>, _) = (frame.groups.lines.iter())
            .map(|lines| {
                repeats.clear();
                repeats.extend(
                    lines.iter().map(|&line| cells[line]).filter(|&cell| (cell as f32).is_finite()),
                );
                let (count, spread) = reduce(&mut repeats);
                // A difference of two windows falls below zero when the first was cold: nothing was counted.
                (if count < 0.0 { 0.0 } else { count }, spread as f32)
            })
            .unzip();
        let counts = exact.iter().map(|&count| count as f32).collect();
        Ok(Signal { exact, counts, spread, ..Signal::default() })
    });
    let signals = signals.collect::<PolarsResult<_>>()?;
    Ok((frame.names, signals))
}
