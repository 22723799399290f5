//! A perf PMU made ready for the passes that count something other than the catalogue.

use pmuscope_dataset::{EventId, EventStatus};
use pmuscope_pmu::{Access, Group, GroupOptions, Host, Pinned, Pmu, ReadMode};

use crate::source::perf::opening::open_accepted;
use crate::source::perf::planner::{MOST_COUNTERS, Planner, Rejection, has_counters};
use crate::{Error, Options};

/// Each is open twice at most, which stays well within the usual limit of 1,024 descriptors.
const BATCH_EVENTS: usize = 256;

/// While this lives, the thread stays on one of the PMU's CPUs, and so do the processes it starts.
pub(crate) struct Grouping {
    pub pmu: Pmu,
    pub cpu: usize,
    pub options: GroupOptions,
    pub notes: Vec<String>,
    limit: usize,
    _pinned: Pinned<'static>,
}

/// Groups that were seen to open, and the events that cannot be counted.
#[derive(Default)]
pub(crate) struct Grouped {
    pub groups: Vec<Vec<u64>>,
    pub rejected: Vec<(EventId, EventStatus)>,
    /// The last close of a tracepoint takes tens of milliseconds, so it is put off until the end.
    held: Vec<Group<'static>>,
}

impl Grouping {
    pub(crate) fn new(pmu: &Pmu, options: &Options) -> Result<Self, Error> {
        let cpu = pmu.choose_cpu(&Host, options.cpu).map_err(Error::failed)?;
        let access = Access::negotiate(&Host, pmu, cpu, options.include_kernel, ReadMode::Syscall)
            .map_err(Error::failed)?;
        let usual = if has_counters(pmu) { MOST_COUNTERS } else { BATCH_EVENTS };
        Ok(Self {
            pmu: pmu.clone(),
            cpu,
            options: access.options,
            notes: access.notes,
            limit: options.group_size.into_iter().chain(access.group_limit).fold(usual, usize::min),
            _pinned: Pinned::to(&Host, cpu).map_err(Error::failed)?,
        })
    }

    /// The most events in a group.
    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    /// Splits events into the parts that [`Self::group`] takes.
    pub(crate) fn batches(events: &[u64]) -> impl Iterator<Item = &[u64]> {
        events.chunks(BATCH_EVENTS)
    }

    pub(crate) fn group(&self, batch: &[u64]) -> Result<Grouped, Error> {
        let mut grouped = Grouped::default();
        if !has_counters(&self.pmu) {
            for events in batch.chunks(self.limit) {
                let accepted = open_accepted(&Host, &self.pmu, events, &self.options)?;
                grouped.reject(accepted.rejected);
                if let Some(group) = accepted.group {
                    grouped.held.push(group);
                    grouped.groups.push(accepted.members);
                }
            }
            return Ok(grouped);
        }
        let (pmu, options, limit) = (&self.pmu, self.options, self.limit);
        let planner = Planner { kernel: &Host, pmu, options, limit };
        let survey = planner.survey(batch)?;
        let lineups = planner.pack(&survey.runnable, 1)?;
        grouped.groups.extend(lineups.into_iter().map(|lineup| lineup.events));
        grouped.reject(survey.rejected);
        Ok(grouped)
    }
}

impl Grouped {
    fn reject(&mut self, events: Vec<(u64, Rejection)>) {
        let status = |(config, why): (u64, Rejection)| (EventId::raw(config), why.into());
        self.rejected.extend(events.into_iter().map(status));
    }
}
