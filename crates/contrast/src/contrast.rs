//! What the counting of every PMU shares.

use std::time::Instant;

use pmuscope_campaign::{Effort, Error, Patience, Progress, counted, print, stop};
use pmuscope_measure::Wishes;

use crate::subject::{Request, Subjects};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub wishes: Wishes,
    pub effort: Effort,
    pub exhaustive: bool,
    pub dry_run: bool,
}

pub struct Contrast {
    pub progress: Progress,
    pub(crate) settings: Settings,
    pub(crate) subjects: Subjects,
    pub(crate) iterations: Option<u64>,
    /// For one native run of one side.
    pub(crate) patience: Patience,
    deadline: Option<Instant>,
}

impl Contrast {
    pub fn new(request: &Request, settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            progress: Progress::default(),
            settings,
            subjects: Subjects::parse(request)?,
            iterations: request.iterations,
            patience: Patience::of(settings.effort),
            deadline: settings.effort.deadline(),
        })
    }

    pub(crate) fn checkpoint(&self) -> Result<(), Error> {
        stop::check().and(stop::check_deadline(self.deadline))
    }

    /// Gives a PMU's plan, and returns whether to carry it out: with `--dry-run` it is the result.
    pub(crate) fn announce(&self, pmu: &str, events: usize, repeats: u32, place: &str) -> bool {
        let (events, repeats) = (counted(events, "events"), counted(repeats as usize, "repeats"));
        let plan = format!("{pmu}: {events}, {repeats} of each side{place}");
        if self.settings.dry_run {
            print(&plan);
        } else {
            self.progress.note(plan);
        }
        !self.settings.dry_run
    }
}
