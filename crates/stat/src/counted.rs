//! What the events counted over a program.

use std::collections::BTreeMap;

use pmuscope_dataset::EventId;

/// How often the program may be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// Once, with groups taking turns on the counters. Valgrind cannot do that, and runs it a
    /// second time, with its output discarded, for the TLBs.
    Fewest,
    /// Once, whatever that leaves out.
    Once,
    /// Once for each group.
    EachGroup,
}

/// Events that counted together.
#[derive(Clone, Debug, Default)]
pub struct GroupCount {
    /// Scaled up to the whole run.
    pub counts: BTreeMap<EventId, f64>,
    /// The share of the program's time for which they counted.
    pub share: f64,
}

/// The result of running a program.
#[derive(Clone, Debug, Default)]
pub struct Counted {
    /// An event may be in several.
    pub groups: Vec<GroupCount>,
    /// Why an event has no count.
    pub uncounted: BTreeMap<EventId, String>,
    /// How often the program ran.
    pub runs: usize,
    /// The exit status of its first run, or 128 and the signal that ended any run.
    pub status: u8,
    /// Sentences on how it was counted.
    pub notes: Vec<String>,
}

impl Counted {
    /// Returns whether the run ended as the first did.
    pub(crate) fn add_run(&mut self, status: u8) -> bool {
        self.runs += 1;
        if self.runs == 1 {
            self.status = status;
        }
        self.status == status
    }

    pub(crate) fn leave_out(&mut self, events: impl IntoIterator<Item = EventId>, reason: &str) {
        self.uncounted.extend(events.into_iter().map(|event| (event, reason.to_owned())));
    }

    /// A signed sum of events, and the least share of the time on which it rests.
    pub(crate) fn sum(&self, terms: &[(f64, EventId)]) -> Result<(f64, f64), String> {
        let longest = |events: &[&EventId]| {
            let has_all = |group: &&GroupCount| events.iter().all(|e| group.counts.contains_key(e));
            self.groups.iter().filter(has_all).max_by(|a, b| a.share.total_cmp(&b.share))
        };
        // A difference is only as good as its terms are simultaneous.
        let together = longest(&terms.iter().map(|(_, event)| event).collect::<Vec<_>>());
        terms.iter().try_fold((0.0, 1.0), |(sum, share), (factor, event)| {
            let Some(group) = together.or_else(|| longest(&[event])) else {
                let reason = self.uncounted.get(event);
                return Err(reason.cloned().unwrap_or_else(|| format!("{event} was not counted")));
            };
            Ok((sum + factor * group.counts[event], group.share.min(share)))
        })
    }
}
