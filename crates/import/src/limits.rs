//! The largest inputs that are accepted. `docs/import.md` lists them for users.

/// Bytes of text in a table of counts, after decompression.
pub(crate) const COUNTS_BYTES: u64 = 1 << 30;
/// Bytes of text in any other file.
pub(crate) const OTHER_BYTES: u64 = 128 << 20;
/// Room for a header with the most events.
pub(crate) const LINE_BYTES: usize = 16 << 20;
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
/// Lines of title above a table's header.
pub(crate) const TITLE_LINES: usize = 100;
/// No counter is wider than 64 bits.
pub(crate) const LARGEST_COUNT: f64 = u64::MAX as f64;

pub(crate) fn exceeded(limit: usize, what: &str) -> String {
    format!("there are more than {limit} {what}, which is the limit; import the data in parts")
}

pub(crate) fn check_name(name: &str) -> Result<(), String> {
    if name.len() > NAME_BYTES {
        let name = crate::error::quoted(name);
        return Err(format!("the name {name} is longer than the limit of {NAME_BYTES} bytes"));
    }
    Ok(())
}
