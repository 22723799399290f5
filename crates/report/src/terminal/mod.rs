//! Text for the terminal: the closing summary and `explain`.

mod behaviour;
mod event;
mod query;
mod questions;
mod summary;
mod text;

pub(crate) use summary::{answers_so_far, summary};

use crate::pmu::Pmu;
use crate::{Error, topic};
use query::Subject;
use text::Text;

pub(crate) fn explain(pmus: &[Pmu], query: &str) -> Result<String, Error> {
    let mut text = Text::default();
    match query::resolve(pmus, query)? {
        Subject::Events(events) => {
            for (pmu, found) in events {
                event::evidence(&mut text, pmu, found);
            }
        }
        Subject::Candidates(events) => event::candidates(&mut text, &events),
        Subject::Behaviour(pmus, name, namesakes) => {
            for (pmu, found) in namesakes {
                event::evidence(&mut text, pmu, found);
            }
            for pmu in pmus {
                behaviour::recipe(&mut text, pmu, &name);
            }
        }
        Subject::Behaviours(pmus, names) => {
            for pmu in pmus {
                behaviour::overview(&mut text, pmu, &names);
            }
        }
    }
    if let Some(topic) = topic::named(&query.trim().to_lowercase()) {
        for pmu in pmus {
            let events: Vec<_> =
                pmu.active().filter(|event| event.leads.topic == Some(topic)).collect();
            if !events.is_empty() {
                text.gap();
                text.line(format!("Events of {} with the topic {topic}:", pmu.name()));
                event::lines(&mut text, pmu, events);
            }
        }
    }
    Ok(text.finish())
}

pub(crate) fn list(pmus: &[Pmu]) -> String {
    let mut text = Text::default();
    for pmu in pmus {
        text.heading(pmu);
        match pmu.active().collect::<Vec<_>>() {
            none if none.is_empty() => text.line(format!("  No event is active{}.", pmu.so_far())),
            events => event::lines(&mut text, pmu, events),
        }
    }
    text.finish()
}
