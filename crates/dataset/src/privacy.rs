//! Keeps the user's folders out of what is stored, since run folders and reports get shared.

use std::path::Path;

/// These describe the kernel, not its user, and advice has to name them in full.
const PUBLIC_ROOTS: [&str; 2] = ["/sys/", "/proc/sys/"];
/// How a path begins that leads out of the working folder.
const STARTS: [&str; 3] = ["/", "~/", "../"];
/// A path may follow these within a word, as in `--out=/a`, `@/a` and `mapping:/a`.
const LEADS: &str = "=@:,;([<";
const QUOTES: &str = "'\"`";

/// The last part of a path.
pub fn last_part(path: &Path) -> String {
    path.file_name().map_or_else(|| ".".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// One argument of a command, with each path that leaves the working folder cut to its last part.
pub fn argument_without_folders(argument: &str) -> String {
    shorten_paths(argument, |_, path| {
        // In a list, the path ends at the comma after its last folder.
        let next = (1..path.len()).find(|&at| begins_path(path, at));
        let item = &path[..next.unwrap_or(path.len())];
        let name = item.rfind('/').unwrap_or_default();
        item[name..].find(',').map_or(item.len(), |comma| name + comma)
    })
}

/// The same for a message or a whole command line, where the end of a path has to be guessed.
pub(crate) fn text_without_folders(text: &str) -> String {
    shorten_paths(text, |before, path| {
        let quote = QUOTES.chars().find(|quote| before.matches(*quote).count() % 2 == 1);
        let reach = quote.and_then(|quote| path.find(quote));
        let next = (1..path.len()).find(|&at| begins_path(path, at));
        let path = &path[..reach.into_iter().chain(next).min().unwrap_or(path.len())];
        // A folder's name may have spaces, so the path runs on while further words hold slashes.
        let mut end = 0;
        for word in path.split_inclusive(' ') {
            if end > 0 && reach.is_none() && !word.contains('/') {
                break;
            }
            end += word.len();
        }
        path[..end].rfind('/').map_or(end, |slash| {
            slash + path[slash..].find([' ', ',']).unwrap_or(path.len() - slash)
        })
    })
}

/// `length` is given the text before a path and the text from its start on.
fn shorten_paths(text: &str, length: impl Fn(&str, &str) -> usize) -> String {
    /// No path is longer, and looking further would make a long text slow.
    const REACH: usize = 4096;
    let (mut shortened, mut done) = (String::new(), 0);
    while let Some(start) = (done..text.len()).find(|&at| begins_path(text, at)) {
        let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
        let from = &text[start..text.floor_char_boundary(start + REACH)];
        let path = &from[..length(before, from)];
        shortened += &text[done..start];
        if PUBLIC_ROOTS.iter().any(|root| path.starts_with(root)) {
            shortened += path;
        } else {
            shortened += &last_part(Path::new(path));
        }
        done = start + path.len();
    }
    shortened + &text[done..]
}

fn begins_path(text: &str, at: usize) -> bool {
    let Some((before, from)) = text.split_at_checked(at) else { return false };
    let is_lead =
        |last: char| last.is_whitespace() || LEADS.contains(last) || QUOTES.contains(last);
    let mut rests = STARTS.iter().filter_map(|start| from.strip_prefix(start));
    // A slash alone divides, as in `misses / loads`.
    rests.any(|rest| rest.starts_with(|next: char| !next.is_whitespace()))
        && before.chars().next_back().is_none_or(is_lead)
}

/// Why a workload failed, as it may be stored: `crashed (signal: 11)`.
///
/// A worker's last words follow a semicolon. They are left out, for they may quote anything, such
/// as its environment.
pub fn without_last_words(cause: &str) -> String {
    match cause.split_once("; ") {
        Some((ending, _)) if ending.starts_with("crashed (") => format!("{ending})"),
        _ => text_without_folders(cause),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_argument_keeps_only_the_last_part_of_each_path() {
        for (argument, kept) in [
            ("/home/ann/run/", "run"),
            ("--counts=/home/Ann B Lee/my counts.csv", "--counts=my counts.csv"),
            ("/home/lee,ann/x/Image", "Image"),
            ("1, @/home/ann/ids.txt,2,mapping:../ann/a14.plist", "1, @ids.txt,2,mapping:a14.plist"),
            ("runs/chase.txt", "runs/chase.txt"),
            ("cpu/event=0x3c,umask=1/u", "cpu/event=0x3c,umask=1/u"),
            ("3/8", "3/8"),
        ] {
            assert_eq!(argument_without_folders(argument), kept);
        }
    }

    #[test]
    fn a_message_keeps_all_but_its_private_folders() {
        for (text, kept) in [
            ("cannot open /home/ann/a.so: no such file", "cannot open a.so: no such file"),
            ("at /home/Ann Lee/src/a.rs:3 (in ~/bin/x)", "at a.rs:3 (in x)"),
            (
                "x --events '1, @/home/Ann B Lee/ids' --shard 1/2",
                "x --events '1, @ids' --shard 1/2",
            ),
            ("x /home/ann/a /home/ann/b", "x a b"),
            ("see /sys/kernel/mm/x, or misses / loads", "see /sys/kernel/mm/x, or misses / loads"),
        ] {
            assert_eq!(text_without_folders(text), kept);
        }
    }

    #[test]
    fn a_crash_keeps_its_status_and_loses_its_last_words() {
        let cause = "crashed (signal: 6 (SIGABRT); ann@node7: TOKEN=abc; more)";
        assert_eq!(without_last_words(cause), "crashed (signal: 6 (SIGABRT))");
        assert_eq!(without_last_words("hung for 1m"), "hung for 1m");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_around_a_path_saves_its_folders(
            before in "[a/é ,'=~.]{0,12}",
            after in "[a/é ,'=~.]{0,12}",
        ) {
            let text = format!("{before} /home/secret/file {after}");
            prop_assert!(!text_without_folders(&text).contains("secret"));
            prop_assert!(!argument_without_folders(&text).contains("secret"));
        }
    }
}
