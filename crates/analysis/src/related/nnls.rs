//! Non-negative least squares for a handful of unknowns, from their normal equations.

use ndarray::{ArrayView1, ArrayView2};

/// Minimises `x'Gx/2 - b'x` over `x >= 0`. A column that adds nothing to the others gets 0.
///
/// With so few unknowns it is enough to solve, drop the most negative one, and solve again.
pub(crate) fn solve(gram: ArrayView2<f64>, moments: ArrayView1<f64>) -> Vec<f64> {
    let mut free: Vec<usize> = (0..moments.len()).collect();
    loop {
        let solution = solve_free(gram, moments, &free);
        let scaled = |index: usize| solution[index] * gram[[free[index], free[index]]].sqrt();
        let worst = (0..free.len()).min_by(|&a, &b| scaled(a).total_cmp(&scaled(b)));
        match worst.filter(|&worst| solution[worst] < 0.0) {
            Some(worst) => free.remove(worst),
            None => {
                let mut all = vec![0.0; moments.len()];
                free.iter().zip(solution).for_each(|(&unknown, value)| all[unknown] = value);
                return all;
            }
        };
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
        assert!((solution[0] - 2.0).abs() < 1e-9);
        assert_eq!(solution[1..], [0.0, 0.0]);
    }
}
