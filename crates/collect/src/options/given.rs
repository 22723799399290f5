//! The flags as they were typed. Keeping them as text lets one parser serve the command line and
//! the `--config` file, and gives a command that repeats the run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use pmuscope_dataset::argument_without_folders;

/// Flags that change nothing about what is measured.
const NOT_RECORDED: [&str; 5] = ["out", "config", "dry-run", "time-limit", "gem5-checkpoints"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    /// The values of each long flag; a switch has none.
    pub flags: BTreeMap<String, Vec<OsString>>,
}

impl Given {
    /// Whether the user gave this long flag.
    pub(crate) fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    /// Each as one word, `--flag` or `--flag=value`.
    pub(crate) fn arguments(&self) -> Vec<OsString> {
        let mut words = Vec::new();
        for (flag, values) in &self.flags {
            if values.is_empty() {
                words.push(format!("--{flag}").into());
            }
            for value in values {
                words.push([format!("--{flag}=").as_ref(), value.as_os_str()].join(OsStr::new("")));
            }
        }
        words
    }

    /// A command that repeats the run. Folders get shared, so absolute paths keep only their last part.
    pub(crate) fn command(&self) -> String {
        let mut words = vec!["pmuscope".to_owned(), "collect".to_owned()];
        for (flag, values) in &self.flags {
            if NOT_RECORDED.contains(&flag.as_str()) {
                continue;
            }
            if values.is_empty() {
                words.push(format!("--{flag}"));
            }
            for value in values {
                words.push(format!("--{flag}"));
                words.push(quote(&argument_without_folders(&value.to_string_lossy())));
            }
        }
        words.extend(["--out", "DIR"].map(str::to_owned));
        words.join(" ")
    }
}

fn quote(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.,/:=@+".contains(letter);
    match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.to_owned(),
    }
}
