//! Text for the terminal: the closing summary and `explain`.

mod behaviour;
mod event;
mod query;
mod questions;
mod spelling;
mod summary;
mod text;

pub(crate) use summary::summary;

use crate::Error;
use crate::pmu::Pmu;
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
    Ok(text.finish())
}
