//! What changed, for the terminal.

use pmuscope_dataset::{EventFinding, Verdict};
use pmuscope_mappings::DiffRow;
use pmuscope_text::layout;

use super::section::{Section, pmu};
use crate::console::printable;

/// Of the events that only one of two runs has, this many are named.
const SHOWN: usize = 8;

pub(super) fn describe(sections: &[Section], paths: &[String]) -> String {
    let describe = |section: &Section| {
        let lines = match section.columns[..] {
            [(folder, run)] => vec![format!("{}: only in {}", pmu(run), paths[folder])],
            _ if paths.len() == 2 => before_and_after(section, paths),
            _ => events_by_runs(section, paths),
        };
        lines.iter().map(|line| printable(line) + "\n").collect::<String>()
    };
    sections.iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn title(Section { columns, diff }: &Section) -> String {
    let mut names: Vec<_> = columns.iter().map(|(_, run)| pmu(run)).collect();
    if names.iter().all(|name| *name == names[0]) {
        names.truncate(1);
    }
    let changed = diff.rows.iter().filter(|row| row.changed).count();
    let unchanged = diff.rows.iter().filter(|row| !row.changed && is_in_all(row)).count();
    format!("{}: {changed} changed, {unchanged} unchanged", names.join(" against "))
}

fn before_and_after(section: &Section, paths: &[String]) -> Vec<String> {
    let Section { columns, diff } = section;
    let mut lines = vec![title(section)];
    let conditions = diff.conditions.iter();
    lines.extend(conditions.map(|row| format!("  {}: {}", row.label, row.values.join(" -> "))));
    for &(side, run) in columns {
        let alone = diff.rows.iter().filter(|row| row.findings[1 - side].is_none());
        let (count, path) = (alone.clone().count(), &paths[side]);
        if count > 0 {
            let shown: Vec<_> = alone.take(SHOWN).map(|row| row.event.to_string()).collect();
            let more = if count > SHOWN { ", ..." } else { "" };
            lines.push(format!(
                "  {count} only in {path} ({}): {}{more}",
                pmu(run),
                shown.join(", ")
            ));
        }
    }
    let changes: Vec<_> = (diff.rows.iter().filter(|row| row.changed))
        .map(|row| vec![row.event.to_string(), cells(row).join(" -> ") + &note(row)])
        .collect();
    lines.extend((!changes.is_empty()).then(String::new));
    lines.extend(aligned(&changes));
    lines
}

fn events_by_runs(section: &Section, paths: &[String]) -> Vec<String> {
    let Section { columns, diff } = section;
    let mut lines = vec![title(section)];
    let lacking = diff.rows.iter().filter(|row| !row.changed && !is_in_all(row)).count();
    if lacking > 0 {
        lines[0] += &format!(", {lacking} more not in every run");
    }
    let absent = (0..paths.len()).filter(|folder| columns.iter().all(|column| column.0 != *folder));
    lines.extend(absent.map(|folder| format!("  not in {}", paths[folder])));

    let line =
        |label: String, cells: Vec<String>| [label].into_iter().chain(cells).collect::<Vec<_>>();
    let has_one_name = columns.iter().all(|(_, run)| pmu(run) == pmu(columns[0].1));
    let headings = columns.iter().map(|&(folder, run)| match has_one_name {
        true => paths[folder].clone(),
        false => format!("{} ({})", paths[folder], pmu(run)),
    });
    let mut table = vec![line(String::new(), headings.collect())];
    table.extend(diff.conditions.iter().map(|row| line(row.label.clone(), row.values.clone())));
    for row in diff.rows.iter().filter(|row| row.changed || !is_in_all(row)) {
        let mut cells = cells(row);
        cells[columns.len() - 1] += &note(row);
        table.push(line(row.event.to_string(), cells));
    }
    if table.len() > 1 {
        lines.push(String::new());
        lines.extend(aligned(&table));
    }
    lines
}

fn is_in_all(row: &DiffRow) -> bool {
    row.findings.iter().all(Option::is_some)
}

fn cells(row: &DiffRow) -> Vec<String> {
    row.findings.iter().map(|found| found.map_or("-".to_owned(), verdict)).collect()
}

fn verdict(found: &EventFinding) -> String {
    match (found.verdict, &found.formula, &found.behaviour) {
        (Verdict::Identified, Some(formula), _) => format!("identified: {formula}"),
        (Verdict::Related, _, Some(behaviour)) => format!("related: {behaviour}"),
        (verdict, ..) => verdict.to_string(),
    }
}

fn note(row: &DiffRow) -> String {
    if row.note.is_empty() { String::new() } else { format!("  ({})", row.note) }
}

fn aligned(table: &[Vec<String>]) -> Vec<String> {
    layout::columns(table).iter().map(|line| format!("  {line}")).collect()
}
