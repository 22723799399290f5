//! `perf stat -j`. A JSON parser will not do: perf writes `100,00` in many locales and `nan`, and
//! does not escape a thread's name.

use super::reading::{Parsed, Reading, Scope, Value};
use crate::number::parse_ungrouped;

const COUNT: &str = "\"counter-value\"";
const GROUPS_OF_CPUS: [&str; 6] = ["core", "cache", "cluster", "die", "socket", "node"];

pub(super) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let (mut line, mut counted) = (1, 0);
    let mut start = 0;
    for (at, _) in text.match_indices(COUNT) {
        line += text[counted..at].matches('\n').count();
        counted = at;
        // A formatter may have spread the object over several lines.
        let before = &text[start.min(at)..at];
        let name = before.rfind("\"thread\"").unwrap_or(before.len());
        let opening = before[..name].rfind('{').map_or(0, |at| at + 1);
        let after = text[at..].split('{').next().unwrap_or_default();
        let object = after.split_once('}').map(|(rest, _)| format!("{}{rest}", &before[opening..]));
        match object.and_then(|object| reading(&object, line)) {
            Some(reading) => parsed.readings.push(reading),
            None => parsed.doubtful.push(line),
        }
        start = at + after.find('}').unwrap_or(0);
    }
    parsed
}

fn reading(object: &str, line: usize) -> Option<Reading> {
    let text = |key: &str| member(object, key);
    let number = |key: &str| text(key).and_then(parse_ungrouped);
    let value = match Value::strip_marker(text("counter-value")?) {
        Some((marker, _)) => marker,
        None => Value::Count(number("counter-value")?),
    };
    let scope = (text("thread").map(|label| Scope::Thread(label.to_owned())))
        .or_else(|| Some(Scope::Cpu(text("cpu")?.to_owned())))
        .or_else(|| Some(Scope::Cpus(GROUPS_OF_CPUS.into_iter().find_map(text)?.to_owned())));
    Some(Reading {
        line,
        interval: number("interval").or_else(|| number("timestamp")),
        scope: scope.unwrap_or(Scope::Whole),
        event: text("event").filter(|event| !event.is_empty())?.replace("\\/", "/"),
        unit: text("unit").unwrap_or_default().to_owned(),
        value,
        percent_running: Some(number("pcnt-running")?),
        running: number("event-runtime"),
        has_cgroup: text("cgroup").is_some_and(|name| !name.is_empty()),
    })
}

/// The value of a key in a flat object. One without quotes runs up to the next key.
fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let key = format!("\"{key}\"");
    let mut afters = object.match_indices(&key).map(|(at, _)| &object[at + key.len()..]);
    let rest = afters.find_map(|after| after.trim_start().strip_prefix(':'))?.trim_start();
    let Some(quoted) = rest.strip_prefix('"') else {
        return Some(rest.split('"').next()?.trim().trim_end_matches(','));
    };
    let mut ends = quoted.match_indices('"').map(|(at, _)| &quoted[..at]);
    ends.find(|value| key != "\"thread\"" || Scope::of_thread(value).is_some()).map(str::trim)
}
