//! Lines, paragraphs and aligned columns.

use pmuscope_text::layout::{WIDTH, columns, printable, wrapping};
use textwrap::WordSeparator;
use textwrap::core::Word;

use crate::pmu::Pmu;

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
        let words: Vec<_> = paragraph.split_whitespace().collect();
        self.wrap(lead, &words.join(" "), WordSeparator::AsciiSpace);
    }

    fn wrap(&mut self, lead: &str, text: &str, separator: WordSeparator) {
        let indent = " ".repeat(lead.chars().count());
        let options = wrapping(WIDTH, lead, &indent).word_separator(separator);
        textwrap::wrap(&printable(text), options).into_iter().for_each(|line| self.line(line));
    }

    /// Adds a labelled list that wraps only after its commas, unless it is empty.
    pub(crate) fn list(&mut self, label: &str, list: &str) {
        if !list.is_empty() {
            let items =
                WordSeparator::Custom(|list| Box::new(list.split_inclusive(", ").map(Word::from)));
            self.wrap(&format!("  {label:<14}"), list, items);
        }
    }

    /// Adds a labelled value, unless it is empty.
    pub(crate) fn field(&mut self, label: &str, value: impl AsRef<str>) {
        if !value.as_ref().is_empty() {
            self.paragraph(&format!("  {label:<14}"), value.as_ref());
        }
    }

    pub(crate) fn columns(&mut self, indent: usize, rows: &[Vec<String>]) {
        columns(rows).iter().for_each(|line| self.line(" ".repeat(indent) + line));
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
