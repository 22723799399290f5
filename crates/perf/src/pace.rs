//! How long a sweep's passes take.

use std::time::Duration;

use pmuscope_dataset::Work;

/// Each starts from a trial, which the pass itself soon outweighs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    pub screen: Rate,
    pub profile: Rate,
    pub fingerprint: Rate,
}

/// The time of a pass: to build its workloads for each batch, and then for each event.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rate {
    pub batch_seconds: f64,
    pub batch_size: usize,
    pub event_seconds: f64,
    /// What finished work was expected to take, and what it took.
    pub expected: f64,
    pub observed: f64,
}

impl Pace {
    pub(crate) fn time_for(&self, work: Work) -> Duration {
        let seconds = self.screen.seconds(work.screen)
            + self.profile.seconds(work.profile)
            + self.fingerprint.seconds(work.fingerprint);
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }
}

impl Rate {
    pub(crate) fn observe(&mut self, events: usize, took: Duration) {
        self.expected += self.by_trial(events);
        self.observed += took.as_secs_f64();
    }

    fn by_trial(&self, events: usize) -> f64 {
        events.div_ceil(self.batch_size.max(1)) as f64 * self.batch_seconds
            + events as f64 * self.event_seconds
    }

    fn seconds(&self, events: usize) -> f64 {
        // The trial weighs as much as one second of the pass.
        self.by_trial(events) * (self.observed + 1.0) / (self.expected + 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_is_slower_than_its_trial_raises_only_its_own_estimate() {
        let rate =
            Rate { batch_seconds: 1.0, batch_size: 100, event_seconds: 0.08, ..Rate::default() };
        let mut pace = Pace { screen: rate, profile: rate, fingerprint: rate };
        let work = Work { screen: 0, profile: 100, fingerprint: 1000 };
        assert_eq!(pace.time_for(work).as_secs_f64().round(), 99.0);
        pace.profile.observe(100, Duration::from_secs(29));
        assert_eq!(pace.time_for(work).as_secs_f64().round(), 27.0 + 90.0);
    }
}
