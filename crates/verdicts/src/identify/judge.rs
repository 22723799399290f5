//! Decides whether one formula predicts an event count for count.

use pmuscope_capacity::stats::{median, quantile_of, share, weighted_median};

use crate::column::{Addend, Column};
use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::{
    CONFIRMATION_FAILURES, DECISIVE_ROWS, ESTIMATED_AGREEMENT, EXACT_AGREEMENT, EXACT_TOLERANCE,
    FAMILY_VETO_SHARE, LOWEST_QUANTILE, NOISE_DEVIATIONS, OPEN_TOLERANCE, REFUTING_EXCESS,
    REFUTING_FLOORS, SCATTERED_VETO_SHARE, STRAY_WEIGHT, TELLING_FLOORS, TIE_BREAK, WIDEST_BOUNDS,
};

/// What one workload says about a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// The count or the prediction is unknown.
    Unknown,
    /// They agree, but the prediction is too small or too loose for that to mean anything.
    Quiet,
    Agrees,
    /// Outside the tolerance, but narrowly or within the noise of the repeats.
    Strays,
    /// Far outside the tolerance in every ordinary repeat.
    Refuted,
}

impl Outcome {
    pub(crate) fn agrees(self) -> bool {
        matches!(self, Self::Quiet | Self::Agrees)
    }
}

/// How far a count may lie outside a formula's bounds. Noise widens it, but by no more than the
/// tightest tolerance again, or a noisy event would agree with anything.
pub(crate) fn leeway(target: &Target, row: usize, count: f32) -> f32 {
    target.floors[row] + (NOISE_DEVIATIONS * target.noise[row]).min(EXACT_TOLERANCE * count.abs())
}

pub(crate) fn outcome(
    design: &Design,
    target: &Target,
    model: &Model,
    row: usize,
    count: f32,
) -> Outcome {
    if count.is_nan() {
        return Outcome::Unknown;
    }
    let net = count - model.intercept;
    let (least, most) = design.bounds(&model.terms, row);
    // An unknown term cannot be negative, so the known ones still set a lower bound.
    let excess = (least - net).max(net - most);
    let tolerance =
        if most.is_finite() { (most - least) / 2.0 } else { OPEN_TOLERANCE * least.max(0.0) };
    let decisive = REFUTING_FLOORS * target.floors[row]
        + REFUTING_EXCESS * tolerance
        + NOISE_DEVIATIONS * target.noise[row];
    if excess > decisive {
        Outcome::Refuted
    } else if excess > leeway(target, row, count) {
        Outcome::Strays
    } else if !most.is_finite() {
        Outcome::Unknown
    } else if least > TELLING_FLOORS * target.floors[row] && most < WIDEST_BOUNDS * least {
        Outcome::Agrees
    } else {
        Outcome::Quiet
    }
}

/// The constant that the harness adds to the terms. The workloads that pin it down best weigh most.
pub(crate) fn intercept(design: &Design, counts: &[f32], floor: f32, terms: &[Addend]) -> f32 {
    let mut residuals: Vec<_> = (counts.iter().enumerate())
        .map(|(row, count)| {
            let (least, most) = design.bounds(terms, row);
            (count - design.predict(terms, row), 1.0 / (floor + most - least))
        })
        .filter(|(residual, _)| residual.is_finite())
        .collect();
    // Stray misses raise the residuals, but no workload counts less than the harness does.
    let lowest = quantile_of(counts.iter().copied(), LOWEST_QUANTILE).unwrap_or(0.0);
    weighted_median(&mut residuals).unwrap_or(0.0).min(lowest).max(0.0)
}

/// What all the fitted workloads say about a formula.
pub(crate) struct Judgement {
    pub model: Model,
    outcomes: Vec<Outcome>,
    /// The workloads that count more than the formula allows.
    excesses: Vec<usize>,
    /// Whether every term is needed by enough workloads.
    is_supported: bool,
    /// The median relative error of the workloads that agree.
    error: f32,
}

impl Judgement {
    /// `model_for` gives the fit of `model` that predicts each workload.
    pub(crate) fn new<'m>(
        design: &Design,
        target: &Target,
        model: &Model,
        model_for: impl Fn(usize) -> &'m Model,
    ) -> Self {
        let judge =
            |model: &Model, row: usize| outcome(design, target, model, row, target.counts[row]);
        let outcomes: Vec<_> = (0..design.rows()).map(|row| judge(model_for(row), row)).collect();
        let is_supported = (0..model.terms.len()).all(|index| {
            let mut without = model.clone();
            let column = without.terms.remove(index).column;
            let needs_it = |&&row: &&usize| {
                outcomes[row] == Outcome::Agrees && judge(&without, row) == Outcome::Refuted
            };
            design.columns[column].active.iter().filter(needs_it).nth(DECISIVE_ROWS - 1).is_some()
        });
        let errors = (0..design.rows())
            .filter(|&row| outcomes[row] == Outcome::Agrees)
            .map(|row| relative_error(target.counts[row], model.predict(design, row)));
        let error = median(errors).unwrap_or(1.0);
        let excesses = (0..design.rows())
            .filter(|&row| matches!(outcomes[row], Outcome::Strays | Outcome::Refuted))
            .filter(|&row| target.counts[row] > model.predict(design, row))
            .collect();
        Self { model: model.clone(), outcomes, excesses, is_supported, error }
    }

    fn count(&self, wanted: Outcome) -> usize {
        self.outcomes.iter().filter(|outcome| **outcome == wanted).count()
    }

    pub(crate) fn refutations(&self) -> usize {
        self.count(Outcome::Refuted)
    }

    /// Quiet workloads are left out: "always zero" fits a rare event on nearly all of them.
    pub(crate) fn agreement(&self) -> f32 {
        let agreeing = self.count(Outcome::Agrees);
        share(agreeing, agreeing + self.count(Outcome::Strays) + self.refutations())
    }

    pub(crate) fn is_accepted(&self, design: &Design) -> bool {
        let is_exact = self.model.terms.iter().all(|term| design.columns[term.column].is_exact());
        let known = self.outcomes.len() - self.count(Outcome::Unknown);
        let is_scattered = self.refutations() >= DECISIVE_ROWS
            && share(self.refutations(), known) >= SCATTERED_VETO_SHARE;
        // One near miss is a large share of a rare event's workloads, but no evidence against it.
        let is_nearly_perfect = self.refutations() == 0 && self.count(Outcome::Strays) == 1;
        self.is_supported
            && (is_nearly_perfect
                || self.agreement() >= if is_exact { EXACT_AGREEMENT } else { ESTIMATED_AGREEMENT })
            && !(is_exact && is_scattered)
            && self.vetoing_family(design).is_none()
            && !design.columns.iter().any(|column| self.is_vetoed_by(column))
    }

    /// A behaviour's workloads are a designed contrast too, whichever families they are in: if most
    /// of them count too much, the event includes something that the formula lacks.
    fn is_vetoed_by(&self, column: &Column) -> bool {
        if self.excesses.len() < 2 {
            return false;
        }
        let among = || self.excesses.iter().filter(|row| column.values[**row] > 0.0);
        let refuted = among().filter(|row| self.outcomes[**row] == Outcome::Refuted).count();
        let known =
            || column.active.iter().filter(|row| self.outcomes[**row] != Outcome::Unknown).count();
        (among().count() >= DECISIVE_ROWS || refuted > 1) && 2 * among().count() > known()
    }

    /// A workload of the designed contrast that the formula fails repeatably, if there is one.
    pub(crate) fn vetoing_family(&self, design: &Design) -> Option<usize> {
        let (mut refuted, mut known) = (vec![0; design.families], vec![0; design.families]);
        let mut is_supported = vec![false; design.families];
        for (outcome, &family) in self.outcomes.iter().zip(&design.family) {
            is_supported[family] |= outcome.agrees();
            refuted[family] += usize::from(*outcome == Outcome::Refuted);
            known[family] += usize::from(*outcome != Outcome::Unknown);
        }
        let vetoes = |family: usize| {
            let (refuted, known) = (refuted[family], known[family]);
            let is_substantial = design.families == 1 || share(refuted, known) >= FAMILY_VETO_SHARE;
            (refuted >= DECISIVE_ROWS && is_substantial) || (refuted > 1 && !is_supported[family])
        };
        (0..self.outcomes.len())
            .find(|&row| self.outcomes[row] == Outcome::Refuted && vetoes(design.family[row]))
    }

    /// Lower is better. A term must save nearly the decisive number of failures; the error only
    /// breaks ties.
    pub(crate) fn cost(&self) -> f32 {
        let failures =
            self.refutations() as f32 + STRAY_WEIGHT * self.count(Outcome::Strays) as f32;
        failures
            + (DECISIVE_ROWS as f32 - 0.5) * self.model.terms.len() as f32
            + TIE_BREAK * self.error
    }

    /// Whether enough workloads side with this formula against the other.
    pub(crate) fn refutes(&self, other: &Self) -> bool {
        let wins = |winner: &Self, loser: &Self| {
            let pairs = winner.outcomes.iter().zip(&loser.outcomes);
            pairs.filter(|(ours, theirs)| ours.agrees() && **theirs == Outcome::Refuted).count()
        };
        wins(self, other) >= DECISIVE_ROWS + 2 * wins(other, self)
    }
}

/// How a formula fares on the workloads that no fit or search has seen.
pub(crate) struct Confirmation {
    pub failed: usize,
    pub tried: usize,
    /// The median relative error where the event is active.
    pub error: Option<f32>,
}

impl Confirmation {
    pub(crate) fn holds(&self) -> bool {
        self.failed <= 1 || share(self.failed, self.tried) <= CONFIRMATION_FAILURES
    }
}

pub(crate) fn confirm(design: &Design, target: &Target, model: &Model) -> Confirmation {
    let counts = &target.signal.counts;
    let telling: Vec<_> = (0..design.rows())
        .filter(|&row| !design.fitted[row])
        .map(|row| (row, outcome(design, target, model, row, counts[row])))
        .filter(|(_, outcome)| !matches!(outcome, Outcome::Unknown | Outcome::Quiet))
        .collect();
    let errors =
        telling.iter().map(|&(row, _)| relative_error(counts[row], model.predict(design, row)));
    Confirmation {
        failed: telling.iter().filter(|(_, outcome)| !outcome.agrees()).count(),
        tried: telling.len(),
        error: median(errors),
    }
}

fn relative_error(count: f32, predicted: f32) -> f32 {
    (count - predicted).abs() / count.max(predicted)
}
