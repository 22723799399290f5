//! Finds counters that a guest is offered but its host cannot back.
//!
//! KVM backs each guest counter with a pinned event of the host. One that does not fit there reads
//! zero although it seems to run, which would make every event look dependent on its counter.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{Kernel, Pmu};

use crate::{Counters, Error, Lineup, Reads, Setup, until_scheduled, window};

/// The size of the largest group in which every counter counts, if a larger one runs too.
pub(crate) fn backed_counters(
    kernel: &dyn Kernel,
    pmu: &Pmu,
    setup: &Setup,
    limit: usize,
) -> Result<Option<usize>, Error> {
    let Some(control) = pmu.instructions() else { return Ok(None) };
    let mut counters = Counters::new(kernel, setup)?;
    let event = Encoding::from(control.config);
    let survey = counters.planner(limit, Reads::Plain).survey(&[event])?;
    let offered = survey.runnable.first().map_or(0, |event| event.counters);
    for copies in (1..=offered).rev() {
        let lineup = [Lineup::in_order(vec![event; copies])];
        counters.open(&lineup, Reads::Plain)?;
        let Some(group) = counters.get(&lineup[0].orders[0]) else { break };
        let mut counts = Vec::new();
        let mut spin = || (0..1000).for_each(|turn: u32| _ = std::hint::black_box(turn));
        if until_scheduled(|| window(group, &mut spin, &mut counts))?.is_some()
            && !counts.contains(&0)
        {
            // Other events cannot use the control's own counter.
            let general = copies - usize::from(control.has_own_counter);
            return Ok((copies < offered && general > 0).then_some(general));
        }
    }
    Ok(None)
}
