//! The table of measurements as CSV.
//!
//! Text is always quoted, and counts always have a point or an exponent, so that a reader who guesses
//! types from the first rows guesses right.

use std::io::Write;

use pmuscope_dataset::disarmed;
use polars::prelude::*;

use super::sink::{Rows, Sink};

pub(super) struct CsvSink<'a> {
    out: &'a mut dyn Write,
    /// For each workload, the cells of its row in the frame.
    workloads: Vec<Cells>,
    /// For each row of an event, its workload and repeat.
    rows: Vec<(usize, String)>,
}

struct Cells {
    pmu: String,
    name: String,
    description: String,
}

impl<'a> CsvSink<'a> {
    pub(super) fn new(out: &'a mut dyn Write, schema: &Schema) -> PolarsResult<Self> {
        let mut header = csv::Writer::from_writer(&mut *out);
        let names = schema.iter_names().map(|name| disarmed(name));
        header.write_record(names).map_err(std::io::Error::from)?;
        header.flush()?;
        drop(header);
        Ok(Self { out, workloads: Vec::new(), rows: Vec::new() })
    }
}

impl Sink for CsvSink<'_> {
    fn start_dataset(&mut self, workloads: &DataFrame) -> PolarsResult<()> {
        let cells = |row| {
            let cells = workloads.columns().iter().map(|column| column.get(row).map(cell));
            let cells = cells.collect::<PolarsResult<Vec<_>>>()?;
            let description = format!(",{}\n", cells[2..].join(","));
            Ok(Cells { pmu: cells[0].clone(), name: cells[1].clone(), description })
        };
        self.workloads = (0..workloads.height()).map(cells).collect::<PolarsResult<_>>()?;
        Ok(())
    }

    fn start_rows(&mut self, rows: &Rows) -> PolarsResult<()> {
        let keys = rows.workloads.iter().zip(&rows.repeats);
        self.rows = keys.map(|(&row, repeat)| (row as usize, format!(",{repeat},"))).collect();
        Ok(())
    }

    fn write_event(&mut self, event: &str, counts: &[f64]) -> PolarsResult<()> {
        let event = format!(",{},", quoted(event));
        let mut line = Vec::new();
        for ((row, repeat), count) in self.rows.iter().zip(counts) {
            let Cells { pmu, name, description } = &self.workloads[*row];
            line.clear();
            for part in [pmu, &event, name, repeat] {
                line.extend_from_slice(part.as_bytes());
            }
            if count.is_finite() {
                write!(line, "{count:?}")?;
            }
            line.extend_from_slice(description.as_bytes());
            self.out.write_all(&line)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> PolarsResult<()> {
        Ok(self.out.flush()?)
    }
}

fn cell(value: AnyValue) -> String {
    match value {
        AnyValue::Float64(number) => format!("{number:?}"),
        AnyValue::Int64(number) => number.to_string(),
        AnyValue::Boolean(flag) => flag.to_string(),
        other => other.get_str().map(quoted).unwrap_or_default(),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", disarmed(text).replace('"', "\"\""))
}
