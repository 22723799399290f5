//! The kernel's range lists, such as `0-7,32-35`.

/// No machine has this many CPUs, so a longer range is damage and not worth expanding.
const LIMIT: usize = 1 << 16;

/// The numbers of a list, in the order written.
pub(crate) fn parse(text: &str) -> Option<Vec<usize>> {
    let mut numbers = Vec::new();
    for range in text.trim().split(',').filter(|range| !range.is_empty()) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        if first > last || last >= LIMIT {
            return None;
        }
        numbers.extend(first..=last);
    }
    Some(numbers)
}

pub(crate) fn print(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_prints_as_it_was_read() {
        assert_eq!(parse("0-2,5,7-8\n"), Some(vec![0, 1, 2, 5, 7, 8]));
        assert_eq!(print(&[0, 1, 2, 5, 7, 8]), "0-2,5,7-8");
        assert_eq!(parse("\n"), Some(vec![]));
    }

    #[test]
    fn damaged_lists_are_rejected() {
        for text in ["3-1", "a", "1-", "0-99999999999", "1 2"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
