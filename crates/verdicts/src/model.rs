//! A formula in the form that the fits work with: columns of the design, by index.

use crate::column::Addend;
use crate::design::Design;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub terms: Vec<Addend>,
    /// What the harness adds to every workload.
    pub intercept: f32,
}

impl Model {
    /// NaN if a term is unknown in that workload.
    pub(crate) fn predict(&self, design: &Design, row: usize) -> f32 {
        self.intercept + design.predict(&self.terms, row)
    }
}
