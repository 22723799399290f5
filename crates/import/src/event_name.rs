//! The ways in which people write a raw config, and the name of its PMU.

use pmuscope_dataset::{Encoding, EventId};
use pmuscope_pmu::syntax::{PerfEvent, is_word, parse_raw};

/// The events of one table. `ref` is config 0xef only beside other configs that are written so.
pub(crate) fn events_of(names: &[String]) -> Vec<EventId> {
    let uses_perf_style = names.iter().any(|name| parse_raw(name).is_some() && !is_word(name));
    names
        .iter()
        .map(|name| match parse_raw(name) {
            Some(config) if uses_perf_style => EventId::raw(config),
            _ => EventId::new(name),
        })
        .collect()
}

/// Equal for all the spellings of one event.
pub(crate) fn spelling_key(name: &str) -> String {
    let raw = parse_raw(name).filter(|_| !is_word(name)).map(Encoding::from);
    match (raw.or(Encoding::parse(name)), name.parse::<PerfEvent>()) {
        (Some(encoding), _) => encoding.to_string(),
        // Among modifiers, `h` and `H` differ.
        (None, Ok(event)) => format!("{} {}", name.to_lowercase(), event.modifiers),
        (None, Err(_)) => name.to_lowercase(),
    }
}

/// The name of a PMU's dataset.
pub(crate) fn folder_name(pmu: &str) -> String {
    pmu.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(names: &[&str]) -> Vec<String> {
        let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
        events_of(&names).iter().map(EventId::to_string).collect()
    }

    #[test]
    fn a_word_is_a_config_only_among_configs() {
        assert_eq!(read(&["RBF", "ref", "0X2", "r01c2"]), ["0xbf", "0xef", "0x02", "0x1c2"]);
        assert_eq!(read(&["read", "write", "ref", "r"]), ["read", "write", "ref", "r"]);
    }
}
