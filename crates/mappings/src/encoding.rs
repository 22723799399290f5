//! Between perf's terms (`event=0x24,umask=0x01`) and the bits of a raw config.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pmuscope_dataset::Metadata;

/// The fields of a PMU, as its sysfs `format/` folder gives them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout(BTreeMap<String, Field>);

#[derive(Clone, Copy, Debug)]
struct Field {
    /// 0 for `config`, 1 for `config1`, and so on.
    word: u8,
    bits: u64,
}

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
    pub fn new<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let readable = |(name, bits): (&str, &str)| {
            is_word(name).then_some((name.to_owned(), Field::parse(bits)?))
        };
        Self(fields.into_iter().filter_map(readable).collect())
    }

    pub fn x86() -> &'static Self {
        static LAYOUT: LazyLock<Layout> = LazyLock::new(|| Layout::new(X86));
        &LAYOUT
    }

    pub fn of(metadata: &Metadata) -> Self {
        let fields = metadata.perf.iter().flat_map(|perf| &perf.format);
        Self::new(fields.map(|(name, bits)| (name.as_str(), bits.as_str())))
    }

    /// The bits of `config` that a field takes.
    pub fn bits(&self, field: &str) -> Option<u64> {
        self.0.get(field).filter(|field| field.word == 0).map(|field| field.bits)
    }

    pub fn encode<'a>(
        &self,
        terms: impl IntoIterator<Item = (&'a str, u64)>,
    ) -> Result<Encoding, String> {
        let mut encoding = Encoding::default();
        for (name, value) in terms {
            let whole = word_index(name).map(|word| Field { word, bits: u64::MAX });
            let field = self.0.get(name).copied().or(whole);
            let field = field.ok_or_else(|| format!("the PMU has no field \"{name}\""))?;
            let bits = deposit(value, field.bits);
            if extract(bits, field.bits) != value {
                return Err(format!("{name}={value:#x} does not fit its field"));
            }
            match field.word {
                0 => encoding.config |= bits,
                1 => encoding.config1 |= bits,
                _ if value == 0 => {}
                _ => return Err(format!("{name} is in neither config nor config1")),
            }
        }
        Ok(encoding)
    }

    /// Encodes `event=0x24,umask=0x01,edge`. With no fields known, the terms themselves decide.
    pub fn encode_text(&self, text: &str) -> Result<Encoding, String> {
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
    pub fn decode(&self, config: u64) -> Option<Vec<(&str, u64)>> {
        let mut fields: Vec<_> = self.0.iter().filter(|(_, field)| field.word == 0).collect();
        fields.sort_by_key(|(_, field)| (field.bits.trailing_zeros(), !field.bits));
        let mut left = config;
        let mut terms = Vec::new();
        for (name, field) in fields {
            if left & field.bits != 0 || name == "event" {
                terms.push((name.as_str(), extract(left, field.bits)));
                left &= !field.bits;
            }
        }
        (left == 0 && !terms.is_empty()).then_some(terms)
    }
}

impl Field {
    fn parse(text: &str) -> Option<Self> {
        let (word, ranges) = text.trim().split_once(':')?;
        let mut bits = 0;
        for range in ranges.split(',') {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let (low, high): (u32, u32) = (low.parse().ok()?, high.parse().ok()?);
            if low > high || high > 63 {
                return None;
            }
            bits |= (u64::MAX << low) & (u64::MAX >> (63 - high));
        }
        Some(Self { word: word_index(word)?, bits })
    }
}

fn word_index(name: &str) -> Option<u8> {
    (0..)
        .zip(["config", "config1", "config2", "config3"])
        .find(|word| word.1 == name)
        .map(|word| word.0)
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Each set bit of `bits` on its own, lowest first.
pub(crate) fn single_bits(bits: u64) -> impl Iterator<Item = u64> {
    (0..64).map(|place| 1 << place).filter(move |bit| bits & bit != 0)
}

fn deposit(value: u64, bits: u64) -> u64 {
    single_bits(bits).enumerate().map(|(place, bit)| (value >> place & 1) * bit).sum()
}

pub(crate) fn extract(config: u64, bits: u64) -> u64 {
    single_bits(bits).enumerate().map(|(place, bit)| u64::from(config & bit != 0) << place).sum()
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
