//! Opens groups, and tells a refusal of an event from a shortage that is no fault of the event's.

use pmuscope_pmu::{Group, GroupOptions, Kernel, Pmu, Refusal};

use super::planner::Rejection;
use crate::Error;

/// What became of events that need no counters.
pub(crate) struct Accepted<'k> {
    /// `None` if every event was refused.
    pub group: Option<Group<'k>>,
    pub members: Vec<u64>,
    pub rejected: Vec<(u64, Rejection)>,
}

/// The outer error ends the collection. The inner one concerns only these events.
pub(crate) fn open_group<'k>(
    kernel: &'k dyn Kernel,
    pmu: &Pmu,
    members: &[u64],
    options: &GroupOptions,
) -> Result<Result<Group<'k>, Refusal>, Error> {
    match Group::open(kernel, pmu, members, options) {
        Err(refusal) if refusal.is_environmental() => Err(cannot_open(refusal)),
        opened => Ok(opened),
    }
}

/// Makes one group of those `events` that the kernel accepts, opening each just once.
pub(crate) fn open_accepted<'k>(
    kernel: &'k dyn Kernel,
    pmu: &Pmu,
    events: &[u64],
    options: &GroupOptions,
) -> Result<Accepted<'k>, Error> {
    let (group, refusals) = Group::open_accepted(kernel, pmu, events, options);
    let mut accepted = Accepted { group, members: events.to_vec(), rejected: Vec::new() };
    for refusal in refusals.into_iter().rev() {
        if refusal.is_environmental() {
            return Err(cannot_open(refusal));
        }
        let config = accepted.members.remove(refusal.member);
        accepted.rejected.push((config, Rejection::Refused(refusal.to_string())));
    }
    Ok(accepted)
}

/// For a refusal that says nothing about the event, and so must not become its status.
fn cannot_open(refusal: Refusal) -> Error {
    Error::failed(format!("cannot open any more events ({refusal})"))
}
