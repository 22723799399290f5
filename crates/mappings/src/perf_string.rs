//! Events as `perf stat -e` takes them.

use pmuscope_dataset::{Encoding, EventId, Metadata, Source};
use pmuscope_pmu::SecondRegister;
use pmuscope_pmu::syntax::{Generic, Layout, Modifiers, PerfEvent};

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
        let encoding = event.encoding().filter(|_| is_perfs)?;
        // `r1b7` takes no terms.
        let own = if is_core_name(pmu) && pmu.contains('_') { pmu } else { "cpu" };
        let named_pmu = (encoding.config1 != 0).then(|| own.to_owned());
        return Some(PerfEvent { named_pmu, ..encoding.into() }.to_string());
    };
    if metadata.source == Source::Import {
        // An import's name may be only a label. Older folders do not say, but the name itself may.
        let is_kernels = is_kernels_own(metadata) || is_core_name(pmu) && pmu.contains('_');
        return Some(imported(metadata, perf.name.as_ref().or(is_kernels.then_some(pmu)), event));
    }
    let Some(encoding) = event.encoding() else {
        let name = event.to_string();
        return Some(match name.split_once(['/', ':']) {
            Some((system, tracepoint)) if pmu == "tracepoint" => format!("{system}:{tracepoint}"),
            // Older versions of perf take a generic cache event only without a PMU.
            _ if pmu == "cpu" && Generic::named(&name).is_some() => {
                format!("{name}:{}", modifiers(metadata)).trim_end_matches(':').to_owned()
            }
            _ => format!("{pmu}/{name}/{}", modifiers(metadata)),
        });
    };
    Some(format!("{pmu}/{}/{}", terms(&Layout::of(metadata), encoding), modifiers(metadata)))
}

/// perf does not take all that it prints, such as `cpu_core/cycles:u/`.
fn imported(metadata: &Metadata, pmu: Option<&String>, event: &EventId) -> String {
    let text = match (event.encoding(), pmu) {
        (Some(Encoding { config, config1: 0 }), None) => {
            format!("r0{config:x}:{}", modifiers(metadata))
        }
        (Some(encoding), _) => {
            let pmu = pmu.map_or("cpu", String::as_str);
            format!("{pmu}/{}/{}", terms(&Layout::default(), encoding), modifiers(metadata))
        }
        (None, _) => event.to_string(),
    };
    let Ok(mut parsed) = text.parse::<PerfEvent>() else { return text };
    if modifiers(metadata).contains('H') && !parsed.modifiers.has('G') {
        parsed.modifiers.add(&Modifiers::parse("H").unwrap_or_default());
    }
    parsed.to_string()
}

/// `event=0x24,umask=0x01` where the PMU's fields can say it, and otherwise `config=0x124`.
fn terms(layout: &Layout, encoding: Encoding) -> String {
    let Encoding { config, config1 } = encoding;
    let mut terms = layout.decode(config).unwrap_or_else(|| vec![("config", config)]);
    if let Some(SecondRegister { field, .. }) = SecondRegister::of(encoding) {
        terms.push((if layout.holds_config1(field, config1) { field } else { "config1" }, config1));
    }
    let term = |(name, value): (&str, u64)| match name {
        "event" | "umask" | "config" | "config1" | "offcore_rsp" | "snoop_rsp" | "frontend" => {
            format!("{name}={value:#04x}")
        }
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
