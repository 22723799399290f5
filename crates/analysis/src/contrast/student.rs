//! The tail of Student's t distribution.

use std::f64::consts::FRAC_2_PI;

/// Beyond this the distribution hardly changes. Fewer degrees of freedom only make a test stricter.
const MOST_FREEDOM: f64 = 200.0;
/// The tail is what a sum leaves of 1, so rounding hides anything smaller.
const SMALLEST_TAIL: f64 = 1e-14;

/// The probability of a value further from zero than `t`, for the whole part of `freedom`.
///
/// For whole degrees of freedom the distribution is a finite series in the angle of `t`.
pub(super) fn two_sided_tail(t: f64, freedom: f64) -> f64 {
    let freedom = freedom.clamp(1.0, MOST_FREEDOM) as u32;
    let angle = (t.abs() / f64::from(freedom).sqrt()).atan();
    let (sine, cosine) = angle.sin_cos();
    let is_odd = freedom % 2 == 1;
    let mut term = if is_odd { cosine } else { 1.0 };
    let mut series = 0.0;
    for power in (freedom % 2..freedom - 1).step_by(2) {
        series += term;
        term *= cosine * cosine * f64::from(power + 1) / f64::from(power + 2);
    }
    let within = if is_odd { FRAC_2_PI * (angle + sine * series) } else { sine * series };
    (1.0 - within).max(SMALLEST_TAIL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_published_critical_values() {
        for (t, freedom, tail) in [
            (12.706, 1.0, 0.05),
            (9.925, 2.0, 0.01),
            (3.182, 3.0, 0.05),
            (4.781, 9.0, 0.001),
            (2.228, 10.0, 0.05),
            (1.972, f64::INFINITY, 0.05),
            (0.0, 5.0, 1.0),
        ] {
            let found = two_sided_tail(t, freedom);
            assert!((found / tail - 1.0).abs() < 2e-3, "t = {t}: {found}");
        }
    }
}
