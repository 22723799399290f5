//! Reads a file as text, whatever its compression, encoding and line ends.

use std::io;
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use pmuscope_dataset::{read_at_most, unpack_at_most};

use crate::{Error, limits};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// How much of a file decides whether it is text at all.
const OPENING_BYTES: usize = 4096;
const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "it is a workbook or a zip archive; save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "it is an Excel workbook; save the sheet as CSV"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"),
    (b"BZh9", "it is compressed with bzip2; unpack it, or use gzip"),
    (b"PERFILE2", "it is a perf.data file; save the text that `perf stat` prints"),
];

/// The file's text, with every line ending in `\n`.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String, Error> {
    let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
    let mut bytes = read_at_most(path, limit).map_err(unreadable)?;
    if bytes.starts_with(GZIP_MAGIC) {
        bytes = unpack_at_most(&bytes, limit).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => unreadable(cause),
            _ => Error::file(path, format!("its gzip data is damaged or cut short ({cause})")),
        })?;
    }
    let opening = &bytes[..bytes.len().min(OPENING_BYTES)];
    let encoding = encoding_of(opening).map_err(|cause| Error::file(path, cause))?;
    let text = with_plain_line_ends(decode(bytes, encoding));
    if text.as_bytes().chunks_exact(limits::LINE_BYTES).any(|chunk| !chunk.contains(&b'\n')) {
        let limit = limits::LINE_BYTES >> 20;
        return Err(Error::file(path, format!("a line is longer than the limit of {limit} MiB")));
    }
    Ok(text)
}

/// The encoding, where the opening bytes settle it.
fn encoding_of(opening: &[u8]) -> Result<Option<&'static Encoding>, &'static str> {
    if let Some((_, cause)) = OTHER_FORMATS.iter().find(|(magic, _)| opening.starts_with(magic)) {
        return Err(cause);
    }
    match (Encoding::for_bom(opening), opening) {
        (Some((encoding, _)), _) => Ok(Some(encoding)),
        (None, [1..=127, 0, 1..=127, 0, ..]) => Ok(Some(UTF_16LE)),
        (None, [0, 1..=127, 0, 1..=127, ..]) => Ok(Some(UTF_16BE)),
        // A measured program may print a few of these.
        _ if opening.iter().filter(|&&byte| byte == 0).count() > opening.len() / 16 => {
            Err("it is not a text file")
        }
        _ => Ok(None),
    }
}

fn decode(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> String {
    if let Some(encoding) = encoding {
        return encoding.decode_with_bom_removal(&bytes).0.into_owned();
    }
    // Line by line, because a measured program may print anything between perf's UTF-8 lines.
    String::from_utf8(bytes).unwrap_or_else(|invalid| {
        let lines = invalid.as_bytes().split_inclusive(|&byte| byte == b'\n');
        lines
            .map(|line| match str::from_utf8(line) {
                Ok(line) => line.into(),
                Err(_) => WINDOWS_1252.decode_without_bom_handling(line).0,
            })
            .collect()
    })
}

fn with_plain_line_ends(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    // Joining files leaves byte-order marks inside, and DOS ends a file with Ctrl-Z.
    if text.contains('\u{feff}') {
        text = text.replace('\u{feff}', "");
    }
    text.truncate(text.trim_end_matches('\u{1a}').len());
    text
}
