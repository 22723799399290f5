//! The largest inputs that are accepted. `docs/import.md` lists them for users.

use std::path::Path;

use pmuscope_text::{InputError, quoted, require_utf8};

/// Bytes of text in a table of counts, after decompression.
pub(crate) const COUNTS_BYTES: u64 = 1 << 30;
/// Bytes of text in any other file.
pub(crate) const OTHER_BYTES: u64 = 128 << 20;
/// Room for a header with the most events.
const LINE_BYTES: usize = 16 << 20;
/// Four times the largest event space of any PMU.
pub(crate) const EVENTS: usize = 1 << 18;
/// Different values in a column `pmu`. Each costs a pass over the table.
pub(crate) const PMUS: usize = 64;
pub(crate) const WORKLOADS: usize = 200_000;
/// Columns in a table of workloads.
pub(crate) const WORKLOAD_COLUMNS: usize = 1_000;
/// Workloads times repeats.
pub(crate) const ROWS: usize = 2_000_000;
/// Counts held in memory, at eight bytes each. An event's opening run of zeros takes none.
pub(crate) const HELD_COUNTS: usize = 1 << 27;
/// Bytes in the name of a workload, a behaviour or an event.
pub(crate) const NAME_BYTES: usize = 1_000;
/// No counter is wider than 64 bits.
pub(crate) const LARGEST_COUNT: f64 = u64::MAX as f64;

pub(crate) fn exceeded(limit: usize, what: &str) -> String {
    format!("there are more than {limit} {what}, which is the limit; import the data in parts")
}

pub(crate) fn check_name(name: &str) -> Result<(), String> {
    if name.len() > NAME_BYTES {
        let name = quoted(name);
        return Err(format!("the name {name} is longer than the limit of {NAME_BYTES} bytes"));
    }
    require_utf8(name)
}

/// A file's text, if neither it nor any of its lines is too long.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String, InputError> {
    let text = pmuscope_text::read_text(path, limit)?;
    if text.as_bytes().chunks_exact(LINE_BYTES).any(|chunk| !chunk.contains(&b'\n')) {
        let cause = format!("a line is longer than the limit of {} MiB", LINE_BYTES >> 20);
        return Err(InputError::file(path, cause));
    }
    Ok(text)
}
