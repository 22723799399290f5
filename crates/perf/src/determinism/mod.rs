//! The `--determinism` pass: raw counts of a fixed workload, disturbed on purpose.
//!
//! A sweep's guards throw away the very windows that matter here, so this pass has none.

mod partners;
mod trials;

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_campaign::worker::Worker;
use pmuscope_campaign::{Error, Progress, Recording, counted, stop};
use pmuscope_dataset::{Encoding, EventId, Status, Trial, TrialGroup};
use pmuscope_measure::{
    Arranged, Arrangement, Bench, Echoes, Lineup, Purpose, Sample, Session, Taken,
};

use crate::brief::Brief;
use trials::{Reply, Request};

pub use trials::TrialWorker;

/// A group's trials take milliseconds on idle hardware, and far longer beside a busy neighbour.
const PATIENCE: Duration = Duration::from_secs(300);
/// The most events whose trials a crash loses.
const BATCH_EVENTS: usize = 256;

struct Pass {
    worker: Worker<TrialWorker>,
    patience: Duration,
    /// Of the batch in hand; the engine may yet reject a group.
    tried: Vec<TrialGroup>,
}

/// Tries every measured event that no earlier run of the pass has tried.
pub(crate) fn measure(
    brief: &Brief,
    recording: &Recording,
    progress: &Progress,
) -> Result<(), Error> {
    let mut groups = TrialGroup::load(recording.path()).unwrap_or_else(|damage| {
        progress.warn(format_args!("repeating the determinism pass: {damage}"));
        Vec::new()
    });
    let tried: BTreeSet<_> = groups.iter().flat_map(|group| &group.events).collect();
    let pending: Vec<Encoding> = (recording.statuses().iter())
        .filter(|(event, known)| known.status == Status::Measured && !tried.contains(event))
        .filter_map(|(event, _)| event.encoding())
        .collect();
    if pending.is_empty() && partners::likely_pairs(&groups).is_empty() {
        return Ok(());
    }

    let (session, name) = (&brief.session, brief.pmu.name());
    let patience = brief.settings.effort.workload_timeout.unwrap_or(PATIENCE);
    let mut pass =
        Pass { worker: Worker::new(&brief.setup.counters)?, patience, tried: Vec::new() };
    progress.start(format_args!("{name}: determinism"), pending.len() as u64, "events");
    let mut missed = pending.len();
    for (index, batch) in pending.chunks(BATCH_EVENTS).enumerate() {
        // However short the time limit, repeating the command gets further.
        stop::check_deadline(recording.deadline().filter(|_| index > 0))?;
        let tried = pass.try_events(session, batch)?;
        missed -= tried.iter().map(|group| group.events.len()).sum::<usize>();
        groups.extend(tried);
        TrialGroup::save(&groups, recording.path())?;
        progress.advance(batch.len() as u64);
    }
    if missed > 0 {
        progress.warn(format_args!(
            "{} of `{name}` did not keep a counter in the determinism pass; repeat the command to \
             try again",
            counted(missed, "events")
        ));
    }
    for pair in partners::likely_pairs(&groups).iter().filter(|_| session.limit > 1) {
        let tried = pass.try_events(session, pair)?;
        groups.extend(tried.into_iter().filter(|group| group.events.len() == pair.len()));
    }
    Ok(TrialGroup::save(&groups, recording.path())?)
}

impl Pass {
    fn try_events(
        &mut self,
        session: &Session,
        events: &[Encoding],
    ) -> Result<Vec<TrialGroup>, Error> {
        let kept = session.count(self, events, 1, Echoes::Counted)?.groups;
        let mut tried = std::mem::take(&mut self.tried);
        let last_try = |(events, _): (Vec<Encoding>, Taken)| {
            let events: Vec<_> = events.into_iter().map(EventId::from).collect();
            Some(tried.remove(tried.iter().rposition(|group| group.events == events)?))
        };
        Ok(kept.into_iter().filter_map(last_try).collect())
    }

    fn call(&mut self, request: &Request) -> Result<Reply, Error> {
        let reply = self.worker.call(request, self.patience)?;
        reply.map_err(|failure| Error::failed(format!("the determinism pass {failure}")))
    }
}

impl Bench for Pass {
    type Error = Error;

    fn arrange(&mut self, request: Arrangement) -> Result<Arranged, Error> {
        Ok(self.call(&Request::Arrange(request))?.arranged)
    }

    fn take(&mut self, lineups: &[Lineup], purpose: Purpose) -> Result<Vec<Taken>, Error> {
        let is_brief = purpose != Purpose::Count;
        let all = self.call(&Request::Try { lineups: lineups.to_vec(), is_brief })?.trials;
        let take = |(lineup, trials): (&Lineup, Option<Vec<Trial>>)| {
            let Some(trials) = trials else { return Taken { is_lost: true, ..Taken::default() } };
            let all = Vec::from_iter(0..lineup.events.len());
            let samples =
                vec![trials.iter().map(|trial| Sample::raw(&trial.counts, &all)).collect()];
            let events = lineup.events.iter().copied().map(EventId::from).collect();
            self.tried.extend((!is_brief).then_some(TrialGroup { events, trials }));
            Taken { samples, is_lost: false }
        };
        Ok(lineups.iter().zip(all).map(take).collect())
    }
}
