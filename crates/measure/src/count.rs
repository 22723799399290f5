//! Counts events in as few groups as will run, each on a counter that can count it.

use std::collections::BTreeMap;

use pmuscope_dataset::{Caveat, Encoding, EventStatus, Status};

use crate::audit::{Finding, audit, echo_status};
use crate::lineup::Runnable;
use crate::placed::{Placed, place};
use crate::session::Attempt;
use crate::{Arrangement, Bench, Lineup, Purpose, Reads, Session, Statuses, Taken};

/// What the audit has to say of events that are counted nonetheless.
pub type Notes = BTreeMap<Encoding, EventStatus>;

#[derive(Default)]
pub struct Counted {
    /// The events of each group, and their samples.
    pub groups: Vec<(Vec<Encoding>, Taken)>,
    pub notes: Notes,
    /// Of the events that get no counts.
    pub uncounted: Statuses,
}

/// What becomes of an ID that only repeats the event that its counter held before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echoes {
    Dropped,
    Counted,
}

impl Session {
    /// Each group gets up to `orders` ways to be opened, which give its events other counters.
    pub fn count<B: Bench>(
        &self,
        bench: &mut B,
        events: &[Encoding],
        orders: usize,
        echoes: Echoes,
    ) -> Result<Counted, B::Error> {
        let mut counted = Counted::default();
        let uncounted = self.until_counted(bench, events, Reads::Chosen, |bench, attempt| {
            let Attempt { candidates, limit, is_first } = attempt;
            let (mut lineups, mut again) = (candidates.lineups, Vec::new());
            if self.competes {
                let mut sorted = Sorted::default();
                for part in self.fitting_copies(&candidates.runnable) {
                    for (&event, finding) in part.iter().zip(audit(bench, part)?) {
                        sorted.add(event, finding, echoes, &mut counted);
                    }
                }
                let Sorted { mut sound, noisy, placed, lost } = sorted;
                // Side by side, they make few groups take the most repeats.
                sound.extend(noisy);
                let kinds = candidates.runnable.iter().map(Runnable::kind);
                let ordinary = most_common(kinds).filter(|_| is_first);
                lineups = place(placed, &mut sound, |event| Some(event.kind()) == ordinary);
                let pack = Arrangement::Pack { events: sound, limit, reads: Reads::Chosen, orders };
                lineups.extend(bench.arrange(pack)?.lineups);
                again = lost;
            }
            for lineups in within_descriptors(&lineups, self.descriptors) {
                for (lineup, taken) in lineups.iter().zip(bench.take(lineups, Purpose::Count)?) {
                    if taken.is_lost || has_missed_its_counter(lineup, &taken, &counted.notes) {
                        again.extend(&lineup.events);
                    } else {
                        counted.groups.push((lineup.events.clone(), taken));
                    }
                }
            }
            Ok(again)
        })?;
        counted.uncounted.extend(uncounted);
        Ok(counted)
    }

    /// Has `take` count events that are known to need no audit. Those that never run are left out.
    pub fn count_unaudited<B: Bench>(
        &self,
        bench: &mut B,
        events: &[Encoding],
        mut take: impl FnMut(&mut B, &[Lineup]) -> Result<Vec<Taken>, B::Error>,
    ) -> Result<Counted, B::Error> {
        let mut groups = Vec::new();
        let uncounted = self.until_counted(bench, events, Reads::Plain, |bench, attempt| {
            let (lineups, mut again) = (attempt.into_lineups(bench)?, Vec::new());
            for lineups in within_descriptors(&lineups, self.descriptors) {
                for (lineup, taken) in lineups.iter().zip(take(bench, lineups)?) {
                    if taken.is_lost {
                        again.extend(&lineup.events);
                    } else {
                        groups.push((lineup.events.clone(), taken));
                    }
                }
            }
            Ok(again)
        })?;
        Ok(Counted { groups, uncounted, notes: Notes::new() })
    }
}

/// Events that may stand anywhere, those that may not, and those that stopped running.
#[derive(Default)]
struct Sorted {
    sound: Vec<Runnable>,
    noisy: Vec<Runnable>,
    placed: Vec<Placed>,
    lost: Vec<Encoding>,
}

impl Sorted {
    fn add(&mut self, event: Runnable, finding: Finding, echoes: Echoes, counted: &mut Counted) {
        counted.notes.remove(&event.config);
        match finding {
            Finding::Sound { is_noisy: false } => self.sound.push(event),
            Finding::Sound { is_noisy: true } => self.noisy.push(event),
            Finding::OnlyAt { positions, status } => {
                counted.notes.insert(event.config, status);
                self.placed.push(Placed { event, positions });
            }
            Finding::Echo if echoes == Echoes::Counted => {
                counted.notes.insert(event.config, echo_status(Status::Measured));
                self.sound.push(event);
            }
            Finding::Echo => counted.uncounted.push((event.config, echo_status(Status::Silent))),
            Finding::Lost => self.lost.push(event.config),
        }
    }
}

/// Whether an event that counted in its audit, at the position that it was given, read zero.
fn has_missed_its_counter(lineup: &Lineup, taken: &Taken, notes: &Notes) -> bool {
    let is_placed =
        |config| notes.get(config).and_then(|note| note.caveat) == Some(Caveat::CounterDependent);
    let mut events = lineup.events.iter().enumerate();
    events.len() > 1 && events.any(|(event, config)| is_placed(config) && !taken.has_counted(event))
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
