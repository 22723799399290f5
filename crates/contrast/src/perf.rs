//! Counts the two sides through perf.

use pmuscope_dataset::{EventId, EventStatus, Sides, Status};
use pmuscope_pmu::{Host, Pmu, Privilege};

use super::command::Program;
use super::subject::Subjects;
use super::{Contrast, REPEATS};
use crate::Error;
use crate::grouping::Grouping;
use crate::source::perf::events::Events;
use crate::source::perf::opening::open_group;
use crate::source::perf::planner::has_counters;
use crate::spec::EventChoice;

/// A group must run in this share of its repeats, or else something keeps taking its counters.
const LEAST_SHARE_OF_REPEATS: f64 = 0.8;

/// For each repeat, a group's counts on each side; `None` if it did not run throughout.
type Repeats = Vec<[Option<Vec<u64>>; 2]>;

struct Sweep<'a> {
    contrast: &'a Contrast<'a>,
    grouping: Grouping,
    sides: &'a mut Sides,
    random: fastrand::Rng,
}

/// Adds to `sides` batch by batch, so that an error leaves what was finished.
pub(super) fn count(
    contrast: &Contrast,
    pmu: &Pmu,
    choice: EventChoice,
    sides: &mut Sides,
) -> Result<(), Error> {
    let options = contrast.options;
    let events = Events::new(&Host, pmu, options, choice)?;
    let grouping = Grouping::new(pmu, options)?;
    sides.metadata = pmuscope_pmu::metadata(&Host, pmu, grouping.cpu);
    sides.metadata.includes_kernel = grouping.options.privilege == Privilege::UserAndKernel;
    sides.metadata.add_notes(grouping.notes.iter().cloned());

    let first_stage = events.first_stage();
    let repeats = options.repeats.unwrap_or(REPEATS);
    let place = format!(" on CPU {}", grouping.cpu);
    if !contrast.announce(pmu.name(), first_stage.len(), repeats, &place) {
        return Ok(());
    }
    let mut sweep =
        Sweep { contrast, grouping, sides, random: fastrand::Rng::with_seed(options.seed) };
    sweep.stage(first_stage, repeats)?;
    let responded = sweep.sides.pairs.iter().filter(|(_, pairs)| is_active(pairs));
    let responded: Vec<_> = responded.filter_map(|(event, _)| event.config()).collect();
    sweep.stage(events.second_stage(&responded), repeats)
}

fn is_active(pairs: &[[f64; 2]]) -> bool {
    pairs.iter().any(|pair| *pair != [0.0; 2])
}

impl Sweep<'_> {
    fn stage(&mut self, mut events: Vec<u64>, repeats: u32) -> Result<(), Error> {
        // The kernel's own events all fit one run, so screening would save nothing.
        if has_counters(&self.grouping.pmu) && !self.contrast.options.no_screen {
            let mut live = Vec::new();
            self.each_event("screening", &events, 1, |sides, config, pairs| {
                if pairs.is_empty() || is_active(&pairs) {
                    live.push(config);
                } else {
                    let silent = EventStatus::new(Status::Silent, "zero in one run of each side");
                    sides.uncounted.insert(EventId::raw(config), silent);
                }
            })?;
            events = live;
        }
        self.each_event("counting", &events, repeats, |sides, config, pairs| {
            if pairs.len() as f64 >= LEAST_SHARE_OF_REPEATS * f64::from(repeats) {
                sides.pairs.insert(EventId::raw(config), pairs);
            } else {
                let lost = EventStatus::new(Status::Unscheduled, "it kept losing its counter");
                sides.uncounted.insert(EventId::raw(config), lost);
            }
        })
    }

    /// Hands `take` each event's pairs, from the repeats in which its group ran on both sides.
    fn each_event(
        &mut self,
        title: &str,
        events: &[u64],
        repeats: u32,
        mut take: impl FnMut(&mut Sides, u64, Vec<[f64; 2]>),
    ) -> Result<(), Error> {
        let progress = &self.contrast.progress;
        if !events.is_empty() {
            progress.start(
                format_args!("{}: {title}", self.grouping.pmu.name()),
                events.len() as u64,
                "events",
            );
        }
        for batch in Grouping::batches(events) {
            let mut grouped = self.grouping.group(batch)?;
            progress.advance(grouped.rejected.len() as u64);
            self.sides.uncounted.extend(grouped.rejected.drain(..));
            // A command runs once for each group, while one loaded object serves many.
            let is_command = matches!(self.contrast.subjects, Subjects::Commands(_));
            for groups in grouped.groups.chunks(if is_command { 1 } else { usize::MAX }) {
                for (group, repeats) in groups.iter().zip(self.alternate(groups, repeats)?) {
                    for (member, &config) in group.iter().enumerate() {
                        let pair = |[a, b]: &[Option<Vec<u64>>; 2]| {
                            Some([a.as_ref()?[member] as f64, b.as_ref()?[member] as f64])
                        };
                        take(self.sides, config, repeats.iter().filter_map(pair).collect());
                    }
                    progress.advance(group.len() as u64);
                }
            }
        }
        Ok(())
    }

    /// Counts the groups on both sides. Each side goes first equally often, in a random order.
    fn alternate(&mut self, groups: &[Vec<u64>], repeats: u32) -> Result<Vec<Repeats>, Error> {
        let mut orders: Vec<_> =
            [[0, 1], [1, 0]].into_iter().cycle().take(repeats as usize).collect();
        self.random.shuffle(&mut orders);
        let mut counted = vec![vec![[None, None]; orders.len()]; groups.len()];
        for (repeat, order) in orders.into_iter().enumerate() {
            for side in order {
                self.contrast.checkpoint()?;
                for (group, counts) in counted.iter_mut().zip(self.count_side(side, groups)?) {
                    group[repeat][side] = counts;
                }
            }
        }
        Ok(counted)
    }

    fn count_side(&self, side: usize, groups: &[Vec<u64>]) -> Result<Vec<Option<Vec<u64>>>, Error> {
        let Grouping { pmu, options, .. } = &self.grouping;
        match &self.contrast.subjects {
            Subjects::Commands(programs) => {
                groups.iter().map(|events| self.count_command(&programs[side], events)).collect()
            }
            Subjects::Objects(plugins) => {
                let mut loaded = plugins[side].load(&[], self.contrast.patience)?;
                groups.iter().map(|events| loaded.count(pmu.name(), *options, events)).collect()
            }
        }
    }

    fn count_command(&self, program: &Program, events: &[u64]) -> Result<Option<Vec<u64>>, Error> {
        // The group is opened on this thread (0), where it never starts. The child inherits it,
        // starts it at `exec`, and adds its counts and its descendants' back when it exits.
        let mut options = self.grouping.options;
        options.child = Some(0);
        let Ok(mut group) = open_group(&Host, &self.grouping.pmu, events, &options)? else {
            return Ok(None);
        };
        program.run(&[], self.contrast.patience)?;
        let reading = group.totals().map_err(Error::failed)?;
        Ok(reading.is_complete().then(|| reading.counts.to_vec()))
    }
}
