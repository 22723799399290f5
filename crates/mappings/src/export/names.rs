//! The names of exported events.

use std::collections::HashMap;

use pmuscope_dataset::{Encoding, Findings, Verdict};

use super::selection::Exported;
use crate::{ComparisonRow, Outcome, Table, compare};

/// Gives each event the name that `table` has for it if the run bears that name out, or else a
/// generated one.
pub(super) fn assign(
    events: &mut [Exported],
    findings: &Findings,
    table: Option<&Table>,
) -> Result<(), String> {
    let published = table.map(|table| published_names(events, findings, table)).unwrap_or_default();
    let mut owners = HashMap::new();
    for (index, event) in events.iter_mut().enumerate() {
        let id = &event.found.event;
        event.name = generated(event);
        match published.get(&index).zip(table) {
            Some((name, table)) if !is_valid(&name.0) => {
                return Err(format!(
                    "{} calls {id} \"{}\", which perf cannot parse; \
                     start with a letter, and use letters, digits, `_`, `.` and `-`",
                    table.name(),
                    name.0.escape_debug()
                ));
            }
            Some(((name, None), _)) => event.name.clone_from(name),
            Some(((name, Some(doubt)), _)) => {
                event.withheld = Some(format!("{id} is not named {name}: {doubt}"));
            }
            None => {}
        }
        if let Some(other) = owners.insert(event.name.to_lowercase(), id) {
            return Err(format!("{other} and {id} are both called {}; rename one", event.name));
        }
    }
    Ok(())
}

/// By each event's place: the table's name for it, and any reason not to use it.
fn published_names(
    events: &[Exported],
    findings: &Findings,
    table: &Table,
) -> HashMap<usize, (String, Option<String>)> {
    let rows = compare(findings, table).rows;
    // A list of bare names has no formulas, but the built-in table may have them for those names.
    let built_in = Table::for_dataset(&findings.metadata).map(|own| compare(findings, &own).rows);
    let mut by_event: HashMap<_, Vec<_>> = HashMap::new();
    for row in rows.iter().filter(|row| !row.name.is_empty()) {
        let stricter = built_in.iter().flatten().find(|own| {
            own.outcome == Outcome::Contradicted
                && own.id == row.id
                && own.name.eq_ignore_ascii_case(&row.name)
        });
        by_event.entry(row.id.as_ref()).or_default().push(stricter.unwrap_or(row));
    }
    let name = |(index, event): (usize, &Exported)| {
        let rows = by_event.get(&Some(&event.found.event))?;
        let best = rows.iter().min_by_key(|row| (doubt(row).is_some(), row.outcome))?;
        let rival = rows.iter().find(|row| {
            let is_another = !row.name.eq_ignore_ascii_case(&best.name);
            is_another && best.expected.is_empty() && row.expected.is_empty()
        });
        let shared =
            rival.map(|row| format!("{} has the same code, and neither can be checked", row.name));
        Some((index, (best.name.clone(), doubt(best).or(shared))))
    };
    events.iter().enumerate().filter_map(name).collect()
}

fn doubt(row: &ComparisonRow) -> Option<String> {
    let ComparisonRow { expected, found, note, .. } = row;
    match row.outcome {
        Outcome::Contradicted => Some(format!("that implies {expected}, but it follows {found}")),
        _ if row.verdict != Some(Verdict::Identified) => {
            Some(format!("it follows {found}, but not count for count"))
        }
        Outcome::NotExercised if !expected.is_empty() => {
            Some(format!("that implies {expected}, but it counts {found}, and {note}"))
        }
        _ => None,
    }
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
    let Encoding { config, config1 } = event.encoding;
    let second = if config1 == 0 { String::new() } else { format!("_{config1:x}") };
    let name = format!("{}_{config:02x}{second}", meaning.chars().map(plain).collect::<String>());
    (if is_valid(&name) { name } else { format!("event_{name}") }).to_ascii_uppercase()
}
