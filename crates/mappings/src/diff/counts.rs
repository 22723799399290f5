//! Whether an event counted the same in two runs, on the workloads that both have.

use std::collections::HashMap;

use pmuscope_dataset::{Findings, Knowledge, Response, Workload};

use crate::agreement::{DECISIVE, slack};

/// Two workloads of one name are the same if their known counts are this close. A seed may fill a
/// mixture otherwise, and then its counts say nothing about a change.
const SAME_WORK: f64 = 0.05;
/// Counts agree within this share of the larger, as well as within their noise.
const SAME_COUNT: f32 = 0.1;
/// Standard deviations of the repeats.
const NOISE_DEVIATIONS: f32 = 3.0;
/// The share of workloads that may disagree: another walk moves the counts beside a knee.
const STRAY_SHARE: f32 = 0.1;
/// Counts that stay this factor apart after scaling, on most workloads, are not of one event.
const OTHER_SHAPE: f32 = 2.0;

/// One dataset's findings, with no more of its counts than a comparison needs.
#[derive(Clone, Debug)]
pub struct Run {
    findings: Findings,
    /// For each event and workload, the count and its spread. Empty for an event that is not active.
    counts: Vec<Vec<[f32; 2]>>,
}

impl Run {
    /// Drops the events' responses: they are most of the memory, and each run needs as much again.
    pub fn new(mut findings: Findings) -> Self {
        let compact = |Response { measured, spread, .. }| {
            let spread = |row| spread.get(row).copied().unwrap_or(0.0);
            measured.iter().enumerate().map(|(row, &count)| [count as f32, spread(row)]).collect()
        };
        let responses = findings.events.iter_mut().map(|found| found.response.take());
        Self {
            counts: responses.map(|found| compact(found.unwrap_or_default())).collect(),
            findings,
        }
    }

    /// Its findings, without responses.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }
}

/// Two runs, with their workloads matched.
pub(super) struct Pair<'a> {
    pub runs: [&'a Run; 2],
    /// How a note calls each.
    pub names: [String; 2],
    twins: Vec<Twins>,
}

/// One workload in both runs.
struct Twins {
    rows: [usize; 2],
    /// Brings the second run's counts to the length of the first run's window.
    scale: f32,
    slack: f32,
}

/// An event's counts on one workload of both runs.
struct Point {
    /// In the first run.
    row: usize,
    counts: [f32; 2],
    noise: [f32; 2],
}

impl<'a> Pair<'a> {
    pub(super) fn new(runs: [&'a Run; 2], names: [String; 2]) -> Self {
        let [ours, theirs] = runs.map(|run| &run.findings.workloads);
        let rows: HashMap<_, usize> =
            theirs.iter().map(|workload| &workload.name).zip(0..).collect();
        let twins = ours.iter().enumerate().filter_map(|(row, one)| {
            let other = *rows.get(&one.name)?;
            let scale = scale_between(one, &theirs[other])? as f32;
            Some(Twins { rows: [row, other], scale, slack: slack(one) as f32 })
        });
        Self { runs, names, twins: twins.collect() }
    }

    /// Whether enough workloads show the event, and nearly all of them give the same count.
    pub(super) fn agree(&self, events: [usize; 2]) -> bool {
        let points = self.telling(events);
        let differing = points.iter().filter(|point| point.differs()).count();
        points.len() >= DECISIVE && differing as f32 <= STRAY_SHARE * points.len() as f32
    }

    /// Whether most of these workloads of the first run, given in order, have the same count.
    pub(super) fn agree_on(&self, events: [usize; 2], rows: &[usize]) -> bool {
        let mut points = self.telling(events);
        points.retain(|point| rows.binary_search(&point.row).is_ok());
        2 * points.iter().filter(|point| point.differs()).count() <= points.len()
    }

    /// Whether the runs share most workloads, and too few of those tell the event from silence.
    pub(super) fn are_both_quiet(&self, events: [usize; 2]) -> bool {
        self.runs.iter().all(|run| 2 * self.twins.len() > run.findings.workloads.len())
            && self.telling(events).iter().filter(|point| point.differs()).count() < DECISIVE
    }

    /// Whether no one factor, such as a faster clock, takes one run's counts to the other's.
    pub(super) fn follow_other_workloads(&self, events: [usize; 2]) -> bool {
        let points = self.telling(events);
        let ratios = points.iter().map(|point| point.counts[0] / point.counts[1]);
        let mut ratios: Vec<_> = ratios.filter(|ratio| ratio.is_normal()).collect();
        ratios.sort_by(f32::total_cmp);
        let scale = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);
        let is_apart = |Point { counts: [one, other], noise, .. }: &&Point| {
            let (other, noise) = (scale * other, noise[0] + scale * noise[1]);
            one.max(other) > OTHER_SHAPE * one.min(other) + noise
        };
        let apart = points.iter().filter(is_apart).count();
        apart >= DECISIVE && 2 * apart > points.len()
    }

    /// The workloads on which the event rises above the noise in either run.
    fn telling(&self, events: [usize; 2]) -> Vec<Point> {
        let point = |twins: &Twins| {
            let [[one, our_spread], [other, their_spread]] = [0, 1].map(|side| {
                let counts = &self.runs[side].counts[events[side]];
                counts.get(twins.rows[side]).copied().unwrap_or_default()
            });
            let counts = [one, twins.scale * other];
            let noise = [our_spread, twins.scale * their_spread]
                .map(|spread| NOISE_DEVIATIONS * spread + twins.slack / 2.0);
            let is_known = !one.is_nan() && !other.is_nan();
            (is_known && counts[0].max(counts[1]) > noise[0] + noise[1]).then_some(Point {
                row: twins.rows[0],
                counts,
                noise,
            })
        };
        self.twins.iter().filter_map(point).collect()
    }
}

impl Point {
    fn differs(&self) -> bool {
        let [one, other] = self.counts;
        (one - other).abs() > SAME_COUNT * one.max(other) + self.noise[0] + self.noise[1]
    }
}

/// How many times longer the first workload ran than the second, if they did the same work.
fn scale_between(one: &Workload, other: &Workload) -> Option<f64> {
    let lengths = one.count("instructions").zip(other.count("instructions"));
    let scale = lengths.map(|(one, other)| one / other).filter(|scale| scale.is_normal());
    let scale = scale.unwrap_or(1.0);
    // Misses follow from the machine's capacities, not from the work.
    let mut work = one.known.iter().filter(|(name, _)| name.knowledge() != Knowledge::Capacity);
    let is_same =
        work.all(|(behaviour, &ours)| {
            other.known.get(behaviour).map(|theirs| scale * theirs).is_none_or(|theirs| {
                (ours - theirs).abs() <= SAME_WORK * ours.max(theirs) + slack(one)
            })
        });
    is_same.then_some(scale)
}
