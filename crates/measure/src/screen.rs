//! Finds the events that count anything at all.
//!
//! Any count makes an event live, even one that the harness caused: counting sorts that out, while
//! a wrong `silent` would be final.

use std::collections::BTreeMap;

use pmuscope_dataset::Encoding;

use crate::{Bench, Lineup, Purpose, Reads, Session, Statuses, Taken};

#[derive(Default)]
pub struct Screened {
    pub live: Vec<Encoding>,
    /// Each with the number of counters that it was tried on, if it was tried on all.
    pub silent: Vec<(Encoding, Option<usize>)>,
    /// Refused, or never scheduled.
    pub uncounted: Statuses,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Response {
    Quiet,
    /// Zero so far, but its group stopped running.
    Lost,
    Counted,
}

type Responses = BTreeMap<Encoding, Response>;

impl Session {
    pub fn screen<B: Bench>(
        &self,
        bench: &mut B,
        events: &[Encoding],
    ) -> Result<Screened, B::Error> {
        let (mut live, mut silent) = (Vec::new(), Vec::new());
        let uncounted = self.until_counted(bench, events, Reads::Plain, |bench, attempt| {
            let mut competing = attempt.candidates.runnable.clone();
            let lineups = attempt.into_lineups(bench)?;
            let mut responses = Responses::new();
            note(&mut responses, &lineups, bench.take(&lineups, Purpose::Screen)?);

            // A driver may put an undocumented event on a counter that cannot count it. Copies of
            // the event reach all of its counters in one window.
            competing.retain(|event| {
                self.hides_affinities && responses[&event.config] == Response::Quiet
            });
            for part in self.fitting_copies(&competing) {
                let copies: Vec<_> = part.iter().copied().map(Lineup::copies_of).collect();
                note(&mut responses, &copies, bench.take(&copies, Purpose::EveryCounter)?);
                // An ID that echoes a silent event is silent too, until its counter is primed.
                let echoes = part.iter().zip(bench.echoes(&copies)?.unwrap_or_default());
                let echoing = echoes.filter(|(_, members)| members.contains(&true));
                responses.extend(echoing.map(|(event, _)| (event.config, Response::Counted)));
            }
            let counters: BTreeMap<_, _> =
                competing.iter().map(|event| (event.config, event.counters)).collect();
            let mut lost = Vec::new();
            for (config, response) in responses {
                match response {
                    Response::Quiet => silent.push((config, counters.get(&config).copied())),
                    Response::Lost => lost.push(config),
                    Response::Counted => live.push(config),
                }
            }
            Ok(lost)
        })?;
        Ok(Screened { live, silent, uncounted })
    }
}

fn note(responses: &mut Responses, lineups: &[Lineup], taken: Vec<Taken>) {
    for (lineup, taken) in lineups.iter().zip(taken) {
        let zero = if taken.is_lost { Response::Lost } else { Response::Quiet };
        for (event, &config) in lineup.events.iter().enumerate() {
            let response = if taken.has_counted(event) { Response::Counted } else { zero };
            let known = responses.entry(config).or_insert(response);
            *known = response.max(*known);
        }
    }
}
