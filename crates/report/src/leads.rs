//! An event's leads, as cells of a table and as sentences.

use pmuscope_dataset::{EventFinding, Hotspot, Identity, Leads, Likeness, Place, Rise, Workload};

use crate::wording::{self, Fact, significant};

pub(crate) fn responds_to(leads: &Leads) -> String {
    leads.responds_to.iter().map(|rise| rise.behaviour.name()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn fires_in(leads: &Leads) -> String {
    leads.fires_in.as_ref().map(|hotspot| hotspot.names.join(" ")).unwrap_or_default()
}

/// `equals 0x8d - 0x90 | 0.98*0x52`.
pub(crate) fn nearest(leads: &Leads) -> String {
    let equals = leads.equals.iter().map(|identity| format!("equals {}", arithmetic(identity)));
    equals.chain(leads.resembles.iter().map(scaled)).collect::<Vec<_>>().join(" | ")
}

/// The formula, or else the best leads, in a few words.
pub(crate) fn headline(event: &EventFinding) -> String {
    event.formula.as_ref().map_or_else(|| best(&event.leads), ToString::to_string)
}

pub(crate) fn best(leads: &Leads) -> String {
    let rises = leads.responds_to.first().map(|rise| format!("rises with {}", rise.behaviour));
    let fires = leads.fires_in.as_ref().map(|hotspot| format!("fires in {}", places(hotspot)));
    let equals = leads.equals.as_ref().map(|identity| format!("equals {}", arithmetic(identity)));
    let like = leads.resembles.first().map(|likeness| format!("resembles {}", scaled(likeness)));
    [rises, fires, equals, like].into_iter().flatten().take(2).collect::<Vec<_>>().join("; ")
}

/// Each lead without its numbers, so that events can share it.
pub(crate) fn labels(leads: &Leads) -> Vec<String> {
    let rises = leads.responds_to.iter().map(|rise| format!("rises with {}", rise.behaviour));
    let places = leads.fires_in.iter().flat_map(|hotspot| &hotspot.names);
    rises
        .chain(places.map(|name| format!("fires in {name}")))
        .chain(leads.equals.iter().map(|_| "equals a sum or difference".to_owned()))
        .chain(leads.resembles.first().map(|_| "resembles another event".to_owned()))
        .collect()
}

pub(crate) fn facts(workloads: &[Workload], event: &EventFinding) -> Vec<Fact> {
    let leads = &event.leads;
    let shown = |row: usize| {
        let count =
            event.response.as_ref().and_then(|response| response.measured.get(row).copied());
        format!("{} in {}", wording::count(count.unwrap_or(f64::NAN)), workloads[row].name)
    };
    let rise = |Rise { behaviour, rate, shown_by: [less, more] }: &Rise| {
        let (phrase, rate) = (behaviour.phrase(), significant(*rate));
        Fact(
            "Rises with",
            format!("{phrase}, by {rate} for each: {}, against {}", shown(*more), shown(*less)),
        )
    };
    let hotspot = |hotspot: &Hotspot| {
        let examples: Vec<_> = hotspot.shown_by.iter().map(|&row| shown(row)).collect();
        let (share, examples) = (wording::percent(hotspot.share), examples.join(", and "));
        Fact("Fires in", format!("{}, with {share} of its activity: {examples}", places(hotspot)))
    };
    let identity = |identity: &Identity| {
        let [first, second] = identity.shown_by.map(|row| &workloads[row].name);
        Fact(
            "Equals",
            format!(
                "{}, in held-out workloads too: see {first} and {second}",
                arithmetic(identity)
            ),
        )
    };
    let likeness = |likeness: &Likeness| {
        format!("{} ({} alike)", scaled(likeness), wording::percent(likeness.overlap))
    };
    let resembles: Vec<_> = leads.resembles.iter().map(likeness).collect();
    (leads.topic.iter().map(|topic| Fact("Topic", topic.to_string())))
        .chain(leads.responds_to.iter().map(rise))
        .chain(leads.fires_in.iter().map(hotspot))
        .chain(leads.equals.iter().map(identity))
        .chain([Fact("Resembles", resembles.join(", "))])
        .collect()
}

fn places(hotspot: &Hotspot) -> String {
    let lead = if hotspot.place == Place::Behaviour { "workloads with " } else { "" };
    format!("{lead}{}", hotspot.names.join(", "))
}

fn arithmetic(Identity { events: [first, second], is_difference, .. }: &Identity) -> String {
    format!("{first} {} {second}", if *is_difference { '-' } else { '+' })
}

fn scaled(Likeness { event, scale, .. }: &Likeness) -> String {
    match significant(*scale).as_str() {
        "1" => event.to_string(),
        scale => format!("{scale}*{event}"),
    }
}
