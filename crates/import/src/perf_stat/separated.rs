//! `perf stat -x`. Nothing is quoted, so a comma may also be a decimal mark, or part of an event
//! or of a thread's name.

use super::reading::{
    Parsed, Reading, Scope, Value, is_event, is_likely_event, is_plainly_event, is_unit, timestamp,
};
use crate::number::{self, Number, is_digits, parse_ungrouped};

const USUAL_SEPARATORS: [&str; 6] = [",", ";", "\t", "|", " ", ":"];
/// Other separators that are tried. Each costs a pass over the file.
const OTHER_SEPARATORS: usize = 3;
/// An event with this many terms does not exist; the bound keeps long lines cheap.
const MOST_FIELDS: usize = 100;
/// A thread's own name has up to 15 bytes, which may all be separators.
const MOST_THREAD_FIELDS: usize = 16;

/// Reads the file once for each separator that it may have.
pub(super) fn parse(text: &str) -> Vec<Parsed> {
    let mut separators = USUAL_SEPARATORS.to_vec();
    for other in text.lines().filter_map(separator_before_percentage) {
        if separators.len() < USUAL_SEPARATORS.len() + OTHER_SEPARATORS
            && !separators.contains(&other)
        {
            separators.push(other);
        }
    }
    separators.into_iter().map(|separator| parse_with(text, separator)).collect()
}

/// `-x` takes any text. It is what stands on both sides of the running time, before the percentage.
fn separator_before_percentage(line: &str) -> Option<&str> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    line.match_indices(['.', ',']).take(MOST_FIELDS).find_map(|(at, _)| {
        line.get(at + 1..at + 3).filter(|decimals| is_digits(decimals))?;
        let before = line[..at].strip_suffix(is_digit)?.trim_end_matches(is_digit);
        let time = before.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let separator = &before[time.len()..];
        let event = time.strip_suffix(is_digit)?.trim_end_matches(is_digit);
        (!separator.trim().is_empty() && event.ends_with(separator)).then_some(separator)
    })
}

fn parse_with(text: &str, separator: &str) -> Parsed {
    let mut parsed = Parsed::default();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains(separator)) {
        let line = line.trim_start_matches(' ').replace("<not ", "<not_");
        let fields: Vec<_> = line
            .split(separator)
            .take(MOST_FIELDS)
            .map(|field| field.trim_matches([' ', '"']))
            .collect();
        let cursor = Fields { rest: &fields, separator };
        let readings = cursor
            .starts()
            .filter_map(|(interval, scope, rest)| rest.reading(number, interval, scope));
        match readings.min_by_key(|reading| (reading.running.is_none(), reading.has_cgroup)) {
            Some(reading) if reading.running.is_some() => parsed.readings.push(reading),
            reading => {
                parsed.doubtful.extend(cursor.is_doubtful().then_some(number));
                // With spaces, a short line is plain text.
                parsed
                    .tentative
                    .extend(reading.filter(|_| !separator.trim_matches(' ').is_empty()));
            }
        }
    }
    parsed
}

/// The fields of a line that have not been read yet.
#[derive(Clone, Copy)]
struct Fields<'a> {
    rest: &'a [&'a str],
    separator: &'a str,
}

impl<'a> Fields<'a> {
    /// Each way in which the line may begin: the interval, the scope and the fields after them.
    fn starts(mut self) -> impl Iterator<Item = (Option<f64>, Scope, Self)> {
        let interval = self.next_if(|field| timestamp(field).is_some()).and_then(timestamp);
        self.next_if(|field| field == "summary");
        let hardware = self.rest.first().and_then(|label| Scope::of_hardware(label));
        // The number of CPUs follows a core or socket, except for an event with the term `percore`.
        let counted = hardware.clone().filter(|scope| matches!(scope, Scope::Cpus(_)));
        let threads = (1..self.rest.len().min(MOST_THREAD_FIELDS + 1)).filter_map(move |width| {
            Scope::of_thread(self.rest[width - 1])?;
            Some((Scope::Thread(self.rest[..width].join(self.separator)), width))
        });
        let scopes = [Some((Scope::Whole, 0)), counted.zip(Some(2)), hardware.zip(Some(1))];
        scopes.into_iter().flatten().chain(threads).filter_map(move |(scope, width)| {
            Some((interval, scope, Self { rest: self.rest.get(width..)?, ..self }))
        })
    }

    /// Before Linux 4.1 a line ended with the event, and before 3.14 it had no unit.
    fn reading(mut self, line: usize, interval: Option<f64>, scope: Scope) -> Option<Reading> {
        let value = self.value()?;
        let (unit, event) = self.unit_and_event()?;
        let mut without = self;
        let has_cgroup = match without.ending(value) {
            Some(_) => false,
            None => !self.next()?.is_empty(),
        };
        let (running, percent_running) = self.ending(value)?.unzip();
        let unit = unit.or(running.is_none().then_some(""))?.to_owned();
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
    }

    fn unit_and_event(&mut self) -> Option<(Option<&'a str>, String)> {
        let mut after_unit = *self;
        if let Some((unit, event)) = after_unit.next().zip(after_unit.event())
            && is_unit(unit, &event)
        {
            *self = after_unit;
            return Some((Some(unit), event));
        }
        Some((None, self.event().filter(|event| is_likely_event(event))?))
    }

    /// The running time and its percentage, if the line has them.
    fn ending(&mut self, value: Value) -> Option<Option<(f64, f64)>> {
        self.skip_variance();
        if self.rest.iter().all(|field| field.is_empty()) {
            return Some(None);
        }
        let running = parse_ungrouped(self.next()?)?;
        // Some versions divide by zero for an event that was never enabled.
        let is_undefined =
            |field: &str| !matches!(value, Value::Count(_)) && field.ends_with("nan");
        let percent = self.next_if(is_undefined).map(|_| 100.0).or_else(|| self.percentage())?;
        Some(Some((running, percent)))
    }

    /// Whether the line begins or ends as a counter line does. It may be cut short, or follow
    /// output of the measured program that had no line end.
    fn is_doubtful(self) -> bool {
        let begins_well = self.starts().any(|(_, _, mut start)| {
            start.value().is_some()
                && matches!(start.rest, [unit, event, ..] if is_event(event) && is_unit(unit, event))
        });
        let ends_well = (1..self.rest.len()).any(|at| {
            let mut end = Self { rest: &self.rest[at..], ..self };
            let has_unit =
                end.next().is_some_and(|unit| is_unit(unit, "") || self.separator != " ");
            // The line of a group of metrics has no count either.
            let has_event = has_unit
                && end
                    .event()
                    .is_some_and(|event| !self.rest[at - 1].is_empty() || is_plainly_event(&event));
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
        let is_split = self.separator == "," && is_digits(number);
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
        while is_open(&event)
            || (self.separator == ":" && self.rest.first().is_some_and(|next| goes_on(next)))
        {
            event.push_str(self.separator);
            event.push_str(self.next()?);
        }
        Some(event)
    }

    /// With `-r`, the variance follows the event, although perf's manual places it later.
    fn skip_variance(&mut self) {
        match self.rest {
            [variance, rest @ ..] if variance.ends_with('%') => self.rest = rest,
            [_, decimals, rest @ ..] if self.separator == "," && decimals.ends_with('%') => {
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
        // The two times are read one after the other, so it can be a little over 100.
        parse_ungrouped(&text).filter(|percent| *percent < 1000.0)
    }
}
