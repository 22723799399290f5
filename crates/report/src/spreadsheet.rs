//! CSV text in which no imported name becomes a formula when a spreadsheet opens it.

use std::io;

use pmuscope_dataset::disarmed;

pub(crate) fn encode(
    header: &[&str],
    rows: impl Iterator<Item = impl AsRef<[String]>>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.as_ref().iter().map(|text| disarmed(text)))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
