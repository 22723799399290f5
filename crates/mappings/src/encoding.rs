//! Between perf's terms (`event=0x24,umask=0x01`) and the bits of a raw config.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pmuscope_dataset::Metadata;
use pmuscope_pmu::Field;

/// The fields of a PMU, as its sysfs `format/` folder gives them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout(BTreeMap<String, Field>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Encoding {
    pub config: u64,
    pub config1: u64,
}

/// Intel's and AMD's fields together; where both have one, they agree.
const X86: [(&str, &str); 13] = [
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
];

impl Layout {
    /// Leaves out a field whose name or bits cannot be read.
    pub(crate) fn new<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let readable = |(name, bits): (&str, &str)| {
            is_word(name).then_some((name.to_owned(), Field::parse(bits)?))
        };
        Self(fields.into_iter().filter_map(readable).collect())
    }

    pub(crate) fn x86() -> &'static Self {
        static LAYOUT: LazyLock<Layout> = LazyLock::new(|| Layout::new(X86));
        &LAYOUT
    }

    pub(crate) fn of(metadata: &Metadata) -> Self {
        let fields = metadata.perf.iter().flat_map(|perf| &perf.format);
        Self::new(fields.map(|(name, bits)| (name.as_str(), bits.as_str())))
    }

    /// A field of `config`.
    pub(crate) fn field(&self, name: &str) -> Option<Field> {
        self.0.get(name).copied().filter(|field| field.config_mask() != 0)
    }

    pub(crate) fn encode<'a>(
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

    /// Encodes `event=0x24,umask=0x01,edge`. With no fields known, the terms themselves decide.
    pub(crate) fn encode_text(&self, text: &str) -> Result<Encoding, String> {
        let mut terms = Vec::new();
        for term in text.split(',') {
            let (name, value) = term.split_once('=').unwrap_or((term, "1"));
            if ["period", "name"].contains(&name.trim()) {
                continue;
            }
            let value = parse_number(value).ok_or_else(|| format!("cannot read \"{term}\""))?;
            terms.push((name.trim(), value));
        }
        match terms[..] {
            _ if !self.0.is_empty() => self.encode(terms),
            [("event", config)] => Ok(Encoding { config, config1: 0 }),
            _ => Self::x86().encode(terms),
        }
    }

    /// The fields that are set, in order of their bits; `None` if they do not make up the config.
    pub(crate) fn decode(&self, config: u64) -> Option<Vec<(&str, u64)>> {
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

fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Hex after `0x`, otherwise decimal.
pub(crate) fn parse_number(text: &str) -> Option<u64> {
    let text = text.trim();
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// perf's short form of a raw config: `r1c2`.
pub(crate) fn parse_raw(text: &str) -> Option<u64> {
    let digits = text.strip_prefix(['r', 'R'])?;
    parse_number(&format!("0x{}", digits.strip_prefix("0x").unwrap_or(digits)))
}
