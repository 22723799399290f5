//! One counter's counts over the trials. It holds no event's name.

use pmuscope_dataset::{Determinism, Disturbance, TrialGroup};

/// A disturbance is blamed if its usual deviation is this many times that of undisturbed trials.
const BLAME_FACTOR: i128 = 4;

#[derive(Default)]
pub(super) struct Series(Vec<Point>);

#[derive(Clone, Copy)]
struct Point {
    disturbance: Disturbance,
    injected: i128,
    count: i128,
}

impl Series {
    pub(crate) fn extend(&mut self, group: &TrialGroup, count: impl Fn(&[u64]) -> i128) {
        self.0.extend(group.trials.iter().map(|trial| Point {
            disturbance: trial.disturbance,
            injected: trial.injected.into(),
            count: count(&trial.counts),
        }));
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.0.iter().all(|point| point.count == 0)
    }

    pub(crate) fn is_positive(&self) -> bool {
        self.0.iter().all(|point| point.count > 0)
    }

    pub(crate) fn is_exact(&self, is_user_only: bool) -> bool {
        self.deviations(is_user_only).is_some_and(|(deviations, _)| deviations.is_zero())
    }

    /// `None` without an undisturbed trial to compare with.
    pub(crate) fn judge(&self, is_user_only: bool) -> Option<Determinism> {
        let (deviations, counts_calls) = self.deviations(is_user_only)?;
        let deterministic = deviations.is_zero();
        let mut notes = deviations.blame();
        if counts_calls {
            notes.push(
                "counts each system-call instruction once, as part of the program".to_owned(),
            );
        }
        let was_preempted = self.of(Disturbance::Preemption).any(|point| point.injected > 0);
        if deterministic && !was_preempted {
            notes.push("the scheduler never preempted a trial".to_owned());
        }
        let (trials, worst_deviation) = (self.0.len(), largest(deviations.0.iter()) as f64);
        Some(Determinism { deterministic, trials, worst_deviation, note: notes.join("; ") })
    }

    fn of(&self, disturbance: Disturbance) -> impl Iterator<Item = &Point> + Clone {
        self.0.iter().filter(move |point| point.disturbance == disturbance)
    }

    /// The distances from the usual undisturbed count, and whether system calls were allowed for.
    ///
    /// An injected system call is the one disturbance that is also an instruction of the program,
    /// so an exact counter of user mode may count it once.
    fn deviations(&self, is_user_only: bool) -> Option<(Self, bool)> {
        let usual = median(self.of(Disturbance::None).map(|point| point.count))?;
        let mut deviations = Self(
            self.0.iter().map(|&point| Point { count: point.count - usual, ..point }).collect(),
        );
        let counts_calls = is_user_only && deviations.gain_per(Disturbance::SystemCalls) == Some(1);
        for point in &mut deviations.0 {
            if counts_calls && point.disturbance == Disturbance::SystemCalls {
                point.count -= point.injected;
            }
        }
        Some((deviations, counts_calls))
    }

    /// The whole number that each injection adds, if most trials agree on it exactly.
    fn gain_per(&self, disturbance: Disturbance) -> Option<i128> {
        let points = self.of(disturbance).filter(|point| point.injected > 0);
        let gain = median(points.clone().map(|point| point.count / point.injected))?;
        let agreeing = points.clone().filter(|point| point.count == gain * point.injected).count();
        (gain != 0 && 2 * agreeing > points.count()).then_some(gain)
    }

    /// Says what these deviations follow.
    fn blame(&self) -> Vec<String> {
        let usual_size = |kind| median(self.of(kind).map(|point| point.count.abs())).unwrap_or(0);
        let noise = usual_size(Disturbance::None);
        let verb = |gain: i128| if gain > 0 { "gains" } else { "loses" };
        let mut notes = Vec::new();
        if noise > 0 {
            let most = largest(self.of(Disturbance::None));
            notes.push(format!("varies by up to {most} even when undisturbed"));
        }
        for disturbance in Disturbance::ALL {
            let Some((one, many)) = words(disturbance) else { continue };
            let usual = median(self.of(disturbance).map(|point| point.count)).unwrap_or(0);
            if let Some(gain) = self.gain_per(disturbance) {
                notes.push(format!("{} {} per {one}", verb(gain), gain.abs()));
            } else if usual.abs() > BLAME_FACTOR * noise {
                let most = largest(self.of(disturbance));
                notes.push(format!("{} up to {most} with {many}", verb(usual)));
            }
        }
        if notes.is_empty() && !self.is_zero() {
            let (strays, trials) =
                (self.0.iter().filter(|point| point.count != 0).count(), self.0.len());
            notes.push(format!("strays in {strays} of {trials} trials, with no one disturbance"));
        }
        notes
    }
}

fn words(disturbance: Disturbance) -> Option<(&'static str, &'static str)> {
    match disturbance {
        Disturbance::None => None,
        Disturbance::Signals => Some(("signal", "signals")),
        Disturbance::PageFaults => Some(("page fault", "page faults")),
        Disturbance::SystemCalls => Some(("system call", "system calls")),
        Disturbance::Preemption => Some(("preemption", "preemption")),
    }
}

fn largest<'a>(points: impl Iterator<Item = &'a Point>) -> i128 {
    points.map(|point| point.count.abs()).max().unwrap_or(0)
}

/// Always one of the values: counts are compared exactly.
fn median(values: impl Iterator<Item = i128>) -> Option<i128> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).copied()
}
