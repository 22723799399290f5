//! Counts a program on one of the kernel's PMUs.

use std::collections::BTreeSet;

use pmuscope_dataset::{Encoding, EventId, EventStatus, Metadata};
use pmuscope_measure::{Arrangement, Counters, Reads, Settled, Wishes, open_group};
use pmuscope_pmu::{GroupOptions, Kernel, Pinned, Pmu, Privilege, ReadMode, Reading};

use crate::grouping::group;
use crate::{Counted, Error, GroupCount, Program, Runs};

/// More than there are recipes for the kernel's own events.
const KERNEL_GROUP: usize = 64;

pub(crate) struct Perf<'k> {
    kernel: &'k dyn Kernel,
    pmu: Pmu,
    /// Where the program may run.
    cpus: Vec<usize>,
    settled: Settled,
}

impl<'k> Perf<'k> {
    pub(crate) fn new(
        kernel: &'k dyn Kernel,
        pmu: Pmu,
        cpus: Vec<usize>,
        swept: &Metadata,
    ) -> Result<Self, Error> {
        let wishes = Wishes {
            cpu: cpus.last().copied(),
            include_kernel: swept.includes_kernel,
            read: ReadMode::Syscall,
            // A guest may be offered a counter that only ever reads zero.
            group_size: swept.perf.as_ref().and_then(|perf| perf.counters).filter(|&n| n > 0),
        };
        let mut settled = Settled::new(kernel, &pmu, wishes, KERNEL_GROUP)?;
        if !swept.includes_kernel {
            settled.setup.options.privilege = Privilege::User;
        }
        Ok(Self { kernel, pmu, cpus, settled })
    }

    pub(crate) fn competes(&self) -> bool {
        self.settled.session.competes
    }

    pub(crate) fn count(
        &self,
        sets: &[Vec<EventId>],
        program: &mut Program,
        runs: Runs,
    ) -> Result<Counted, Error> {
        let mut counted = Counted::default();
        let groups = self.plan(sets, &mut counted)?;
        let turns: Vec<_> = match runs {
            Runs::EachGroup if groups.len() > 1 => groups.chunks(1).collect(),
            _ => vec![&groups[..]],
        };
        if turns.len() > 1 && program.reads_a_pipe() {
            let note = "Standard input is a pipe, so later runs got only what earlier ones left.";
            counted.notes.push(note.to_owned());
        }
        let _pinned = Pinned::among(self.kernel, &self.cpus)?;
        // Opened on this thread (0), a group never starts. The program inherits it and starts it at
        // `exec`, and a read adds up all its threads and descendants.
        let options = GroupOptions { child: Some(0), ..self.settled.setup.options };
        let mut obstacle = None;
        for groups in turns {
            if let Some(reason) = obstacle {
                counted.leave_out(groups.iter().flat_map(|events| ids(events)), reason);
                continue;
            }
            let mut opened = Vec::new();
            for events in groups {
                match open_group(self.kernel, &self.pmu, events, &options)? {
                    Ok(group) => opened.push((events, group)),
                    Err(refusal) => counted.leave_out(ids(events), &refusal.to_string()),
                }
            }
            let ending = program.run(&[], false)?;
            if counted.add_run(ending.status) {
                for (events, group) in &mut opened {
                    record(events, group.totals()?, &mut counted);
                }
            } else {
                let reason = "a later run of the program ended with another status than the first";
                counted.leave_out(groups.iter().flat_map(|events| ids(events)), reason);
                obstacle = Some(reason);
            }
            if ending.is_final {
                (counted.status, obstacle) = (ending.status, Some("a signal ended the runs early"));
            }
        }
        Ok(counted)
    }

    /// Groups that have been seen to run. The events that do not run even alone are left out.
    fn plan(
        &self,
        sets: &[Vec<EventId>],
        counted: &mut Counted,
    ) -> Result<Vec<Vec<Encoding>>, Error> {
        let (limit, reads) = (self.settled.session.limit, Reads::Plain);
        let events: BTreeSet<_> = sets.iter().flatten().filter_map(EventId::as_swept).collect();
        let events = Vec::from_iter(events);
        if !self.competes() {
            return Ok(events.chunks(limit).map(<[_]>::to_vec).collect());
        }
        let mut counters = Counters::new(self.kernel, &self.settled.setup)?;
        let survey = counters.arrange(&Arrangement::Survey { events, limit, reads })?;
        for (event, rejection) in survey.rejected {
            let reason = format!("{event}: {}", EventStatus::from(rejection).detail);
            counted.leave_out([event.into()], &reason);
        }
        let runnable = |event: &EventId| {
            survey.runnable.iter().position(|known| Some(known.config) == event.as_swept())
        };
        let places = |set: &Vec<EventId>| set.iter().map(runnable).collect::<Option<Vec<_>>>();
        let mut members = |places: &[usize]| {
            let events = places.iter().map(|&place| survey.runnable[place]).collect();
            let pack = Arrangement::Pack { events, limit, reads, orders: 1 };
            let lineups = counters.arrange(&pack)?.lineups;
            Ok::<_, Error>(<[_; 1]>::try_from(lineups).ok().map(|[lineup]| lineup.events))
        };
        let sets: Vec<_> = sets.iter().filter_map(places).collect();
        let groups = group(&sets, |places| Ok::<_, Error>(members(places)?.is_some()))?;
        groups.iter().filter_map(|places| members(places).transpose()).collect()
    }
}

fn ids(events: &[Encoding]) -> impl Iterator<Item = EventId> {
    events.iter().map(|&event| event.into())
}

fn record(events: &[Encoding], reading: Reading, counted: &mut Counted) {
    if reading.running == 0 {
        let reason = "its group got no turn on the counters; for a short program, use --rerun";
        return counted.leave_out(ids(events), reason);
    }
    let share = reading.running as f64 / reading.enabled as f64;
    let counts = ids(events).zip(reading.counts.iter().map(|&count| count as f64 / share));
    counted.groups.push(GroupCount { counts: counts.collect(), share });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_scaled_by_its_share_and_one_that_never_ran_is_no_count() {
        let mut counted = Counted::default();
        record(&[1.into()], Reading { counts: &[30], enabled: 400, running: 100 }, &mut counted);
        record(&[2.into()], Reading { counts: &[0], enabled: 400, running: 0 }, &mut counted);
        assert_eq!(counted.sum(&[(1.0, EventId::raw(1))]), Ok((120.0, 0.25)));
        assert!(counted.sum(&[(1.0, EventId::raw(2))]).unwrap_err().contains("--rerun"));
    }
}
