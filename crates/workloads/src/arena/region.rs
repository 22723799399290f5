//! A reserved range of addresses whose pages are faulted in once, when first needed.

use std::ops::Range;
use std::{fs, io};

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::mm::{MprotectFlags, mprotect};

use crate::{Error, host};

pub(super) struct Region {
    mapping: MmapRaw,
    /// The usable part of the mapping, which is aligned.
    range: Range<usize>,
    page_size: usize,
    is_resident: Vec<bool>,
    resident_pages: usize,
    /// How many bytes at its start are executable, and so not writable.
    executable: usize,
}

fn failed(action: &'static str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::System { action, cause }
}

impl Region {
    /// Reserves `bytes` that are to be mapped by pages of `page_size`, which may be huge.
    pub(super) fn new(bytes: u64, page_size: u64) -> Result<Self, Error> {
        Self::aligned(bytes, page_size, page_size)
    }

    /// As [`Self::new`], but it starts at a multiple of `alignment`, a whole number of pages.
    pub(super) fn aligned(bytes: u64, page_size: u64, alignment: u64) -> Result<Self, Error> {
        let (page_size, alignment) = (page_size as usize, alignment as usize);
        let bytes = (bytes as usize).next_multiple_of(page_size).max(page_size);
        let mapping: MmapRaw = MmapOptions::new()
            .len(bytes + alignment)
            .no_reserve_swap()
            .map_anon()
            .map_err(failed("reserve memory for the workloads (see `ulimit -v`)"))?
            .into();
        // A kernel without huge pages refuses both kinds of advice, and has nothing to forbid.
        let is_huge = page_size as u64 > host::page_size();
        let _ = mapping.advise(if is_huge { Advice::HugePage } else { Advice::NoHugePage });
        let start = mapping.as_ptr().align_offset(alignment);
        Ok(Self {
            mapping,
            range: start..start + bytes,
            page_size,
            is_resident: Vec::new(),
            resident_pages: 0,
            executable: 0,
        })
    }

    pub(super) fn address(&self) -> u64 {
        self.start().expose_provenance() as u64
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.mapping.as_mut_ptr().wrapping_add(self.range.start)
    }

    pub(super) fn resident_bytes(&self) -> u64 {
        (self.resident_pages * self.page_size) as u64
    }

    /// The bytes that [`Self::touch`] would add.
    pub(super) fn missing_bytes(&self, pages: impl Iterator<Item = u64>) -> u64 {
        let missing = pages.filter(|&page| self.is_resident.get(page as usize) != Some(&true));
        (missing.count() * self.page_size) as u64
    }

    /// Makes the whole region writable, and returns it.
    pub(super) fn bytes(&mut self) -> Result<&mut [u8], Error> {
        let executable = std::mem::take(&mut self.executable);
        self.protect(executable, MprotectFlags::READ | MprotectFlags::WRITE)?;
        // SAFETY: the range lies in the mapping, which is now writable, and `self` is borrowed for
        // as long as the slice lives.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start(), self.range.len()) })
    }

    /// Gives each page memory of its own: an untouched page would be the shared zero page.
    pub(super) fn touch(&mut self, pages: impl Iterator<Item = u64>) -> Result<(), Error> {
        let is_missing = |&page: &usize| self.is_resident.get(page) != Some(&true);
        let mut missing: Vec<_> = pages.map(|page| page as usize).filter(is_missing).collect();
        self.is_resident
            .resize(self.is_resident.len().max(missing.last().map_or(0, |p| p + 1)), false);
        missing.iter().for_each(|&page| self.is_resident[page] = true);
        self.resident_pages += missing.len();
        // Out of order, or neighbours would be physically contiguous and could share a TLB entry.
        missing.chunks_exact_mut(4).for_each(|neighbours| neighbours.swap(1, 2));
        let page_size = self.page_size;
        let bytes = self.bytes()?;
        for page in missing {
            // SAFETY: the pointer comes from a reference.
            unsafe { std::ptr::from_mut(&mut bytes[page * page_size]).write_volatile(0) };
        }
        Ok(())
    }

    /// Makes the first `bytes` executable. `written` lists the parts that hold new code.
    pub(super) fn seal(
        &mut self,
        bytes: usize,
        written: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<(), Error> {
        if cfg!(target_arch = "aarch64") {
            let memory = self.bytes()?;
            for part in written {
                dynasmrt::cache_control::synchronize_icache(&memory[part]);
            }
        }
        self.executable = bytes.next_multiple_of(self.page_size);
        self.protect(self.executable, MprotectFlags::READ | MprotectFlags::EXEC)
    }

    /// Returns all its memory to the system.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        self.is_resident.clear();
        self.resident_pages = 0;
        // SAFETY: `self` is borrowed mutably, so nothing refers to the contents that are dropped.
        unsafe { self.mapping.unchecked_advise(UncheckedAdvice::DontNeed) }
            .map_err(failed("release the workloads' memory"))
    }

    /// Whether every page that was touched is a huge one.
    pub(super) fn has_huge_pages(&self) -> bool {
        let maps = fs::read_to_string("/proc/self/smaps").unwrap_or_default();
        huge_bytes(&maps, self.address()).is_some_and(|huge| huge >= self.resident_bytes())
    }

    fn protect(&mut self, bytes: usize, flags: MprotectFlags) -> Result<(), Error> {
        assert!(bytes <= self.range.len(), "the region was sized for every workload");
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the range lies in the mapping, and nothing refers to it while `self` is borrowed.
        unsafe { mprotect(self.start().cast(), bytes, flags) }
            .map_err(io::Error::from)
            .map_err(failed("make generated code executable"))
    }
}

/// The huge-page memory of the mapping that holds `address`, from the text of `smaps`.
fn huge_bytes(maps: &str, address: u64) -> Option<u64> {
    let holds_address = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|bound| u64::from_str_radix(bound, 16).ok());
        Some((start?..end?).contains(&address))
    };
    let mut fields = maps.lines().skip_while(|line| holds_address(line) != Some(true));
    let size = fields.find_map(|line| line.strip_prefix("AnonHugePages:"))?;
    size.trim().strip_suffix(" kB")?.parse::<u64>().ok().map(|kib| kib << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_pages_are_read_from_the_right_mapping() {
        let maps = "1000-3000 rw-p 0 00:00 0\nAnonHugePages:  4096 kB\n\
                    3000-9000 rw-p 0 00:00 0\nRss: 8 kB\nAnonHugePages:  0 kB\n";
        assert_eq!(huge_bytes(maps, 0x2000), Some(4 << 20));
        assert_eq!(huge_bytes(maps, 0x3000), Some(0));
        assert_eq!(huge_bytes(maps, 0x9000), None);
    }
}
