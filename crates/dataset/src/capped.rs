//! Reads a file whole, unless it is huge or endless. Every file that a user names goes through here.
//!
//! Going past a limit is an error of the kind [`io::ErrorKind::FileTooLarge`].

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

/// A pipe or a device shows its size only by being read into memory, so its limit is never higher.
const STREAM_BYTES: u64 = 256 << 20;
/// Packed data that grows past this is measured before it is given memory.
const UNMEASURED_BYTES: u64 = 16 << 20;

/// The contents of a file, pipe or device that holds at most `limit` bytes.
pub fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    // Files in /proc state no size either.
    let (limit, what) = match metadata.len() {
        0 if limit > STREAM_BYTES => (STREAM_BYTES, "it is a pipe or a device, and holds"),
        _ => (limit, "it holds"),
    };
    if metadata.len() > limit {
        return Err(too_large(what, limit));
    }
    take_all(&mut file, metadata.len(), limit)?.ok_or_else(|| too_large(what, limit))
}

/// What gzip data unpacks to, if that is at most `limit` bytes. Its checksums are checked.
pub fn unpack_at_most(packed: &[u8], limit: u64) -> io::Result<Vec<u8>> {
    let refusal = || too_large("it unpacks to", limit);
    let unpack = |size, limit| take_all(&mut MultiGzDecoder::new(packed), size, limit);
    if let Some(small) = unpack(0, limit.min(UNMEASURED_BYTES))? {
        return Ok(small);
    }
    match io::copy(&mut MultiGzDecoder::new(packed).take(limit + 1), &mut io::sink())? {
        size if size > limit => Err(refusal()),
        size => unpack(size, limit)?.ok_or_else(refusal),
    }
}

/// `None` if more follows the first `limit` bytes.
fn take_all(source: &mut impl Read, expected: u64, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize)?;
    // Taking one byte more here would double the buffer.
    source.take(limit).read_to_end(&mut bytes)?;
    Ok((source.read(&mut [0])? == 0).then_some(bytes))
}

fn too_large(what: &str, limit: u64) -> io::Error {
    let message = format!("{what} more than the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    fn is_too_large(outcome: io::Result<Vec<u8>>) -> bool {
        outcome.is_err_and(|cause| cause.kind() == io::ErrorKind::FileTooLarge)
    }

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "12345").unwrap();
        assert_eq!(read_at_most(file.path(), 5).unwrap(), b"12345");
        assert!(is_too_large(read_at_most(file.path(), 4)));
        assert!(is_too_large(read_at_most(Path::new("/dev/zero"), 4)));
    }

    #[test]
    fn all_members_of_packed_data_count_towards_the_limit() {
        let mut member = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        member.write_all(&vec![b'0'; 1 << 20]).unwrap();
        let member = member.finish().unwrap();
        for members in [2, (UNMEASURED_BYTES >> 20) + 1] {
            let (packed, size) = (member.repeat(members as usize), members << 20);
            assert_eq!(unpack_at_most(&packed, size).unwrap().len() as u64, size);
            assert!(is_too_large(unpack_at_most(&packed, size - 1)));
        }
    }
}
