//! What happens to the counters while a workload runs.

use std::time::Duration;

use pmuscope_workloads::{Entry, Error, Stage, Subject};

use super::{Meaning, StandIn};

/// What the first window after a switch of groups, or a preempted one, adds to a count of loads.
const POLLUTION: u64 = 5000;
/// The time of an iteration where no model says better.
const ITERATION_NANOSECONDS: u64 = 10;

impl Stage for &StandIn {
    fn load(&mut self, entry: &Entry) -> Result<Box<dyn Subject + '_>, Error> {
        self.silicon.iter().for_each(|silicon| silicon.borrow_mut().load(entry));
        Ok(Box::new(Pretence { kernel: self, entry: entry.clone() }))
    }
}

struct Pretence<'a> {
    kernel: &'a StandIn,
    entry: Entry,
}

impl Subject for Pretence<'_> {
    fn run(&mut self, iterations: u64) {
        let (entry, state) = (&self.entry, &mut *self.kernel.state.borrow_mut());
        let Some((leader, counters)) = &state.enabled else {
            return std::thread::sleep(Duration::from_micros(20) * state.slowdown);
        };
        state.windows += 1;
        let is_preempted = state.preempt_every.is_some_and(|n| state.windows.is_multiple_of(n));
        state.preemptions += u64::from(is_preempted);
        let is_cold = std::mem::replace(&mut state.last_leader, *leader) != *leader;
        let mut silicon = self.kernel.silicon.as_ref().map(|silicon| silicon.borrow_mut());
        let mut window = silicon.as_mut().map(|silicon| silicon.run(entry, iterations));
        let time = window.as_mut().map_or(ITERATION_NANOSECONDS * iterations, |w| w.nanoseconds());
        let words = &mut state.groups.get_mut(leader).expect("an enabled group is open").words;
        words[0] += time;
        let Some(counters) = counters else { return };
        words[1] += time;
        let backed = if state.is_frozen { 0 } else { state.backed.unwrap_or(usize::MAX) };
        for (word, &counter) in words[2..].iter_mut().zip(counters).take(backed) {
            let meaning = state.selected[counter as usize];
            let count = meaning.count(entry, iterations);
            *word += match meaning {
                Meaning::Modelled(config) => {
                    window.as_mut().map_or(0, |window| window.count(config))
                }
                Meaning::Noisy => count + fastrand::Rng::with_seed(state.windows).u64(..=count / 2),
                Meaning::Counts("loads", _) if is_cold || is_preempted => count + POLLUTION,
                _ => count,
            };
        }
    }

    fn warm(&mut self) {}
}
