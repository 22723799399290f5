//! Results on standard output. A closed stream is never a panic.

use std::io::{self, Write};

/// Prints one result of a collection. A reader that has gone is no reason to stop measuring.
pub fn print(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}

/// "1 event" or "2 events". The plural must be a regular one.
pub fn counted(number: usize, plural: &str) -> String {
    format!("{number} {}", unit_for(number as u64, plural))
}

/// The noun alone, as it follows `number`.
pub(crate) fn unit_for(number: u64, plural: &str) -> &str {
    plural.strip_suffix('s').filter(|_| number == 1).unwrap_or(plural)
}
