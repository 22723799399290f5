//! From a command line to the options.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use pmuscope_campaign::Error;
use pmuscope_check::Request as CheckRequest;

use super::config;
use super::flags::{Options, SourceKind, is_switch, parser, usage};
use super::given::Given;

/// The collect options of a command line, to be flattened into a clap command.
#[derive(Clone, Debug, Default)]
pub struct CollectArgs(Given);

impl CollectArgs {
    /// Adds the options of the `--config` file, if there is one.
    pub fn resolve(self) -> Result<Options, Error> {
        let mut merged = match self.0.flags.get("config").and_then(|values| values.first()) {
            Some(path) => config::read(Path::new(path))?,
            None => Given::default(),
        };
        merged.flags.extend(self.0.flags);
        let for_gem5 = merged.flags.keys().find(|flag| flag.starts_with("gem5"));
        if let Some(flag) = for_gem5.filter(|_| !merged.has("source")) {
            // Otherwise this machine would be swept in the simulator's place.
            return Err(Error::Usage(format!("--{flag} needs --source gem5")));
        }
        let matches = parser().try_get_matches_from(merged.arguments()).map_err(usage)?;
        Ok(Options { given: merged, ..Options::from_arg_matches(&matches).map_err(usage)? })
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

    /// What these flags ask of a check, whose plan then goes through [`Self::for_sweep`].
    pub fn for_check(&self) -> Result<CheckRequest, Error> {
        let flags =
            ["exclude", "shard", "exhaustive"].into_iter().find(|flag| self.given.has(flag));
        if let Some(flag) =
            flags.or((self.source == Some(SourceKind::Gem5)).then_some("source gem5"))
        {
            return Err(Error::Usage(format!(
                "--{flag} does not apply to `check`; use `run`, then `compare`"
            )));
        }
        let mut pmus = self.pmus.clone();
        pmus.extend(
            (self.source == Some(SourceKind::Valgrind)).then(|| pmuscope_valgrind::PMU.to_owned()),
        );
        let &Self { cpu, include_kernel, .. } = self;
        Ok(CheckRequest { events: self.events.clone(), pmus, mapping: None, cpu, include_kernel })
    }

    /// The same options, for a quiet sweep of these events of one PMU.
    pub fn for_sweep(&self, pmu: &str, events: Vec<String>, out: &Path) -> Result<Self, Error> {
        let mut given = self.given.clone();
        given.flags.remove("config");
        for (flag, value) in
            [("pmu", pmu.into()), ("events", events.join(",").into()), ("out", out.into())]
        {
            given.flags.insert(flag.to_owned(), vec![value]);
        }
        Ok(Self { is_quiet: true, ..CollectArgs(given).resolve()? })
    }

    pub fn recorded_command(&self) -> String {
        self.given.command()
    }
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
                self.0.flags.insert(long.to_owned(), values.map(OsStr::to_owned).collect());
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
