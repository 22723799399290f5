//! A PMU that is ready to be counted, and the retries that all its passes share.

use std::time::Duration;

use pmuscope_dataset::{Encoding, Metadata};
use pmuscope_pmu::{Access, Family, Kernel, Pmu, Privilege, ReadMode};
use rustix::process::{Resource, getrlimit};

use crate::backing::backed_counters;
use crate::counters::{MOST_DESCRIPTORS, SPARE_DESCRIPTORS};
use crate::lineup::{Rejection, Runnable};
use crate::planner::MOST_COUNTERS;
use crate::{Arranged, Arrangement, Bench, Error, Lineup, Reads, Setup, Statuses};

/// What the group size is divided by in each attempt at events that have not run yet. The second
/// is planned afresh for the counters that are left; the last has every event alone.
const ATTEMPTS: [usize; 4] = [1, 1, 8, usize::MAX];
/// So many events that all open and never run are no property of the events.
const SUSPICIOUSLY_MANY: usize = 16;
const TYPICAL_COUNTERS: usize = 6;

/// How the user asked for a PMU to be counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wishes {
    pub cpu: Option<usize>,
    pub include_kernel: bool,
    pub read: ReadMode,
    pub group_size: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Session {
    pub pmu: String,
    /// Whether events compete for counters. The kernel's own events do not.
    pub competes: bool,
    /// Whether an event may count on fewer counters than its driver offers it.
    pub hides_affinities: bool,
    /// The most events in a group.
    pub limit: usize,
    /// The most events that may be open at once.
    pub descriptors: usize,
    /// Gives a passing user of the counters time to go.
    pub pause: Duration,
}

/// Everything about a PMU that can be settled without measuring.
pub struct Settled {
    pub session: Session,
    pub setup: Setup,
    pub metadata: Metadata,
}

impl Settled {
    /// `kernel_group` is the usual size of a group of events that need no counters.
    pub fn new(
        kernel: &dyn Kernel,
        pmu: &Pmu,
        wishes: Wishes,
        kernel_group: usize,
    ) -> Result<Self, Error> {
        let cpu = pmu.choose_cpu(kernel, wishes.cpu)?;
        let access = Access::negotiate(kernel, pmu, cpu, wishes.include_kernel, wishes.read)?;
        let mut metadata = pmuscope_pmu::metadata(kernel, pmu, cpu);
        metadata.includes_kernel = access.options.privilege == Privilege::UserAndKernel;
        metadata.add_notes(access.notes);

        let files = getrlimit(Resource::Nofile).maximum.unwrap_or(u64::MAX);
        let descriptors =
            files.saturating_sub(SPARE_DESCRIPTORS).clamp(1, MOST_DESCRIPTORS) as usize;
        let competes = !matches!(pmu.family(), Family::Software | Family::Tracepoint);
        let wanted =
            wishes.group_size.unwrap_or(if competes { MOST_COUNTERS } else { kernel_group });
        let mut limit = wanted.min(descriptors).min(access.group_limit.unwrap_or(usize::MAX));
        let setup = Setup { pmu: pmu.name().to_owned(), cpu, options: access.options };
        let most = access.group_limit.unwrap_or(MOST_COUNTERS).min(descriptors);
        if let Some(backed) = backed_counters(kernel, pmu, &setup, most)? {
            limit = limit.min(backed);
            metadata.add_notes([format!(
                "Only {backed} counters count at once, and any more read zero, as when a \
                 hypervisor's host keeps one for its watchdog. No group was larger."
            )]);
        }
        let hides_affinities = !pmu.is_core() || pmu.may_hide_affinities();
        let (pmu, pause) = (pmu.name().to_owned(), Duration::from_millis(200));
        Ok(Self {
            session: Session { pmu, competes, hides_affinities, limit, descriptors, pause },
            setup,
            metadata,
        })
    }
}

/// Events that are ready to be counted: in lineups that are open, or yet to be packed.
pub(crate) struct Attempt {
    pub candidates: Arranged,
    pub limit: usize,
    pub is_first: bool,
}

impl Attempt {
    /// For plain reads, and with no regard to which counter each event gets.
    pub(crate) fn into_lineups<B: Bench>(self, bench: &mut B) -> Result<Vec<Lineup>, B::Error> {
        let Self { candidates: Arranged { runnable: events, lineups, .. }, limit, .. } = self;
        if events.is_empty() {
            return Ok(lineups);
        }
        Ok(bench
            .arrange(Arrangement::Pack { events, limit, reads: Reads::Plain, orders: 1 })?
            .lineups)
    }
}

impl Session {
    /// The size of a full group, as far as it is known before any has run.
    pub fn typical_group(&self) -> usize {
        if self.competes { self.limit.min(TYPICAL_COUNTERS) } else { self.limit }
    }

    /// Whether only the counters limit the size of a group.
    pub fn is_unlimited(&self) -> bool {
        self.competes && self.limit == MOST_COUNTERS
    }

    /// Offers events to `count`, which returns those that stopped running, and offers these again
    /// in smaller groups. Returns the status of each event that never got through.
    pub(crate) fn until_counted<B: Bench>(
        &self,
        bench: &mut B,
        events: &[Encoding],
        reads: Reads,
        mut count: impl FnMut(&mut B, Attempt) -> Result<Vec<Encoding>, B::Error>,
    ) -> Result<Statuses, B::Error> {
        let mut statuses = Statuses::new();
        let mut pending = events.to_vec();
        for (attempt, divisor) in ATTEMPTS.into_iter().enumerate() {
            if pending.is_empty() {
                break;
            }
            std::thread::sleep(self.pause * attempt as u32);
            let (events, limit) = (std::mem::take(&mut pending), self.limit.div_ceil(divisor));
            let mut candidates = bench.arrange(if self.competes {
                Arrangement::Survey { events, limit: self.limit, reads }
            } else {
                Arrangement::Fill { events, limit, reads }
            })?;
            for (config, rejection) in candidates.rejected.drain(..) {
                match rejection {
                    Rejection::Unscheduled => pending.push(config),
                    refusal => statuses.push((config, refusal.into())),
                }
            }
            pending.extend(count(bench, Attempt { candidates, limit, is_first: attempt == 0 })?);
        }
        bench.arrange(Arrangement::Close)?;
        if pending.len() >= SUSPICIOUSLY_MANY && 2 * pending.len() > events.len() {
            return Err(Error::CountersHeld { pmu: self.pmu.clone(), events: pending.len() }.into());
        }
        statuses.extend(pending.into_iter().map(|config| (config, Rejection::Unscheduled.into())));
        Ok(statuses)
    }

    /// Parts of `events` whose copies can all be open at once.
    pub(crate) fn fitting_copies<'e>(&self, events: &'e [Runnable]) -> Vec<&'e [Runnable]> {
        let widest = events.iter().map(|event| event.counters).max().unwrap_or(1);
        events.chunks((self.descriptors / widest).max(1)).collect()
    }
}
