//! The memory that an event shares with the kernel.

use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::{MmapOptions, MmapRaw};

/// An event's control page and ring buffer. The kernel writes to it at any time, so it is only
/// ever seen as atomics.
#[derive(Debug)]
pub struct Mapping {
    memory: MmapRaw,
    page_size: usize,
}

impl Mapping {
    pub(super) fn of_event(event: RawFd, data_pages: usize) -> io::Result<Self> {
        let page_size = page_size();
        let memory = MmapOptions::new().len((1 + data_pages) * page_size).map_raw(event)?;
        Ok(Self { memory, page_size })
    }

    /// Zeroed memory of the same shape, for tests that play the kernel's part.
    #[cfg(test)]
    pub(crate) fn blank(data_pages: usize) -> Self {
        let page_size = 4096;
        let memory = MmapOptions::new().len((1 + data_pages) * page_size).map_anon().unwrap();
        Self { memory: memory.into(), page_size }
    }

    /// The 64-bit field at a byte offset of the control page.
    #[inline]
    pub(crate) fn field64(&self, offset: usize) -> &AtomicU64 {
        &self.words()[offset / 8]
    }

    /// The 32-bit field at a byte offset of the control page.
    #[inline]
    pub(crate) fn field32(&self, offset: usize) -> &AtomicU32 {
        assert!(offset.is_multiple_of(4) && offset < self.page_size);
        // SAFETY: the offset is aligned and inside the mapping, which lives as long as `self`.
        unsafe { AtomicU32::from_ptr(self.memory.as_mut_ptr().add(offset).cast()) }
    }

    pub(crate) fn ring(&self) -> &[AtomicU64] {
        &self.words()[self.page_size / 8..]
    }

    #[inline]
    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, lives as long as `self`, and is never seen through
        // anything but atomics.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), self.memory.len() / 8) }
    }
}

/// Not rustix's, which crashes under Valgrind from Linux 6.4 on: it asks the kernel for the auxiliary
/// vector, gets Valgrind's own, and follows it to a vDSO that has been unmapped.
pub(crate) fn page_size() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
