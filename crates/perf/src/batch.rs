//! Turns a batch's samples into its table and its statuses.

use std::collections::BTreeSet;

use pmuscope_dataset::{Batch, Caveat, EventId, EventStatus, Status};
use pmuscope_measure::{Column, Counted, Sample, Statuses, Taken, tabulate};
use pmuscope_workloads::Entry;

pub(super) const ALWAYS_ZERO: &str = "zero in every window";
const HARNESS_ONLY: &str = "it counts only the starting and stopping of a window";
const SOME_ORDERS: &str = "it is silent on some of its counters, whose repeats are left empty";
/// Stray counts do not reach this in every repeat of a workload.
const LEAST_RESPONSE: i64 = 16;

/// Whether an event earns its code a second stage.
pub(super) fn has_responded(status: &EventStatus) -> bool {
    status.status == Status::Measured
        && status.caveat != Some(Caveat::Echo)
        && status.detail != ALWAYS_ZERO
}

/// The orders in which an event never counted, though in some workload it always did in another.
/// This catches a dependence that only a workload outside the screening set can show.
fn dead_orders(group: &Taken, event: usize) -> BTreeSet<usize> {
    let mut dead: BTreeSet<usize> = group.all().map(|sample| sample.order).collect();
    let orders = dead.clone();
    group.all().filter(|sample| sample.gross[event] > 0).for_each(|sample| {
        dead.remove(&sample.order);
    });
    let counts = |repeats: &[Sample], order: usize| -> Vec<i64> {
        let taken = repeats.iter().filter(|sample| sample.order == order);
        taken.map(|sample| sample.counts[event]).collect()
    };
    let is_steady =
        |counts: Vec<i64>| counts.len() > 1 && counts.iter().all(|&count| count >= LEAST_RESPONSE);
    dead.retain(|&order| {
        group.samples.iter().any(|repeats| {
            !counts(repeats, order).is_empty()
                && orders.iter().any(|&other| is_steady(counts(repeats, other)))
        })
    });
    dead
}

/// With a `silent` status, events that never counted get it instead of a column.
pub(super) fn assemble(
    workloads: &[Entry],
    Counted { groups, notes, .. }: &Counted,
    silent: Option<&EventStatus>,
) -> (Batch, Statuses) {
    let mut statuses = Statuses::new();
    let mut columns = Vec::new();
    for (events, group) in groups {
        for (event, &config) in events.iter().enumerate() {
            let is_zero = !group.has_counted(event);
            if let Some(silent) = silent.filter(|_| is_zero) {
                statuses.push((config, silent.clone()));
                continue;
            }
            let dead = if is_zero { BTreeSet::new() } else { dead_orders(group, event) };
            let measured = |detail| EventStatus::new(Status::Measured, detail);
            statuses.push((
                config,
                match notes.get(&config) {
                    Some(note) => note.clone(),
                    None if is_zero => measured(ALWAYS_ZERO),
                    None if !dead.is_empty() => {
                        measured(SOME_ORDERS).with_caveat(Caveat::CounterDependent)
                    }
                    None if group
                        .all()
                        .all(|sample| sample.counts[event] == 0 && sample.gross[event] > 0) =>
                    {
                        measured(HARNESS_ONLY)
                    }
                    None => measured(""),
                },
            ));
            columns.push(Column { id: EventId::from(config), group, event, dead });
        }
    }
    (tabulate(workloads, columns), statuses)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One event in one workload; the repeats take three orders in turn.
    fn dead_orders(counts: &[i64]) -> Vec<usize> {
        let sample = |(repeat, &count): (usize, &i64)| Sample {
            order: repeat % 3,
            counts: vec![count],
            gross: vec![2 * count.unsigned_abs()],
            nanoseconds: 1,
        };
        let samples = vec![counts.iter().enumerate().map(sample).collect()];
        super::dead_orders(&Taken { samples, is_lost: false }, 0).into_iter().collect()
    }

    #[test]
    fn an_order_is_dead_only_if_another_counts_repeatably() {
        assert_eq!(dead_orders(&[500, 0, 0, 510, 0, 0, 505]), [1, 2]);
        assert_eq!(dead_orders(&[500, 0, 0, 0]), [0usize; 0]);
        assert_eq!(dead_orders(&[500, 490, 510]), [0usize; 0]);
    }
}
