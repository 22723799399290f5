//! Finds the events that count anything at all.
//!
//! Any count makes an event live, even one that the harness caused: profiling sorts that out, while
//! a wrong `silent` would be final.

use std::collections::BTreeSet;

use pmuscope_workloads::Entry;

use super::planner::{Lineup, Runnable};
use super::protocol::{Reads, Task};
use super::sweep::{Candidates, Phase, Statuses, Sweep};
use crate::Error;

/// A workload triggers its behaviour in every iteration, so a short window loses nothing.
const FULL_GROUPS_SHORTEN_BY: u64 = 4;
/// The second pass has a group for each event, where the first had one for six or eight.
const EVERY_COUNTER_SHORTEN_BY: u64 = 16;
/// Enough groups that building the workloads is a small part of the time.
const GROUPS_AT_ONCE: usize = 256;

#[derive(Default)]
struct Screened {
    live: Vec<u64>,
    statuses: Statuses,
}

/// What a pass made of the events of its lineups.
#[derive(Default)]
struct Pass {
    responded: BTreeSet<u64>,
    /// Zero so far, but their group stopped running.
    lost: BTreeSet<u64>,
}

impl Sweep<'_> {
    /// Gives a status to every event that is not live, and returns the others.
    pub(super) fn screen(&mut self, events: Vec<u64>) -> Result<Vec<u64>, Error> {
        self.enter(Phase::Screening);
        let title = format!("{}: screening", self.source.pmu.name());
        self.progress.start(title, events.len() as u64, "events");
        let size = (GROUPS_AT_ONCE * self.source.typical_group()).min(self.source.descriptors);
        let mut live = Vec::new();
        for part in self.deal(events, size) {
            self.recording.checkpoint()?;
            let screened = self.under_control(|sweep| sweep.screen_part(&part))?;
            live.extend(screened.live);
            // A save that adds nothing would let a short time limit stop every run at this point.
            if !screened.statuses.is_empty() {
                if self.source.screening.iter().any(|entry| self.recording.has_failed(entry.name()))
                {
                    self.warn(
                        "A screening workload was skipped, and the rest of its family took its \
                         place. An event that no other workload triggers is `silent`.",
                    );
                }
                self.set_statuses(screened.statuses);
                self.enter(Phase::Screening);
                self.recording.save()?;
            }
            self.progress.advance(part.len() as u64);
        }
        live.sort_unstable();
        Ok(live)
    }

    fn screen_part(&mut self, events: &[u64]) -> Result<Screened, Error> {
        let mut screened = Screened::default();
        let uncounted = self.until_counted(events, Reads::Plain, |sweep, candidates| {
            let (lineups, competing) = match candidates {
                Candidates::Grouped(lineups) => (lineups, None),
                Candidates::Competing { events, limit, .. } => {
                    (sweep.pack(events.clone(), limit, Reads::Plain, 1)?, Some(events))
                }
            };
            let mut pass = sweep.pass(&lineups, FULL_GROUPS_SHORTEN_BY)?;
            if let Some(mut quiet) = competing {
                quiet.retain(|event| pass.is_quiet(event.config));
                sweep.try_every_counter(&quiet, &mut pass, &mut screened.statuses)?;
            } else {
                let events = lineups.iter().flat_map(|lineup| &lineup.events);
                let quiet = events.filter(|&&config| pass.is_quiet(config));
                screened.statuses.extend(quiet.map(|&config| (config, sweep.silent(None))));
            }
            screened.live.extend(pass.responded);
            Ok(pass.lost.into_iter().collect())
        })?;
        screened.statuses.extend(uncounted);
        Ok(screened)
    }

    /// A driver may put an undocumented event on a counter that cannot count it. Copies of the
    /// event reach all of its counters in one window.
    fn try_every_counter(
        &mut self,
        quiet: &[Runnable],
        pass: &mut Pass,
        statuses: &mut Statuses,
    ) -> Result<(), Error> {
        for part in self.fitting_copies(quiet) {
            let lineups: Vec<_> = part.iter().copied().map(Lineup::copies_of).collect();
            let second = self.pass(&lineups, EVERY_COUNTER_SHORTEN_BY)?;
            // An ID that echoes a silent event is silent too, until its counter is primed.
            let echoes = self.find_echoes(&lineups)?;
            for (event, echoes) in part.iter().zip(echoes) {
                if echoes.contains(&true) || second.responded.contains(&event.config) {
                    pass.responded.insert(event.config);
                } else if second.lost.contains(&event.config) {
                    pass.lost.insert(event.config);
                } else {
                    statuses.push((event.config, self.silent(Some(event.counters))));
                }
            }
        }
        Ok(())
    }

    /// The screening set, and the rest of the family of each one in it that has failed. Otherwise
    /// the events of that family's behaviour would pass for silent.
    fn screening_workloads(&self) -> Vec<Entry> {
        let set = &self.source.screening;
        let failed = set.iter().filter(|entry| self.recording.has_failed(entry.name()));
        let families: BTreeSet<_> = failed.map(|entry| &entry.workload().family).collect();
        let is_substitute = |entry: &&Entry| {
            families.contains(&entry.workload().family)
                && set.iter().all(|member| member.name() != entry.name())
        };
        set.iter().chain(self.source.workloads.iter().filter(is_substitute)).cloned().collect()
    }

    /// Starts over if a workload fails that has substitutes.
    fn pass(&mut self, lineups: &[Lineup], shorten_by: u64) -> Result<Pass, Error> {
        loop {
            let workloads = self.screening_workloads();
            let pass = self.pass_over(&workloads, lineups, shorten_by)?;
            if self.screening_workloads().len() == workloads.len() {
                return Ok(pass);
            }
        }
    }

    fn pass_over(
        &mut self,
        workloads: &[Entry],
        lineups: &[Lineup],
        shorten_by: u64,
    ) -> Result<Pass, Error> {
        let mut pass = Pass::default();
        let lost = self.over_workloads(
            workloads,
            lineups,
            |lineups, _| Task::Screen { lineups, shorten_by },
            |_, lineup, counts: Vec<u64>| {
                let members = lineups[lineup].orders[0].members.iter().zip(counts);
                pass.responded
                    .extend(members.filter(|(_, count)| *count > 0).map(|(event, _)| event));
            },
        )?;
        for (lineup, _) in lineups.iter().zip(lost).filter(|(_, lost)| *lost) {
            pass.lost.extend(lineup.events.iter().filter(|event| !pass.responded.contains(event)));
        }
        Ok(pass)
    }
}

impl Pass {
    fn is_quiet(&self, config: u64) -> bool {
        !self.responded.contains(&config) && !self.lost.contains(&config)
    }
}
