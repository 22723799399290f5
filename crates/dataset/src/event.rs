use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Generic;

/// Stands between `config` and `config1` in an ID. It means nothing to a shell, a spreadsheet, a
/// formula, a URL or perf's syntax, all of which IDs are pasted into.
const SEPARATOR: char = '_';

/// The words of `perf_event_attr` that select an event.
///
/// It prints as `0x40004a3`, or with a second register as `0x1b7_0x10001`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct Encoding {
    /// The event's code, with its unit mask, counter mask, edge and invert.
    pub config: u64,
    /// The value of a second register, such as Intel's offcore response, or 0.
    pub config1: u64,
}

impl Encoding {
    /// x86's user, kernel, interrupt and enable bits. libpfm and vendors' manuals write them into a
    /// code, but the kernel sets them itself.
    pub const X86_CONTROL_BITS: u64 = 0x53_0000;

    /// Reads what [`fmt::Display`] prints, in either letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let hex = |word: &str| {
            let digits = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"))?;
            u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        match text.split_once(SEPARATOR) {
            Some((config, config1)) => Some(Self { config: hex(config)?, config1: hex(config1)? }),
            None => hex(text).map(Self::from),
        }
    }

    /// Whether it sets no bit that `mask` lacks.
    pub fn lies_within(self, mask: Self) -> bool {
        self.config & !mask.config == 0 && self.config1 & !mask.config1 == 0
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { config, config1: 0 } => f.pad(&format!("{config:#04x}")),
            Self { config, config1 } => f.pad(&format!("{config:#04x}{SEPARATOR}{config1:#x}")),
        }
    }
}

impl From<u64> for Encoding {
    fn from(config: u64) -> Self {
        Self { config, config1: 0 }
    }
}

impl TryFrom<String> for Encoding {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("\"{text}\" is not an event's encoding"))
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.to_string()
    }
}

/// An event: its encoding for perf, or the name that a simulator or an imported file gave it.
///
/// Encodings sort by value, before names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct EventId(Identity);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity {
    Encoded(Encoding),
    Named(Box<str>),
}

impl EventId {
    /// The event with this `perf_event_attr::config`, and no second register.
    pub fn raw(config: u64) -> Self {
        Encoding::from(config).into()
    }

    /// Reads an [`Encoding`], and anything else as a name.
    pub fn new(text: &str) -> Self {
        Encoding::parse(text).map_or_else(|| Self(Identity::Named(text.into())), Self::from)
    }

    /// What selects the event, unless it is known only by name.
    pub fn encoding(&self) -> Option<Encoding> {
        match self.0 {
            Identity::Encoded(encoding) => Some(encoding),
            Identity::Named(_) => None,
        }
    }

    /// What a sweep opens for it: its encoding, or the stand-in for one of perf's generic events.
    pub fn as_swept(&self) -> Option<Encoding> {
        self.encoding().or_else(|| Some(Generic::named(&self.to_string())?.stand_in()?.into()))
    }

    /// The raw config, if that alone selects the event.
    pub fn config(&self) -> Option<u64> {
        self.encoding().filter(|encoding| encoding.config1 == 0).map(|encoding| encoding.config)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Identity::Encoded(encoding) => encoding.fmt(f),
            Identity::Named(name) => f.pad(name),
        }
    }
}

impl From<Encoding> for EventId {
    fn from(encoding: Encoding) -> Self {
        Self(match Generic::behind(encoding.config) {
            Some(generic) => Identity::Named(generic.to_string().into()),
            None => Identity::Encoded(encoding),
        })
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
    fn an_event_with_a_second_register_never_passes_for_its_config() {
        let offcore = EventId::from(Encoding { config: 0x1b7, config1: 0x10001 });
        assert_eq!((offcore.to_string().as_str(), offcore.config()), ("0x1b7_0x10001", None));
        assert_eq!(EventId::new("0X01B7_0x010001"), offcore);
        assert!(EventId::raw(0x1b7) < offcore && offcore < EventId::raw(0x1b8));
        assert_eq!(EventId::new("0x1b7_0x0"), EventId::raw(0x1b7));
    }

    #[test]
    fn anything_but_hex_is_a_name() {
        let halves = ["0x1_2", "0x1_", "_0x1", "0x1_0x2_0x3"];
        for name in ["cache.Ir", "0x", "0x+1", "0xfffffffffffffffff", "12"].iter().chain(&halves) {
            assert_eq!(EventId::new(name).encoding(), None);
            assert_eq!(EventId::new(name).to_string(), *name);
        }
    }
}
