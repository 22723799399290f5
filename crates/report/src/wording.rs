//! Numbers and lists as people write them.

pub(crate) use pmuscope_text::{grouped, some_of};
use serde::Serialize;

/// A label and its value.
#[derive(Serialize)]
pub(crate) struct Fact(pub &'static str, pub String);

/// `1 event`, `1,024 events`.
pub(crate) fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number as u64), if number == 1 { "" } else { "s" })
}

/// A share as a percentage. Only a perfect share prints as 100%, and only nothing as 0%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value > 0.0 && value < 0.05 => "<0.1%".to_owned(),
        value if value > 99.0 && value < 100.0 => format!("{:.1}%", value.min(99.9)),
        value if value != 0.0 && value.abs() < 9.95 => format!("{value:.1}%"),
        value => format!("{value:.0}%"),
    }
}

/// An event count, which may be a fraction in imported rates.
pub fn count(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => "unknown".to_owned(),
        size if size >= 100.0 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(size.round() as u64))
        }
        size if size >= 1.0 => decimal(value, 1),
        _ => decimal(value, 4),
    }
}

/// At most `places` decimals, with no trailing zeros and no negative zero.
pub(crate) fn decimal(value: f64, places: i32) -> String {
    let scale = 10_f64.powi(places);
    ((value * scale).round() / scale + 0.0).to_string()
}

/// Two significant digits, which is as well as a lead knows a rate.
pub(crate) fn significant(value: f64) -> String {
    format!("{value:.1e}")
        .parse()
        .map_or_else(|_| String::new(), |rounded: f64| rounded.to_string())
}

/// Gives a fragment a capital and a full stop. A leading name such as `l1d` or `cache.Ir` keeps its case.
pub(crate) fn sentence(text: &str) -> String {
    let mut sentence = text.trim().to_owned();
    let first_word = sentence.split([' ', ':', ',']).next().unwrap_or_default();
    if !first_word.is_empty() && first_word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        sentence[..1].make_ascii_uppercase();
    }
    if !sentence.is_empty() && !sentence.ends_with(['.', '?', '!']) {
        sentence.push('.');
    }
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_claims_perfection() {
        let printed = [0.0, 1e-6, 0.012, 0.5, 0.9996, 1.0].map(percent);
        assert_eq!(printed, ["0%", "<0.1%", "1.2%", "50%", "99.9%", "100%"]);
    }

    #[test]
    fn counts_keep_the_digits_that_matter() {
        let printed = [1234567.4, -250.0, 12.34, 0.00123, -1e-9, f64::NAN].map(count);
        assert_eq!(printed, ["1,234,567", "-250", "12.3", "0.0012", "0", "unknown"]);
    }

    #[test]
    fn a_sentence_leaves_the_case_of_names_alone() {
        assert_eq!(sentence("thin support"), "Thin support.");
        assert_eq!(sentence("cache.Ir is exact."), "cache.Ir is exact.");
        assert_eq!(sentence(""), "");
    }
}
