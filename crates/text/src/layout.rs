//! Paragraphs and aligned columns.

use std::io::Write;

use tabwriter::TabWriter;
use textwrap::{Options, WordSplitter};

/// The width of text for the terminal.
pub const WIDTH: usize = 100;

/// How pmuscope wraps: never inside a word, which may be a name or a flag to copy.
pub fn wrapping<'a>(width: usize, lead: &'a str, indent: &'a str) -> Options<'a> {
    let whole_words =
        Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    whole_words.initial_indent(lead).subsequent_indent(indent)
}

/// One line for each row, with two spaces between columns. A column that is empty is left out.
pub fn columns(rows: &[impl AsRef<[String]>]) -> Vec<String> {
    let cells = |at: usize| rows.iter().filter_map(move |row| row.as_ref().get(at));
    let width = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let filled: Vec<_> = (0..width).filter(|&at| cells(at).any(|cell| !cell.is_empty())).collect();
    let mut text = Vec::new();
    let mut table = TabWriter::new(&mut text).minwidth(0);
    for row in rows {
        let cells = filled.iter().filter_map(|&at| row.as_ref().get(at));
        let cells: Vec<_> = cells.map(|cell| printable(cell)).collect();
        writeln!(table, "{}", cells.join("\t")).expect("it writes to memory");
    }
    table.flush().expect("it writes to memory");
    String::from_utf8_lossy(&text).lines().map(|line| line.trim_end().to_owned()).collect()
}

/// Imported names must not be able to move the cursor or recolour the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_their_cells_hold() {
        let rows = [["a\tb", "", "1"], ["", "", "22"], ["日本", "", ""]];
        assert_eq!(
            columns(&rows.map(|row| row.map(str::to_owned))),
            ["a\u{fffd}b   1", "      22", "日本"]
        );
    }
}
