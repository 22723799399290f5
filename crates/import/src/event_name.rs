//! The ways in which people write a raw config.

use pmuscope_dataset::EventId;

/// Words that are also `r` followed by hex digits.
const WORDS: [&str; 5] = ["race", "read", "red", "ref", "refed"];

/// Reads perf's `rbf` or `r0xbf`.
pub(crate) fn perf_raw(name: &str) -> Option<u64> {
    let digits = name.strip_prefix(['r', 'R'])?;
    let digits = digits.strip_prefix("0x").unwrap_or(digits);
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(())?;
    u64::from_str_radix(digits, 16).ok()
}

fn is_word(name: &str) -> bool {
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// The events of one table. `ref` is config 0xef only beside other configs that are written so.
pub(crate) fn events_of(names: &[String]) -> Vec<EventId> {
    let uses_perf_style = names.iter().any(|name| perf_raw(name).is_some() && !is_word(name));
    names
        .iter()
        .map(|name| match perf_raw(name) {
            Some(config) if uses_perf_style => EventId::raw(config),
            _ => EventId::new(name),
        })
        .collect()
}

/// Equal for all the spellings of one event.
pub(crate) fn spelling_key(name: &str) -> String {
    let config = perf_raw(name).filter(|_| !is_word(name)).or(EventId::new(name).config());
    config.map_or_else(|| name.to_lowercase(), |config| EventId::raw(config).to_string())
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
