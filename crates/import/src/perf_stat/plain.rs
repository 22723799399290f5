//! The text that `perf stat` prints for people.

use super::reading::{
    Parsed, Reading, Scope, Value, is_event, is_likely_event, is_unit, timestamp,
};
use crate::number::{self, Number, is_digits, is_group_mark, parse_ungrouped};

pub(super) const OPENING: &str = "Performance counter stats for";
/// What follows the counts: the time, or with `--table` the time of each run.
const CLOSINGS: [&str; 3] =
    ["seconds time elapsed", "# Table of individual measurements", "Wall-clock time elapsed"];
/// A kernel thread's name has up to 63 bytes and its ID 7 digits, and perf puts a dash between.
const LONGEST_THREAD: usize = 71;

pub(super) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut in_block = false;
    // Whether the line before was a counter line or one of its metrics, and if so a firm one.
    let mut continued = None;
    for (number, line) in (1..).zip(text.lines()) {
        if line.contains(OPENING) || CLOSINGS.iter().any(|closing| line.contains(closing)) {
            (in_block, continued) = (line.contains(OPENING), None);
            continue;
        }
        let (interval, body) = split_interval(line);
        let is_firm = in_block || interval.is_some();
        if let Some(reading) = reading(body, number, interval) {
            parsed.list(is_firm).push(reading);
            continued = Some(is_firm);
        } else if let Some(last) = continued.and_then(|is_firm| parsed.list(is_firm).last_mut())
            && continues(body, last)
        {
            // The line of an event's last metric carries its percentage.
            last.percent_running = percent_running(body).or(last.percent_running);
        } else {
            continued = None;
            parsed.doubtful.extend((is_firm && resembles_counter(body)).then_some(number));
        }
    }
    parsed
}

/// The time may follow output of the measured program that had no line end.
fn split_interval(line: &str) -> (Option<f64>, &str) {
    let mut rest = line;
    while !rest.is_empty() {
        let (word, after) = split_word(rest);
        if let Some(time) = timestamp(word) {
            return (Some(time), after);
        }
        rest = after;
    }
    (None, line.trim())
}

/// Tries each way in which the line may begin, since a thread's name may look like anything.
fn reading(body: &str, line: usize, interval: Option<f64>) -> Option<Reading> {
    let (label, after_label) = split_word(body);
    let mut starts = vec![(Scope::Whole, body)];
    if let Some(scope) = Scope::of_hardware(label) {
        // The number of CPUs follows a core or socket, except for an event with the term `percore`.
        let (cpus, after_cpus) = split_word(after_label);
        if matches!(scope, Scope::Cpus(_)) && is_digits(cpus) {
            starts.push((scope.clone(), after_cpus));
        }
        starts.push((scope, after_label));
    }
    let gaps = body.match_indices([' ', '\t']).take_while(|(at, _)| *at <= LONGEST_THREAD);
    starts.extend(
        gaps.filter_map(|(at, _)| Some((Scope::of_thread(&body[..at])?, body[at..].trim_start()))),
    );
    let readings = starts.into_iter().filter_map(|(scope, rest)| {
        let (value, rest) = Value::strip_marker(rest).or_else(|| split_count(rest))?;
        let (unit, event, has_cgroup) = description(rest)?;
        let percent_running = Some(percent_running(rest).unwrap_or(100.0));
        let (unit, running) = (unit.to_owned(), None);
        Some(Reading {
            line,
            interval,
            scope,
            event,
            unit,
            value,
            percent_running,
            running,
            has_cgroup,
        })
    });
    readings.min_by_key(|reading| reading.has_cgroup)
}

/// The unit and the event, and whether a cgroup follows them.
fn description(text: &str) -> Option<(&str, String, bool)> {
    let is_remark = |word: &str| {
        word.starts_with(['#', '(']) || word == "[" || word.starts_with('[') && word.ends_with("%]")
    };
    let words: Vec<_> = text.split_whitespace().take_while(|word| !is_remark(word)).collect();
    let (unit, words) = match words.as_slice() {
        [unit, event, ..] if is_unit(unit, event) => (*unit, &words[1..]),
        // Until Linux 4.18, the unit of a clock followed its name.
        words if text.contains("(msec") => ("msec", words),
        words => ("", words),
    };
    let (event, rest) = match words {
        ["raw", config, rest @ ..] if config.starts_with("0x") => (format!("raw {config}"), rest),
        [event, pmu, rest @ ..] if pmu.starts_with('[') => (format!("{event} {pmu}"), rest),
        [event, rest @ ..] => ((*event).to_owned(), rest),
        [] => return None,
    };
    let has_cgroup = matches!(rest, [_]) && is_likely_event(&event);
    (is_event(&event) && (rest.is_empty() || has_cgroup)).then_some((unit, event, has_cgroup))
}

/// Whether a line holds only a further metric or the percentage, after any scope.
fn continues(body: &str, last: &Reading) -> bool {
    let rest = body.strip_prefix(last.scope.label()).unwrap_or(body);
    let rest = match last.scope {
        Scope::Cpus(_) => rest.trim_start().trim_start_matches(|letter: char| letter.is_numeric()),
        _ => rest,
    };
    rest.trim_start().starts_with(['#', '(', '['])
}

/// Whether a count stands before any metric. A row of `--metric-only` has no word after its numbers.
fn resembles_counter(body: &str) -> bool {
    let head = body.split(" #").next().filter(|head| !head.starts_with('#')).unwrap_or_default();
    let mut words = head.split_whitespace();
    let starts_as_count = head.starts_with(char::is_numeric) && words.clone().count() == 1;
    starts_as_count
        || words.any(|word| word == "<not" || word.starts_with(char::is_numeric))
            && words.any(|word| word.contains(char::is_alphabetic))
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

/// Reads a closing `(16.60%)`, or the `[16.60%]` and `(scaled from 16.60%)` of old versions, but
/// not the variance `( +- 1.22% )`.
fn percent_running(line: &str) -> Option<f64> {
    let mut remarks = line.rsplit(['(', '[']).take(2).map(str::trim);
    remarks.find_map(|remark| {
        let percent = remark.split_once("%)").or(remark.split_once("%]"))?.0;
        let percent = percent.trim_start_matches("scaled from").trim();
        parse_ungrouped(percent).filter(|_| percent.starts_with(char::is_numeric))
    })
}
