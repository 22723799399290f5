//! Keeps a worker's requests and replies away from the code that it runs.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

/// Returns standard input and output, and leaves /dev/null in their places. A user's code may read
/// or print at any time, even from a thread of its own.
pub(super) fn take_standard_streams() -> io::Result<(File, File)> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let take = |stream: BorrowedFd| {
        let taken = stream.try_clone_to_owned()?;
        // SAFETY: both descriptors are open, and the stream's stays open.
        match unsafe { libc::dup2(null.as_raw_fd(), stream.as_raw_fd()) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(File::from(taken)),
        }
    };
    Ok((take(io::stdin().as_fd())?, take(io::stdout().as_fd())?))
}
