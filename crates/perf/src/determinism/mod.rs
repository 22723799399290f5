//! The `--determinism` pass: raw counts of a fixed workload, disturbed on purpose.
//!
//! A sweep's guards throw away the very windows that matter here, so this pass has none.

mod partners;
mod trials;

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_dataset::{EventId, Status, TrialGroup};
use pmuscope_pmu::Pmu;

use crate::grouping::Grouping;
use crate::output::counted;
use crate::progress::Progress;
use crate::recording::Recording;
use crate::worker::Worker;
use crate::{Error, Options, stop};

pub(crate) use trials::TrialWorker;

/// A group's trials take milliseconds on idle hardware, and far longer beside a busy neighbour.
const PATIENCE: Duration = Duration::from_secs(300);

struct Pass<'a> {
    worker: Worker<TrialWorker>,
    groups: Vec<TrialGroup>,
    patience: Duration,
    progress: &'a Progress,
}

/// Tries every measured event that no earlier run of the pass has tried.
pub(crate) fn measure(
    options: &Options,
    pmu: Option<&Pmu>,
    recording: &Recording,
    progress: &Progress,
) -> Result<(), Error> {
    let Some(pmu) = pmu else {
        let name = &recording.metadata().pmu;
        progress.note(format_args!("{name}: no determinism pass, which is for the kernel's PMUs"));
        return Ok(());
    };
    let groups = TrialGroup::load(recording.path()).unwrap_or_else(|damage| {
        progress.warn(format_args!("repeating the determinism pass: {damage}"));
        Vec::new()
    });
    let tried: BTreeSet<_> = groups.iter().flat_map(|group| &group.events).collect();
    let pending: Vec<u64> = (recording.statuses().iter())
        .filter(|(event, known)| known.status == Status::Measured && !tried.contains(event))
        .filter_map(|(event, _)| event.config())
        .collect();
    if pending.is_empty() && partners::likely_pairs(&groups).is_empty() {
        return Ok(());
    }

    let grouping = Grouping::new(pmu, options)?;
    let setup = trials::Setup { pmu: pmu.name().to_owned(), options: grouping.options };
    let patience = options.workload_timeout.unwrap_or(PATIENCE);
    let mut pass = Pass { worker: Worker::new(&setup)?, groups, patience, progress };
    let outcome = pass.run(&grouping, &pending, recording);
    TrialGroup::save(&pass.groups, recording.path())?;
    outcome
}

impl Pass<'_> {
    fn run(
        &mut self,
        grouping: &Grouping,
        pending: &[u64],
        recording: &Recording,
    ) -> Result<(), Error> {
        let name = grouping.pmu.name();
        self.progress.start(format_args!("{name}: determinism"), pending.len() as u64, "events");
        let mut missed = 0;
        for (index, batch) in Grouping::batches(pending).enumerate() {
            // However short the time limit, repeating the command gets further.
            stop::check_deadline(recording.deadline().filter(|_| index > 0))?;
            let grouped = grouping.group(batch)?;
            missed += grouped.rejected.len();
            self.progress.advance(grouped.rejected.len() as u64);
            for events in &grouped.groups {
                missed += if self.try_group(events)? { 0 } else { events.len() };
                self.progress.advance(events.len() as u64);
            }
            TrialGroup::save(&self.groups, recording.path())?;
        }
        if missed > 0 {
            self.progress.warn(format_args!(
                "{} of `{name}` did not keep a counter in the determinism pass; repeat the \
                 command to try again",
                counted(missed, "events")
            ));
        }
        if grouping.limit() > 1 {
            for mut pair in partners::likely_pairs(&self.groups) {
                grouping.pmu.arrange(&mut pair);
                self.try_group(&pair)?;
            }
        }
        Ok(())
    }

    /// Returns whether the group ran.
    fn try_group(&mut self, events: &[u64]) -> Result<bool, Error> {
        let reply = self.worker.call(&events.to_vec(), self.patience)?;
        let trials =
            reply.map_err(|failure| Error::failed(format!("the determinism pass {failure}")))?;
        let Some(trials) = trials else { return Ok(false) };
        let events = events.iter().copied().map(EventId::raw).collect();
        self.groups.push(TrialGroup { events, trials });
        Ok(true)
    }
}
