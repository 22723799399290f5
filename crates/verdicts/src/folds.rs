//! Cross-validation by workload.

use crate::column::Addend;
use crate::design::Design;
use crate::fit::refit;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::FOLDS;

/// A formula fitted once for each fold, and the fold that each workload is held out in.
pub(crate) struct HeldOut {
    fold: Vec<usize>,
    models: Vec<Model>,
}

impl HeldOut {
    /// `tidy` adjusts each fold's fit before it predicts, knowing only that fold's training counts.
    pub(crate) fn fit(
        design: &Design,
        target: &Target,
        start: &Model,
        tidy: impl Fn(Model, &[f32]) -> Model,
    ) -> Self {
        let fold = deal(design, &start.terms);
        let models = (0..FOLDS).map(|held_out| {
            let train =
                |(count, fold): (&f32, &usize)| if *fold == held_out { f32::NAN } else { *count };
            let counts: Vec<f32> = target.counts.iter().zip(&fold).map(train).collect();
            tidy(refit(design, &counts, target.floor, start), &counts)
        });
        Self { models: models.collect(), fold }
    }

    /// A fit that never saw this workload.
    pub(crate) fn model(&self, row: usize) -> &Model {
        &self.models[self.fold[row]]
    }

    pub(crate) fn predictions(&self, design: &Design) -> Vec<f32> {
        (0..design.rows()).map(|row| self.model(row).predict(design, row)).collect()
    }
}

/// Deals the workloads like cards, those of the rarest term first, so that every fold leaves
/// each term most of its few rows to be fitted on.
fn deal(design: &Design, terms: &[Addend]) -> Vec<usize> {
    let mut supports: Vec<_> =
        terms.iter().map(|term| &design.columns[term.column].active).collect();
    supports.sort_by_key(|rows| rows.len());
    let mut fold = vec![usize::MAX; design.rows()];
    let mut next = 0;
    for row in supports.into_iter().flatten().copied().chain(0..design.rows()) {
        if fold[row] == usize::MAX {
            fold[row] = next % FOLDS;
            next += 1;
        }
    }
    fold
}
