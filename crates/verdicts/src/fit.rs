//! Fits the coefficients of given terms under a robust relative loss.

use ndarray::{ArrayView1, ArrayView2};

use crate::column::{Addend, Give};
use crate::design::Design;
use crate::model::Model;
use crate::nnls;
use crate::threshold::MAX_TERMS;
use crate::threshold::regression::{ABSOLUTE_FLOORS, LOSS_SCALE, STRAY_COST, UNKNOWN_COST};

/// Reweighting starts wide, so that rows which the starting point misses still pull on it.
const ANNEALING: [f32; 4] = [0.5, 0.2, 0.1, LOSS_SCALE];

/// The terms and the intercept.
const UNKNOWNS: usize = MAX_TERMS + 1;
const LANES: usize = 8;

/// What a model says about one workload.
#[derive(Clone, Copy)]
pub(crate) struct Expectation {
    /// The prediction, with unknown terms left out.
    pub known_part: f32,
    pub has_unknown: bool,
    /// How far the strays and the loose cells of its capacity terms may move it.
    pub below: f32,
    pub above: f32,
}

impl Expectation {
    pub(crate) fn of_every_workload(design: &Design, model: &Model) -> Vec<Self> {
        let constant =
            Self { known_part: model.intercept, has_unknown: false, below: 0.0, above: 0.0 };
        let mut all = vec![constant; design.rows()];
        for &Addend { column, factor } in &model.terms {
            let column = &design.columns[column];
            column
                .active
                .iter()
                .for_each(|&row| all[row].known_part += factor * column.values[row]);
            column.unknown.iter().for_each(|&row| all[row].has_unknown = true);
            for give in &column.yielding {
                all[give.row] = all[give.row].yielding(factor, give);
            }
        }
        all
    }

    pub(crate) fn yielding(self, factor: f32, give: &Give) -> Self {
        Self {
            below: self.below + factor * give.below,
            above: self.above + factor * give.above,
            ..self
        }
    }

    /// The exponential of the loss, so that many workloads need only one logarithm.
    ///
    /// The error is relative to the larger of count and prediction: dividing by the count alone
    /// would punish every true term wherever the event happens to be quiet.
    pub(crate) fn cost(self, count: f32, floor: f32) -> f32 {
        if count.is_nan() {
            return 1.0;
        }
        let excess = count - self.known_part;
        let scale = if excess > 0.0 { count } else { self.known_part } + ABSOLUTE_FLOORS * floor;
        let error = excess / (LOSS_SCALE * scale);
        let limit = match self {
            Self { below, above, .. } if -below <= excess && excess <= above => STRAY_COST,
            Self { has_unknown: true, .. } if excess > 0.0 => UNKNOWN_COST,
            _ => f32::MAX,
        };
        (1.0 + error * error).min(limit)
    }
}

/// The sum of the logarithms of costs.
pub(crate) fn total_loss(costs: impl Iterator<Item = f32>) -> f64 {
    let (mut loss, mut product) = (0.0, 1.0_f64);
    for cost in costs {
        product *= f64::from(cost);
        if !(1e-200..1e200).contains(&product) {
            loss += product.ln();
            product = 1.0;
        }
    }
    loss + product.ln()
}

/// Iteratively reweighted non-negative least squares, from `start`. Counts that are NaN are left out.
pub(crate) fn refit(design: &Design, counts: &[f32], floor: f32, start: &Model) -> Model {
    let rows = Rows::gather(design, counts, start);
    let unknowns = start.terms.len() + 1;
    let mut factors = [0.0; UNKNOWNS];
    for (factor, value) in
        factors.iter_mut().zip(start.terms.iter().map(|term| term.factor).chain([start.intercept]))
    {
        *factor = value;
    }
    for cauchy in ANNEALING {
        let (gram, moments) = rows.normal_equations(&factors[..unknowns], floor, cauchy);
        let gram = ArrayView2::from(&gram).slice_move(ndarray::s![..unknowns, ..unknowns]);
        let solution = nnls::solve(gram, ArrayView1::from(&moments[..unknowns]));
        factors.iter_mut().zip(solution).for_each(|(factor, value)| *factor = value as f32);
    }
    Model {
        terms: start
            .terms
            .iter()
            .zip(factors)
            .map(|(term, factor)| Addend { factor, ..*term })
            .collect(),
        intercept: factors[unknowns - 1],
    }
}

/// The usable workloads, eight at a time so that the compiler can vectorise the sums.
struct Rows(Vec<Block>);

#[derive(Clone, Copy, Default)]
struct Block {
    counts: [f32; LANES],
    /// The width of the range that loose cells leave, which makes a workload weigh less.
    blur: [f32; LANES],
    /// The terms' values and then a 1 for the intercept; all zero in a lane that holds no workload.
    values: [[f32; LANES]; UNKNOWNS],
}

impl Rows {
    fn gather(design: &Design, counts: &[f32], model: &Model) -> Self {
        let columns: Vec<&[f32]> =
            model.terms.iter().map(|term| &design.columns[term.column].values[..]).collect();
        let mut blocks = vec![Block::default(); counts.len().div_ceil(LANES)];
        for (row, &count) in counts.iter().enumerate() {
            if count.is_nan() || columns.iter().any(|values| values[row].is_nan()) {
                continue;
            }
            let (block, lane) = (&mut blocks[row / LANES], row % LANES);
            block.counts[lane] = count;
            block.values[columns.len()][lane] = 1.0;
            for (slot, values) in block.values.iter_mut().zip(&columns) {
                slot[lane] = values[row];
            }
        }
        for term in &model.terms {
            for give in design.columns[term.column].yielding.iter().filter(|give| give.below > 0.0)
            {
                blocks[give.row / LANES].blur[give.row % LANES] +=
                    term.factor * (give.below + give.above);
            }
        }
        Self(blocks)
    }

    fn normal_equations(
        &self,
        factors: &[f32],
        floor: f32,
        cauchy: f32,
    ) -> ([[f64; UNKNOWNS]; UNKNOWNS], [f64; UNKNOWNS]) {
        let mut gram = [[[0.0_f32; LANES]; UNKNOWNS]; UNKNOWNS];
        let mut moments = [[0.0_f32; LANES]; UNKNOWNS];
        for block in &self.0 {
            let mut predicted = [0.0; LANES];
            for (factor, values) in factors.iter().zip(&block.values) {
                (0..LANES).for_each(|lane| predicted[lane] += factor * values[lane]);
            }
            let weights: [f32; LANES] = std::array::from_fn(|lane| {
                let (count, predicted) = (block.counts[lane], predicted[lane]);
                let scale =
                    if count > predicted { count } else { predicted } + ABSOLUTE_FLOORS * floor;
                let error = ((count - predicted).abs() + block.blur[lane] / 2.0) / cauchy;
                1.0 / (scale * scale + error * error)
            });
            for first in 0..factors.len() {
                let weighted: [f32; LANES] =
                    std::array::from_fn(|lane| weights[lane] * block.values[first][lane]);
                (0..LANES)
                    .for_each(|lane| moments[first][lane] += weighted[lane] * block.counts[lane]);
                for (sums, values) in gram[first].iter_mut().zip(&block.values).take(first + 1) {
                    (0..LANES).for_each(|lane| sums[lane] += weighted[lane] * values[lane]);
                }
            }
        }
        let sum = |lanes: &[f32; LANES]| lanes.iter().map(|&value| f64::from(value)).sum::<f64>();
        (
            std::array::from_fn(|a| std::array::from_fn(|b| sum(&gram[a.max(b)][a.min(b)]))),
            std::array::from_fn(|a| sum(&moments[a])),
        )
    }
}
