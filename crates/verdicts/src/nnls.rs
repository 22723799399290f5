//! Non-negative least squares for a handful of unknowns, from their normal equations, by Lawson
//! and Hanson's active-set method.

use ndarray::{ArrayView1, ArrayView2};

/// A slope this small beside the column's own moment is rounding.
const FLAT: f64 = 1e-10;

/// Minimises `x'Gx/2 - b'x` over `x >= 0`. A column that adds nothing to the others gets 0.
pub(crate) fn solve(gram: ArrayView2<f64>, moments: ArrayView1<f64>) -> Vec<f64> {
    let all: Vec<usize> = (0..moments.len()).collect();
    // Most fits need no constraint at all.
    let mut solution = solve_free(gram, moments, &all);
    if solution.iter().all(|value| *value > 0.0) {
        return solution;
    }
    solution.fill(0.0);
    let mut free = Vec::new();
    // The method ends by itself; the bound only guards against rounding.
    for _ in 0..3 * all.len() {
        let slope = |unknown: usize| {
            let explained: f64 =
                all.iter().map(|&other| gram[[unknown, other]] * solution[other]).sum();
            let slope = moments[unknown] - explained;
            (slope > FLAT * moments[unknown].abs())
                .then(|| (unknown, slope / gram[[unknown, unknown]].sqrt()))
        };
        let slopes = all
            .iter()
            .filter(|unknown| !free.contains(*unknown))
            .filter_map(|&unknown| slope(unknown));
        let Some((steepest, _)) = slopes.reduce(|a, b| if b.1 > a.1 { b } else { a }) else {
            break;
        };
        free.push(steepest);
        descend(gram, moments, &mut free, &mut solution);
    }
    solution
}

/// Moves towards the optimum of the free unknowns, and binds each that reaches zero on the way.
fn descend(gram: ArrayView2<f64>, moments: ArrayView1<f64>, free: &mut Vec<usize>, at: &mut [f64]) {
    loop {
        let goal = solve_free(gram, moments, free);
        let blocked = free.iter().zip(&goal).filter(|(_, goal)| **goal <= 0.0);
        let reach = |(&unknown, goal): (&usize, &f64)| {
            (unknown, at[unknown] / (at[unknown] - goal).max(f64::MIN_POSITIVE))
        };
        let first = blocked.map(reach).min_by(|a, b| a.1.total_cmp(&b.1));
        let step = first.map_or(1.0, |(_, step)| step);
        free.iter()
            .zip(goal)
            .for_each(|(&unknown, goal)| at[unknown] += step * (goal - at[unknown]));
        let Some((bound, _)) = first else { return };
        at[bound] = 0.0;
        free.retain(|&unknown| unknown != bound);
    }
}

/// Gaussian elimination, which needs no pivoting on a positive semi-definite matrix.
fn solve_free(gram: ArrayView2<f64>, moments: ArrayView1<f64>, free: &[usize]) -> Vec<f64> {
    /// A pivot that shrinks this far belongs to a column that the earlier ones already span.
    const COLLINEAR: f64 = 1e-7;
    let size = free.len();
    let width = size + 1;
    let mut matrix: Vec<f64> = (free.iter())
        .flat_map(|&row| free.iter().map(move |&column| gram[[row, column]]).chain([moments[row]]))
        .collect();
    let mut usable = vec![false; size];
    for pivot in 0..size {
        let value = matrix[pivot * width + pivot];
        usable[pivot] = value > COLLINEAR * gram[[free[pivot], free[pivot]]];
        for row in (pivot + 1..size).filter(|_| usable[pivot]) {
            let factor = matrix[row * width + pivot] / value;
            for column in pivot..width {
                matrix[row * width + column] -= factor * matrix[pivot * width + column];
            }
        }
    }
    let mut solution = vec![0.0; size];
    for row in (0..size).rev().filter(|&row| usable[row]) {
        let equation = &matrix[row * width..][..width];
        let known: f64 = (row + 1..size).map(|column| equation[column] * solution[column]).sum();
        solution[row] = (equation[size] - known) / equation[row];
    }
    solution
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2, array};

    use super::*;

    fn fit(x: &Array2<f64>, y: &Array1<f64>) -> Vec<f64> {
        solve(x.t().dot(x).view(), x.t().dot(y).view())
    }

    #[test]
    fn an_exact_non_negative_solution_is_recovered() {
        let x = array![[1.0, 0.0, 1.0], [0.0, 2.0, 1.0], [3.0, 1.0, 1.0], [0.0, 0.0, 1.0]];
        let solution = fit(&x, &x.dot(&array![2.0, 0.5, 7.0]));
        assert!(solution.iter().zip([2.0, 0.5, 7.0]).all(|(a, b)| (a - b).abs() < 1e-9));
    }

    #[test]
    fn a_negative_or_repeated_column_gets_zero() {
        let x = array![[1.0, 1.0, 0.0], [2.0, 2.0, 1.0], [1.0, 1.0, 0.0]];
        let solution = fit(&x, &array![3.0, 3.0, 3.0]);
        assert!((solution[0] + solution[1] - 2.0).abs() < 1e-9);
        assert_eq!([solution[0].min(solution[1]), solution[2]], [0.0, 0.0]);
    }

    /// The optimum has some set of free unknowns, so the best feasible one of all sets is it.
    fn least_error_by_exhaustion(x: &Array2<f64>, y: &Array1<f64>) -> f64 {
        let (gram, moments) = (x.t().dot(x), x.t().dot(y));
        let error = |set: u32| {
            let free: Vec<_> = (0..x.ncols()).filter(|unknown| set >> unknown & 1 == 1).collect();
            let mut all = vec![0.0; x.ncols()];
            let values = solve_free(gram.view(), moments.view(), &free);
            free.iter().zip(values).for_each(|(&unknown, value)| all[unknown] = value);
            all.iter().all(|value| *value >= 0.0).then(|| squared_error(x, y, all))
        };
        (0..1 << x.ncols()).filter_map(error).fold(f64::MAX, f64::min)
    }

    fn squared_error(x: &Array2<f64>, y: &Array1<f64>, solution: Vec<f64>) -> f64 {
        (x.dot(&Array1::from(solution)) - y).mapv(|error| error * error).sum()
    }

    #[test]
    fn random_problems_reach_the_optimum_that_trying_every_subset_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for problem in 0..1000 {
            let (rows, unknowns) = (rng.usize(6..12), rng.usize(2..=6));
            let scales: Vec<_> = (0..unknowns).map(|_| 1000_f64.powf(rng.f64())).collect();
            let x = Array2::from_shape_fn((rows, unknowns), |at| scales[at.1] * (rng.f64() - 0.2));
            let y = Array1::from_shape_fn(rows, |_| rng.f64() - 0.3);
            let solution = fit(&x, &y);
            assert!(solution.iter().all(|value| *value >= 0.0), "{problem}: {solution:?}");
            let (found, least) =
                (squared_error(&x, &y, solution), least_error_by_exhaustion(&x, &y));
            assert!(found <= least + 1e-9, "{problem}: {found} against {least}");
        }
    }
}
