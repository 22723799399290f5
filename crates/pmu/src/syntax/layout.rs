//! Between perf's terms (`event=0x24,umask=0x01`) and the bits of a raw config.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pmuscope_dataset::{Encoding, Metadata};

use super::{PerfEvent, parse_number};
use crate::Field;

/// The fields of a PMU, as its sysfs `format/` folder gives them.
#[derive(Clone, Debug, Default)]
pub struct Layout(BTreeMap<String, Field>);

/// What an event's text selects, once a PMU's fields are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection<'a> {
    /// These bits.
    Encoded(Encoding),
    /// The event of this name, unchanged.
    Named(&'a str),
}

/// Intel's and AMD's fields together; where both have one, they agree.
const X86: [(&str, &str); 14] = [
    ("event", "config:0-7,32-35"),
    ("umask", "config:8-15,40-47"),
    ("edge", "config:18"),
    ("pc", "config:19"),
    ("any", "config:21"),
    ("inv", "config:23"),
    ("cmask", "config:24-31"),
    ("in_tx", "config:32"),
    ("in_tx_cp", "config:33"),
    ("eq", "config:36"),
    ("offcore_rsp", "config1:0-63"),
    ("ldlat", "config1:0-15"),
    ("frontend", "config1:0-23"),
    ("snoop_rsp", "config1:0-63"),
];

impl Layout {
    /// Leaves out a field whose name or bits cannot be read.
    pub fn new<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let readable = |(name, bits): (&str, &str)| {
            is_field_name(name).then_some((name.to_owned(), Field::parse(bits)?))
        };
        Self(fields.into_iter().filter_map(readable).collect())
    }

    /// The fields of Intel's and AMD's cores.
    pub fn x86() -> &'static Self {
        static LAYOUT: LazyLock<Layout> = LazyLock::new(|| Layout::new(X86));
        &LAYOUT
    }

    /// The fields that a dataset recorded, if any.
    pub fn of(metadata: &Metadata) -> Self {
        let fields = metadata.perf.iter().flat_map(|perf| &perf.format);
        Self::new(fields.map(|(name, bits)| (name.as_str(), bits.as_str())))
    }

    /// The layout of a PMU whose only field is the event's code, as on Arm.
    pub fn code_only() -> Self {
        Self::new([("event", "config:0-63")])
    }

    /// Whether no field is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every field, with its name.
    pub fn fields(&self) -> impl Iterator<Item = (&str, Field)> {
        self.0.iter().map(|(name, field)| (name.as_str(), *field))
    }

    /// A field of `config`.
    pub fn field(&self, name: &str) -> Option<Field> {
        self.0.get(name).copied().filter(|field| field.config_mask() != 0)
    }

    /// Whether a field of this name can hold the whole of this `config1`.
    pub fn holds_config1(&self, name: &str, config1: u64) -> bool {
        self.0.get(name).is_some_and(|field| config1 & !field.config1_mask() == 0)
    }

    /// The bits that give these fields these values. `config` and `config1` are always fields.
    pub fn encode<'a>(
        &self,
        terms: impl IntoIterator<Item = (&'a str, u64)>,
    ) -> Result<Encoding, String> {
        let mut encoding = Encoding::default();
        for (name, value) in terms {
            let whole_word = || Field::parse(&format!("{name}:0-63"));
            let field = self.0.get(name).copied().or_else(whole_word);
            let field = field.ok_or_else(|| format!("there is no field \"{name}\""))?;
            let bits = field.encode(value);
            let bits = bits.ok_or_else(|| format!("{name}={value:#x} does not fit its field"))?;
            if bits & !(field.config_mask() | field.config1_mask()) != 0 {
                return Err(format!("{name} is in neither config nor config1"));
            }
            encoding.config |= bits & field.config_mask();
            encoding.config1 |= bits & field.config1_mask();
        }
        Ok(encoding)
    }

    /// What an event selects. With no fields known, its terms decide: any but `event` are x86's.
    pub fn select<'a>(&self, event: &'a PerfEvent) -> Result<Selection<'a>, String> {
        let guess;
        let layout = if !self.is_empty() {
            self
        } else if event.selecting_terms().all(|(name, _)| name == "event") {
            guess = Self::code_only();
            &guess
        } else {
            Self::x86()
        };
        let mut names: Vec<_> = event.name.as_deref().into_iter().collect();
        let mut terms: Vec<_> = event.raw.map(|config| ("config", config)).into_iter().collect();
        for (name, value) in event.selecting_terms() {
            match value.map(|text| (text, parse_number(text))) {
                None if layout.0.contains_key(name) => terms.push((name, 1)),
                None => names.push(name),
                Some((_, Some(value))) => terms.push((name, value)),
                Some((text, None)) if name == "event" && text.starts_with(char::is_alphabetic) => {
                    names.push(text);
                }
                Some((text, None)) => return Err(format!("cannot read \"{name}={text}\"")),
            }
        }
        match names[..] {
            [] => layout.encode(terms).map(Selection::Encoded),
            [name] if terms.is_empty() => Ok(Selection::Named(name)),
            [.., name] => Err(format!("there is no field \"{name}\"")),
        }
    }

    /// Encodes bare terms, as a file of sysfs `events/` holds them: `event=0x24,umask=0x01,edge`.
    pub fn encode_terms(&self, terms: &str) -> Result<Encoding, String> {
        let event = format!("pmu/{}/", terms.trim()).parse::<PerfEvent>();
        let event = event.map_err(|_| format!("cannot read the terms \"{}\"", terms.trim()))?;
        match self.select(&event)? {
            Selection::Encoded(encoding) => Ok(encoding),
            Selection::Named(_) => Err(format!("\"{}\" sets no field", terms.trim())),
        }
    }

    /// The fields that are set, in order of their bits; `None` if they do not make up the config.
    pub fn decode(&self, config: u64) -> Option<Vec<(&str, u64)>> {
        let mut fields: Vec<_> =
            self.0.iter().filter(|(_, field)| field.config_mask() != 0).collect();
        fields
            .sort_by_key(|(_, field)| (field.config_mask().trailing_zeros(), !field.config_mask()));
        let mut left = config;
        let mut terms = Vec::new();
        for (name, field) in fields {
            if left & field.config_mask() != 0 || name == "event" {
                terms.push((name.as_str(), field.decode(left)));
                left &= !field.config_mask();
            }
        }
        (left == 0 && !terms.is_empty()).then_some(terms)
    }
}

fn is_field_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
