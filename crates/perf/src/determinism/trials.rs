//! The worker that counts one group over every trial.

use pmuscope_dataset::{Disturbance, Trial};
use pmuscope_pmu::{Group, GroupOptions, Host, Pmu};
use pmuscope_workloads::{Disturbed, DisturbedRun};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::source::perf::opening::open_group;
use crate::worker::Service;

/// How often a disturbance is injected, in each of its trials. With many different numbers, a
/// gain for each injection cannot pass for a constant one.
const TIMES: [usize; 12] = [Disturbed::MOST, 1, 17, 2, 29, 3, 23, 5, 19, 7, 13, 11];
/// A group may lose its counters for a moment. Such a trial's counts are not raw counts of a run.
const ATTEMPTS: usize = 3;

/// The worker inherits its one CPU.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub pmu: String,
    pub options: GroupOptions,
}

pub(crate) struct TrialWorker {
    pmu: Pmu,
    options: GroupOptions,
    workload: Disturbed,
}

impl Service for TrialWorker {
    const ROLE: &'static str = "determinism";
    type Setup = Setup;
    type Request = Vec<u64>;
    /// `None` if the group does not run.
    type Reply = Option<Vec<Trial>>;

    fn start(Setup { pmu, options }: Setup) -> Result<Self, Error> {
        let pmu = Pmu::named(&Host, &pmu).map_err(Error::failed)?;
        let workload = Disturbed::new().map_err(Error::io("prepare the determinism pass"))?;
        Ok(Self { pmu, options, workload })
    }

    fn handle(&mut self, events: Vec<u64>) -> Result<Self::Reply, Error> {
        let Ok(mut group) = open_group(&Host, &self.pmu, &events, &self.options)? else {
            return Ok(None);
        };
        // The first round is thrown away: it faults in the code, and the stack that signals need.
        let rounds = TIMES[..1].iter().chain(&TIMES);
        let mut trials = Vec::new();
        for (&times, disturbance) in
            rounds.flat_map(|times| Disturbance::ALL.map(|kind| (times, kind)))
        {
            let times = if disturbance == Disturbance::None { 0 } else { times };
            let attempts = (0..ATTEMPTS).map(|_| self.trial(&mut group, disturbance, times));
            let Some(trial) = attempts.filter_map(Result::transpose).next() else {
                return Ok(None);
            };
            trials.push(trial?);
        }
        Ok(Some(trials.split_off(Disturbance::ALL.len())))
    }
}

impl TrialWorker {
    fn trial(
        &self,
        group: &mut Group,
        disturbance: Disturbance,
        times: usize,
    ) -> Result<Option<Trial>, Error> {
        let outcome = self.workload.with_run(disturbance, times, |run| count(group, run));
        let (counts, injected) = outcome.map_err(Error::io("disturb a trial"))?;
        Ok(counts?.map(|counts| Trial { disturbance, injected, counts }))
    }
}

/// Starting and stopping are counted too, so every trial must go through one copy of this code.
#[inline(never)]
fn count(group: &mut Group, run: &mut DisturbedRun) -> Result<Option<Vec<u64>>, Error> {
    let reading = group.measure(|| run.run()).map_err(Error::failed)?;
    Ok(reading.is_complete().then(|| reading.counts.to_vec()))
}
