//! perf's syntax for events, as `tools/perf/util/parse-events.l` defines it and `perf stat` prints it.

mod layout;
mod modifiers;

use std::fmt;
use std::str::FromStr;

use pmuscope_dataset::Encoding;

pub use layout::{Layout, Selection};
pub use modifiers::Modifiers;
pub use pmuscope_dataset::Generic;

/// Terms that say how an event is sampled, read or labelled, not what it counts.
#[rustfmt::skip]
const NEUTRAL_TERMS: [&str; 20] = [
    "aux-action", "aux-output", "aux-sample-size", "branch_type", "call-graph", "freq", "inherit",
    "long", "max-stack", "metric-id", "name", "no-inherit", "no-overwrite", "nr", "overwrite",
    "percore", "period", "rdpmc", "stack-size", "time",
];
/// Words that are also `r` and hex digits. Between slashes, perf prefers an event of that name.
const WORDS: [&str; 5] = ["race", "read", "red", "ref", "refed"];

/// One event, with its PMU, what selects it, and its modifiers kept apart.
///
/// ```
/// use pmuscope_pmu::syntax::PerfEvent;
///
/// let event: PerfEvent = "cpu_atom/r01c2:u/".parse()?;
/// assert_eq!((event.pmu(), event.raw), (Some("cpu_atom"), Some(0x1c2)));
/// assert_eq!(event.to_string(), "cpu_atom/r1c2/u");
/// # Ok::<(), pmuscope_pmu::syntax::SyntaxError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PerfEvent {
    /// The PMU that the text names.
    pub named_pmu: Option<String>,
    /// A name outside any slashes: `cycles`, `sched:sched_switch`, `mem:0x1000/8:w`.
    pub name: Option<String>,
    /// The config of `r01c2`.
    pub raw: Option<u64>,
    /// What stands between the slashes. A term with no value is a one-bit field or an event's name.
    pub terms: Vec<(String, Option<String>)>,
    /// The letters at the end.
    pub modifiers: Modifiers,
}

/// Why a text is no event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{text}` is not in perf's syntax (as r01c2:u and cpu/event=0x24,umask=0x21/u are): {cause}"
)]
pub struct SyntaxError {
    text: String,
    cause: &'static str,
}

impl FromStr for PerfEvent {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Self::read(text.trim()).map_err(|cause| SyntaxError { text: text.to_owned(), cause })
    }
}

impl From<Encoding> for PerfEvent {
    fn from(Encoding { config, config1 }: Encoding) -> Self {
        let second = (config1 != 0).then(|| ("config1".to_owned(), Some(format!("{config1:#x}"))));
        Self { raw: Some(config), terms: second.into_iter().collect(), ..Self::default() }
    }
}

impl PerfEvent {
    /// Reads the argument of `perf stat -e`. A group's modifiers go to each of its members.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, SyntaxError> {
        let mut events = Vec::new();
        for item in split_list(list) {
            let Some((members, tail)) = group(item.trim()) else {
                events.push(item.parse()?);
                continue;
            };
            for member in split_list(members) {
                let mut event: Self = member.parse()?;
                event.modifiers.add(&tail);
                events.push(event);
            }
        }
        Ok(events)
    }

    /// The PMU that counts it, whether named or implied. `None` is the core's.
    pub fn pmu(&self) -> Option<&str> {
        let implied = |name: &str| match Generic::named(name) {
            Some(generic) => generic.is_software().then_some("software"),
            None if name.starts_with("mem:") => Some("breakpoint"),
            // libpfm puts a colon before a unit mask, but in capitals, and two after a PMU.
            None if name.starts_with(char::is_uppercase) || name.contains("::") => None,
            None => name.contains(':').then_some("tracepoint"),
        };
        self.named_pmu.as_deref().or_else(|| implied(self.name.as_deref()?))
    }

    /// The terms that bear on what is counted.
    pub fn selecting_terms(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let terms = self.terms.iter().map(|(name, value)| (name.as_str(), value.as_deref()));
        terms.filter(|(name, value)| {
            let is_unused_word = matches!(*name, "config1" | "config2" | "config3")
                && value.and_then(parse_number) == Some(0);
            !NEUTRAL_TERMS.contains(name) && !is_unused_word
        })
    }

    fn read(text: &str) -> Result<Self, &'static str> {
        // `perf stat --no-merge` prints `NAME [PMU]`.
        if let Some((event, pmu)) = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")) {
            let mut event = Self::read_plain(event)?;
            event.terms.splice(..0, event.name.take().map(|name| (name, None)));
            return is_name(pmu)
                .then(|| Self { named_pmu: Some(pmu.to_owned()), ..event })
                .ok_or("the brackets hold no PMU");
        }
        Self::read_plain(text)
    }

    fn read_plain(text: &str) -> Result<Self, &'static str> {
        let mut event = Self::default();
        if text.starts_with("mem:") {
            event.name = Some(event.modifiers.take_from(text).to_owned());
            return Ok(event);
        }
        let Some((head, rest)) = text.split_once('/') else {
            let body = event.modifiers.take_from(text);
            return event.read_head(body).map(|()| event);
        };
        let (terms, tail) = rest.split_once('/').ok_or("it has no closing `/`")?;
        let tail = tail.strip_prefix(':').unwrap_or(tail);
        event.modifiers.add(&Modifiers::parse(tail).ok_or("only modifiers may follow a `/`")?);
        // On a hybrid CPU, perf prints `cycles:u` as `cpu_core/cycles:u/`.
        let terms = event.modifiers.take_from(terms);
        for term in split_terms(terms).filter(|_| !terms.is_empty()) {
            event.read_term(term)?;
        }
        let only_adjusts = event.raw.is_none()
            && !event.terms.is_empty()
            && event.terms.iter().all(|(name, _)| NEUTRAL_TERMS.contains(&name.as_str()));
        if only_adjusts || is_event_not_pmu(head) {
            event.read_head(head)?;
        } else if is_name(head) {
            event.named_pmu = Some(head.to_owned());
        } else {
            return Err("it does not begin with a PMU's name");
        }
        Ok(event)
    }

    fn read_head(&mut self, head: &str) -> Result<(), &'static str> {
        // Old versions of perf print `raw 0x1c2`. A number before a colon is the PMU's type.
        let number_after = |prefix| head.strip_prefix(prefix).and_then(parse_number);
        let hex = parse_number(head).filter(|_| head.starts_with("0x"));
        let raw = parse_raw(head).or(hex).or(number_after("raw ")).or(number_after("4:"));
        if let Some(config) = raw {
            self.raw = Some(config);
        } else if let Some(config) = number_after("1:") {
            (self.named_pmu, self.raw) = (Some("software".to_owned()), Some(config));
        } else if head.split([':', '=']).filter(|part| !part.is_empty()).all(is_name)
            && head.split(':').next().is_some_and(is_name)
        {
            self.name = Some(head.to_owned());
        } else {
            return Err("a name has only letters, digits, `_`, `.` and `-`");
        }
        Ok(())
    }

    fn read_term(&mut self, term: &str) -> Result<(), &'static str> {
        let (name, value) = match term.split_once('=') {
            Some((name, value)) => (name.trim(), Some(value.trim())),
            None => (term.trim(), None),
        };
        if !is_name(name.trim_start_matches('@')) || value == Some("") {
            return Err("each term is a name, or `name=value`");
        }
        match parse_raw(name).filter(|_| value.is_none() && !is_word(name)) {
            Some(config) => self.raw = Some(config),
            None => self.terms.push((name.to_owned(), value.map(str::to_owned))),
        }
        Ok(())
    }
}

impl fmt::Display for PerfEvent {
    /// Prints a form that `perf stat -e` takes.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut raw = self.raw.map(|config| match format!("r{config:02x}") {
            text if is_word(&text) => format!("r0{config:x}"),
            text => text,
        });
        let head = self.named_pmu.clone().or(self.name.clone()).or_else(|| raw.take());
        let terms = self.terms.iter().map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => name.clone(),
        });
        let terms: Vec<_> = raw.into_iter().chain(terms).collect();
        f.write_str(&head.unwrap_or_default())?;
        if self.named_pmu.is_some() || !terms.is_empty() {
            write!(f, "/{}/", terms.join(","))?;
        } else if !self.modifiers.is_empty() {
            f.write_str(":")?;
        }
        write!(f, "{}", self.modifiers)
    }
}

/// Splits at the commas that lie neither in a group nor among an event's terms.
pub fn split_list(list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut rest = list;
    loop {
        let comma_after = |at: usize| rest[at..].find(',').map_or(rest.len(), |more| at + more);
        let plain = comma_after(0);
        let end = match rest[..plain].find(['{', '/']).map(|at| rest.split_at(at)) {
            Some((_, tail)) if tail.starts_with('{') => rest.find('}').map_or(plain, comma_after),
            // One slash alone may part a tracepoint's system from its name, or belong to a path.
            Some((head, tail)) if is_name(head.trim()) => (tail[1..].find('/'))
                .map(|at| comma_after(head.len() + 1 + at))
                .filter(|&end| rest[..end].parse::<PerfEvent>().is_ok())
                .unwrap_or(plain),
            _ => plain,
        };
        items.push(&rest[..end]);
        match rest.get(end + 1..) {
            Some(next) => rest = next,
            None => return items,
        }
    }
}

/// The members and modifiers of `{a,b}:u`.
fn group(item: &str) -> Option<(&str, Modifiers)> {
    let (members, tail) = item.split_once('{')?.1.rsplit_once('}')?;
    Some((members, Modifiers::parse(tail.strip_prefix(':').unwrap_or(tail))?))
}

/// The value of `name='a,b'` may hold commas.
fn split_terms(terms: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    terms.split(move |letter| {
        is_quoted ^= letter == '\'';
        letter == ',' && !is_quoted
    })
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric() || "_*?[".contains(first))
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_*?.[]!-".contains(letter))
}

/// Terms may follow an event too, as in `inst_retired.any/cmask=1/`.
fn is_event_not_pmu(head: &str) -> bool {
    Generic::named(head).is_some()
        || parse_raw(head).is_some()
        || head.contains(['-', ':'])
        || head.split('.').skip(1).any(|part| part.starts_with(char::is_alphabetic))
}

/// Whether a text that reads as a raw config is also an English word, as `read` is.
pub fn is_word(text: &str) -> bool {
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Hex after `0x`, otherwise decimal.
pub fn parse_number(text: &str) -> Option<u64> {
    let text = text.trim();
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// The config of `r1c2` or `r0x1c2`, with no PMU and no modifiers.
pub fn parse_raw(text: &str) -> Option<u64> {
    let digits = text.strip_prefix(['r', 'R'])?;
    let digits = digits.strip_prefix("0x").unwrap_or(digits);
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests;
