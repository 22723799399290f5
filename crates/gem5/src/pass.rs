//! One pass over the catalogue, turned into batches.

use pmuscope_dataset::{Batch, EventId, EventStatus, Row, Status};
use pmuscope_measure::{Sample, Taken};
use pmuscope_workloads::Entry;

use crate::stats::{Dump, Statistics};

/// gem5's statistics, in the windows of one pass.
#[derive(Default)]
pub(crate) struct Dumps {
    pub statistics: Statistics,
    /// For each repeat of each workload in turn: the window of `2n` iterations, and that of `n`.
    pairs: Vec<[Dump; 2]>,
}

impl Dumps {
    /// Keeps the dumps of one workload's repeats, and drops those of its other windows.
    pub(crate) fn add(&mut self, text: &str, repeats: &[(Sample, usize)]) -> Result<(), String> {
        let dumps = self.statistics.read(text).map_err(|error| error.to_string())?;
        let (dumped, windows) = (dumps.len(), repeats.last().map_or(0, |(_, end)| *end));
        if dumped != windows {
            return Err(format!("gem5 dumped its statistics {dumped} times for {windows} windows"));
        }
        self.pairs
            .extend(repeats.iter().filter_map(|(_, end)| dumps[..*end].last_chunk().cloned()));
        Ok(())
    }

    /// The statistics that count something. Each of the others is given to `settle`.
    pub(crate) fn batch(
        &self,
        entries: &[Entry],
        taken: &Taken,
        mut settle: impl FnMut(EventId, EventStatus),
    ) -> Batch {
        let (mut events, mut numbers) = (Vec::new(), Vec::new());
        let is_zero = |number| self.pairs.iter().flatten().all(|dump| dump.value(number) == 0.0);
        for (name, verdict) in self.statistics.verdicts() {
            let event = EventId::new(name);
            match verdict {
                Err(flaw) => settle(event, EventStatus::new(Status::Refused, flaw.to_string())),
                Ok(number) if is_zero(number) => {
                    settle(event, EventStatus::new(Status::Silent, ""))
                }
                Ok(number) => {
                    events.push(event);
                    numbers.push(number);
                }
            }
        }
        batch(entries, taken, events, |row, _, column| {
            let [long, short] = &self.pairs[row];
            long.value(numbers[column]) - short.value(numbers[column])
        })
    }
}

/// A row for each repeat. `count` is given the number of the row, the repeat and a column.
pub(crate) fn batch(
    entries: &[Entry],
    taken: &Taken,
    events: Vec<EventId>,
    count: impl Fn(usize, &Sample, usize) -> f64,
) -> Batch {
    let mut rows = Vec::new();
    for (entry, samples) in entries.iter().zip(&taken.samples) {
        for (repeat, sample) in (0..).zip(samples) {
            let counts = (0..events.len()).map(|at| Some(count(rows.len(), sample, at))).collect();
            let nanoseconds = vec![Some(sample.nanoseconds as f64); events.len()];
            rows.push(Row { workload: entry.name().to_owned(), repeat, counts, nanoseconds });
        }
    }
    Batch { rows, events }
}

#[cfg(test)]
mod tests {
    use pmuscope_workloads::{Arch, Catalogue, Preset, Target};

    use super::*;

    fn dumps(misses: &[u32]) -> String {
        let block = |misses| {
            format!(
                "---------- Begin Simulation Statistics\nmisses {misses}\nidle 0\nhostSeconds 1\n\
                 ---------- End Simulation Statistics\n"
            )
        };
        misses.iter().map(block).collect()
    }

    #[test]
    fn an_interrupted_window_is_dropped_together_with_its_dump() {
        let sample = Sample { counts: vec![10], nanoseconds: 40, ..Sample::default() };
        let mut pass = Dumps::default();
        pass.add(&dumps(&[9, 9999, 105, 9, 205, 105]), &[(sample.clone(), 6)]).unwrap();

        let taken = Taken { samples: vec![vec![sample]], is_lost: false };
        let catalogue = Catalogue::new(&Target::new(Arch::Aarch64, Preset::Tiny)).unwrap();
        let mut statuses = Vec::new();
        let batch = pass.batch(catalogue.entries(), &taken, |_, found| statuses.push(found.status));
        assert_eq!(batch.events, [EventId::new("misses")]);
        assert_eq!(batch.rows[0].counts, [Some(100.0)]);
        assert_eq!(batch.rows[0].nanoseconds, [Some(40.0)]);
        assert_eq!(statuses, [Status::Refused, Status::Silent]);
    }

    #[test]
    fn a_missing_dump_is_an_error_and_shifts_no_count() {
        let error = Dumps::default().add(&dumps(&[205, 105]), &[(Sample::default(), 3)]);
        assert_eq!(error.unwrap_err(), "gem5 dumped its statistics 2 times for 3 windows");
    }
}
