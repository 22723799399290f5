//! Lines, paragraphs and aligned columns.

use crate::pmu::Pmu;
use crate::wording::printable;

const WIDTH: usize = 100;
/// A longer cell pushes the rest of its own row aside, not the whole column.
const WIDEST_COLUMN: usize = 44;

#[derive(Default)]
pub(super) struct Text(String);

impl Text {
    /// Adds one line as it is, so that it can be pasted.
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.0.push_str(printable(line.as_ref()).trim_end());
        self.0.push('\n');
    }

    /// Leaves one empty line, however often it is called.
    pub(crate) fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// Adds a wrapped paragraph whose later lines are indented as far as `lead` is long.
    pub(crate) fn paragraph(&mut self, lead: &str, paragraph: &str) {
        self.wrap(lead, paragraph.split_whitespace());
    }

    fn wrap<'a>(&mut self, lead: &str, pieces: impl Iterator<Item = &'a str>) {
        let indent = lead.chars().count();
        let mut line = lead.to_owned();
        for piece in pieces {
            let length = line.chars().count();
            if length > indent && length + piece.chars().count() > WIDTH {
                self.line(std::mem::replace(&mut line, " ".repeat(indent)));
            }
            line.push_str(piece);
            line.push(' ');
        }
        self.line(line);
    }

    /// Adds a labelled list that wraps only after its commas, unless it is empty.
    pub(crate) fn list(&mut self, label: &str, list: &str) {
        if !list.is_empty() {
            self.wrap(&format!("  {label:<14}"), list.split_inclusive(", ").map(str::trim_end));
        }
    }

    /// Adds a labelled value, unless it is empty.
    pub(crate) fn field(&mut self, label: &str, value: impl AsRef<str>) {
        if !value.as_ref().is_empty() {
            self.paragraph(&format!("  {label:<14}"), value.as_ref());
        }
    }

    pub(crate) fn columns(&mut self, indent: usize, rows: &[Vec<String>]) {
        let width = |column: usize| {
            let lengths = rows.iter().filter_map(|row| Some(row.get(column)?.chars().count()));
            lengths.filter(|length| *length <= WIDEST_COLUMN).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
        for row in rows {
            let cells =
                row.iter().zip(&widths).filter(|(cell, width)| **width > 0 || !cell.is_empty());
            let cells: Vec<_> = cells.map(|(cell, width)| format!("{cell:<width$}")).collect();
            self.line(" ".repeat(indent) + &cells.join("  "));
        }
    }

    /// Opens a PMU's section with its name and the origin of its counts.
    pub(crate) fn heading(&mut self, pmu: &Pmu) {
        self.gap();
        let partial = if pmu.findings.metadata.partial { "; partial sweep" } else { "" };
        self.line(format!("{} ({}{partial})", pmu.name(), pmu.origin().label()));
    }

    pub(crate) fn finish(self) -> String {
        self.0.trim_end().to_owned() + "\n"
    }
}
