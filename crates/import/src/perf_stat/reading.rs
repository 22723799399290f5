//! What the three output formats have in common.

use crate::number::is_digits;

/// With any other word between a count and a name, the line is the measured program's own.
pub(super) const UNITS: [&str; 14] = [
    "", "msec", "ns", "us", "ms", "Joules", "MiB", "MB", "KiB", "Bytes", "bytes", "mW", "mWatts",
    "C",
];

/// One counter line.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reading {
    pub line: usize,
    /// Seconds since the start, with `-I`.
    pub interval: Option<f64>,
    /// The CPU, core, socket or thread, where perf did not add them up.
    pub scope: String,
    pub event: String,
    pub unit: String,
    pub value: Value,
    /// The share of its enabled time for which the event had a counter.
    pub percent_running: f64,
    /// The nanoseconds for which it had one. Plain text does not say.
    pub running: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Count(f64),
    NotCounted,
    NotSupported,
}

/// What a format's parser found in a file.
#[derive(Debug, Default)]
pub(super) struct Parsed {
    pub readings: Vec<Reading>,
    /// Lines that resemble counter lines but cannot be read as such.
    pub doubtful: Vec<usize>,
}

impl Value {
    /// Splits `<not counted>` or `<not supported>` off the start of a text.
    pub(super) fn strip_marker(text: &str) -> Option<(Self, &str)> {
        let markers =
            [("<not counted>", Self::NotCounted), ("<not supported>", Self::NotSupported)];
        markers.into_iter().find_map(|(marker, value)| Some((value, text.strip_prefix(marker)?)))
    }
}

/// Reads the time of an interval. It has nine decimals and a point in every locale.
pub(super) fn timestamp(text: &str) -> Option<f64> {
    let (seconds, nanoseconds) = text.split_once('.')?;
    (is_digits(seconds) && is_digits(nanoseconds) && nanoseconds.len() == 9).then_some(())?;
    text.parse().ok()
}

/// How many fields a scope that begins with this label takes, if it is such a label.
pub(super) fn scope_fields(label: &str) -> Option<usize> {
    let is_level = |part: &str| {
        let number = part.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
        number.len() < part.len() && is_digits(number)
    };
    if label.starts_with(['S', 'N']) && label.split('-').all(is_level) {
        // `S0-D0-C1` is followed by the number of CPUs in it.
        return Some(2);
    }
    let is_cpu = label.strip_prefix("CPU").is_some_and(is_digits);
    let is_thread = label
        .rsplit_once('-')
        .is_some_and(|(name, id)| name.contains(char::is_alphabetic) && is_digits(id));
    (is_cpu || is_thread).then_some(1)
}

pub(super) fn is_event(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.contains(char::is_alphabetic)
}
