//! Events that count together, and the three ways to read them.

mod members;
mod options;
mod ring;
mod user_page;

use std::time::Instant;

use pmuscope_dataset::Encoding;

pub use options::{GroupOptions, Privilege, ReadMode};
pub use ring::Samples;

use crate::registers::FaultGuard;
use crate::{Error, Family, Kernel, Pmu, Refusal, Request};
use members::{ENABLED, HEADER, Members, RUNNING};
use ring::Ring;
use user_page::UserPages;

/// Events that the kernel schedules all at once or not at all.
///
/// That a group opens does not prove that it will run: trust a [`Reading`] only if it
/// [`is_complete`](Reading::is_complete). Nothing is allocated after opening.
pub struct Group<'k> {
    // Declared first: a mapping keeps its event alive, so it must go before the descriptors.
    reader: Reader,
    members: Members<'k>,
    /// The totals at the start and the end of a window, laid out as a group read.
    before: Vec<u64>,
    after: Vec<u64>,
    counts: Vec<u64>,
    held: bool,
    /// Set while a window that was begun by reading the counters directly is open.
    is_direct: bool,
    reads_clock: bool,
    /// When that window began, if the clock was read.
    direct_since: Option<Instant>,
}

impl Drop for Group<'_> {
    /// Closing a running leader would leave its members to count on their own.
    fn drop(&mut self) {
        let _ = self.release();
    }
}

enum Reader {
    Syscall,
    User(UserPages),
    Sample(Ring),
}

/// What a group counted in one window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading<'g> {
    /// One count per member, in the order of opening.
    pub counts: &'g [u64],
    /// Nanoseconds for which the group wanted to count.
    pub enabled: u64,
    /// Nanoseconds for which it is known to have counted.
    pub running: u64,
}

impl Reading<'_> {
    /// Whether the group counted for the whole window. If not, a zero means nothing.
    pub fn is_complete(&self) -> bool {
        self.running > 0 && self.running == self.enabled
    }
}

impl<'k> Group<'k> {
    /// Opens `events` in the given order, stopped. The first one leads.
    pub fn open(
        kernel: &'k dyn Kernel,
        pmu: &Pmu,
        events: &[impl Into<Encoding> + Copy],
        options: &GroupOptions,
    ) -> Result<Self, Refusal> {
        let mut requests: Vec<_> =
            events.iter().map(|&event| options.request(pmu, event.into())).collect();
        // On recent Intel cores this has the hardware take the snapshots. On AMD it would hand the
        // event to another PMU.
        let is_offered = pmu.family() == Family::Intel && pmu.offers_precise_samples;
        if options.mode() == ReadMode::Sample && is_offered && !requests.is_empty() {
            requests[0].precise_ip = 1;
            if let Ok(group) = Self::from_requests(kernel, &requests, options) {
                return Ok(group);
            }
            requests[0].precise_ip = 0;
        }
        Self::from_requests(kernel, &requests, options)
    }

    /// Opens events that an encoding cannot describe, such as breakpoints.
    pub fn from_requests(
        kernel: &'k dyn Kernel,
        requests: &[Request],
        options: &GroupOptions,
    ) -> Result<Self, Refusal> {
        let members = Members::open(kernel, requests, options.leader_period())?;
        Ok(Self::of_members(kernel, members, options))
    }

    /// Opens those of `events` that the kernel accepts, and returns the refusals of the others.
    /// Nothing is opened twice, which matters for tracepoints: they are slow to close.
    pub fn open_accepted(
        kernel: &'k dyn Kernel,
        pmu: &Pmu,
        events: &[impl Into<Encoding> + Copy],
        options: &GroupOptions,
    ) -> (Option<Self>, Vec<Refusal>) {
        let mut members = Members::new(kernel);
        let refusal = |(member, event)| {
            let opened = members.push(options.request(pmu, event), options.leader_period());
            opened.err().map(|errno| Refusal { member, errno })
        };
        let refusals =
            events.iter().map(|&event| event.into()).enumerate().filter_map(refusal).collect();
        let is_open = !members.events.is_empty();
        (is_open.then(|| Self::of_members(kernel, members, options)), refusals)
    }

    fn of_members(kernel: &'k dyn Kernel, members: Members<'k>, options: &GroupOptions) -> Self {
        let size = members.events.len();
        // Locked memory is scarce. Without a mapping the counts are the same, read by system call.
        let reader = match options.mode() {
            ReadMode::User => UserPages::map(kernel, &members.events).map(Reader::User),
            ReadMode::Sample => Ring::map(kernel, members.leader(), size).map(Reader::Sample),
            ReadMode::Auto | ReadMode::Syscall => Ok(Reader::Syscall),
        };
        Self {
            reader: reader.unwrap_or(Reader::Syscall),
            members,
            before: vec![0; HEADER + size],
            after: vec![0; HEADER + size],
            counts: vec![0; size],
            held: false,
            is_direct: false,
            reads_clock: true,
            direct_since: None,
        }
    }

    /// Leaves the clock alone in windows that are read directly, for machines on which reading it is
    /// a system call. Their times then tell only whether the [`Reading`] is complete.
    pub fn ignore_clock(&mut self) {
        self.reads_clock = false;
    }

    /// Counts `work`.
    #[inline]
    pub fn measure(&mut self, work: impl FnOnce()) -> Result<Reading<'_>, Error> {
        self.start()?;
        work();
        self.stop()
    }

    /// Opens a window. Only one group of a PMU should have a window open, or be held, at a time.
    #[inline]
    pub fn start(&mut self) -> Result<(), Error> {
        if !self.held {
            self.members.set_enabled(true)?;
        }
        if let Reader::User(pages) = &self.reader {
            self.direct_since = self.reads_clock.then(Instant::now);
            self.is_direct = pages.read(&mut self.before);
            if !self.is_direct {
                self.members.read(&mut self.before)?;
            }
        }
        Ok(())
    }

    /// Closes the window and says what was counted in it.
    #[inline]
    pub fn stop(&mut self) -> Result<Reading<'_>, Error> {
        let mut direct_time = None;
        let mut is_readable = true;
        if let Reader::User(pages) = &self.reader {
            if !self.is_direct || !pages.read(&mut self.after) {
                is_readable = self.members.read(&mut self.after)?;
            }
            let elapsed = self.direct_since.map_or(0, |since| since.elapsed().as_nanos() as u64);
            direct_time = self.is_direct.then_some(elapsed.max(1));
            if !self.held {
                self.members.set_enabled(false)?;
            }
        } else {
            self.members.set_enabled(false)?;
            self.before.copy_from_slice(&self.after);
            is_readable = self.members.read(&mut self.after)?;
        }
        let was_throttled = match &mut self.reader {
            Reader::Sample(ring) => ring.drain(&self.before[HEADER..]),
            _ => false,
        };
        let change = |word: usize| self.after[word].wrapping_sub(self.before[word]);
        for (member, count) in self.counts.iter_mut().enumerate() {
            *count = change(HEADER + member);
        }
        // A page's times are those of the kernel's last visit, but their difference is current.
        let waited = change(ENABLED).wrapping_sub(change(RUNNING));
        let enabled = direct_time.unwrap_or(change(ENABLED));
        let running =
            if is_readable && !was_throttled { enabled.saturating_sub(waited) } else { 0 };
        Ok(Reading { counts: &self.counts, enabled, running })
    }

    /// Keeps the counters running until [`Self::release`], so that the windows in between need no
    /// system call. It does nothing unless the group is read from user space.
    pub fn hold(&mut self) -> Result<(), Error> {
        if matches!(self.reader, Reader::User(_)) && !self.held {
            self.members.set_enabled(true)?;
            self.held = true;
        }
        Ok(())
    }

    /// Gives the counters back after [`Self::hold`].
    pub fn release(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.held) {
            self.members.set_enabled(false)?;
        }
        Ok(())
    }

    /// Everything counted since the group was opened, by system call.
    pub fn totals(&mut self) -> Result<Reading<'_>, Error> {
        let is_readable = self.members.read(&mut self.after)?;
        let running = if is_readable { self.after[RUNNING] } else { 0 };
        Ok(Reading { counts: &self.after[HEADER..], enabled: self.after[ENABLED], running })
    }

    /// The snapshots of the last window, if the group is sampled.
    pub fn samples(&self) -> Option<&Samples> {
        match &self.reader {
            Reader::Sample(ring) => Some(ring.samples()),
            _ => None,
        }
    }

    pub(crate) fn is_mapped(&self) -> bool {
        !matches!(self.reader, Reader::Syscall)
    }

    /// Checks that direct reads of a leader that always counts enclose a `read` between them.
    pub(crate) fn check_direct_reads(mut self) -> Result<(), &'static str> {
        const FAILED: &str = "the event does not run";
        self.hold().map_err(|_| FAILED)?;
        let Reader::User(pages) = &self.reader else { return Err(FAILED) };
        let guard = FaultGuard::install();
        let read_directly = |words: &mut [u64]| match guard.attempt(|| pages.read(words)) {
            Some(true) => Ok(words[HEADER]),
            Some(false) => {
                Err("the kernel offers no counter to read; `counters` says how to allow it")
            }
            None => Err("reading the counter faults, although the kernel offers it"),
        };
        let first = read_directly(&mut self.before)?;
        self.members.read(&mut self.after).map_err(|_| FAILED)?;
        let (between, last) = (self.after[HEADER], read_directly(&mut self.before)?);
        // The slack only has to tell a true count from one with wrong high bits.
        let agree = first < between && between < last && last - first < 1 << 30;
        if agree { Ok(()) } else { Err("direct reads disagree with read()") }
    }
}
