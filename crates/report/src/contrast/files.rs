//! `contrast.csv`, `all_events.csv` and `contrast.html`.

use std::io;

use askama::Template;
use pmuscope_dataset::{OutputFile, Sides, Status};

use super::ContrastReport;
use super::row::Row;
use crate::html::STYLE;
use crate::wording::decimal;
use crate::{Error, spreadsheet};

const COLUMNS: [&str; 16] = [
    "pmu",
    "event",
    "outcome",
    "mean_a",
    "mean_b",
    "difference",
    "score",
    "q_value",
    "repeats",
    "published_name",
    "label",
    "perf_event",
    "note",
    "difference_per_iteration",
    "published_formula",
    "alias_of",
];
const NOTE: usize = 12;
/// A page with more rows is slow to open, and nobody reads that far.
const MOST_PAGE_ROWS: usize = 1000;

#[derive(Template)]
#[template(path = "contrast.html")]
struct Page<'a> {
    style: &'static str,
    names: [&'a str; 2],
    headline: String,
    legend: String,
    remarks: Vec<String>,
    found: &'a [Row<'a>],
    others: &'a [Row<'a>],
    left_out: usize,
    has_labels: bool,
    has_iterations: bool,
}

impl ContrastReport<'_> {
    /// The differences, every event, and the page.
    pub const FILE_NAMES: [&'static str; 3] = ["contrast.csv", "all_events.csv", "contrast.html"];

    /// The files of [`Self::FILE_NAMES`].
    pub fn files(&self) -> Result<Vec<OutputFile>, Error> {
        let mut rows = self.rows();
        let found = rows.partition_point(|row| row.difference.differs);
        let differences = spreadsheet::encode(&COLUMNS, rows[..found].iter().map(record))?;
        let inactive = self.pmus.iter().flat_map(inactive_records);
        let all = spreadsheet::encode(&COLUMNS, rows.iter().map(record).chain(inactive))?;

        rows.retain(|row| row.alias_of.is_none());
        let shown = &rows[..rows.len().min(MOST_PAGE_ROWS)];
        let (found, others) = shown.split_at(shown.partition_point(|row| row.difference.differs));
        let page = Page {
            style: STYLE,
            names: self.names,
            headline: self.headline(),
            legend: self.legend(),
            remarks: self.remarks(),
            found,
            others,
            left_out: rows.len() - shown.len(),
            has_labels: rows.iter().any(|row| !row.label.is_empty()),
            has_iterations: self.iterations.is_some(),
        };
        let page = page.render().map_err(io::Error::other)?;
        let files = Self::FILE_NAMES.into_iter().zip([differences, all, page.into_bytes()]);
        Ok(files.map(|(name, contents)| OutputFile::new(name, contents)).collect())
    }
}

fn record(row: &Row) -> [String; COLUMNS.len()] {
    let difference = row.difference;
    let [a, b] = difference.means;
    let number = |value: f64| decimal(value, 2);
    [
        row.pmu.to_owned(),
        difference.event.to_string(),
        if difference.differs { "differs" } else { "no difference" }.to_owned(),
        number(a),
        number(b),
        number(b - a),
        number(difference.score),
        format!("{:.1e}", difference.q_value),
        row.pairs.len().to_string(),
        row.published.clone(),
        row.label.clone(),
        row.perf_event.clone(),
        row.caveat.to_owned(),
        row.gain_per_iteration().map(|gain| decimal(gain, 6)).unwrap_or_default(),
        row.published_formula.clone(),
        row.alias_of.map(ToString::to_string).unwrap_or_default(),
    ]
}

/// The events that stayed at zero or were not counted, in order of ID.
fn inactive_records(sides: &Sides) -> Vec<[String; COLUMNS.len()]> {
    let zero = sides.pairs.iter().filter(|(_, pairs)| pairs.iter().all(|pair| *pair == [0.0; 2]));
    let mut events: Vec<_> = zero.map(|(event, _)| (event, "silent", "")).collect();
    events.extend(sides.uncounted.iter().map(|(event, known)| {
        (
            event,
            if known.status == Status::Silent { "silent" } else { "unmeasured" },
            &*known.detail,
        )
    }));
    events.sort();
    let records = events.into_iter().map(|(event, outcome, note)| {
        let mut record: [String; COLUMNS.len()] = Default::default();
        record[..3].clone_from_slice(
            &[&sides.metadata.pmu, &event.to_string(), outcome].map(str::to_owned),
        );
        record[NOTE] = note.to_owned();
        record
    });
    records.collect()
}
