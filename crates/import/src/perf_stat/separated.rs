//! `perf stat -x`. Nothing is quoted, so a comma may also be a decimal mark or part of an event.

use super::reading::{Parsed, Reading, UNITS, Value, is_event, scope_fields, timestamp};
use crate::number::{self, Number, is_digits, parse_ungrouped};

const SEPARATORS: [char; 9] = [',', ';', '\t', '|', ' ', ':', '#', '!', '~'];
/// Count, unit, event, running time and percentage.
const FEWEST_FIELDS: usize = 5;
/// An event with this many terms does not exist; the bound keeps long lines cheap.
const MOST_FIELDS: usize = 100;

/// Reads the file with the separator that makes sense of the most lines.
pub(super) fn parse(text: &str) -> Parsed {
    let attempts = SEPARATORS.iter().rev().map(|&separator| parse_with(text, separator));
    attempts.max_by_key(|parsed| parsed.readings.len()).unwrap_or_default()
}

fn parse_with(text: &str, separator: char) -> Parsed {
    let mut parsed = Parsed::default();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains(separator)) {
        let line = line.trim_start_matches(' ').replace("<not ", "<not_");
        let fields: Vec<_> = line
            .split(separator)
            .take(MOST_FIELDS)
            .map(|field| field.trim_matches([' ', '"']))
            .collect();
        let cursor = Fields { rest: &fields, separator };
        match cursor.reading(number) {
            Some(reading) => parsed.readings.push(reading),
            None if cursor.is_doubtful() => parsed.doubtful.push(number),
            None => {}
        }
    }
    parsed
}

/// The fields of a line that have not been read yet.
#[derive(Clone, Copy)]
struct Fields<'a> {
    rest: &'a [&'a str],
    separator: char,
}

impl<'a> Fields<'a> {
    fn reading(mut self, line: usize) -> Option<Reading> {
        (self.rest.len() >= FEWEST_FIELDS).then_some(())?;
        let (interval, scope) = self.prefix()?;
        let value = self.value()?;
        let unit = self.next().filter(|unit| UNITS.contains(unit))?.to_owned();
        let event = self.event()?;
        self.skip_variance();
        let running = Some(parse_ungrouped(self.next()?)?);
        let percent_running = self.percentage()?;
        Some(Reading { line, interval, scope, event, unit, value, percent_running, running })
    }

    /// Whether the line begins or ends as a counter line does. It may be cut short, or follow
    /// output of the measured program that had no line end.
    fn is_doubtful(self) -> bool {
        let mut start = self;
        let begins_well = start.prefix().and_then(|_| start.value()).is_some()
            && matches!(start.rest, [unit, event, ..] if UNITS.contains(unit) && is_event(event));
        let ends_well = (1..self.rest.len()).any(|at| {
            let mut end = Self { rest: &self.rest[at..], ..self };
            let is_unit =
                end.next().is_some_and(|unit| UNITS.contains(&unit) || self.separator != ' ');
            let has_event = is_unit && !self.rest[at - 1].is_empty() && end.event().is_some();
            end.skip_variance();
            has_event && end.next().is_some_and(is_digits) && end.percentage().is_some()
        });
        begins_well || ends_well
    }

    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn next_if(&mut self, accept: impl Fn(&str) -> bool) -> Option<&'a str> {
        self.rest.first().filter(|field| accept(field))?;
        self.next()
    }

    /// The interval and the scope.
    fn prefix(&mut self) -> Option<(Option<f64>, String)> {
        let interval = self.next_if(|field| timestamp(field).is_some()).and_then(timestamp);
        self.next_if(|field| field == "summary");
        let width = scope_fields(self.rest.first()?).unwrap_or(0);
        let scope = self.rest.split_off(..width)?.first().copied().unwrap_or_default();
        Some((interval, scope.to_owned()))
    }

    fn value(&mut self) -> Option<Value> {
        match self.next()? {
            "<not_counted>" => Some(Value::NotCounted),
            "<not_supported>" => Some(Value::NotSupported),
            // A unit never begins with a digit, so digits here are the count's decimals.
            count => match number::parse(&self.with_decimals(count)?) {
                Number::Certain(count, _) => Some(Value::Count(count)),
                // perf prints two decimals or none, so a spreadsheet must have grouped these digits.
                Number::Ambiguous { grouped, .. } => Some(Value::Count(grouped)),
                Number::Invalid => None,
            },
        }
    }

    /// Puts together a number that its decimal comma split.
    fn with_decimals(&mut self, number: &str) -> Option<String> {
        number.starts_with(|letter: char| letter.is_ascii_digit()).then_some(())?;
        let is_split = self.separator == ',' && is_digits(number);
        Some(match self.next_if(|field| is_split && is_digits(field)) {
            Some(decimals) => format!("{number}.{decimals}"),
            None => number.to_owned(),
        })
    }

    /// Puts together `pmu/term,term/`, and `name:modifier` where a colon separates.
    fn event(&mut self) -> Option<String> {
        let mut event = self.next().filter(|field| is_event(field))?.to_owned();
        // `mem:0x1000/8` is a breakpoint with its length.
        let is_open = |event: &str| event.matches('/').count() == 1 && !event.starts_with("mem:");
        let goes_on = |field: &str| field.starts_with(char::is_alphabetic);
        while is_open(&event) || (self.separator == ':' && goes_on(self.rest.first()?)) {
            event.push(self.separator);
            event.push_str(self.next()?);
        }
        Some(event)
    }

    /// With `-r`, the variance follows the event, although perf's manual places it later.
    fn skip_variance(&mut self) {
        match self.rest {
            [variance, rest @ ..] if variance.ends_with('%') => self.rest = rest,
            [_, decimals, rest @ ..] if self.separator == ',' && decimals.ends_with('%') => {
                self.rest = rest;
            }
            _ => {}
        }
    }

    /// Its two decimals are what tells perf's lines from a measured program's own CSV.
    fn percentage(&mut self) -> Option<f64> {
        let field = self.next()?;
        let text = self.with_decimals(field)?;
        text.split_once(['.', ',']).filter(|(_, decimals)| decimals.len() == 2)?;
        parse_ungrouped(&text).filter(|percent| *percent <= 100.0)
    }
}
