//! The names of exported events.

use std::collections::HashMap;

use pmuscope_dataset::Verdict;

use super::Exported;
use crate::Table;

/// Gives each event the name that `overrides` has for it, or else a generated one.
pub(super) fn assign(events: &mut [Exported], overrides: Option<&Table>) -> Result<(), String> {
    let mut owners = HashMap::new();
    for event in events {
        let id = &event.found.event;
        event.name = match overrides.and_then(|table| Some((table, table.name_of(id)?))) {
            Some((_, name)) if is_valid(name) => name.to_owned(),
            Some((table, name)) => {
                return Err(format!(
                    "{} calls {id} \"{}\", which perf cannot parse; \
                     start with a letter, and use letters, digits, `_`, `.` and `-`",
                    table.name(),
                    name.escape_debug()
                ));
            }
            None => generated(event),
        };
        if let Some(other) = owners.insert(event.name.to_lowercase(), id) {
            return Err(format!("{other} and {id} are both called {}; rename one", event.name));
        }
    }
    Ok(())
}

fn is_valid(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
}

/// The code keeps a name unique, the same in every export, and apart from perf's generic names.
fn generated(event: &Exported) -> String {
    let found = event.found;
    let meaning = match (&found.formula, &found.behaviour) {
        (Some(formula), _) if found.verdict == Verdict::Identified => {
            let term = |term: &pmuscope_dataset::Term| match term.coefficient.round() {
                2.0 => format!("twice_{}", term.behaviour),
                _ => term.behaviour.to_string(),
            };
            formula.terms().iter().map(term).collect::<Vec<_>>().join("_and_")
        }
        (_, Some(behaviour)) => format!("related_to_{behaviour}"),
        _ => "event".to_owned(),
    };
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let name = format!("{}_{:02x}", meaning.chars().map(plain).collect::<String>(), event.config);
    (if is_valid(&name) { name } else { format!("event_{name}") }).to_ascii_uppercase()
}
