//! Counts a program under Valgrind, with the geometry that was swept.

use pmuscope_dataset::{EventId, Metadata};
use pmuscope_valgrind::{Pass, Totals, WholeProgram};

use crate::{Counted, Error, GroupCount, Program, Runs};

/// Two runs did the same work if their instructions differ by no more than this share. Discarding
/// the output changes them a little.
const SAME_WORK: f64 = 0.05;

pub(crate) struct Valgrind(WholeProgram);

impl Valgrind {
    pub(crate) fn new(swept: &Metadata) -> Result<Self, Error> {
        Ok(Self(WholeProgram::as_swept(swept)?))
    }

    pub(crate) fn count(
        &self,
        sets: &[Vec<EventId>],
        program: &mut Program,
        runs: Runs,
    ) -> Result<Counted, Error> {
        // Valgrind would say so in words of its own, and write no counts.
        program.find()?;
        let mut counted = Counted::default();
        let (mut obstacle, mut first_work) = (None, None);
        for pass in Pass::ALL {
            let events = || pass.counters().map(|counter| pass.event(counter));
            if !events().any(|event| sets.iter().any(|set| set.contains(&event))) {
                continue;
            }
            if let Some(reason) = obstacle {
                counted.leave_out(events(), reason);
                continue;
            }
            let is_muted = counted.runs > 0 && runs == Runs::Fewest;
            let (ending, totals) =
                self.0.count(pass, |launcher| program.run(launcher, is_muted))?;
            let work = totals.get("Ir").copied().unwrap_or(0) as f64;
            let first_work = *first_work.get_or_insert(work);
            if !counted.add_run(ending.status) || (work - first_work).abs() > SAME_WORK * first_work
            {
                let reason = "it takes a second run, in which the program did other work, as one \
                              does that reads a pipe";
                counted.leave_out(events(), reason);
            } else if totals.is_empty() {
                counted.leave_out(events(), "Valgrind ended without writing its counts");
            } else {
                counted.groups.push(group(pass, &totals));
            }
            if i32::from(ending.status) == 128 + libc::SIGILL {
                let note =
                    "The program met an illegal instruction. Valgrind lacks some, such as AVX-512.";
                counted.notes.push(note.to_owned());
            }
            if is_muted {
                let note = "The program ran a second time for the TLBs, with its output discarded. \
                            --once leaves that out.";
                counted.notes.push(note.to_owned());
            }
            if ending.is_final {
                counted.status = ending.status;
                obstacle = Some("it takes a second run, and a signal ended the first");
            } else if runs == Runs::Once {
                obstacle = Some("it takes a second run, which --once leaves out");
            }
        }
        Ok(counted)
    }
}

fn group(pass: Pass, totals: &Totals) -> GroupCount {
    let count = |counter| Some((pass.event(counter), *totals.get(counter)? as f64));
    GroupCount { counts: pass.counters().filter_map(count).collect(), share: 1.0 }
}
