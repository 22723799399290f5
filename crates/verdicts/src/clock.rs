//! Events that follow the time of their own windows.

use pmuscope_capacity::stats::{median, share};
use pmuscope_dataset::param;

use crate::design::Design;
use crate::target::Target;
use crate::threshold::{DECISIVE_ROWS, FOLDS, TIME_AGREEMENT, TIME_TOLERANCE};

pub(crate) struct Clock {
    pub per_nanosecond: f32,
    pub agreement: f32,
    pub predicted: Vec<f32>,
}

pub(crate) fn follow(design: &Design, target: &Target) -> Option<Clock> {
    let nanoseconds = target.signal.nanoseconds.as_deref()?;
    let rate = |row: usize| target.counts[row] / nanoseconds[row];
    let rows: Vec<usize> = (0..design.rows())
        .filter(|&row| {
            !design.enters_kernel[row] && nanoseconds[row] > 0.0 && rate(row).is_finite()
        })
        .collect();
    let per_nanosecond = median(rows.iter().map(|&row| rate(row))).filter(|rate| *rate > 0.0)?;
    // As in every other fit, a workload is predicted by a rate that was found without it.
    let without_fold: [f32; FOLDS] = std::array::from_fn(|fold| {
        let others = rows.iter().filter(|&row| row % FOLDS != fold);
        median(others.map(|&row| rate(row))).unwrap_or(f32::NAN)
    });
    let held_out = |row: usize| without_fold[row % FOLDS];
    let agrees = |&&row: &&usize| (rate(row) / held_out(row) - 1.0).abs() <= TIME_TOLERANCE;
    let agreeing = rows.iter().filter(agrees).count();
    let agreement = share(agreeing, rows.len());
    (agreeing >= DECISIVE_ROWS && agreement >= TIME_AGREEMENT).then(|| Clock {
        per_nanosecond,
        agreement,
        predicted: (0..design.rows()).map(|row| nanoseconds[row] * held_out(row)).collect(),
    })
}

/// The median relative error of reading the counts as core cycles, in the workloads that take a
/// known number. Issue slots and reference clocks follow time just as well, but fail here.
pub(crate) fn core_cycle_error(design: &Design, counts: &[f32]) -> Option<f32> {
    let errors = design.workloads.iter().zip(counts).filter_map(|(workload, count)| {
        let cycles = workload.number(param::DEPENDENT_OPS).filter(|ops| *ops > 0.0)?;
        Some((count / cycles as f32 - 1.0).abs())
    });
    median(errors)
}
