//! The windows of one pass over the catalogue, turned into batches.

use pmuscope_dataset::{Batch, EventId, EventStatus, Row, Status};

use super::protocol::Window;
use super::stats::{Dump, Statistics};

/// Everything that one group of events, and perhaps the statistics, counted on each workload.
#[derive(Default)]
pub(super) struct Pass {
    repeats: Vec<Repeat>,
    pub windows: u64,
    pub interrupted: u64,
}

/// A window of `2n` iterations and one of `n`, whose difference is free of the harness.
struct Repeat {
    workload: String,
    number: u32,
    long: (Window, Dump),
    short: (Window, Dump),
}

impl Pass {
    /// `dumps` has one for each window, or none at all.
    pub(super) fn add(&mut self, workload: &str, windows: Vec<Window>, dumps: Vec<Dump>) {
        self.windows += windows.len() as u64;
        self.interrupted += windows.iter().filter(|window| window.interrupted).count() as u64;
        let dumps = dumps.into_iter().chain(std::iter::repeat_with(Dump::default));
        let mut kept = windows.into_iter().zip(dumps).filter(|(window, _)| !window.interrupted);
        let pairs = std::iter::from_fn(|| kept.next().zip(kept.next()));
        self.repeats.extend(pairs.zip(0..).map(|((long, short), number)| Repeat {
            workload: workload.to_owned(),
            number,
            long,
            short,
        }));
    }

    pub(super) fn perf_batch(&self, events: &[u64]) -> Batch {
        let count = |window: &Window, member: usize| Some(*window.counts.get(member)? as f64);
        self.batch(events.iter().copied().map(EventId::raw).collect(), |repeat, member| {
            Some(count(&repeat.long.0, member)? - count(&repeat.short.0, member)?)
        })
    }

    /// The statistics that count something, and a status for each of the others.
    pub(super) fn statistics_batch(
        &self,
        statistics: &Statistics,
    ) -> (Batch, Vec<(EventId, EventStatus)>) {
        let (mut events, mut numbers, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let is_zero = |number| {
            let mut dumps =
                self.repeats.iter().flat_map(|repeat| [&repeat.long.1, &repeat.short.1]);
            dumps.all(|dump| dump.value(number) == 0.0)
        };
        for (name, verdict) in statistics.verdicts() {
            let event = EventId::new(name);
            match verdict {
                Err(flaw) => {
                    others.push((event, EventStatus::new(Status::Refused, flaw.to_string())))
                }
                Ok(number) if is_zero(number) => {
                    others.push((event, EventStatus::new(Status::Silent, "")));
                }
                Ok(number) => {
                    events.push(event);
                    numbers.push(number);
                }
            }
        }
        let batch = self.batch(events, |repeat, column| {
            Some(repeat.long.1.value(numbers[column]) - repeat.short.1.value(numbers[column]))
        });
        (batch, others)
    }

    fn batch(&self, events: Vec<EventId>, count: impl Fn(&Repeat, usize) -> Option<f64>) -> Batch {
        let rows = self.repeats.iter().map(|repeat| {
            let time = repeat.long.0.nanoseconds as f64 - repeat.short.0.nanoseconds as f64;
            Row {
                workload: repeat.workload.clone(),
                repeat: repeat.number,
                counts: (0..events.len()).map(|column| count(repeat, column)).collect(),
                nanoseconds: vec![Some(time); events.len()],
            }
        });
        Batch { rows: rows.collect(), events }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(counts: &[u64], nanoseconds: u64, interrupted: bool) -> Window {
        Window { counts: counts.to_vec(), nanoseconds, interrupted }
    }

    #[test]
    fn an_interrupted_window_is_dropped_together_with_its_dump() {
        let block = |misses| {
            format!(
                "---------- Begin Simulation Statistics\nmisses {misses}\nidle 0\nhostSeconds 1\n\
                 ---------- End Simulation Statistics\n"
            )
        };
        let mut statistics = Statistics::default();
        let dumps = statistics.read(&[205, 9999, 105].map(block).concat()).unwrap();
        let windows =
            vec![window(&[27], 90, false), window(&[999], 999, true), window(&[17], 50, false)];
        let mut pass = Pass::default();
        pass.add("chase", windows, dumps);

        let row = &pass.perf_batch(&[8]).rows[0];
        assert_eq!((row.counts[0], row.nanoseconds[0]), (Some(10.0), Some(40.0)));
        let (batch, others) = pass.statistics_batch(&statistics);
        assert_eq!(batch.events, [EventId::new("misses")]);
        assert_eq!(batch.rows[0].counts, [Some(100.0)]);
        let statuses: Vec<_> = others.iter().map(|(_, status)| status.status).collect();
        assert_eq!(statuses, [Status::Refused, Status::Silent]);
    }

    #[test]
    fn a_window_in_which_the_group_did_not_run_is_unknown_and_not_zero() {
        let mut pass = Pass::default();
        pass.add("chase", vec![window(&[], 90, false), window(&[17], 50, false)], Vec::new());
        assert_eq!(pass.perf_batch(&[8]).rows[0].counts, [None]);
    }
}
