//! Opens groups, and tells a refusal of an event from a shortage that is no fault of the event's.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Group, GroupOptions, Kernel, Pmu, Refusal};

use crate::Error;

/// The outer error ends the collection. The inner one concerns only these events.
pub fn open_group<'k>(
    kernel: &'k dyn Kernel,
    pmu: &Pmu,
    members: &[Encoding],
    options: &GroupOptions,
) -> Result<Result<Group<'k>, Refusal>, Error> {
    match Group::open(kernel, pmu, members, options) {
        Err(refusal) if refusal.is_environmental() => Err(Error::Exhausted(refusal)),
        opened => Ok(opened),
    }
}
