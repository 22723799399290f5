//! Reads the files of a run folder, which may have come from anyone.

use std::path::Path;
use std::{fs, io};

use flate2::{Crc, CrcReader};

use crate::{Error, read_at_most};

/// Room for a command line of any length that Linux allows.
pub(super) const METADATA_BYTES: u64 = 16 << 20;
/// Room for a status for each of the most events that one run takes.
pub(crate) const TABLE_BYTES: u64 = 256 << 20;

/// Opening a pipe would wait for ever, and pmuscope stores nothing but plain files.
pub(super) fn require_plain(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a plain file")),
        _ => Ok(()),
    }
}

/// The contents of a plain file of at most `limit` bytes.
pub fn read_stored(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    require_plain(path).and_then(|()| read_at_most(path, limit)).map_err(Error::io("read", path))
}

/// Whether a file holds exactly `contents`.
pub(super) fn holds(path: &Path, contents: &[u8]) -> bool {
    read_stored(path, contents.len() as u64).is_ok_and(|found| found == contents)
}

/// A CRC-32, as eight hex digits.
pub fn checksum(bytes: &[u8]) -> String {
    let mut crc = Crc::new();
    crc.update(bytes);
    digits(&crc)
}

/// The [`checksum`] of a plain file of any size.
pub fn checksum_of_file(path: &Path) -> io::Result<String> {
    require_plain(path)?;
    let mut reader = CrcReader::new(fs::File::open(path)?);
    io::copy(&mut reader, &mut io::sink())?;
    Ok(digits(reader.crc()))
}

pub(super) fn digits(crc: &Crc) -> String {
    format!("{:08x}", crc.sum())
}
