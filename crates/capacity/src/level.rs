//! A knee on one ladder, with what is known of it.

use pmuscope_dataset::{Access, Axis, Structure};

use crate::curve::Knee;
use crate::witness::Rates;

#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub access: Access,
    pub axis: Axis,
    pub knee: Knee,
    /// How many events step there.
    pub votes: usize,
    pub rates: Rates,
    pub name: Option<Structure>,
}
