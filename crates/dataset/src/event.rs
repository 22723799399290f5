use std::fmt;

use serde::{Deserialize, Serialize};

/// An event: a raw perf config, or the name that a simulator or an imported file gave it.
///
/// Raw configs sort by value, before names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct EventId(Identity);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity {
    Raw(u64),
    Named(Box<str>),
}

impl EventId {
    /// The event with this `perf_event_attr::config`.
    pub fn raw(config: u64) -> Self {
        Self(Identity::Raw(config))
    }

    /// Reads `0x` and hex digits as a raw config, and anything else as a name.
    pub fn new(text: &str) -> Self {
        text.strip_prefix("0x")
            .or_else(|| text.strip_prefix("0X"))
            .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map_or_else(|| Self(Identity::Named(text.into())), Self::raw)
    }

    /// The raw config, unless the event is known only by name.
    pub fn config(&self) -> Option<u64> {
        match self.0 {
            Identity::Raw(config) => Some(config),
            Identity::Named(_) => None,
        }
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Identity::Raw(config) => f.pad(&format!("{config:#04x}")),
            Identity::Named(name) => f.pad(name),
        }
    }
}

impl From<String> for EventId {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<EventId> for String {
    fn from(event: EventId) -> Self {
        event.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_configs_print_in_lower_case_with_two_digits_or_more() {
        assert_eq!(EventId::new("0X2").to_string(), "0x02");
        assert_eq!(EventId::new("0x1000000C7").to_string(), "0x1000000c7");
    }

    #[test]
    fn anything_but_hex_is_a_name() {
        for name in ["cache.Ir", "0x", "0x+1", "0xfffffffffffffffff", "12"] {
            assert_eq!(EventId::new(name).config(), None);
            assert_eq!(EventId::new(name).to_string(), name);
        }
    }
}
