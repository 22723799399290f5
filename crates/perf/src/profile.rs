//! Runs the live events over the whole catalogue, a batch at a time.

use std::collections::BTreeMap;

use pmuscope_dataset::Status;
use pmuscope_pmu::Family;

use super::audit::{Finding, echo_status};
use super::batch::{Notes, Profiled, assemble};
use super::planner::{Lineup, Placed, Runnable, has_counters, place};
use super::protocol::{Reads, Sample, Task};
use super::rig::FEWEST_REPEATS;
use super::sweep::{Candidates, Phase, Statuses, Sweep};
use super::{PerfSource, sibling};
use crate::Error;
use crate::output::counted;

/// Building and warming the catalogue costs about as much as two groups' windows, and a crash
/// loses the batch: this many groups make the one small without making the other dear.
const GROUPS_IN_A_BATCH: usize = 48;
/// Closing this many tracepoints takes ten seconds, for which a signal has to wait.
const MOST_EVENTS_IN_A_BATCH: usize = 288;

pub(super) fn batch_size(source: &PerfSource) -> usize {
    // An event may need a group of copies to itself, but few do.
    let descriptors_each = if has_counters(&source.pmu) { FEWEST_REPEATS + 1 } else { 1 };
    let most = MOST_EVENTS_IN_A_BATCH.max(source.limit).min(source.descriptors / descriptors_each);
    let group = source.typical_group();
    (GROUPS_IN_A_BATCH.min(most / group) * group).clamp(1, source.options.batch_limit(group))
}

#[derive(Default)]
struct Outcome {
    profiled: Vec<Profiled>,
    notes: Notes,
    /// Of the events that get no counts.
    statuses: Statuses,
}

impl Sweep<'_> {
    pub(super) fn profile(&mut self, events: Vec<u64>) -> Result<(), Error> {
        self.enter(Phase::Profiling);
        let source = self.source;
        let title = format!("{}: profiling {}", source.pmu.name(), counted(events.len(), "events"));
        let batches = self.deal(events, batch_size(source));
        let runs = batches.len() * source.workloads.len();
        self.progress.start(title, runs as u64, "workload runs");
        for events in batches {
            self.recording.checkpoint()?;
            let before = sibling::Usage::read(source.kernel, source.setup.cpu);
            let mut shown = 0;
            let outcome = self.under_control(|sweep| sweep.profile_batch(&events, &mut shown))?;
            self.progress.advance((source.workloads.len() - shown) as u64);
            self.report_sibling(before);

            let drops_zeros =
                source.pmu.family() == Family::Tracepoint && !source.options.no_screen;
            let silent = drops_zeros.then(|| self.silent(None));
            let (batch, statuses) =
                assemble(&source.workloads, &outcome.profiled, &outcome.notes, silent.as_ref());
            self.set_statuses(outcome.statuses);
            self.set_statuses(statuses);
            self.enter(Phase::Profiling);
            if batch.events.is_empty() {
                self.recording.save()?;
            } else {
                self.recording.write_batch(&batch)?;
            }
        }
        Ok(())
    }

    /// `shown` is how many of the batch's workloads the progress bar has been told of.
    fn profile_batch(&mut self, events: &[u64], shown: &mut usize) -> Result<Outcome, Error> {
        let mut outcome = Outcome::default();
        let uncounted = self.until_counted(events, Reads::Chosen, |sweep, candidates| {
            let mut again = Vec::new();
            let lineups = match candidates {
                Candidates::Grouped(lineups) => lineups,
                Candidates::Competing { events, limit, is_first_attempt } => {
                    let (mut sound, placed) = sweep.sort_out(&events, &mut outcome, &mut again)?;
                    let kind = |event: &Runnable| {
                        (event.counters, sweep.source.pmu.allowed_counters(event.config))
                    };
                    let ordinary =
                        most_common(events.iter().map(kind)).filter(|_| is_first_attempt);
                    let mut lineups =
                        place(placed, &mut sound, |event| Some(kind(event)) == ordinary);
                    lineups.extend(sweep.pack(sound, limit, Reads::Chosen, FEWEST_REPEATS)?);
                    lineups
                }
            };
            for lineups in within_descriptors(&lineups, sweep.source.descriptors) {
                again.extend(sweep.profile_lineups(lineups, &mut outcome, shown)?);
            }
            Ok(again)
        })?;
        outcome.statuses.extend(uncounted);
        Ok(outcome)
    }

    /// Audits events, and returns those that may stand anywhere and those that may not.
    fn sort_out(
        &mut self,
        events: &[Runnable],
        outcome: &mut Outcome,
        again: &mut Vec<u64>,
    ) -> Result<(Vec<Runnable>, Vec<Placed>), Error> {
        let (mut sound, mut placed) = (Vec::new(), Vec::new());
        for (&event, finding) in events.iter().zip(self.audit(events)?) {
            outcome.notes.remove(&event.config);
            match finding {
                Finding::Sound => sound.push(event),
                Finding::OnlyAt { positions, status } => {
                    outcome.notes.insert(event.config, status);
                    placed.push(Placed { event, positions });
                }
                Finding::Echo if self.source.options.no_screen => {
                    outcome.notes.insert(event.config, echo_status(Status::Measured));
                    sound.push(event);
                }
                Finding::Echo => outcome.statuses.push((event.config, echo_status(Status::Silent))),
                Finding::Lost => again.push(event.config),
            }
        }
        Ok((sound, placed))
    }

    /// Returns the events that must be measured again.
    fn profile_lineups(
        &mut self,
        lineups: &[Lineup],
        outcome: &mut Outcome,
        shown: &mut usize,
    ) -> Result<Vec<u64>, Error> {
        let (source, progress) = (self.source, self.progress);
        let repeats = source.options.repeats;
        let mut samples = vec![vec![Vec::new(); source.workloads.len()]; lineups.len()];
        let lost = self.over_workloads(
            &source.workloads,
            lineups,
            |lineups, seed| Task::Profile { lineups, reads: Reads::Chosen, repeats, seed },
            |workload, lineup, taken: Vec<Sample>| {
                samples[lineup][workload] = taken;
                if workload >= *shown {
                    progress
                        .advance((workload + 1 - std::mem::replace(shown, workload + 1)) as u64);
                }
            },
        )?;
        let mut again = Vec::new();
        for ((lineup, samples), lost) in lineups.iter().zip(samples).zip(lost) {
            let profiled = Profiled { events: lineup.events.clone(), samples };
            if lost || profiled.has_missed_its_counter(&outcome.notes) {
                again.extend(&lineup.events);
            } else {
                outcome.profiled.push(profiled);
            }
        }
        Ok(again)
    }
}

fn most_common<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut tally = BTreeMap::new();
    values.for_each(|value| *tally.entry(value).or_insert(0) += 1);
    tally.into_iter().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

/// Runs of lineups that can be open at once, in all their orders.
fn within_descriptors(mut lineups: &[Lineup], descriptors: usize) -> Vec<&[Lineup]> {
    let mut runs = Vec::new();
    while !lineups.is_empty() {
        let mut open = 0;
        let fitting = lineups.iter().take_while(|lineup| {
            open += lineup.orders.iter().map(|order| order.members.len()).sum::<usize>();
            open <= descriptors
        });
        let (run, rest) = lineups.split_at(fitting.count().max(1));
        runs.push(run);
        lineups = rest;
    }
    runs
}
