//! Numbers as any locale writes them.

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// What a piece of text is, taken alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// It has one meaning, and may show which decimal mark its file uses.
    Certain(f64, Option<DecimalMark>),
    /// Such as `1,234`: its `mark` begins a fraction, or else groups thousands.
    Ambiguous {
        mark: DecimalMark,
        fraction: f64,
        grouped: f64,
    },
    Invalid,
}

impl DecimalMark {
    fn of(letter: char) -> Option<Self> {
        match letter {
            '.' => Some(Self::Point),
            ',' => Some(Self::Comma),
            _ => None,
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether some locale puts this between groups of digits. U+FFFD is what is left of the no-break
/// space or the apostrophe of Windows-1252.
pub(crate) fn is_group_mark(letter: char) -> bool {
    "., '_\u{a0}\u{2009}\u{202f}\u{2019}\u{fffd}".contains(letter)
}

pub(crate) fn parse(text: &str) -> Number {
    let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (digits, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let value = |whole: &str, fraction: &str| {
        let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
        let value = format!("{sign}{whole}.{fraction}{exponent}").parse::<f64>().ok()?;
        // Adding zero turns a negative zero into zero.
        value.is_finite().then_some(value + 0.0)
    };

    let as_whole = group_mark(digits)
        .filter(|mark| mark.is_none() || exponent.is_empty())
        .and_then(|mark| Some((value(digits, "")?, mark.and_then(DecimalMark::of))));
    let as_fraction = digits.rfind(['.', ',']).and_then(|at| {
        let (whole, fraction) = (&digits[..at], &digits[at + 1..]);
        let mark = digits[at..].chars().next()?;
        let whole_is_valid = whole.is_empty() || group_mark(whole)? != Some(mark);
        (whole_is_valid && (fraction.is_empty() || is_digits(fraction))).then_some(())?;
        Some((value(whole, fraction)?, DecimalMark::of(mark)?))
    });
    match (as_whole, as_fraction) {
        (Some((grouped, _)), Some((fraction, mark))) => {
            Number::Ambiguous { mark, fraction, grouped }
        }
        (Some((value, grouping)), None) => Number::Certain(value, grouping.map(DecimalMark::other)),
        (None, Some((value, mark))) => Number::Certain(value, Some(mark)),
        (None, None) => Number::Invalid,
    }
}

/// For a whole number, the mark between its groups of digits, if it has any. Otherwise `None`.
fn group_mark(text: &str) -> Option<Option<char>> {
    let Some(mark) = text.chars().find(|letter| !letter.is_ascii_digit()) else {
        return (!text.is_empty()).then_some(None);
    };
    let groups: Vec<_> = text.split(mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    // India groups all but the last three digits in twos.
    let is_regular = |size: usize| {
        first.len() <= size && middle.iter().all(|group| group.len() == size) && last.len() == 3
    };
    let is_valid = is_group_mark(mark)
        && groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && (is_regular(3) || is_regular(2));
    is_valid.then_some(Some(mark))
}

/// Reads a number from a program that never groups digits.
pub(crate) fn parse_ungrouped(text: &str) -> Option<f64> {
    match parse(text) {
        Number::Certain(value, _) | Number::Ambiguous { fraction: value, .. } => Some(value),
        Number::Invalid => None,
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn a_number_with_one_meaning_shows_its_decimal_mark() {
        for (text, value, mark) in [
            ("12", 12.0, None),
            ("-1,5", -1.5, Some(Comma)),
            ("0.125", 0.125, Some(Point)),
            ("1234,567", 1234.567, Some(Comma)),
            ("1.234.567", 1_234_567.0, Some(Comma)),
            ("1,234.500", 1234.5, Some(Point)),
            ("12,34,567", 1_234_567.0, Some(Point)),
            ("1\u{202f}234,5", 1234.5, Some(Comma)),
            ("1'234", 1234.0, None),
            ("1,235E+06", 1_235_000.0, Some(Comma)),
            (".5", 0.5, Some(Point)),
        ] {
            assert_eq!(parse(text), Number::Certain(value, mark), "{text}");
        }
    }

    #[test]
    fn one_mark_before_three_digits_is_ambiguous() {
        let expected = Number::Ambiguous { mark: Comma, fraction: 12.345, grouped: 12345.0 };
        assert_eq!(parse("12,345"), expected);
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for text in
            ["", ".", "-", "1.2.3", "1,23,4", "12 34", "1e", "e5", "1e999", "inf", "0x10", "5%"]
        {
            assert_eq!(parse(text), Number::Invalid, "{text}");
        }
    }
}
