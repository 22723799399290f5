//! Adds up a file's intervals and CPUs into one count for each event and run.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::plain;
use super::reading::{Reading, Scope, Value};

/// Scaled up from less of the run than this, a count says more about one phase than about the run.
pub(super) const LEAST_PERCENT: f64 = 10.0;
/// With `-o`, perf begins each run so, in every format.
pub(super) const RUN_START: &str = "# started on";

/// One event over one whole run.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Total {
    pub line: usize,
    pub event: String,
    pub unit: String,
    pub outcome: Outcome,
    /// The same for the totals of one run of a file, and for no others.
    pub run: (usize, usize),
    /// What perf ran, where it says so.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    /// Old `-x` output does not give the percentage.
    Counted {
        count: f64,
        percent_running: Option<f64>,
    },
    /// A line that belongs to the sum is missing or spoiled, as when a file is cut short.
    Incomplete,
    RanTooLittle,
    NotCounted,
    NotSupported,
}

impl Outcome {
    pub(super) fn count(self) -> Option<f64> {
        match self {
            Self::Counted { count, .. } => Some(count),
            _ => None,
        }
    }
}

/// A file may hold several runs (`--append`), and a run may hold an event twice. Each is a repeat.
///
/// Times alone do not part the runs: one that ends in its first interval may be followed by a later
/// time, and threads have new IDs in each.
pub(super) fn totals(readings: &[Reading], lines: &[&str], spoiled: &[usize]) -> Vec<Total> {
    let (starts, blocks) = (lines_with(RUN_START, lines), lines_with(plain::OPENING, lines));
    let mut totals: Vec<Total> = Vec::new();
    for appended in readings.chunk_by(|one, next| !is_parted(&starts, one, next)) {
        let runs = appended.chunk_by(|one, next| {
            one.interval.is_some() == next.interval.is_some()
                && one.interval <= next.interval
                && !is_parted(&blocks, one, next)
        });
        // Where the totals of the run before begin, if it had intervals.
        let mut summed = None;
        for run in runs {
            let heading = blocks[..blocks.partition_point(|&line| line < run[0].line)].last();
            let command = heading.and_then(|line| command(lines[line - 1]));
            let found = totals_of_run(run, command, &damaged(run, lines, spoiled));
            let has_intervals = run[0].interval.is_some();
            let repeats_sums = summed.is_some_and(|at| is_summary(&found, &totals[at..]));
            summed = has_intervals.then_some(totals.len());
            if has_intervals || !repeats_sums {
                totals.extend(found);
            }
        }
    }
    totals
}

/// The command in a plain heading. A process's ID is none: it changes from run to run.
pub(super) fn command(line: &str) -> Option<&str> {
    let quoted = line.split_once(plain::OPENING)?.1.trim_start().strip_prefix('\'')?;
    Some(quoted.rsplit_once('\'').map_or(quoted, |(command, _)| command).trim())
}

/// `-I --summary` states the totals once more. It scales a multiplexed count anew.
fn is_summary(stated: &[Total], sums: &[Total]) -> bool {
    let sums: HashMap<_, _> = sums.iter().map(|sum| (&sum.event, sum.outcome)).collect();
    stated.iter().all(|total| match (sums.get(&total.event), total.outcome.count()) {
        (Some(Outcome::Counted { count, percent_running: Some(100.0) }), Some(again)) => {
            (count - again).abs() <= 1.0 + 0.01 * count
        }
        (sum, _) => sum.is_some(),
    })
}

/// The events whose sums lack a spoiled line: those that it names, or else its neighbours'.
fn damaged<'a>(run: &'a [Reading], lines: &[&str], spoiled: &[usize]) -> HashSet<&'a str> {
    let mut damaged = HashSet::new();
    let is_summed =
        |reading: &&Reading| reading.interval.is_some() || reading.scope != Scope::Whole;
    let events: HashSet<_> = run.iter().filter(is_summed).map(|part| &*part.event).collect();
    let before = |line: usize| spoiled.partition_point(|&other| other < line);
    for &line in &spoiled[before(run[0].line - 1)..before(run[run.len() - 1].line + 2)] {
        let named = events.iter().filter(|event| lines[line - 1].contains(**event));
        if let Some(event) = named.max_by_key(|event| event.len()) {
            damaged.insert(*event);
            continue;
        }
        let next = run.partition_point(|reading| reading.line < line);
        let neighbours = run[next.saturating_sub(1)..].iter().take(2);
        damaged
            .extend(neighbours.filter(|part| part.scope != Scope::Whole).map(|part| &*part.event));
    }
    damaged
}

fn lines_with(words: &str, lines: &[&str]) -> Vec<usize> {
    (1..).zip(lines).filter(|(_, line)| line.contains(words)).map(|(at, _)| at).collect()
}

/// Whether one of the sorted `lines` lies between two readings.
fn is_parted(lines: &[usize], one: &Reading, next: &Reading) -> bool {
    let above = |reading: &Reading| lines.partition_point(|&line| line < reading.line);
    above(one) != above(next)
}

fn totals_of_run(run: &[Reading], command: Option<&str>, damaged: &HashSet<&str>) -> Vec<Total> {
    let is_thread = |reading: &Reading| matches!(reading.scope, Scope::Thread(_));
    let mut parts: BTreeMap<(&str, usize), Vec<&Reading>> = BTreeMap::new();
    let mut intervals = 0;
    for interval in run.chunk_by(|one, next| one.interval == next.interval) {
        intervals += 1;
        let mut occurrences = HashMap::new();
        // perf prints all of an event's threads together, so its return begins another run.
        let mut returns = HashMap::new();
        for together in interval.chunk_by(|one, next| one.event == next.event) {
            let earlier = *returns.entry(&together[0].event).and_modify(|n| *n += 1).or_insert(0);
            for reading in together {
                let seen = occurrences.entry((&reading.event, &reading.scope)).or_insert(0);
                let occurrence = if is_thread(reading) { earlier.max(*seen) } else { *seen };
                parts.entry((&reading.event, occurrence)).or_default().push(reading);
                *seen = occurrence + 1;
            }
        }
    }
    let total = |((event, occurrence), parts): ((&str, usize), Vec<&Reading>)| {
        let sizes: Vec<_> =
            parts.chunk_by(|one, next| one.interval == next.interval).map(<[_]>::len).collect();
        // Threads come and go, and perf leaves out those that counted nothing.
        let lacks_parts =
            !is_thread(parts[0]) && (sizes.len() < intervals || sizes.last() < sizes.first());
        Total {
            line: parts[0].line,
            event: event.to_owned(),
            unit: parts[0].unit.clone(),
            outcome: match outcome(&parts) {
                Outcome::Counted { .. } if lacks_parts || damaged.contains(event) => {
                    Outcome::Incomplete
                }
                outcome => outcome,
            },
            run: (run[0].line, occurrence),
            command: command.map(str::to_owned),
        }
    };
    parts.into_iter().map(total).collect()
}

fn outcome(parts: &[&Reading]) -> Outcome {
    if parts.iter().all(|part| part.value == Value::NotSupported) {
        return Outcome::NotSupported;
    }
    let (mut count, mut running, mut enabled) = (0.0, 0.0, 0.0);
    let mut is_multiplexed = false;
    let mut has_gap = false;
    for part in parts {
        let percent = part.percent_running.map_or(100.0, |percent| percent.min(100.0));
        match part.value {
            Value::Count(part_count) => {
                // Plain text has no times, so its parts weigh the same.
                let share = (percent / 100.0).max(1e-4);
                let part_enabled = part.running.map_or(1.0, |time| time.max(1.0) / share);
                count += part_count;
                enabled += part_enabled;
                running += part_enabled * share;
                is_multiplexed |= percent < 100.0;
            }
            // At "100%", the event was enabled for no time: the program slept, and did nothing.
            Value::NotCounted => has_gap |= percent < 100.0 || part.percent_running.is_none(),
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
        Outcome::Counted {
            count,
            percent_running: parts[0].percent_running.and(Some(percent_running)),
        }
    }
}
