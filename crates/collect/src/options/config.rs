//! `--config FILE`: a TOML table whose keys are the long flags.

use std::ffi::OsString;
use std::path::Path;

use pmuscope_text::{read_text, require_utf8};
use toml::{Table, Value};

use super::flags::{is_switch, parser, usage};
use super::given::Given;
use pmuscope_campaign::Error;

/// Room for a list of a million events.
const MOST_BYTES: u64 = 16 << 20;

pub(super) fn read(path: &Path) -> Result<Given, Error> {
    let text =
        read_text(path, MOST_BYTES).map_err(|cause| Error::Usage(format!("--config: {cause}")))?;
    parse(&text).map_err(|cause| Error::Usage(format!("{}: {}", path.display(), cause.trim_end())))
}

fn parse(text: &str) -> Result<Given, String> {
    let table: Table = text.parse().map_err(|cause: toml::de::Error| cause.to_string())?;
    let parser = parser();
    let mut arguments = Given::default();
    for (key, value) in &table {
        let long = key.replace('_', "-");
        let flag = parser
            .get_arguments()
            .find(|flag| flag.get_long() == Some(&long) && long != "config")
            .ok_or_else(|| {
                format!("`{key}` is not an option; the keys are the flags of `collect --help`")
            })?;
        let values = match value {
            Value::Boolean(false) if is_switch(flag) => continue,
            Value::Boolean(true) if is_switch(flag) => Vec::new(),
            _ if is_switch(flag) => return Err(format!("`{key}` must be true or false")),
            Value::Array(items) if items.is_empty() => continue,
            Value::Array(items) => {
                items.iter().map(|item| word(key, item)).collect::<Result<_, _>>()?
            }
            single => vec![word(key, single)?],
        };
        if arguments.flags.insert(long, values).is_some() {
            return Err(format!("`{key}` is given twice"));
        }
    }
    // A flag that another one requires may yet come from the command line.
    match parser.try_get_matches_from(arguments.arguments()) {
        Err(error) if error.kind() != clap::error::ErrorKind::MissingRequiredArgument => {
            Err(usage(error).to_string())
        }
        _ => Ok(arguments),
    }
}

fn word(key: &str, value: &Value) -> Result<OsString, String> {
    match value {
        Value::String(text) => require_utf8(text).map(|()| text.into()),
        Value::Integer(number) => Ok(number.to_string().into()),
        other => Err(format!("`{key}` must be text or a whole number, not {}", other.type_str())),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;
    use crate::Options;

    #[test]
    fn the_command_line_wins_over_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("night.toml");
        let text = "pmu = ['cpu_core', 'cpu_atom']\nseed = 7\nrepeats = 3\nno_screen = true\n\
                    exhaustive = false\ntime-limit = '8h'\nevents = [0x02, '0x10-0x1f']\n";
        fs::write(&path, text).unwrap();
        let config = path.to_str().unwrap();
        let options = Options::from_arguments(["--config", config, "--repeats", "9"]).unwrap();
        assert_eq!(options.pmus, ["cpu_core", "cpu_atom"]);
        assert_eq!(options.events, ["2", "0x10-0x1f"]);
        assert_eq!((options.seed, options.repeats), (7, Some(9)));
        assert_eq!((options.no_screen, options.exhaustive), (true, false));
        assert_eq!(options.time_limit, Some(Duration::from_secs(8 * 3600)));
    }

    #[test]
    fn a_bad_key_or_value_is_named() {
        for (text, expected) in [
            ("repeat = 3", "`repeat` is not an option"),
            ("config = 'other.toml'", "`config` is not an option"),
            ("out = 'caf\u{fffd}'", "save the file as UTF-8"),
            ("repeats = 0", "--repeats"),
            ("repeats = 1.5", "`repeats` must be text or a whole number"),
            ("seed = [1, 2]", "--seed"),
            ("no-screen = 'yes'", "`no-screen` must be true or false"),
            ("no-screen = true\nno_screen = true", "given twice"),
            ("\n\nseed = ", "line 3"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
