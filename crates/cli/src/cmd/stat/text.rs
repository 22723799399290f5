//! `stat` for a person to read.

use pmuscope_dataset::Behaviour;
use pmuscope_report::wording::percent;
use pmuscope_stat::Figure;
use pmuscope_text::grouped;

use super::results::{Outcome, Results};
use crate::console::{self, paragraph, printable, shell_word};

/// The width of a count with its separators, up to a hundred million million.
const NUMBER: usize = 15;

pub(super) fn write(results: &Results) -> String {
    let command: Vec<_> = results.command.iter().map(|word| shell_word(word)).collect();
    let metadata = results.metadata;
    let modes = if metadata.includes_kernel { "user and kernel mode" } else { "user mode" };
    let origin = if metadata.simulated { "simulated, " } else { "" };
    let heading = format!("{} on {} ({origin}{modes})", command.join(" "), metadata.pmu);
    let mut text = format!("\n{}\n\n", printable(&heading));

    let instructions = results.counts().find(|(behaviour, _)| behaviour.name() == "instructions");
    let instructions = instructions.and_then(|(_, count)| Some(count.as_ref().ok()?.value));
    let mut table = Table { instructions, ..Table::default() };
    for (title, behaviour, outcome) in &results.answers {
        table.count(title, behaviour, outcome);
    }
    table.gap();
    for (metric, outcome) in &results.metrics {
        let Ok(figure) = outcome else { continue };
        let value = match metric.is_share() {
            true => format!("{}%", significant(100.0 * figure.value)),
            false => significant(figure.value),
        };
        table.row(metric.name, &value, Default::default(), figure);
    }
    table.gap();
    for (behaviour, outcome) in &results.others {
        table.count(behaviour.name(), behaviour, outcome);
    }
    text += console::table(&table.rows).trim_end();
    text += "\n\n";

    let numbered = (1..).zip(&table.footnotes);
    text.extend(numbered.map(|(number, note)| paragraph(&format!("  [{number}] "), note)));
    if results.counted.groups.iter().any(|group| group.share < 1.0) {
        let note = "Events took turns on the counters. Each count is scaled up from the share of the \
                    time in brackets; --rerun counts them in full.";
        text += &paragraph("  ", note);
    }
    text.extend(results.counted.notes.iter().map(|note| paragraph("  ", note)));
    text.trim_end().to_owned() + "\n"
}

/// Rows of cells, and the notes that they refer to.
#[derive(Default)]
struct Table {
    instructions: Option<f64>,
    rows: Vec<Vec<String>>,
    footnotes: Vec<String>,
}

impl Table {
    fn count(&mut self, label: &str, behaviour: &Behaviour, outcome: &Outcome) {
        let name = if label == behaviour.name() { "" } else { behaviour.name() };
        match outcome {
            Ok(figure) => {
                let base = self.instructions.filter(|total| *total > 0.0 && !name.is_empty());
                let rate = base.map(|total| 1000.0 * figure.value / total);
                let rate =
                    rate.map(|rate| format!("{:>9} per 1,000 instructions", significant(rate)));
                let details = [name.to_owned(), rate.unwrap_or_default()];
                self.row(label, &grouped(figure.value as u64), details, figure);
            }
            Err(reason) => {
                let mark = self.footnote(reason.clone());
                self.push(label, "not measured", [mark, String::new()], String::new());
            }
        }
    }

    fn row(&mut self, label: &str, value: &str, details: [String; 2], figure: &Figure) {
        let mut marks = Vec::new();
        let sign = figure.approximation.as_ref().map_or("", |difference| {
            let error = percent(figure.error);
            marks.push(self.footnote(format!("approximate, error {error}: {difference}")));
            "~"
        });
        if figure.share < 1.0 {
            marks.push(format!("({})", percent(figure.share)));
        }
        self.push(label, &format!("{sign}{value}"), details, marks.join(" "));
    }

    fn push(&mut self, label: &str, value: &str, [name, rate]: [String; 2], marks: String) {
        self.rows.push(vec![label.to_owned(), format!("{value:>NUMBER$}"), name, rate, marks]);
    }

    /// A row of empty cells keeps the columns above and below it aligned.
    fn gap(&mut self) {
        if self.rows.last().is_some_and(|row| !row[0].is_empty()) {
            self.rows.push(vec![String::new(); 5]);
        }
    }

    fn footnote(&mut self, note: String) -> String {
        let place = self.footnotes.iter().position(|known| *known == note).unwrap_or_else(|| {
            self.footnotes.push(note);
            self.footnotes.len() - 1
        });
        format!("[{}]", place + 1)
    }
}

/// Two decimals, or as many as it takes for a small number not to read as zero.
fn significant(number: f64) -> String {
    let decimals = if number > 0.0 { (1.0 - number.log10().floor()).max(2.0) } else { 2.0 };
    format!("{number:.*}", decimals as usize)
}
