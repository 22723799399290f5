//! The text that `perf stat` prints for people.

use super::reading::{Parsed, Reading, UNITS, Value, is_event, scope_fields, timestamp};
use crate::number::{self, Number, is_group_mark, parse_ungrouped};

pub(super) const OPENING: &str = "Performance counter stats for";
const CLOSING: &str = "seconds time elapsed";
/// Linux allows 15 bytes for a thread's name and 7 digits for its ID, and perf puts a dash between.
const LONGEST_THREAD: usize = 23;

pub(super) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut in_block = false;
    // The line of an event's last metric carries its percentage.
    let mut may_continue = false;
    for (number, line) in (1..).zip(text.lines()) {
        let (first, rest) = split_word(line);
        let interval = timestamp(first);
        let body = if interval.is_some() { rest } else { line.trim() };
        if line.contains(OPENING) || line.contains(CLOSING) {
            (in_block, may_continue) = (line.contains(OPENING), false);
        } else if body.is_empty() || !(in_block || interval.is_some()) {
            may_continue = false;
        } else if body.starts_with('#') {
            if let (true, Some(last), Some(percent)) =
                (may_continue, parsed.readings.last_mut(), percent_running(body))
            {
                last.percent_running = percent;
            }
        } else {
            let reading = reading(body, number, interval);
            may_continue = reading.is_some();
            if reading.is_none() && in_block && body.starts_with(char::is_numeric) {
                parsed.doubtful.push(number);
            }
            parsed.readings.extend(reading);
        }
    }
    parsed
}

fn reading(body: &str, line: usize, interval: Option<f64>) -> Option<Reading> {
    let (scope, body) = split_scope(body);
    let (value, rest) = Value::strip_marker(body).or_else(|| split_count(body))?;
    let words = rest.split_whitespace();
    let words: Vec<_> = words.take_while(|word| !word.starts_with(['#', '('])).collect();
    let (unit, words) = match words.as_slice() {
        [unit, rest @ ..] if UNITS.contains(unit) => (*unit, rest),
        words => ("", words),
    };
    let event = match words {
        [event] => (*event).to_owned(),
        [event, pmu] if pmu.starts_with('[') && !pmu.contains('%') => format!("{event} {pmu}"),
        _ => return None,
    };
    is_event(&event).then(|| Reading {
        line,
        interval,
        scope: scope.to_owned(),
        event,
        unit: unit.to_owned(),
        value,
        percent_running: percent_running(rest).unwrap_or(100.0),
        running: None,
    })
}

/// Splits off the CPU, core, socket or thread, if the line begins with one.
fn split_scope(body: &str) -> (&str, &str) {
    let (label, after_label) = split_word(body);
    match scope_fields(label) {
        Some(1) => (label, after_label),
        Some(_) => (label, split_word(after_label).1),
        None if !body.starts_with(char::is_alphabetic) => ("", body),
        // A thread's name may hold spaces, as in `GC Thread#0-1234`.
        None => (body.match_indices([' ', '\t']))
            .take_while(|(at, _)| *at <= LONGEST_THREAD)
            .map(|(at, _)| (&body[..at], body[at..].trim_start()))
            .find(|(label, _)| scope_fields(label).is_some())
            .unwrap_or(("", body)),
    }
}

/// Splits at spaces and tabs only: other white space groups digits.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// perf prints two decimals or none, so a mark before three digits groups thousands in any locale.
fn split_count(text: &str) -> Option<(Value, &str)> {
    text.starts_with(|letter: char| letter.is_ascii_digit()).then_some(())?;
    let is_part = |letter: char| letter.is_ascii_digit() || is_group_mark(letter);
    let run = text.split(|letter| !is_part(letter)).next()?.split("  ").next()?.trim_end();
    let rest = text[run.len()..].strip_prefix(char::is_whitespace)?;
    match number::parse(run) {
        Number::Certain(count, _) | Number::Ambiguous { grouped: count, .. } => {
            Some((Value::Count(count), rest))
        }
        Number::Invalid => None,
    }
}

/// Reads a closing `(16.60%)`, but not the variance `( +- 1.22% )`.
fn percent_running(line: &str) -> Option<f64> {
    let (_, percent) = line.trim_end().strip_suffix("%)")?.rsplit_once('(')?;
    parse_ungrouped(percent.trim())
}
