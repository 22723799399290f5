//! The TLBs, and the table walks that go through the data caches when they miss.

use std::ops::Range;

use super::caches::Caches;
use super::design::{Cache, Design, Table};
use super::sets::Sets;
use super::{Origin, Policy, Tally};
use crate::Part;
use crate::trace::HUGE_PAGES;

/// The cycles that a hit in the second level adds, and those of a walk beside its loads.
const SECOND_LEVEL_CYCLES: u64 = 7;
const WALK_CYCLES: u64 = 10;
/// Entries of the last but one level of the table, which spare a walk all but its last load.
const WALK_CACHE: Table = Table(32, 4);
/// Where the last and the last but one level of the table lie, as if they were mapped.
const TABLES: [u64; 2] = [0x50_0000_0000, 0x58_0000_0000];
const PHYSICAL_BITS: u32 = 36;

pub(super) struct Translation {
    page_bits: u32,
    /// First-level caches choose a set by these bits of the virtual address, so they are kept.
    index_mask: u64,
    data: Sets,
    stores: Option<Sets>,
    code: Sets,
    second: Sets,
    second_code: Option<Sets>,
    walk_cache: Sets,
    walks_from: usize,
}

impl Translation {
    pub(super) fn new(design: &Design, caches: &Caches) -> Self {
        let sets = |Table(entries, ways)| Sets::new(entries, ways, Policy::Lru);
        let way = |cache: &Cache| cache.bytes / cache.ways as u64;
        Self {
            index_mask: way(&design.l1i).max(way(&design.caches[0])) - 1,
            page_bits: design.page_size.ilog2(),
            data: sets(design.tlbs.data),
            stores: design.tlbs.stores.map(sets),
            code: sets(design.tlbs.code),
            second: sets(design.tlbs.second),
            second_code: design.tlbs.second_code.map(sets),
            walk_cache: sets(WALK_CACHE),
            walks_from: caches.index_of(design.walks_from),
        }
    }

    /// The bits of an address within its page. A table is one page of eight-byte entries.
    #[inline]
    fn bits_at(&self, address: u64) -> u32 {
        if address >= HUGE_PAGES { 2 * self.page_bits - 3 } else { self.page_bits }
    }

    /// Pages lie scattered, as Linux hands them out, so they fill the outer caches' sets unevenly.
    #[inline]
    pub(super) fn physical(&self, address: u64) -> u64 {
        let bits = self.bits_at(address);
        let mixed = (address >> bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let frame = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let kept = ((1 << bits) - 1) | self.index_mask;
        frame >> (u64::BITS - PHYSICAL_BITS) & !kept | address & kept
    }

    /// The cycles that translating an address adds.
    #[inline]
    pub(super) fn translate(
        &mut self,
        address: u64,
        origin: Origin,
        caches: &mut Caches,
        tally: &mut Tally,
    ) -> u64 {
        let page = address >> self.bits_at(address);
        let (part, first) = match (origin, &mut self.stores) {
            (Origin::Fetch, _) => (Part::Itlb, &mut self.code),
            (Origin::Store, Some(stores)) => (Part::Dtlb, stores),
            _ => (Part::Dtlb, &mut self.data),
        };
        if tally.note(part, origin, first.look_up(page)) {
            return 0;
        }
        let second = match &mut self.second_code {
            Some(second) if origin == Origin::Fetch => second,
            _ => &mut self.second,
        };
        if tally.note(Part::Stlb, origin, second.look_up(page)) {
            return SECOND_LEVEL_CYCLES;
        }
        let cycles = self.walk(address, caches, tally);
        tally.walk_cycles[origin as usize] += cycles;
        SECOND_LEVEL_CYCLES + cycles
    }

    fn walk(&mut self, address: u64, caches: &mut Caches, tally: &mut Tally) -> u64 {
        let entries = [address >> self.page_bits, address >> (2 * self.page_bits - 3)];
        let levels = match address >= HUGE_PAGES {
            true => 1..2,
            false if self.walk_cache.look_up(entries[1]) => 0..1,
            false => 0..2,
        };
        let load = |level: usize| {
            let entry = self.physical(TABLES[level] + 8 * entries[level]);
            caches.access(self.walks_from, entry, Origin::Walk, false, tally)
        };
        WALK_CYCLES + levels.rev().map(load).sum::<u64>()
    }

    pub(super) fn pages(&self, addresses: Range<u64>) -> Range<u64> {
        addresses.start >> self.page_bits..addresses.end.div_ceil(1 << self.page_bits)
    }

    pub(super) fn invalidate(&mut self, page: u64) {
        for tlb in [&mut self.data, &mut self.second].into_iter().chain(&mut self.stores) {
            tlb.remove(page);
        }
    }

    pub(super) fn clear_first_levels(&mut self) {
        [&mut self.data, &mut self.code].into_iter().chain(&mut self.stores).for_each(Sets::clear);
    }
}
