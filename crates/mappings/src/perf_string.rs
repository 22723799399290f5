//! Events as `perf stat -e` takes them.

use pmuscope_dataset::{EventId, Metadata, Source};
use pmuscope_pmu::syntax::{Layout, Modifiers, PerfEvent};

use crate::cpu::{has_apples_driver, is_core_name, is_kernels_own};

/// The argument of `perf stat -e` that counts an event as it was measured, quoted for a shell
/// where that is needed. `None` for an event that perf cannot count, such as a simulator's.
pub fn perf_event(metadata: &Metadata, event: &EventId) -> Option<String> {
    quote(&unquoted(metadata, event)?)
}

pub(crate) fn unquoted(metadata: &Metadata, event: &EventId) -> Option<String> {
    let pmu = &metadata.pmu;
    let Some(perf) = &metadata.perf else {
        // Only perf's own output says which modes were counted.
        let is_perfs = matches!(metadata.source, Source::Import | Source::Perf);
        let raw = Some(event.config().filter(|_| is_perfs)?);
        return Some(PerfEvent { raw, ..PerfEvent::default() }.to_string());
    };
    if metadata.source == Source::Import {
        // An import's name may be only a label. Older folders do not say, but the name itself may.
        let is_kernels = is_kernels_own(metadata) || is_core_name(pmu) && pmu.contains('_');
        return Some(imported(metadata, perf.name.as_ref().or(is_kernels.then_some(pmu)), event));
    }
    let Some(config) = event.config() else {
        let name = event.to_string();
        return Some(match name.split_once(['/', ':']) {
            Some((system, tracepoint)) if pmu == "tracepoint" => format!("{system}:{tracepoint}"),
            _ => format!("{pmu}/{name}/{}", modifiers(metadata)),
        });
    };
    Some(format!("{pmu}/{}/{}", terms(metadata, config), modifiers(metadata)))
}

/// perf does not take all that it prints, such as `cpu_core/cycles:u/`.
fn imported(metadata: &Metadata, pmu: Option<&String>, event: &EventId) -> String {
    let text = match (event.config(), pmu) {
        (Some(config), Some(pmu)) => format!("{pmu}/config={config:#04x}/{}", modifiers(metadata)),
        (Some(config), None) => format!("r0{config:x}:{}", modifiers(metadata)),
        (None, _) => event.to_string(),
    };
    let Ok(mut parsed) = text.parse::<PerfEvent>() else { return text };
    if modifiers(metadata).contains('H') && !parsed.modifiers.has('G') {
        parsed.modifiers.add(&Modifiers::parse("H").unwrap_or_default());
    }
    parsed.to_string()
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
    let host = if has_apples_driver(metadata) && !is_kernels_own(metadata) { "H" } else { "" };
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
