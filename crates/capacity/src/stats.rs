//! Order statistics and other small arithmetic.

/// The value below which `share` of the values lie. Reorders them; NaN if there are none.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    if values.is_empty() {
        return f32::NAN;
    }
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The quantile of the finite values.
pub fn quantile_of(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut finite: Vec<f32> = values.into_iter().filter(|value| value.is_finite()).collect();
    (!finite.is_empty()).then(|| quantile(&mut finite, share))
}

/// The median of the finite values.
pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile_of(values, 0.5)
}

/// The mean of the finite values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (count, sum) = finite.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f32)
}

/// The median of `(value, weight)` pairs.
pub fn weighted_median(pairs: &mut [(f32, f32)]) -> Option<f32> {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut remaining = pairs.iter().map(|pair| f64::from(pair.1)).sum::<f64>() / 2.0;
    let middle = pairs.iter().find(|pair| {
        remaining -= f64::from(pair.1);
        remaining <= 0.0
    });
    middle.map(|pair| pair.0)
}

/// Turns p-values into q-values by Benjamini and Yekutieli's rule, which holds however the tests
/// depend on each other. Many events count nearly the same thing, and many behaviours go together.
pub fn q_values(mut values: Vec<f64>) -> Vec<f64> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&one, &other| values[one].total_cmp(&values[other]));
    let harmonic: f64 = (1..=values.len()).map(|rank| 1.0 / rank as f64).sum();
    let scale = values.len() as f64 * harmonic;
    let mut least = 1.0_f64;
    for (rank, index) in order.into_iter().enumerate().rev() {
        least = least.min(values[index] * scale / (rank + 1) as f64);
        values[index] = least;
    }
    values
}

/// How many times the larger size is the smaller.
pub(crate) fn factor_between(first: f64, second: f64) -> f64 {
    first.max(second) / first.min(second)
}

/// `part / whole`, and 0 for an empty whole.
#[inline]
pub fn share(part: usize, whole: usize) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Fixed pseudo-random bits for a number, so that results repeat from run to run.
#[inline]
pub fn scramble(number: u64) -> u64 {
    fastrand::Rng::with_seed(number).u64(..)
}
