//! The cells and rows of a run folder's CSV files.

use std::io;

use serde::Serialize;

/// Reads a cell that is empty or a finite number.
pub(super) fn parse_cell(cell: &str) -> Result<Option<f64>, String> {
    match cell.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(Some(number)),
        _ if cell.is_empty() => Ok(None),
        _ => Err(format!("\"{cell}\" is not a number")),
    }
}

pub(super) fn format_cell(cell: Option<impl ToString>) -> String {
    cell.map(|value| value.to_string()).unwrap_or_default()
}

/// Writes a header and rows of its length as CSV.
pub(crate) fn to_csv(
    header: impl Serialize,
    rows: impl Iterator<Item: Serialize>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.serialize(header)?;
    for row in rows {
        writer.serialize(row)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
