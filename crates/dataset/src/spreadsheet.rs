//! Text that stays text when a spreadsheet opens it.

/// Puts an apostrophe before `=`, `+`, `-` or `@` wherever a spreadsheet could start a cell.
///
/// That is not only the start of the text: in many locales a semicolon separates cells, whatever
/// the quotes around it.
pub fn disarmed(text: &str) -> String {
    if text.strip_prefix('-').is_some_and(is_plain_number) {
        return text.to_owned();
    }
    let mut safe = String::with_capacity(text.len());
    for piece in text.split_inclusive([';', '\t', '\r', '\n']) {
        let start =
            piece.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        let is_leading_control = safe.is_empty() && piece.starts_with(['\t', '\r']);
        if start.starts_with(['=', '+', '-', '@']) || is_leading_control {
            safe.push('\'');
        }
        safe.push_str(piece);
    }
    safe
}

fn is_plain_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && text.parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_disarmed_wherever_a_cell_could_start() {
        for (text, safe) in [
            ("=1+1", "'=1+1"),
            ("  @SUM(A1)", "'  @SUM(A1)"),
            ("-2*x", "'-2*x"),
            ("-1-1", "'-1-1"),
            ("-inf", "'-inf"),
            ("a;=1", "a;'=1"),
            ("a\n+1", "a\n'+1"),
            ("\t=1", "'\t'=1"),
        ] {
            assert_eq!(disarmed(text), safe);
        }
    }

    #[test]
    fn ordinary_cells_are_left_alone() {
        for text in ["", "-12.5", "0x02", "cache.D1mr - cache.DLmr", "cpu/event=0x24/u", "one; two"]
        {
            assert_eq!(disarmed(text), text);
        }
    }
}
