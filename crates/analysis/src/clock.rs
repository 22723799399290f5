//! Events that follow the time of their own windows.

use pmuscope_dataset::param;

use crate::design::Design;
use crate::signal::Target;
use crate::stats::{median, share};
use crate::threshold::{DECISIVE_ROWS, TIME_AGREEMENT, TIME_TOLERANCE};

pub struct Clock {
    pub per_nanosecond: f32,
    pub agreement: f32,
    pub predicted: Vec<f32>,
}

pub fn follow(design: &Design, target: &Target) -> Option<Clock> {
    let nanoseconds = target.signal.nanoseconds.as_deref()?;
    let rates: Vec<f32> = (0..design.rows())
        .filter(|&row| !design.enters_kernel[row] && nanoseconds[row] > 0.0)
        .map(|row| target.counts[row] / nanoseconds[row])
        .filter(|rate| rate.is_finite())
        .collect();
    let per_nanosecond = median(rates.iter().copied()).filter(|rate| *rate > 0.0)?;
    let agreeing =
        rates.iter().filter(|&rate| (rate / per_nanosecond - 1.0).abs() <= TIME_TOLERANCE).count();
    let agreement = share(agreeing, rates.len());
    (agreeing >= DECISIVE_ROWS && agreement >= TIME_AGREEMENT).then(|| Clock {
        per_nanosecond,
        agreement,
        predicted: nanoseconds.iter().map(|time| time * per_nanosecond).collect(),
    })
}

/// The median relative error of reading the counts as core cycles, in the workloads that take a
/// known number. Issue slots and reference clocks follow time just as well, but fail here.
pub fn core_cycle_error(design: &Design, counts: &[f32]) -> Option<f32> {
    let errors = design.workloads.iter().zip(counts).filter_map(|(workload, count)| {
        let cycles = workload.number(param::DEPENDENT_OPS).filter(|ops| *ops > 0.0)?;
        Some((count / cycles as f32 - 1.0).abs())
    });
    median(errors)
}
