//! What the three output formats have in common.

use pmuscope_pmu::syntax::{Generic, PerfEvent, is_word};

use crate::number::is_digits;

/// Any other word is a unit only before a name that is plainly an event's.
const UNITS: [&str; 14] = [
    "", "msec", "ns", "us", "ms", "Joules", "MiB", "MB", "KiB", "Bytes", "bytes", "mW", "mWatts",
    "C",
];

/// One counter line.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reading {
    pub line: usize,
    /// Seconds since the start, with `-I`.
    pub interval: Option<f64>,
    pub scope: Scope,
    pub event: String,
    pub unit: String,
    pub value: Value,
    /// The share of its enabled time for which the event had a counter. Old `-x` output does not say.
    pub percent_running: Option<f64>,
    /// The nanoseconds for which it had one. Plain text does not say.
    pub running: Option<f64>,
    /// Whether it is for one control group only.
    pub has_cgroup: bool,
}

/// The part of the machine or program that a line is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Whole,
    Cpu(String),
    /// A core, cache, die, socket or node.
    Cpus(String),
    Thread(String),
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
    /// Counter lines that a measured program could have printed too: plain ones under no heading,
    /// and the short ones of an old `-x`.
    pub tentative: Vec<Reading>,
    /// Lines that resemble counter lines but cannot be read as such.
    pub doubtful: Vec<usize>,
}

impl Parsed {
    pub(super) fn list(&mut self, is_firm: bool) -> &mut Vec<Reading> {
        if is_firm { &mut self.readings } else { &mut self.tentative }
    }
}

impl Value {
    /// Splits `<not counted>` or `<not supported>` off the start of a text.
    pub(super) fn strip_marker(text: &str) -> Option<(Self, &str)> {
        let markers =
            [("<not counted>", Self::NotCounted), ("<not supported>", Self::NotSupported)];
        markers.into_iter().find_map(|(marker, value)| Some((value, text.strip_prefix(marker)?)))
    }
}

impl Scope {
    /// Reads `CPU3` or `S0-D0-C1`.
    pub(super) fn of_hardware(label: &str) -> Option<Self> {
        let is_level = |part: &str| {
            let number = part.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
            number.len() < part.len() && is_digits(number)
        };
        if label.strip_prefix("CPU").is_some_and(is_digits) {
            return Some(Self::Cpu(label.to_owned()));
        }
        (label.starts_with(['S', 'N']) && label.split('-').all(is_level))
            .then(|| Self::Cpus(label.to_owned()))
    }

    /// Reads `NAME-ID`. A thread may give itself any name.
    pub(super) fn of_thread(label: &str) -> Option<Self> {
        is_digits(label.rsplit_once('-')?.1).then(|| Self::Thread(label.to_owned()))
    }

    pub(super) fn label(&self) -> &str {
        match self {
            Self::Whole => "",
            Self::Cpu(label) | Self::Cpus(label) | Self::Thread(label) => label,
        }
    }
}

/// Reads the time of an interval. It has nine decimals and a point in every locale.
pub(super) fn timestamp(text: &str) -> Option<f64> {
    let (seconds, nanoseconds) = text.split_once('.')?;
    (is_digits(seconds) && is_digits(nanoseconds) && nanoseconds.len() == 9).then_some(())?;
    text.parse().ok()
}

pub(super) fn is_event(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.contains(char::is_alphabetic)
}

/// Whether hardly anything but perf would print this name.
pub(super) fn is_plainly_event(name: &str) -> bool {
    name.parse::<PerfEvent>().is_ok_and(|event| {
        event.named_pmu.is_some()
            || event.raw.is_some() && name.starts_with('r') && !is_word(name)
            || !event.modifiers.is_empty()
            || event.name.is_some_and(|name| Generic::named(&name).is_some())
    })
}

/// Whether it is plainly an event's name, or is built as vendors' names are.
pub(super) fn is_likely_event(name: &str) -> bool {
    is_plainly_event(name) || name.contains(['_', '.', ':']) && name.parse::<PerfEvent>().is_ok()
}

/// Whether the word between a count and a name is its unit.
pub(super) fn is_unit(word: &str, event: &str) -> bool {
    UNITS.contains(&word)
        || word.contains(char::is_alphabetic) && !is_likely_event(word) && is_plainly_event(event)
}
