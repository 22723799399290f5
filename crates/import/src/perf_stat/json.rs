//! `perf stat -j`. A JSON parser will not do: perf writes `100,00` in many locales, and `nan`.

use super::reading::{Parsed, Reading, Value};
use crate::number::parse_ungrouped;

const COUNT: &str = "\"counter-value\"";
const SCOPES: [&str; 8] = ["cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"];

pub(super) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut line = 1;
    for piece in text.split('{') {
        if piece.contains(COUNT) {
            match piece.split_once('}').and_then(|(object, _)| reading(object, line)) {
                Some(reading) => parsed.readings.push(reading),
                None => parsed.doubtful.push(line),
            }
        }
        line += piece.matches('\n').count();
    }
    parsed
}

fn reading(object: &str, line: usize) -> Option<Reading> {
    let members = members(object);
    let text = |key: &str| members.iter().find(|(name, _)| *name == key).map(|(_, value)| *value);
    let number = |key: &str| text(key).and_then(parse_ungrouped);
    let value = match Value::strip_marker(text("counter-value")?) {
        Some((marker, _)) => marker,
        None => Value::Count(number("counter-value")?),
    };
    // The counts of nested control groups overlap, so they must not be added.
    text("cgroup").is_none().then_some(())?;
    Some(Reading {
        line,
        interval: number("interval"),
        scope: SCOPES.into_iter().find_map(text).unwrap_or_default().to_owned(),
        event: text("event").filter(|event| !event.is_empty())?.replace("\\/", "/"),
        unit: text("unit").unwrap_or_default().to_owned(),
        value,
        percent_running: number("pcnt-running")?,
        running: number("event-runtime"),
    })
}

/// The keys and values of a flat object. A value without quotes runs up to the next key.
fn members(object: &str) -> Vec<(&str, &str)> {
    let mut pieces = object.split('"').skip(1);
    let mut members = Vec::new();
    while let (Some(key), Some(between)) = (pieces.next(), pieces.next()) {
        let bare =
            between.trim_matches(|letter: char| letter.is_whitespace() || ":,".contains(letter));
        let value = if bare.is_empty() { pieces.next().unwrap_or_default() } else { bare };
        if bare.is_empty() {
            pieces.next();
        }
        members.push((key.trim(), value.trim()));
    }
    members
}
