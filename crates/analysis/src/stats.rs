//! Order statistics and other small arithmetic.

/// The value below which `share` of the values lie. Reorders them; NaN if there are none.
pub(crate) fn quantile(values: &mut [f32], share: f32) -> f32 {
    if values.is_empty() {
        return f32::NAN;
    }
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The quantile of the finite values.
pub(crate) fn quantile_of(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut finite: Vec<f32> = values.into_iter().filter(|value| value.is_finite()).collect();
    (!finite.is_empty()).then(|| quantile(&mut finite, share))
}

/// The median of the finite values.
pub(crate) fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile_of(values, 0.5)
}

/// The mean of the finite values.
pub(crate) fn mean(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (count, sum) = finite.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f32)
}

/// The median of `(value, weight)` pairs.
pub(crate) fn weighted_median(pairs: &mut [(f32, f32)]) -> Option<f32> {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut remaining = pairs.iter().map(|pair| f64::from(pair.1)).sum::<f64>() / 2.0;
    let middle = pairs.iter().find(|pair| {
        remaining -= f64::from(pair.1);
        remaining <= 0.0
    });
    middle.map(|pair| pair.0)
}

/// `part / whole`, and 0 for an empty whole.
pub(crate) fn share(part: usize, whole: usize) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Fixed pseudo-random bits for a number, so that results repeat from run to run.
pub(crate) fn scramble(number: u64) -> u64 {
    fastrand::Rng::with_seed(number).u64(..)
}
