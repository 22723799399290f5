//! Finds the sums of behaviours that predict an event count for count.

mod blemish;
mod judge;
mod search;

use pmuscope_dataset::{Knowledge, Rival};

pub(crate) use self::blemish::blemishes;
pub(crate) use self::judge::{Judgement, confirm};
use self::judge::{Outcome, intercept, leeway, outcome};
use crate::column::{Addend, Column};
use crate::design::Design;
use crate::folds::HeldOut;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::DECISIVE_ROWS;
use crate::threshold::regression::ABSOLUTE_FLOORS;

/// How many ruled-out rivals are kept as evidence.
const REFUTED_RIVALS: usize = 3;

pub(crate) struct Identification {
    /// Its terms are in order of contribution.
    pub model: Model,
    pub held_out: HeldOut,
    pub agreement: f32,
    /// Equally short formulas that no workload rules out.
    pub open_rivals: Vec<Vec<Addend>>,
}

/// The best count-for-count formula, if one holds on held-out workloads.
/// The search assumes that the harness adds `offset`.
pub(crate) fn identify(design: &Design, target: &Target, offset: f32) -> Option<Identification> {
    let mut accepted = search::accepted_formulas(design, target, offset);
    accepted.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    let (best, others) = accepted.split_first()?;
    let model = Model { terms: design.by_contribution(&best.model.terms), ..best.model };

    let held_out = HeldOut::fit(design, target, &model, |fitted, counts| {
        let whole = |term: &Addend| Addend { factor: term.factor.round(), ..*term };
        let terms: Vec<Addend> = fitted.terms.iter().map(whole).collect();
        Model { intercept: intercept(design, counts, target.floor, &terms), terms }
    });
    let judged = Judgement::new(design, target, &model, |row| held_out.model(row));
    if !judged.is_accepted(design) {
        return None;
    }

    let formula = design.formula(&model.terms);
    let open_rivals = others
        .iter()
        .filter(|other| other.model.terms.len() == model.terms.len() && !best.refutes(other))
        .map(|other| design.by_contribution(&other.model.terms))
        .filter(|terms| !design.formula(terms).equals_by_definition(&formula))
        .collect();
    Some(Identification { model, held_out, agreement: judged.agreement(), open_rivals })
}

/// Exact behaviours that the event has room for, but that occur only where the formula is unknown.
pub(crate) fn unchecked_extras(design: &Design, target: &Target, model: &Model) -> Vec<usize> {
    let is_unchecked = |column: &Column| {
        column.knowledge == Knowledge::Exact
            && column.active.iter().all(|&row| {
                let (least, most) = design.bounds(&model.terms, row);
                let room =
                    target.counts[row] - model.intercept + leeway(target, row, target.counts[row]);
                most.is_infinite() && room >= least + column.least[row]
            })
    };
    (0..design.columns.len()).filter(|&column| is_unchecked(&design.columns[column])).collect()
}

/// The formulas that differ in their main term and come closest, each with its worst workload.
pub(crate) fn refuted_rivals(design: &Design, target: &Target, model: &Model) -> Vec<Rival> {
    let Some(main) = model.terms.first() else { return Vec::new() };
    let mut rivals: Vec<_> = (design.neighbours(main.column).iter())
        .filter(|&&column| model.terms.iter().all(|term| term.column != column))
        .filter_map(|&column| {
            let mut rival = model.clone();
            rival.terms[0].column = column;
            let error = |model: &Model, row: usize| {
                let (count, predicted) = (target.counts[row], model.predict(design, row));
                (count - predicted).abs() / (count.max(predicted) + ABSOLUTE_FLOORS * target.floor)
            };
            let judge = |model, row| outcome(design, target, model, row, target.counts[row]);
            let decisive: Vec<_> = (0..design.rows())
                .filter(|&row| judge(&rival, row) == Outcome::Refuted && judge(model, row).agrees())
                .filter(|&row| error(&rival, row).is_finite())
                .collect();
            let worst =
                decisive.iter().max_by(|&&a, &&b| error(&rival, a).total_cmp(&error(&rival, b)))?;
            (decisive.len() >= DECISIVE_ROWS).then(|| (decisive.len(), rival.terms.clone(), *worst))
        })
        .collect();
    rivals.sort_by_key(|rival| rival.0);
    let rival = |(_, terms, worst): (usize, Vec<Addend>, usize)| Rival {
        formula: design.formula(&terms),
        refuted_by: Some(design.workloads[worst].name.clone()),
    };
    rivals.into_iter().take(REFUTED_RIVALS).map(rival).collect()
}
