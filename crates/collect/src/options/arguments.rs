//! The flags as they were typed. Keeping them as text lets one parser serve the command line and
//! the `--config` file, and gives a command that repeats the run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use pmuscope_dataset::argument_without_folders;

use super::{Options, config};
use crate::Error;

/// Flags that change nothing about what is measured.
const NOT_RECORDED: [&str; 5] = ["out", "config", "dry-run", "time-limit", "gem5-checkpoints"];

/// The collect options of a command line, to be flattened into a clap command.
#[derive(Clone, Debug, Default)]
pub struct CollectArgs {
    /// The values of each long flag; a switch has none.
    pub(super) flags: BTreeMap<String, Vec<OsString>>,
}

impl CollectArgs {
    /// Adds the options of the `--config` file, if there is one.
    pub fn resolve(self) -> Result<Options, Error> {
        let mut merged = match self.flags.get("config").and_then(|values| values.first()) {
            Some(path) => config::read(Path::new(path))?,
            None => Self::default(),
        };
        merged.flags.extend(self.flags);
        let for_gem5 = merged.flags.keys().find(|flag| flag.starts_with("gem5"));
        if let Some(flag) = for_gem5.filter(|_| !merged.has("source")) {
            // Otherwise this machine would be swept in the simulator's place.
            return Err(Error::Usage(format!("--{flag} needs --source gem5")));
        }
        let matches = parser().try_get_matches_from(merged.arguments()).map_err(usage)?;
        Ok(Options { given: merged, ..Options::from_arg_matches(&matches).map_err(usage)? })
    }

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
}

impl Options {
    /// Parses flags, without a program name before them.
    pub fn from_arguments(
        arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    ) -> Result<Self, Error> {
        let matches = parser().try_get_matches_from(arguments).map_err(usage)?;
        CollectArgs::from_arg_matches(&matches).map_err(usage)?.resolve()
    }

    /// A command that repeats the run. Folders get shared, so absolute paths keep only their last part.
    pub fn recorded_command(&self) -> String {
        let mut words = vec!["pmuscope".to_owned(), "collect".to_owned()];
        for (flag, values) in &self.given.flags {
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

pub(super) fn parser() -> Command {
    Options::augment_args(Command::new("collect").no_binary_name(true).disable_help_flag(true))
}

/// The first paragraph of clap's message; the rest points at a `--help` that this parser lacks.
pub(super) fn usage(error: clap::Error) -> Error {
    let text = error.to_string();
    let first = text.split("\n\n").next().unwrap_or_default();
    Error::Usage(first.trim_start_matches("error: ").trim_end().to_owned())
}

pub(super) fn is_switch(flag: &Arg) -> bool {
    !flag.get_action().takes_values()
}

impl FromArgMatches for CollectArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self::default();
        arguments.update_from_arg_matches(matches)?;
        Ok(arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for flag in parser().get_arguments() {
            let id = flag.get_id().as_str();
            if let Some(long) = flag.get_long()
                && matches.value_source(id) == Some(ValueSource::CommandLine)
            {
                let values = matches.get_raw(id).filter(|_| !is_switch(flag)).into_iter().flatten();
                self.flags.insert(long.to_owned(), values.map(OsStr::to_owned).collect());
            }
        }
        Ok(())
    }
}

impl Args for CollectArgs {
    fn augment_args(command: Command) -> Command {
        // A flattened struct's documentation would otherwise replace the command's own.
        let about = command.get_about().cloned();
        let long_about = command.get_long_about().cloned();
        let mut command = Options::augment_args(command).next_help_heading(None);
        if let Some(about) = about {
            command = command.about(about);
        }
        match long_about {
            Some(long_about) => command.long_about(long_about),
            None => command,
        }
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recorded_command_holds_no_absolute_path() {
        let options = Options::from_arguments([
            "--out=/home/me/run",
            "--events=0x01,@/home/me/ids.txt,mapping:/home/me/a14.plist",
            "--workloads=chase/*",
            "--no-screen",
            "--time-limit=8h",
        ]);
        assert_eq!(
            options.unwrap().recorded_command(),
            "pmuscope collect --events 0x01,@ids.txt,mapping:a14.plist --no-screen \
             --workloads 'chase/*' --out DIR"
        );
    }
}
