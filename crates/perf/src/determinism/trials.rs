//! The worker that counts one group over every trial.

use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Service;
use pmuscope_dataset::{Disturbance, Trial};
use pmuscope_measure::{
    Arranged, Arrangement, Counters, Lineup, Order, Reads, Setup, until_scheduled, window,
};
use pmuscope_pmu::Host;
use pmuscope_workloads::Disturbed;
use serde::{Deserialize, Serialize};

/// How often a disturbance is injected, in each of its trials. With many different numbers, a
/// gain for each injection cannot pass for a constant one.
const TIMES: [usize; 12] = [Disturbed::MOST, 1, 17, 2, 29, 3, 23, 5, 19, 7, 13, 11];

#[derive(Serialize, Deserialize)]
pub enum Request {
    Arrange(Arrangement),
    /// A brief try has each disturbance once.
    Try {
        lineups: Vec<Lineup>,
        is_brief: bool,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub arranged: Arranged,
    /// For each lineup; `None` did not run.
    pub trials: Vec<Option<Vec<Trial>>>,
}

pub struct TrialWorker {
    counters: Counters<'static>,
    workload: Disturbed,
}

impl Service for TrialWorker {
    const ROLE: &'static str = "determinism";
    type Setup = Setup;
    type Request = Request;
    type Reply = Reply;

    fn start(setup: Setup) -> Result<Self, Error> {
        let counters = Counters::new(&Host, &setup)?;
        let workload = Disturbed::new().map_err(Error::io("prepare the determinism pass"))?;
        Ok(Self { counters, workload })
    }

    fn handle(&mut self, request: Request) -> Result<Reply, Error> {
        let mut reply = Reply::default();
        match request {
            Request::Arrange(request) => reply.arranged = self.counters.arrange(&request)?,
            Request::Try { lineups, is_brief } => {
                self.counters.open(&lineups, Reads::Plain)?;
                let rounds = if is_brief { &TIMES[..1] } else { &TIMES };
                for lineup in &lineups {
                    reply.trials.push(self.trials(&lineup.orders[0], rounds)?);
                }
            }
        }
        Ok(reply)
    }
}

impl TrialWorker {
    fn trials(&mut self, order: &Order, rounds: &[usize]) -> Result<Option<Vec<Trial>>, Error> {
        let Some(group) = self.counters.get(order) else { return Ok(None) };
        let (mut trials, mut members) = (Vec::new(), Vec::with_capacity(order.members.len()));
        // The first round is thrown away: it faults in the code, and the stack that signals need.
        let rounds = rounds[..1].iter().chain(rounds);
        for (&times, disturbance) in
            rounds.flat_map(|times| Disturbance::ALL.map(|kind| (times, kind)))
        {
            let times = if disturbance == Disturbance::None { 0 } else { times };
            let injected = until_scheduled(|| {
                let outcome = (self.workload).with_run(disturbance, times, |run| {
                    window(group, &mut || run.run(), &mut members)
                });
                let (time, injected) = outcome.map_err(Error::io("disturb a trial"))?;
                Ok::<_, Error>(time?.map(|_| injected))
            })?;
            let Some(injected) = injected else { return Ok(None) };
            let counts = order.positions.iter().map(|&at| members[at]).collect();
            trials.push(Trial { disturbance, injected, counts });
        }
        Ok(Some(trials.split_off(Disturbance::ALL.len())))
    }
}
