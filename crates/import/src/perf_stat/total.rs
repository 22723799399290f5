//! Adds up a file's intervals and CPUs into one count for each event and run.

use std::collections::{BTreeMap, HashMap};

use super::plain;
use super::reading::{Reading, Value};

/// Scaled up from less of the run than this, a count says more about one phase than about the run.
pub(super) const LEAST_PERCENT: f64 = 10.0;
/// With `-o`, perf begins each run so, in every format.
const RUN_START: &str = "# started on";

/// One event over one whole run.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Total {
    pub line: usize,
    pub event: String,
    pub unit: String,
    pub outcome: Outcome,
    /// Whether it is missing from intervals that other events have, as when a file is cut short.
    pub lacks_intervals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Counted { count: f64, percent_running: f64 },
    RanTooLittle,
    NotCounted,
    NotSupported,
}

/// A file may hold several runs (`--append`), and a run may hold an event twice. Each is a repeat.
///
/// Times alone do not part the runs: one that ends in its first interval may be followed by a later
/// time, and threads have new IDs in each.
pub(super) fn totals(readings: &[Reading], text: &str) -> Vec<Total> {
    let (starts, blocks) = (lines_with(RUN_START, text), lines_with(plain::OPENING, text));
    let mut totals = Vec::new();
    for appended in readings.chunk_by(|one, next| !is_parted(&starts, one, next)) {
        // `-I --summary` states the totals once more.
        let has_intervals = appended.iter().any(|reading| reading.interval.is_some());
        let kept = appended.iter().filter(|reading| reading.interval.is_some() == has_intervals);
        let kept: Vec<_> = kept.collect();
        let runs = kept
            .chunk_by(|one, next| one.interval <= next.interval && !is_parted(&blocks, one, next));
        totals.extend(runs.flat_map(totals_of_run));
    }
    totals
}

fn lines_with(words: &str, text: &str) -> Vec<usize> {
    (1..).zip(text.lines()).filter(|(_, line)| line.contains(words)).map(|(at, _)| at).collect()
}

/// Whether one of the sorted `lines` lies between two readings.
fn is_parted(lines: &[usize], one: &Reading, next: &Reading) -> bool {
    let above = |reading: &Reading| lines.partition_point(|&line| line < reading.line);
    above(one) != above(next)
}

fn totals_of_run(readings: &[&Reading]) -> Vec<Total> {
    let mut parts: BTreeMap<(&str, usize), Vec<&Reading>> = BTreeMap::new();
    let mut intervals = 0;
    for interval in readings.chunk_by(|one, next| one.interval == next.interval) {
        intervals += 1;
        let mut occurrences = HashMap::new();
        for reading in interval {
            let occurrence = occurrences.entry((&reading.event, &reading.scope)).or_insert(0);
            parts.entry((&reading.event, *occurrence)).or_default().push(reading);
            *occurrence += 1;
        }
    }
    let total = |parts: Vec<&Reading>| Total {
        line: parts[0].line,
        event: parts[0].event.clone(),
        unit: parts[0].unit.clone(),
        outcome: outcome(&parts),
        lacks_intervals: parts.chunk_by(|one, next| one.interval == next.interval).count()
            < intervals,
    };
    parts.into_values().map(total).collect()
}

fn outcome(parts: &[&Reading]) -> Outcome {
    if parts.iter().all(|part| part.value == Value::NotSupported) {
        return Outcome::NotSupported;
    }
    let (mut count, mut running, mut enabled) = (0.0, 0.0, 0.0);
    let mut is_multiplexed = false;
    let mut has_gap = false;
    for part in parts {
        match part.value {
            Value::Count(part_count) => {
                // Plain text has no times, so its parts weigh the same.
                let share = (part.percent_running / 100.0).max(1e-4);
                let part_enabled = part.running.map_or(1.0, |time| time.max(1.0) / share);
                count += part_count;
                enabled += part_enabled;
                running += part_enabled * share;
                is_multiplexed |= part.percent_running < 100.0;
            }
            // At "100%", the event was enabled for no time: the program slept, and did nothing.
            Value::NotCounted => has_gap |= part.percent_running < 100.0,
            // Another type of core.
            Value::NotSupported => {}
        }
    }
    let percent_running = if is_multiplexed { 100.0 * running / enabled } else { 100.0 };
    if enabled == 0.0 {
        Outcome::NotCounted
    } else if has_gap || percent_running < LEAST_PERCENT - 1e-9 {
        Outcome::RanTooLittle
    } else {
        // Adding milliseconds in binary leaves noise beyond the six decimals that perf prints.
        let count = if count.fract() == 0.0 { count } else { (count * 1e6).round() / 1e6 };
        Outcome::Counted { count, percent_running }
    }
}
