//! gem5's statistics over one pass, as the counts of one wide group.

use pmuscope_dataset::{Batch, EventId, EventStatus, Status};
use pmuscope_measure::{Column, Sample, Taken, tabulate};
use pmuscope_workloads::Entry;

use crate::stats::{Dump, Statistics};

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
        let pairs = repeats.iter().filter_map(|(_, end)| dumps.get(..*end)?.last_chunk());
        self.pairs.extend(pairs.cloned());
        Ok(())
    }

    /// The statistics that count something, in the PMU's `windows`. The others go to `settle`.
    pub(crate) fn batch(
        &self,
        entries: &[Entry],
        mut windows: Taken,
        mut settle: impl FnMut(EventId, EventStatus),
    ) -> Batch {
        let verdicts = self.statistics.verdicts();
        for (sample, [long, short]) in windows.samples.iter_mut().flatten().zip(&self.pairs) {
            let difference = |number| (long.value(number) - short.value(number)) as i64;
            sample.counts = (0..verdicts.len()).map(difference).collect();
        }
        let is_zero = |number| self.pairs.iter().flatten().all(|dump| dump.value(number) == 0.0);
        let mut columns = Vec::new();
        for (name, verdict) in verdicts {
            let id = EventId::new(name);
            match verdict {
                Err(flaw) => settle(id, EventStatus::new(Status::Refused, flaw.to_string())),
                Ok(number) if is_zero(number) => settle(id, EventStatus::new(Status::Silent, "")),
                Ok(number) => columns.push(Column::new(id, &windows, number)),
            }
        }
        tabulate(entries, columns)
    }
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
        let batch =
            pass.batch(&catalogue.entries()[..1], taken, |_, found| statuses.push(found.status));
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
