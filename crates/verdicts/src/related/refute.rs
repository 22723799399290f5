//! Ways in which a relation that fits most workloads is still not to be believed.

use pmuscope_capacity::stats::median;
use pmuscope_capacity::threshold::SMALLEST_STEP;
use pmuscope_dataset::Knowledge;

use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::regression::{
    ABSOLUTE_FLOORS, DECISIVE_SIZES, FEW_WORKLOADS, LUCKY_FIT, WRONG_LEVEL_FACTOR,
};

/// Whether a ladder shows that the event steps somewhere else than its main behaviour does. The
/// few sizes between two knees are all that tells two levels apart.
pub(super) fn steps_elsewhere(design: &Design, target: &Target, model: &Model) -> bool {
    let (main, factor) = (&design.columns[model.terms[0].column], model.terms[0].factor);
    let is_decisive = |&(row, accesses): &(usize, f32)| {
        let (count, (least, most)) =
            (target.counts[row] - model.intercept, design.bounds(&model.terms, row));
        let step = SMALLEST_STEP * factor * accesses;
        (factor * main.least[row] > step && least > WRONG_LEVEL_FACTOR * count)
            || (main.values[row] == 0.0 && count > step.max(WRONG_LEVEL_FACTOR * most))
    };
    let refutes = |sizes: &Vec<Vec<(usize, f32)>>| {
        let is_active = |rungs: &&Vec<(usize, f32)>| main.values[rungs[0].0] > 0.0;
        let active = sizes.iter().filter(is_active).count();
        let needed = ((DECISIVE_SIZES * active as f32).ceil() as usize).min(DECISIVE_ROWS);
        active > 0 && sizes.iter().filter(|rungs| rungs.iter().all(is_decisive)).count() >= needed
    };
    main.knowledge == Knowledge::Capacity && design.ladders.iter().any(refutes)
}

/// Whether misses are the lesser part of an event that mostly counts a constant. Where all workloads
/// are equally long, that constant may be any of the things that they do, or their time.
pub(super) fn is_mostly_constant(design: &Design, model: &Model) -> bool {
    let main = &design.columns[model.terms[0].column];
    let typical = median(main.active.iter().map(|&row| design.predict(&model.terms, row)));
    main.knowledge == Knowledge::Capacity
        && typical.is_some_and(|typical| model.intercept > typical)
}

/// Whether so few workloads could fit so well by chance. Among `n` free errors, a fit that shrinks
/// their spread by a factor of `f` happens about once in `f^n` tries.
pub(super) fn may_be_luck(
    design: &Design,
    target: &Target,
    model: &Model,
    predict: impl Fn(usize) -> f32,
) -> bool {
    let level = |count: f32| (count.max(0.0) + ABSOLUTE_FLOORS * target.floor).ln();
    let pairs: Vec<_> = (0..design.rows())
        .filter(|&row| (target.counts[row] + model.predict(design, row)).is_finite())
        .map(|row| (level(target.counts[row]), level(predict(row))))
        .collect();
    if pairs.len() > FEW_WORKLOADS {
        return false;
    }
    // A count of nothing would otherwise outweigh every other row, on either side.
    let spread = |centre: &dyn Fn(f32) -> f32| {
        pairs
            .iter()
            .map(|&(count, predicted)| (count - centre(predicted)).powi(2).min(4.0))
            .sum::<f32>()
    };
    let mean = pairs.iter().map(|pair| pair.0).sum::<f32>() / pairs.len() as f32;
    let shrinkage = (spread(&|_| mean) / spread(&|predicted| predicted)).sqrt();
    let free = pairs.len().saturating_sub(model.terms.len() + 1) as f32;
    let tries = (design.columns.len() as f32).powi(model.terms.len() as i32);
    tries * shrinkage.powf(-free) > LUCKY_FIT
}
