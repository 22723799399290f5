//! Works out what the user asked `explain` about.

use pmuscope_dataset::{Behaviour, EventFinding, EventId, Knowledge, Source, Topic};
use pmuscope_pmu::syntax::{PerfEvent, is_word, parse_number};
use pmuscope_text::distinct;
use pmuscope_text::layout::printable;

use crate::pmu::Pmu;
use crate::spelling::{self, Events};
use crate::{Error, topic, wording};

const SUGGESTIONS: usize = 6;

type Pmus<'a> = Vec<&'a Pmu<'a>>;

pub(super) enum Subject<'a> {
    /// The same event, on each PMU that has it.
    Events(Events<'a>),
    /// Events whose names contain the query.
    Candidates(Events<'a>),
    /// With any events of the same name, as perf has events called `instructions` and `branches`.
    Behaviour(Pmus<'a>, Behaviour, Events<'a>),
    Behaviours(Pmus<'a>, Vec<Behaviour>),
}

/// Tries the strictest reading first, so that a loose word never hides an exact name.
pub(super) fn resolve<'a>(all: &'a [Pmu<'a>], whole: &str) -> Result<Subject<'a>, Error> {
    let whole = whole.trim();
    // The quotes of a `perf_event` cell may have come along.
    let unquoted = whole.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let spelled = PerfEvent::parse_list(unquoted.unwrap_or(whole)).unwrap_or_default();
    let (pmus, query) = narrow(all, whole);
    let lower = query.to_lowercase();
    let answers = pmus.iter().flat_map(|pmu| &pmu.answers);
    let behaviours = distinct(answers.map(|answer| answer.behaviour.clone()));
    let behaviour = behaviours.iter().find(|behaviour| behaviour.name().to_lowercase() == lower);

    let id = EventId::new(query);
    let exact = events_where(&pmus, |_, event| event.event == id);
    if let Some(behaviour) = behaviour {
        return Ok(Subject::Behaviour(pmus, behaviour.clone(), exact));
    }
    let number = id.encoding().or(parse_number(query).map(Into::into)).map(PerfEvent::from);
    // After a PMU's name, what `narrow` leaves is an event of its own.
    let narrowed =
        number.or_else(|| query.parse().ok().filter(|_| query != whole && !whole.ends_with('/')));
    let spelled = narrowed.map_or(spelled, |event| vec![event]);
    let as_spelled = spelled.iter().flat_map(|event| spelling::events(&pmus, event)).collect();
    let by_name = events_where(&pmus, |pmu, event| names(pmu, event).contains(&lower));
    if let Some(events) =
        [exact, as_spelled, by_name].into_iter().find(|events: &Events| !events.is_empty())
    {
        return Ok(Subject::Events(events));
    }
    if let [event] = &spelled[..] {
        let mut meant = spelling::behaviours(event);
        meant.retain(|behaviour| behaviours.contains(behaviour));
        match &meant[..] {
            [] => {}
            [behaviour] => return Ok(Subject::Behaviour(pmus, behaviour.clone(), Vec::new())),
            _ => return Ok(Subject::Behaviours(pmus, meant)),
        }
    }
    let is_number = !is_word(query)
        && spelled
            .iter()
            .any(|event| event.raw.is_some() || event.terms.iter().any(|term| term.1.is_some()));
    if !lower.is_empty() && !is_number {
        let matching: Vec<_> =
            behaviours.iter().filter(|behaviour| describes(&lower, behaviour)).cloned().collect();
        if !matching.is_empty() {
            return Ok(Subject::Behaviours(pmus, matching));
        }
        let partly = events_where(&pmus, |pmu, event| {
            names(pmu, event).iter().any(|name| name.contains(&lower))
        });
        match partly.len() {
            0 => {}
            1 => return Ok(Subject::Events(partly)),
            _ => return Ok(Subject::Candidates(partly)),
        }
    }
    Err(Error::NoMatch {
        query: printable(whole),
        advice: printable(&advice(&pmus, query, &spelled, is_number)),
    })
}

/// Reads `PMU/EVENT` or `PMU:EVENT`, if the folder has such a PMU.
fn narrow<'a, 'q>(all: &'a [Pmu<'a>], query: &'q str) -> (Pmus<'a>, &'q str) {
    let id = EventId::new(query);
    if all.iter().all(|pmu| pmu.findings.event(&id).is_none())
        && let Some((name, rest)) = query.split_once(['/', ':'])
        && let Some(pmu) = all.iter().find(|pmu| pmu.name() == name)
    {
        return (vec![pmu], rest.trim_end_matches('/'));
    }
    (all.iter().collect(), query)
}

fn events_where<'a>(
    pmus: &[&'a Pmu<'a>],
    wanted: impl Fn(&Pmu, &EventFinding) -> bool,
) -> Events<'a> {
    let all =
        pmus.iter().flat_map(|pmu| pmu.findings.events.iter().map(move |event| (*pmu, event)));
    all.filter(|(pmu, event)| wanted(pmu, event)).collect()
}

/// The event's own name and its published one, in lower case.
fn names(pmu: &Pmu, event: &EventFinding) -> Vec<String> {
    let own = event.event.encoding().is_none().then(|| event.event.to_string());
    let published = pmu.published(&event.event).map(|row| row.name.clone());
    let names = own.into_iter().chain(published).filter(|name| !name.is_empty());
    names.map(|name| name.to_lowercase()).collect()
}

/// Whether every word of the query is the behaviour's topic, or starts a word of its name or phrase.
fn describes(query: &str, behaviour: &Behaviour) -> bool {
    // perf calls a mispredicted branch a miss.
    let synonym = if behaviour.knowledge() == Knowledge::Probability { "misses" } else { "" };
    let description = format!("{behaviour} {} {synonym}", behaviour.phrase()).to_lowercase();
    let mut asked = words(query).peekable();
    asked.peek().is_some()
        && asked.all(|word| match topic::named(word) {
            Some(topic) if word == query => topic == Topic::of(behaviour),
            topic => {
                let stem = stem(word);
                topic == Some(Topic::of(behaviour))
                    || words(&description).any(|own| own.starts_with(stem))
            }
        })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn stem(word: &str) -> &str {
    match word {
        "icache" => "l1i",
        "dcache" => "l1d",
        "llc" => "l3",
        "misprediction" | "mispredictions" | "prediction" => "mispredict",
        _ if word.len() > 4 => {
            word.strip_suffix("es").or_else(|| word.strip_suffix('s')).unwrap_or(word)
        }
        _ => word,
    }
}

fn advice(pmus: &[&Pmu], query: &str, spelled: &[PerfEvent], is_number: bool) -> String {
    let active = pmus.iter().flat_map(|pmu| pmu.active()).map(|event| &event.event);
    let events = match wording::some_of(active, SUGGESTIONS) {
        listed if listed.is_empty() => String::new(),
        listed => format!(" Active events: {listed}."),
    };
    let is_imported = pmus.iter().all(|pmu| pmu.findings.metadata.source == Source::Import);
    let mut named = spelled.iter().filter_map(|event| event.named_pmu.as_deref());
    let absent = named.find(|name| !pmus.iter().any(|pmu| spelling::answers_to(pmu, name)));
    let in_user_mode =
        |event: &PerfEvent| PerfEvent { modifiers: Default::default(), ..event.clone() };
    let advice = if let Some(name) = absent {
        let names: Vec<_> = pmus.iter().map(|pmu| pmu.name()).collect();
        &format!("It has no PMU {name}, only {}.", names.join(", "))
    } else if spelled.iter().any(|event| !spelling::events(pmus, &in_user_mode(event)).is_empty()) {
        "That event was counted in other modes; leave out its modifiers."
    } else if !is_number {
        "Give an event, a behaviour such as l1d_load_misses, or a word such as cache, tlb or branch."
    } else if is_imported {
        "That event is not in the imported files."
    } else {
        "That ID was not swept: collect it with --events."
    };
    let is_decimal = query.len() > 1 && query.bytes().all(|digit| digit.is_ascii_digit());
    let base = if is_decimal { " Without 0x, a number is decimal." } else { "" };
    format!("{advice}{base}{events}")
}
