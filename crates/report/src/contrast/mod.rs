//! The result of a contrast: a table for the terminal, two CSV files and a page.

mod files;
mod row;

use std::fmt::Write;

use pmuscope_dataset::{Caveat, Difference, EventStatus, Findings, Sides, Status, Strictness};
use pmuscope_text::layout::{columns, printable};
use pmuscope_text::some_of;

use crate::wording::{counted, decimal};
use row::Row;

/// The terminal shows this many differences; the files hold all.
const SHOWN: usize = 25;
/// And this many events in a list.
const NAMED: usize = 3;
const CAUTION: &str = "These are differences, not meanings: an event may follow anything else that \
    differs between A and B.";

/// Two pieces of code, and how their counts differ.
pub struct ContrastReport<'a> {
    /// What to call A and B.
    pub names: [&'a str; 2],
    /// The `n` of the one call of `run(n)` that each count covers; `None` for commands.
    pub iterations: Option<u64>,
    /// The counts of both sides, on each PMU.
    pub pmus: &'a [Sides],
    /// In order of rank.
    pub differences: &'a [Difference],
    /// What the differences had to pass.
    pub strictness: Strictness,
    /// An earlier sweep, whose formulas label the events.
    pub earlier: &'a [Findings],
    /// Sentences to add to the remarks.
    pub notes: Vec<String>,
}

impl ContrastReport<'_> {
    /// The differences, the clearest first, for the terminal.
    pub fn summary(&self) -> String {
        let rows = self.rows();
        let found: Vec<_> =
            rows.iter().filter(|row| row.difference.differs && row.alias_of.is_none()).collect();
        let mut text =
            format!("A: {}\nB: {}\n\n{}\n", self.names[0], self.names[1], self.headline());
        if !found.is_empty() {
            text += &format!("{}\n\n{}", self.legend(), table(&found[..found.len().min(SHOWN)]));
        }
        if found.len() > SHOWN {
            let _ = writeln!(text, "... and {} more", found.len() - SHOWN);
        }
        text.push('\n');
        text.extend(self.remarks().iter().map(|remark| format!("{remark}\n")));
        text.split_terminator('\n').map(|line| printable(line) + "\n").collect()
    }

    fn rows(&self) -> Vec<Row<'_>> {
        Row::all(self.pmus, self.differences, self.earlier, self.iterations)
    }

    fn headline(&self) -> String {
        let active = counted(self.differences.len(), "active event");
        let found = match self.differences.iter().filter(|found| found.differs).count() {
            0 => format!("No difference among {active}"),
            found => format!("{} among {active}", counted(found, "difference")),
        };
        let Strictness { false_discovery_rate, margin } = self.strictness;
        let percent = |share: f64| decimal(100.0 * share, 6);
        format!(
            "{found} (over {}%, at a false-discovery rate of {}%).",
            percent(margin),
            percent(false_discovery_rate)
        )
    }

    /// What the numbers are.
    fn legend(&self) -> String {
        match self.iterations {
            None => "A and B are mean counts for one run of the command.".to_owned(),
            Some(n) => format!(
                "A and B are mean counts for each call of run({n}); per iteration is (B - A) / {n}."
            ),
        }
    }

    /// Sentences on what was counted, and on what was not.
    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        for Sides { metadata, uncounted, caveats, .. } in self.pmus {
            let pmu = &metadata.pmu;
            if metadata.simulated {
                remarks.push(format!("The {pmu} counters are simulated."));
            }
            let unmeasured =
                uncounted.values().filter(|known| known.status != Status::Silent).count();
            if unmeasured > 0 {
                remarks.push(format!(
                    "The {pmu} PMU could not count {}.",
                    counted(unmeasured, "event")
                ));
            }
            let is_placed = |known: &EventStatus| known.caveat == Some(Caveat::CounterDependent);
            let placed = caveats.iter().filter(|(_, known)| is_placed(known));
            let placed = some_of(placed.map(|(event, _)| event), NAMED);
            if !placed.is_empty() {
                remarks.push(format!(
                    "Counted on only some counters of {pmu}, so perf may read zero or another \
                     count: {placed}. The note in all_events.csv says which."
                ));
            }
            remarks.extend(metadata.notes.iter().cloned());
        }
        remarks.extend(self.notes.iter().cloned());
        remarks
            .extend(self.differences.iter().any(|found| found.differs).then(|| CAUTION.to_owned()));
        remarks
    }
}

/// Aligns the rows, and leaves out a column that none of them fills.
fn table(rows: &[&Row]) -> String {
    const HEADINGS: [&str; 10] = [
        "pmu",
        "event",
        "A",
        "B",
        "per iteration",
        "change",
        "score",
        "published as",
        "in the sweep",
        "aliases",
    ];
    const NUMBERS: std::ops::Range<usize> = 2..7;
    let mut lines = vec![HEADINGS.map(str::to_owned)];
    lines.extend(rows.iter().map(|row| {
        let [a, b] = row.means();
        let (pmu, event) = (row.pmu.to_owned(), row.difference.event.to_string());
        let (name, label, aliases) = (row.name().to_owned(), row.label.clone(), row.aliases(NAMED));
        [pmu, event, a, b, row.each_iteration(), row.change(), row.score(), name, label, aliases]
    }));
    for at in 0..HEADINGS.len() {
        if lines[1..].iter().all(|line| line[at].is_empty()) {
            lines[0][at].clear();
        } else if NUMBERS.contains(&at) {
            let width = lines.iter().map(|line| line[at].len()).max().unwrap_or(0);
            lines.iter_mut().for_each(|line| line[at] = format!("{:>width$}", line[at]));
        }
    }
    columns(&lines).join("\n") + "\n"
}
