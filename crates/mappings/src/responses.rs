//! Compares the counts of events with each other, workload by workload.

use pmuscope_dataset::{EventFinding, Workload};

use crate::agreement::{DECISIVE, slack};

/// Standard deviations of a single repeat by which two centres of several repeats may differ.
const DEVIATIONS: f32 = 3.0;
/// Counts that agree this closely are the same however steady they are.
const TOLERANCE: f32 = 0.02;
/// However noisy they are, counts further apart than this share of the larger differ.
const WIDEST: f32 = 0.5;

/// One event's counts, or a sum of events', with their variances. NaN is unknown.
#[derive(Clone)]
pub(crate) struct Counts {
    values: Vec<f32>,
    variances: Vec<f32>,
    /// The workload with the largest count.
    peak: usize,
}

/// Judges counts that were taken on one list of workloads.
pub(crate) struct Scale {
    slack: Vec<f32>,
}

impl Counts {
    pub(crate) fn of(found: &EventFinding, workloads: usize) -> Option<Self> {
        let response =
            found.response.as_ref().filter(|response| response.measured.len() == workloads)?;
        let values: Vec<_> = response.measured.iter().map(|&count| count as f32).collect();
        let peak = peak(&values)?;
        let spread = |row: usize| response.spread.get(row).map_or(0.0, |spread| spread.max(0.0));
        // Five repeats often agree by luck, so no workload is trusted more than most are.
        let active = (0..workloads).filter(|row| values[*row] > 0.01 * values[peak].max(0.0));
        let shares = active.map(|row| f64::from(spread(row) / values[row]));
        let usual = quantile(shares, 0.75).unwrap_or(0.0);
        let variance = |row: usize| spread(row).max(usual as f32 * values[row]).powi(2);
        Some(Self { variances: (0..workloads).map(variance).collect(), values, peak })
    }

    pub(crate) fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut parts = parts.into_iter();
        let mut sum = parts.next()?.clone();
        for part in parts {
            sum.values.iter_mut().zip(&part.values).for_each(|(total, value)| *total += value);
            sum.variances.iter_mut().zip(&part.variances).for_each(|(total, more)| *total += more);
        }
        sum.peak = peak(&sum.values)?;
        Some(sum)
    }
}

impl Scale {
    pub(crate) fn new(workloads: &[Workload]) -> Self {
        Self { slack: workloads.iter().map(|workload| slack(workload) as f32).collect() }
    }

    pub(crate) fn same(&self, one: &Counts, other: &Counts) -> bool {
        let differs = |row| self.excess(one, other, row).abs() > 1.0;
        // Most pairs part here, which keeps the search for aliases quick.
        !(differs(one.peak) && differs(other.peak) && one.peak != other.peak)
            && self.holds(one, other, differs)
    }

    pub(crate) fn at_most(&self, one: &Counts, other: &Counts) -> bool {
        self.holds(one, other, |row| self.excess(one, other, row) > 1.0)
    }

    /// Forgives a stray workload or two, unless the events are active on hardly any more.
    fn holds(&self, one: &Counts, other: &Counts, fails: impl Fn(usize) -> bool) -> bool {
        let (mut failing, mut supporting) = (0, 0);
        for row in 0..self.slack.len() {
            if fails(row) {
                failing += 1;
                if failing == DECISIVE {
                    return false;
                }
            } else if one.values[row].min(other.values[row]) > self.floor(one, other, row)
                && !(one.values[row] + other.values[row]).is_nan()
            {
                supporting += 1;
            }
        }
        supporting > DECISIVE * failing
    }

    /// How far `one` is above `other`, in units of what noise explains; NaN if either is unknown.
    fn excess(&self, one: &Counts, other: &Counts, row: usize) -> f32 {
        let larger = one.values[row].max(other.values[row]).max(0.0);
        let noise = DEVIATIONS * (one.variances[row] + other.variances[row]).sqrt();
        let allowed =
            (noise + TOLERANCE * larger).min(WIDEST * larger) + self.floor(one, other, row);
        (one.values[row] - other.values[row]) / allowed
    }

    /// A long workload's slack must not swallow an event that never counts much.
    fn floor(&self, one: &Counts, other: &Counts, row: usize) -> f32 {
        let peak = one.values[one.peak].max(other.values[other.peak]);
        self.slack[row].min(TOLERANCE * peak).max(2.0)
    }
}

fn peak(values: &[f32]) -> Option<usize> {
    let known = (0..values.len()).filter(|row| !values[*row].is_nan());
    known.max_by(|one, other| values[*one].total_cmp(&values[*other]))
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let rank = (values.len().checked_sub(1)? as f64 * share).ceil() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
