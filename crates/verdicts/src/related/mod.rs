//! Sparse, robust, non-negative regression, for events that follow behaviours at any rate.

mod arrivals;
mod learnable;
mod refute;
mod select;

use pmuscope_capacity::stats::{median, share};
use pmuscope_dataset::{Knowledge, Outcome, Structure};

pub(crate) use self::learnable::under_a_ceiling;
pub(crate) use self::select::select;
use crate::column::Addend;
use crate::design::Design;
use crate::fit::Expectation;
use crate::folds::HeldOut;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::qualifier::CYCLES_PER_MISS;
use crate::threshold::regression::{
    CLOSE_AGREEMENT, CLOSE_TOLERANCE, FAINTEST_RELATION, RELATED_AGREEMENT, RELATED_GAIN,
    RELATED_TOLERANCE,
};

pub(crate) struct Relation {
    /// Its terms are in order of contribution.
    pub model: Model,
    pub predicted: Vec<f32>,
    pub agreement: f32,
}

/// Checks a selected model on held-out workloads, but first a plainer form of it.
pub(crate) fn validate(design: &Design, target: &Target, model: &Model) -> Option<Relation> {
    let plainer = arrivals::merged(design, target, model);
    plainer.iter().chain([model]).find_map(|model| held_out(design, target, model))
}

fn held_out(design: &Design, target: &Target, model: &Model) -> Option<Relation> {
    if model.terms.is_empty() {
        return None;
    }
    let model = Model { terms: design.by_contribution(&model.terms), ..*model };
    let predicted = HeldOut::fit(design, target, &model, |fitted, _| fitted).predictions(design);
    // Some cores count a jump that overflows the branch-target buffer as a mispredict, and no
    // behaviour says how many do.
    let counts_mispredicts =
        design.columns[model.terms[0].column].knowledge == Knowledge::Probability;
    let telling: Vec<_> = (0..design.rows())
        .filter(|&row| !(counts_mispredicts && design.is_long_chain(row)))
        .filter(|&row| (target.counts[row] + predicted[row]).is_finite())
        .filter(|&row| {
            // The strays that an estimated term allows for are no reason to doubt it.
            let allowed = design.bounds(&model.terms, row).1;
            let net = target.counts[row] - model.intercept;
            let expected = predicted[row] - model.intercept;
            target.is_telling(expected) || (target.is_telling(net) && net > allowed)
        })
        .collect();
    // A large intercept must not hide the errors of small terms.
    let is_within = |tolerance: f32, row: usize, predicted: f32| {
        let count = target.counts[row];
        let scale = count.max(predicted) - model.intercept;
        (count - predicted).abs() <= tolerance * scale + target.floor
    };
    let ranges = Expectation::of_every_workload(design, &model);
    let closest = |row: usize| {
        let Expectation { below, above, .. } = ranges[row];
        target.counts[row].min(predicted[row] + above).max(predicted[row] - below)
    };
    let agreeing =
        |tolerance| telling.iter().filter(|&&row| is_within(tolerance, row, closest(row))).count();
    let (loose, close) = (agreeing(RELATED_TOLERANCE), agreeing(CLOSE_TOLERANCE));
    let agreement = share(loose, telling.len());
    let fits = agreement >= RELATED_AGREEMENT || share(close, telling.len()) >= CLOSE_AGREEMENT;

    let known =
        || (0..design.rows()).filter(|&row| (target.counts[row] + predicted[row]).is_finite());
    let constant = median(known().map(|row| target.counts[row]))?;
    let constant_failures =
        known().filter(|&row| !is_within(RELATED_TOLERANCE, row, constant)).count();
    let beats_a_constant =
        ((telling.len() - loose) as f32) < RELATED_GAIN * constant_failures as f32;
    (loose >= DECISIVE_ROWS
        && fits
        && beats_a_constant
        && model.terms[0].factor >= FAINTEST_RELATION
        && !refute::steps_elsewhere(design, target, &model)
        && !refute::is_mostly_constant(design, &model)
        && !refute::may_be_luck(design, target, &model, closest))
    .then(|| Relation { model: without_stand_ins(design, model), predicted, agreement })
}

/// Drops the lesser terms about a cache beyond the one whose occurrences the event counts. They
/// only make up for what long walks do to that one: more prefetches, or lines left dirty.
fn without_stand_ins(design: &Design, mut model: Model) -> Model {
    let main = model.terms[0];
    let cache = |term: &Addend| design.columns[term.column].structure().filter(|it| it.is_cache());
    let is_outer =
        |term: &Addend| cache(&main).is_some_and(|own| cache(term) > Some(own.max(Structure::L1i)));
    let is_lesser = |term: &Addend| {
        let rows = |term: &Addend| design.columns[term.column].active.len();
        let is_hit =
            design.columns[main.column].effect.is_some_and(|it| it.outcome == Outcome::Hit);
        // The hits of two levels, or one level's hits and misses, are a sum in their own right.
        let is_whole = (term.factor / main.factor - 1.0).abs() <= RELATED_TOLERANCE;
        if is_hit { !is_whole } else { !is_whole || rows(term) < rows(&main) }
    };
    if main.factor < CYCLES_PER_MISS {
        model.terms.retain(|term| !(is_outer(term) && is_lesser(term)));
    }
    model
}
