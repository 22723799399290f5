//! Reports on a run while it goes on.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::Progress;

/// A reader gains little from fresher reports than this.
const LEAST_INTERVAL: Duration = Duration::from_secs(30);
/// Measuring stops while a report is made, so it gets at least this many times as long.
const MEASURING_PER_REPORT: u32 = 30;

/// Reads the run folder as it stands. It is called only between batches.
pub type Reporter = Rc<dyn Fn(&Progress)>;

pub(crate) struct Refresh {
    reporter: Option<Reporter>,
    has_news: Cell<bool>,
    /// When the next is due, once there has been one.
    due: Cell<Option<Instant>>,
}

impl Refresh {
    pub(crate) fn new(reporter: Option<Reporter>) -> Self {
        Self { reporter, has_news: Cell::new(false), due: Cell::new(None) }
    }

    /// Says that counts have been stored.
    pub(crate) fn take_note(&self) {
        self.has_news.set(true);
    }

    pub(crate) fn if_due(&self, progress: &Progress) {
        let started = Instant::now();
        let is_worth_it = |due| started >= due && !progress.ends_within(2 * LEAST_INTERVAL);
        if let Some(reporter) =
            self.reporter.as_ref().filter(|_| self.due.get().is_none_or(is_worth_it))
            && self.has_news.take()
        {
            reporter(progress);
            self.due.set(Some(
                Instant::now() + LEAST_INTERVAL.max(started.elapsed() * MEASURING_PER_REPORT),
            ));
        }
    }
}
