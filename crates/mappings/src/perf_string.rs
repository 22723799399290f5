//! Events as `perf stat -e` takes them.

use pmuscope_dataset::{EventId, Metadata, Source};

use crate::cpu::has_apples_driver;
use crate::encoding::Layout;

/// The argument of `perf stat -e` that counts an event as it was measured, quoted for a shell
/// where that is needed. `None` for an event that perf cannot count, such as a simulator's.
pub fn perf_event(metadata: &Metadata, event: &EventId) -> Option<String> {
    quote(&unquoted(metadata, event)?)
}

pub(crate) fn unquoted(metadata: &Metadata, event: &EventId) -> Option<String> {
    let pmu = &metadata.pmu;
    let is_swept = metadata.perf.is_some() && metadata.source != Source::Import;
    let Some(config) = event.config() else {
        let name = event.to_string();
        return match name.split_once(['/', ':']) {
            _ if !is_swept => metadata.perf.is_some().then_some(name),
            Some((system, tracepoint)) if pmu == "tracepoint" => {
                Some(format!("{system}:{tracepoint}"))
            }
            _ => Some(format!("{pmu}/{name}/{}", modifiers(metadata))),
        };
    };
    if !is_swept {
        // An import's PMU name is only a label, unless perf itself printed it.
        let is_hybrid = metadata.perf.is_some() && pmu.starts_with("cpu_");
        // Only perf's own output says which modes were counted.
        let user = if metadata.perf.is_some() && !metadata.includes_kernel { "u" } else { "" };
        return match metadata.source {
            Source::Import if is_hybrid => Some(format!("{pmu}/config={config:#04x}/{user}")),
            Source::Import if !user.is_empty() => Some(format!("r{config:02x}:{user}")),
            Source::Import | Source::Perf => Some(format!("r{config:02x}")),
            _ => None,
        };
    }
    Some(format!("{pmu}/{}/{}", terms(metadata, config), modifiers(metadata)))
}

/// `event=0x24,umask=0x01` where the PMU's fields can say it, and otherwise `config=0x124`.
fn terms(metadata: &Metadata, config: u64) -> String {
    let layout = Layout::of(metadata);
    let terms = layout.decode(config).unwrap_or_else(|| vec![("config", config)]);
    let term = |(name, value): (&str, u64)| match name {
        "event" | "umask" | "config" => format!("{name}={value:#04x}"),
        _ => format!("{name}={value}"),
    };
    terms.into_iter().map(term).collect::<Vec<_>>().join(",")
}

fn modifiers(metadata: &Metadata) -> String {
    let user = if metadata.includes_kernel { "" } else { "u" };
    // Apple's driver refuses an event that would also count in guests.
    let host = if has_apples_driver(metadata) { "H" } else { "" };
    format!("{user}{host}")
}

/// Makes one shell word. Control characters act on a terminal even inside quotes.
pub(crate) fn quote(word: &str) -> Option<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./:,=".contains(letter);
    if word.is_empty() || word.chars().any(char::is_control) {
        None
    } else if word.chars().all(is_plain) && !word.starts_with(['=', '-']) {
        Some(word.to_owned())
    } else {
        // fish reads a backslash inside single quotes, so it goes outside them too.
        let escaped = |letter| match letter {
            '\'' | '\\' => format!("'\\{letter}'"),
            _ => letter.to_string(),
        };
        Some(format!("'{}'", word.chars().map(escaped).collect::<String>()))
    }
}
