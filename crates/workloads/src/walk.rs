//! A footprint, and a pseudo-random order that visits each of its lines once a lap.
//!
//! With `lines = m·2^k` and `m` odd, step `i` goes to line `(x ^ x>>(k/2+1)) + (i mod m)·2^k`, where
//! `x` is a full-period congruential generator modulo `2^k`. It needs no table, which would be a
//! footprint of its own, and it is irregular enough to defeat prefetchers.

use crate::Target;
use crate::program::Program;
use crate::program::op::{Alu, DATA, Op, T0, T1, WALK};

/// Where the lines of a footprint lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// This many bytes apart.
    Strided(u64),
    /// One in every so many pages, at offsets that spread them over the sets of every cache.
    Staggered(u64),
    /// One of each two neighbours: the one whose number has an even count of ones. That fills the
    /// sets of any cache evenly, and a cache with lines twice as long holds only half as many.
    Spread,
}

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub lines: u64,
    pub layout: Layout,
    line_size: u64,
    page_size: u64,
    increment: u64,
}

/// Two offsets of a walk, and the generator's state and the region at the first.
pub(crate) struct Link {
    pub from: u64,
    pub to: u64,
    pub state: u64,
    pub region: u64,
}

impl Walk {
    pub(crate) fn new(target: &Target, layout: Layout, lines: u64) -> Self {
        let increment = fastrand::Rng::with_seed(target.seed ^ lines << 32).u64(..4096) | 1;
        Self { lines, layout, line_size: target.line_size, page_size: target.page_size, increment }
    }

    pub(crate) fn packed(target: &Target, lines: u64) -> Self {
        Self::new(target, Layout::Strided(target.line_size), lines)
    }

    /// The odd factor `m`. A loop over the walk must take a multiple of this many steps.
    pub(crate) fn regions(&self) -> u64 {
        self.lines >> self.bits()
    }

    pub(crate) fn stride(&self) -> u64 {
        match self.layout {
            Layout::Strided(bytes) => bytes,
            Layout::Staggered(pages) => pages * self.page_size,
            Layout::Spread => 2 * self.line_size,
        }
    }

    pub fn span(&self) -> u64 {
        self.lines * self.stride()
    }

    pub(crate) fn pages(&self) -> u64 {
        self.span().div_ceil(self.page_size).min(self.lines)
    }

    /// The numbers of its pages, in ascending order.
    pub(crate) fn page_numbers(&self) -> impl Iterator<Item = u64> + Clone + use<> {
        let step = (self.stride() / self.page_size).max(1);
        (0..self.pages()).map(move |page| page * step)
    }

    /// The value of [`WALK`] after so many steps.
    pub(crate) fn state_after(&self, steps: u64) -> u64 {
        self.leap(steps).1
    }

    /// The offset of the line that the step with this number, counting from zero, goes to.
    pub(crate) fn offset(&self, step: u64) -> u64 {
        self.place(self.scramble(self.state_after(step + 1)), step % self.regions())
    }

    /// Gives `link` each line, with the line that comes `steps` later.
    ///
    /// Lines come in address order, in which they can be written many times faster.
    #[inline]
    pub(crate) fn for_each_link(&self, steps: u64, mut link: impl FnMut(Link)) {
        let (multiplier, increment) = self.leap(steps);
        for region in 0..self.regions() {
            let next_region = (region + steps) % self.regions();
            for line in 0..1 << self.bits() {
                // The scramble is its own inverse.
                let state = self.scramble(line);
                let next = self.scramble((state * multiplier + increment) & self.mask());
                let (from, to) = (self.place(line, region), self.place(next, next_region));
                link(Link { from, to, state, region });
            }
        }
    }

    /// Writes the code that leaves in [`T0`] the offset of the `step`th step of an iteration.
    pub(crate) fn next_offset(&self, p: &mut Program, step: u64) {
        p.alu(Alu::Multiply, WALK, self.multiplier());
        p.alu(Alu::Add, WALK, self.increment);
        p.alu(Alu::And, WALK, self.mask());
        p.push(Op::ShiftRight(T0, WALK, self.bits() / 2 + 1));
        p.alu(Alu::Xor, T0, WALK);
        self.write_place(p, step % self.regions());
    }

    /// Writes the code that turns [`T0`] from a line of `region` into its offset. It uses [`T1`].
    pub(crate) fn write_place(&self, p: &mut Program, region: u64) {
        if self.layout == Layout::Spread {
            p.push(Op::ShiftLeft(T1, T0, 1));
            p.alu(Alu::Xor, T0, T1);
            if region > 0 {
                p.alu(Alu::Xor, T0, self.spread_region(region));
            }
            return p.push(Op::ShiftLeft(T0, T0, self.line_size.ilog2()));
        }
        if region > 0 {
            p.alu(Alu::Add, T0, region << self.bits());
        }
        if !self.is_staggered() {
            return p.push(Op::ShiftLeft(T0, T0, self.stride().ilog2()));
        }
        // A plain `index mod lines-per-page` would crowd the sets of the outer caches.
        let fold = self.fold();
        p.push(Op::ShiftRight(T1, T0, fold));
        p.alu(Alu::Xor, T1, T0);
        if self.lines > 1 << (2 * fold) {
            p.push(Op::ShiftRight(T1, T1, fold));
            p.alu(Alu::Xor, T1, T0);
        }
        p.alu(Alu::And, T1, (1_u64 << fold) - 1);
        p.push(Op::ShiftLeft(T1, T1, self.line_size.ilog2()));
        p.alu(Alu::Multiply, T0, self.stride());
        p.alu(Alu::Add, T0, T1);
    }

    /// As [`Self::next_offset`], but leaves the address.
    pub(crate) fn next_address(&self, p: &mut Program, step: u64) {
        self.next_offset(p, step);
        p.alu(Alu::Add, T0, DATA);
    }

    /// The multiplier and the increment of so many steps at once.
    fn leap(&self, steps: u64) -> (u64, u64) {
        let then = |(a, c): (u64, u64), (b, d): (u64, u64)| {
            ((a * b) & self.mask(), (c * b + d) & self.mask())
        };
        (0..u64::BITS - steps.leading_zeros()).rev().fold((1, 0), |leap, bit| {
            let doubled = then(leap, leap);
            if steps >> bit & 1 == 1 {
                then(doubled, (self.multiplier(), self.increment))
            } else {
                doubled
            }
        })
    }

    #[inline(always)]
    fn scramble(&self, state: u64) -> u64 {
        state ^ state >> (self.bits() / 2 + 1)
    }

    #[inline(always)]
    fn place(&self, line: u64, region: u64) -> u64 {
        if self.layout == Layout::Spread {
            // A Gray code, with its parity as the lowest bit.
            return (line ^ line << 1 ^ self.spread_region(region)) * self.line_size;
        }
        let index = line + (region << self.bits());
        if !self.is_staggered() {
            return index * self.stride();
        }
        let fold = self.fold();
        let stagger = (index ^ index >> fold ^ index >> (2 * fold)) & ((1 << fold) - 1);
        index * self.stride() + stagger * self.line_size
    }

    /// The first line of a region of a spread walk.
    fn spread_region(&self, region: u64) -> u64 {
        region << (self.bits() + 1) | u64::from(region.count_ones() % 2)
    }

    fn is_staggered(&self) -> bool {
        matches!(self.layout, Layout::Staggered(_))
    }

    /// The exponent `k`.
    pub(crate) fn bits(&self) -> u32 {
        self.lines.trailing_zeros()
    }

    pub(crate) fn mask(&self) -> u64 {
        (1 << self.bits()) - 1
    }

    /// The bits that choose a line within a page.
    fn fold(&self) -> u32 {
        (self.page_size / self.line_size).ilog2()
    }

    /// Near the golden section of the modulus, so that consecutive values are far apart.
    pub(crate) fn multiplier(&self) -> u64 {
        (0x9e37_79b9 << self.bits() >> 32) & !7 | 5
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::{Arch, Preset};

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_lap_visits_every_line_once_and_only_its_stated_pages(
            seed: u64,
            regions in 1..14_u64,
            bits in 0..10_u32,
            ahead in 1..9_u64,
            page_size in prop::sample::select(vec![4096, 16384, 65536]),
            layout in prop::sample::select(vec![
                Layout::Strided(64), Layout::Strided(16384), Layout::Staggered(1), Layout::Staggered(3),
                Layout::Spread,
            ]),
        ) {
            let target = Target { seed, page_size, ..Target::new(Arch::HOST, Preset::Tiny) };
            let walk = Walk::new(&target, layout, regions << bits);
            let lap = walk.lines as usize;
            let offsets: Vec<_> = (0..2 * walk.lines).map(|step| walk.offset(step)).collect();
            prop_assert_eq!(&offsets[..lap], &offsets[lap..]);
            prop_assert_eq!(offsets.iter().collect::<BTreeSet<_>>().len(), lap);
            let pages: BTreeSet<_> = offsets.iter().map(|offset| offset / page_size).collect();
            prop_assert_eq!(pages, walk.page_numbers().collect::<BTreeSet<_>>());
            let mut links = BTreeSet::new();
            walk.for_each_link(ahead, |link| _ = links.insert((link.from, link.to)));
            let expected = (0..walk.lines).map(|step| (walk.offset(step), walk.offset(step + ahead)));
            prop_assert_eq!(links, expected.collect::<BTreeSet<_>>());
        }
    }

    #[test]
    fn spread_lines_never_share_128_bytes_and_fill_all_sets_evenly() {
        for lines in [1024, 3072, 7168, 8192] {
            let walk = Walk::new(&Target::new(Arch::HOST, Preset::Hardware), Layout::Spread, lines);
            let offsets: Vec<_> = (0..lines).map(|step| walk.offset(step)).collect();
            let blocks: BTreeSet<_> = offsets.iter().map(|offset| offset / 128).collect();
            assert_eq!(blocks, (0..lines).collect());
            for count in [64, 1024] {
                let mut sets = vec![0; count as usize];
                offsets.iter().for_each(|offset| sets[(offset / 64 % count) as usize] += 1);
                assert!(sets.iter().all(|&held| held == lines / count), "{lines} in {count} sets");
            }
        }
    }

    #[test]
    fn staggered_lines_fill_the_sets_of_an_outer_cache_evenly() {
        for pages in [1, 3] {
            let target = Target::new(Arch::HOST, Preset::Hardware);
            let mut sets = [0; 1024];
            let walk = Walk::new(&target, Layout::Staggered(pages), 8192);
            walk.for_each_link(1, |link| sets[link.from as usize / 64 % 1024] += 1);
            assert!(sets.iter().all(|&lines| lines == 8), "every {pages} pages");
        }
    }
}
