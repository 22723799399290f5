//! The two pieces of code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pmuscope_campaign::{Error, Patience};
use pmuscope_dataset::last_part;
use pmuscope_plugin::Plugin;

use super::command::Program;

const LABELS: [&str; 2] = ["A", "B"];
/// Long enough to swamp the start and stop of a window, and short enough to simulate.
const LEAST_RUN: Duration = Duration::from_millis(1);
/// For a `run` that ignores its argument.
const MOST_ITERATIONS: u64 = 1 << 24;

/// The two sides as the user wrote them.
pub struct Request {
    /// A and B: two commands, or two shared objects.
    pub sides: [String; 2],
    /// The `n` of a shared object's `run(n)`; by default, enough for a millisecond.
    pub iterations: Option<u64>,
}

impl Request {
    /// The names of the two programs or shared objects, without their folders and arguments.
    pub fn program_names(&self) -> [String; 2] {
        self.sides.each_ref().map(|side| program_name(side))
    }
}

/// Both sides are of one kind, so that their counts cover the same thing.
pub(super) enum Subjects {
    Commands([Program; 2]),
    Objects([Plugin; 2]),
}

impl Subjects {
    pub(crate) fn parse(request: &Request) -> Result<Self, Error> {
        let name = |side: usize| format!("{} ({})", LABELS[side], request.sides[side]);
        let [a, b] = [0, 1].map(|side| {
            let text = &request.sides[side];
            if let Some(word) = shell_operator(text) {
                return Err(Error::Usage(format!(
                    "{} has `{word}`, but no shell is involved; for one, write \"sh -c '...'\", or \
                     put the word in quotes to pass it on as an argument",
                    name(side)
                )));
            }
            match words(text) {
                None => Err(Error::Usage(format!("{} has a quote that is not closed", name(side)))),
                Some(words) if words.is_empty() => {
                    Err(Error::Usage(format!("{} is empty", LABELS[side])))
                }
                Some(words) => Ok(words),
            }
        });
        let words = [a?, b?];
        let objects = words.each_ref().map(|words| words.len() == 1 && is_object(&words[0]));
        match objects {
            [true, true] => {
                let plugin = |side: usize| Plugin::new(name(side), PathBuf::from(&words[side][0]));
                Ok(Self::Objects([plugin(0)?, plugin(1)?]))
            }
            [false, false] if request.iterations.is_some() => Err(Error::Usage(
                "--iterations is for shared objects, whose names end in .so; A and B are commands"
                    .into(),
            )),
            [false, false] => {
                Ok(Self::Commands([0, 1].map(|side| Program::new(name(side), words[side].clone()))))
            }
            _ => Err(Error::Usage(
                "A and B must be two commands or two shared objects (.so), not one of each".into(),
            )),
        }
    }

    /// Runs each side uncounted. That finds faults early, and takes the cold start.
    pub(crate) fn try_out(
        &mut self,
        iterations: Option<u64>,
        patience: Patience,
    ) -> Result<(), Error> {
        match self {
            Self::Commands(programs) => {
                programs.iter().try_for_each(|program| program.run(&[], patience))
            }
            Self::Objects(plugins) => {
                let bounds = iterations.map_or(1..=MOST_ITERATIONS, |chosen| chosen..=chosen);
                let mut most = *bounds.end();
                for plugin in plugins.iter() {
                    most =
                        plugin.iterations_lasting(LEAST_RUN, *bounds.start()..=most, patience)?;
                }
                plugins.iter_mut().for_each(|plugin| plugin.iterations = most);
                Ok(())
            }
        }
    }

    pub(crate) fn iterations(&self) -> Option<u64> {
        match self {
            Self::Commands(_) => None,
            Self::Objects([plugin, _]) => Some(plugin.iterations),
        }
    }
}

/// `None` if a quote is not closed.
fn words(side: &str) -> Option<Vec<String>> {
    if is_object(side) && Path::new(side).is_file() {
        return Some(vec![side.to_owned()]);
    }
    shlex::split(side)
}

fn program_name(side: &str) -> String {
    let words = words(side).unwrap_or_default();
    words.first().map(|program| last_part(Path::new(program))).unwrap_or_default()
}

/// An unquoted word that a shell would have acted on, such as `|` or `2>/dev/null`. Passing it on
/// would count another program than the one that was meant.
fn shell_operator(side: &str) -> Option<&str> {
    let words = words(side)?;
    let is_operator = |word: &str| {
        word.trim_start_matches(['1', '2']).starts_with(['|', '&', '<', '>']) || word.ends_with(';')
    };
    // Splitting leaves only an unquoted word as it was.
    side.split_whitespace().find(|word| is_operator(word) && words.iter().any(|kept| kept == word))
}

/// `hit.so`, or `libhit.so.1`.
fn is_object(path: &str) -> bool {
    path.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').ends_with(".so")
}
