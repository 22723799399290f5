//! The text of a SPEC, before any PMU gives it a meaning.

use std::ops::RangeInclusive;

use pmuscope_dataset::Encoding;
use pmuscope_pmu::syntax::{PerfEvent, parse_number, split_list};
use pmuscope_text::read_text;

/// Four times AMD's space, the largest there is. More is a typing mistake.
pub(super) const MOST_EVENTS: u64 = 1 << 22;

/// One part of a SPEC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Item {
    /// For messages: the flag, and the file and line if it came from one.
    pub origin: String,
    pub selector: Selector,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Selector {
    Configs(RangeInclusive<u64>),
    /// An ID with a second register, such as `0x1b7_0x10001`.
    Whole(Encoding),
    /// Every combination of these values; other fields are 0.
    Fields(Vec<(String, RangeInclusive<u64>)>),
    /// A name that the PMU knows, or else an event in perf's syntax.
    Name(String),
    Mapping(String),
}

/// Reads the values of `flag`, and the files that they name.
pub(super) fn parse(flag: &str, specs: &[String]) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    for spec in specs {
        read_list(flag, spec, true, &mut items)?;
    }
    Ok(items)
}

fn read_list(
    origin: &str,
    list: &str,
    may_name_files: bool,
    items: &mut Vec<Item>,
) -> Result<(), String> {
    let fail = |cause: String| format!("{origin}: {cause}");
    let mut follows_field = false;
    for word in split_list(list).into_iter().map(str::trim) {
        let continues = std::mem::take(&mut follows_field);
        if let Some(path) = word.strip_prefix('@').filter(|_| may_name_files) {
            read_file(origin, path, items)?;
            continue;
        }
        if word.starts_with('{') {
            let members = PerfEvent::parse_list(word).map_err(|cause| fail(cause.to_string()))?;
            let item = |event: &PerfEvent| Item {
                origin: origin.to_owned(),
                selector: Selector::Name(event.to_string()),
            };
            items.extend(members.iter().map(item));
            continue;
        }
        let selector = read_word(word).map_err(fail)?;
        if let Selector::Fields(new) = &selector {
            follows_field = true;
            // An event's fields run on until its first field comes again.
            if let Some(Item { selector: Selector::Fields(fields), .. }) = items.last_mut()
                && continues
                && fields[0].0 != new[0].0
            {
                let (first, name) = (&fields[0].0, &new[0].0);
                if fields.iter().any(|(known, _)| known == name) {
                    return Err(fail(format!(
                        "`{name}` is given twice; begin each event with `{first}=`"
                    )));
                }
                fields.extend(new.iter().cloned());
                continue;
            }
        }
        items.push(Item { origin: origin.to_owned(), selector });
    }
    Ok(())
}

/// Room for a list of a million events.
const MOST_FILE_BYTES: u64 = 16 << 20;

/// Each line is a SPEC, and `#` begins a comment.
fn read_file(flag: &str, path: &str, items: &mut Vec<Item>) -> Result<(), String> {
    let text =
        read_text(path.as_ref(), MOST_FILE_BYTES).map_err(|cause| format!("{flag}: {cause}"))?;
    if text.contains('\0') {
        return Err(format!("{flag}: {path} is not plain text; save it as UTF-8"));
    }
    let before = items.len();
    for (number, line) in (1..).zip(text.lines()) {
        let list = line.split('#').next().unwrap_or_default().trim().trim_end_matches(',');
        if !list.is_empty() {
            read_list(&format!("{flag}: {path}, line {number}"), list, false, items)?;
        }
    }
    // An empty list of exclusions is harmless; an empty list of events is a mistake.
    if items.len() == before && flag == "--events" {
        return Err(format!("{flag}: {path} lists no events"));
    }
    Ok(())
}

fn read_word(word: &str) -> Result<Selector, String> {
    if word.is_empty() {
        Err("an item is empty; write something like 0x00-0xff,0x1c2".to_owned())
    } else if word.starts_with('@') {
        Err(format!("a file cannot name another file ({word})"))
    } else if let Some(name) = word.strip_prefix("mapping:") {
        Ok(Selector::Mapping(name.to_owned()))
    } else if let Some(whole) = Encoding::parse(word).filter(|_| word.contains('_')) {
        Ok(Selector::Whole(whole))
    } else if word.contains('/') && word.contains('=') {
        word.parse::<PerfEvent>()
            .map(|_| Selector::Name(word.to_owned()))
            .map_err(|cause| cause.to_string())
    } else if let Some((field, values)) = word.split_once('=') {
        Ok(Selector::Fields(vec![(field.trim().to_owned(), read_range(values.trim())?)]))
    } else if word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        && !word.contains([':', '/'])
    {
        read_range(word).map(Selector::Configs)
    } else {
        Ok(Selector::Name(word.to_owned()))
    }
}

pub(super) fn read_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (parse_number(first.trim()), parse_number(last.trim())) {
        (Some(first), Some(last)) if first <= last => Ok(first..=last),
        (Some(_), Some(_)) => Err(format!("the range {text} runs backwards")),
        _ => Err(format!("`{text}` is neither a 64-bit number (36, 0x24) nor a range (0x00-0xff)")),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;

    use super::*;

    fn selectors(spec: &str) -> Result<Vec<Selector>, String> {
        let items = parse("--events", &[spec.to_owned()])?;
        Ok(items.into_iter().map(|item| item.selector).collect())
    }

    #[test]
    fn fields_join_until_the_first_one_comes_again() {
        let field = |name: &str, values| (name.to_owned(), values);
        assert_eq!(
            selectors("event=0x24, umask=0-0xff,event=7,16,umask=1,cpu-cycles,9p:9p_client_req")
                .unwrap(),
            [
                Selector::Fields(vec![field("event", 0x24..=0x24), field("umask", 0..=255)]),
                Selector::Fields(vec![field("event", 7..=7)]),
                Selector::Configs(16..=16),
                Selector::Fields(vec![field("umask", 1..=1)]),
                Selector::Name("cpu-cycles".to_owned()),
                Selector::Name("9p:9p_client_req".to_owned()),
            ]
        );
    }

    #[test]
    fn a_bad_item_is_named() {
        for (spec, expected) in [
            ("", "is empty"),
            ("1,,2", "is empty"),
            ("0xzz", "`0xzz`"),
            ("0x+1", "`0x+1`"),
            ("-1", "`-1`"),
            ("1-2-3", "`1-2-3`"),
            ("0x10000000000000000", "64-bit"),
            ("9-3", "9-3 runs backwards"),
            ("event=1,umask=1,umask=2", "`umask` is given twice"),
            ("@/no/such/file", "cannot read /no/such/file"),
        ] {
            let message = selectors(spec).unwrap_err();
            assert!(message.starts_with("--events: ") && message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_file_may_come_from_any_editor_and_its_errors_name_the_line() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events.txt");
        let spec = format!("@{}", path.display());
        fs::write(&path, b"\xef\xbb\xbf1,\r\n\r\n# caf\xe9\r2 # two\n").unwrap();
        assert_eq!(selectors(&spec).unwrap(), [Selector::Configs(1..=1), Selector::Configs(2..=2)]);
        let utf16 = "\u{feff}7\r\n".encode_utf16().flat_map(u16::to_le_bytes);
        fs::write(&path, utf16.collect::<Vec<_>>()).unwrap();
        assert_eq!(selectors(&spec).unwrap(), [Selector::Configs(7..=7)]);
        fs::write(&path, format!("1\r\n\r\n{spec}\r\n")).unwrap();
        assert!(selectors(&spec).unwrap_err().contains("line 3: a file cannot name another"));
    }

    proptest! {
        #![proptest_config(pmuscope_testbed::seeded())]

        #[test]
        fn any_text_is_read_or_refused(spec in "[-,=:xX0-9a-f é]{0,24}") {
            let words = spec.split(',').count();
            match selectors(&spec) {
                Ok(found) => prop_assert!((1..=words).contains(&found.len())),
                Err(message) => prop_assert!(message.starts_with("--events: ")),
            }
        }

        #[test]
        fn a_range_reads_the_same_in_hex_and_decimal(a: u64, b: u64) {
            let (first, last) = (a.min(b), a.max(b));
            let found = selectors(&format!("{first}-{last:#x},{first:#X}-{last}")).unwrap();
            prop_assert_eq!(found, vec![Selector::Configs(first..=last); 2]);
        }
    }
}
