//! Reads the counts and reduces each workload's repeats.

use std::collections::BTreeMap;
use std::sync::Arc;

use pmuscope_capacity::Signal;
use pmuscope_dataset::{BatchFile, Dataset, Error, EventId};
use pmuscope_frames::{BatchFrame, BatchReader, counted_twice};
use rayon::prelude::*;

/// Every event that has counts, in order of ID. `order` lists the rows of `workloads.csv`.
pub(crate) fn signals(
    dataset: &Dataset,
    order: &[usize],
) -> Result<BTreeMap<EventId, Signal>, Error> {
    let reader = BatchReader::new(dataset);
    let mut signals = BTreeMap::new();
    // A few files at a time, so that the raw counts of only those are in memory.
    for files in dataset.batches()?.chunks(4 * rayon::current_num_threads()) {
        let batches: Vec<_> =
            files.par_iter().map(|file| read_batch(file, &reader, order)).collect();
        for (file, batch) in files.iter().zip(batches) {
            for (event, mut signal) in batch? {
                signal.caveat = dataset.statuses.get(&event).and_then(|status| status.caveat);
                if signals.insert(event.clone(), signal).is_some() {
                    return Err(counted_twice(file, &event));
                }
            }
        }
    }
    crate::inferred::add_sums(dataset, &mut signals);
    Ok(signals)
}

fn read_batch(
    file: &BatchFile,
    reader: &BatchReader,
    order: &[usize],
) -> Result<Vec<(EventId, Signal)>, Error> {
    let reduce = |text| reader.read(file, text).map(|frame| reduce_frame(frame, order));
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
fn reduce_frame(frame: BatchFrame, order: &[usize]) -> (Vec<String>, Vec<Signal>) {
    let mut repeats = Vec::new();
    let signals = frame.columns().map(|cells| {
        let (exact, spread): (Vec<f64>, _) = (order.iter().map(|&row| &frame.groups.lines[row]))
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
        Signal { exact, counts, spread, ..Signal::default() }
    });
    let signals = signals.collect();
    (frame.names, signals)
}

/// The robust centre and standard deviation of repeats, which come in the order they were run.
///
/// A plain median gives way to a cold first repeat and two outliers. This one is taken over the
/// repeats that lie near the tightest half.
fn reduce(repeats: &mut [f64]) -> (f64, f64) {
    /// Turns a median absolute deviation into the standard deviation of normal noise.
    const MAD_TO_DEVIATION: f64 = 1.4826;
    /// How many widths of the tightest half a repeat may lie outside it.
    const REACH: f64 = 4.0;
    // The first repeat is often cold, so it is the one to go when a median needs an odd number.
    let odd = match repeats {
        [_, rest @ ..] if rest.len() % 2 == 1 => rest,
        all => all,
    };
    odd.sort_unstable_by(f64::total_cmp);
    let half = odd.len() / 2;
    let ends = odd.windows(half + 1).map(|window| (window[0], window[half]));
    let Some((low, high)) = ends.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))) else {
        return (f64::NAN, f64::NAN);
    };
    let reach = REACH * (high - low);
    let first = odd.partition_point(|value| *value < low - reach);
    let last = odd.partition_point(|value| *value <= high + reach) - 1;
    let centre = odd[(first + last) / 2].midpoint(odd[(first + last).div_ceil(2)]);
    for value in odd.iter_mut() {
        *value = (*value - centre).abs();
    }
    (centre, MAD_TO_DEVIATION * *odd.select_nth_unstable_by(half, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cold_first_repeat_and_an_outlier_do_not_move_the_centre() {
        assert_eq!(reduce(&mut [900.0, 100.0]), (100.0, 0.0));
        assert_eq!(reduce(&mut [900.0, 100.0, 5000.0, 100.0]), (100.0, 0.0));
        assert_eq!(reduce(&mut [900.0, 99.0, 100.0, 5000.0, 98.0]).0, 99.0);
        assert_eq!(reduce(&mut [130.0, 100.0, 100.0, 500.0, 800.0]).0, 100.0);
    }

    #[test]
    fn no_repeats_is_unknown() {
        assert!(reduce(&mut []).0.is_nan());
    }
}
