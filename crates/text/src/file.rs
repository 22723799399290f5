//! The one place where the bytes of a user's file become text.

use std::io::ErrorKind::{FileTooLarge, OutOfMemory};
use std::path::Path;

use pmuscope_dataset::{read_at_most, unpack_at_most};

use crate::InputError;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// How much of a file decides whether it is text at all.
const OPENING_BYTES: usize = 4096;
/// Files that get passed by mistake, each with what to do instead.
const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "it is a workbook or a zip archive; save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "it is an Excel workbook; save the sheet as CSV"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"),
    (b"BZh9", "it is compressed with bzip2; unpack it, or use gzip"),
    (b"PERFILE2", "it is a perf.data file; save the text that `perf stat` prints"),
];

/// A plain or gzipped file of at most `limit` bytes, as [`decode`] reads it.
pub fn read_text(path: &Path, limit: u64) -> Result<String, InputError> {
    decode(&read_bytes(path, limit)?).map_err(|cause| InputError::file(path, cause))
}

/// The contents of a plain or gzipped file, if they are at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, InputError> {
    let bytes = read_at_most(path, limit).map_err(InputError::read(path))?;
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes);
    }
    unpack_at_most(&bytes, limit).map_err(|cause| match cause.kind() {
        FileTooLarge | OutOfMemory => InputError::read(path)(cause),
        _ => InputError::file(path, format!("its gzip data is damaged or cut short ({cause})")),
    })
}

/// Reads UTF-8, or what a byte-order mark names, and ends every line in `\n`.
///
/// Any other byte becomes U+FFFD, so that a remark may be in any encoding.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    if let Some((_, cause)) = OTHER_FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(cause);
    }
    let mut text = encoding_rs::UTF_8.decode(bytes).0;
    // A measured program may print a few zero bytes between perf's lines.
    let opening = text.bytes().take(OPENING_BYTES);
    if opening.clone().filter(|&byte| byte == 0).count() > opening.len() / 16 {
        return Err("it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8");
    }
    // Joining files leaves byte-order marks inside.
    for (odd, plain) in [("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n"), ("\u{feff}", "")] {
        if text.contains(odd) {
            text = text.replace(odd, plain).into();
        }
    }
    let mut text = text.into_owned();
    // DOS ends a file with Ctrl-Z.
    text.truncate(text.trim_end_matches('\u{1a}').len());
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_nothing_else_does() {
        let units = || "\u{feff}é,1\r\n".encode_utf16();
        let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little, &big, "é,1\r".as_bytes(), "\u{feff}é,1\n\u{1a}".as_bytes()] {
            assert_eq!(decode(bytes).unwrap(), "é,1\n");
        }
        assert!(decode(&little[2..]).unwrap_err().contains("UTF-16 without a byte-order mark"));
    }

    #[test]
    fn a_windows_1252_character_takes_no_delimiter_with_it() {
        assert_eq!(decode(b"caf\xe9,1\n\xf0\"\n").unwrap(), "caf\u{fffd},1\n\u{fffd}\"\n");
    }
}
